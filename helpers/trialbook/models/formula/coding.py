"""Turn terms into columns of numbers, with factors coded by R's rules."""

from collections.abc import Iterator
from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg

from trialbook.models.formula.functions import CODINGS, Factor, Memory, variable
from trialbook.models.formula.syntax import Node
from trialbook.models.formula.terms import Terms

MOST_COLUMNS = 5_000
MOST_ENTRIES = 150_000_000  # rows times columns: 1.2 GB

type Product = tuple[Node, ...]


class Coding:
    """The columns of some terms. It remembers levels and knots, so that new rows are coded like the old."""

    def __init__(self, terms: Terms, rows: pd.DataFrame, memory: Memory) -> None:
        self.memory, self.variables = memory, terms.variables
        self.products: list[Product] = [*[()] * terms.intercept, *terms.products]
        if not self.products:
            raise ValueError("Each part of a formula needs a term. Write 1 for an intercept alone.")
        found = self._evaluate(rows)
        self.levels = {node: each.levels for node, each in found.items() if isinstance(each, Factor)}
        for node, levels in self.levels.items():
            if len(levels) < 2:
                raise ValueError(f"'{node}' has only one level, so it can have no effect.")
        self.contrasted = self._contrasted(terms.intercept)
        spare = list(self._spare_columns(found))
        widths = [
            prod(_width(found[node]) - (node in contrasted) for node in term)
            for term, contrasted in zip(self.products, self.contrasted, strict=True)
        ]
        self._require_room(widths, len(rows))
        self.kept: NDArray | slice = slice(None)
        self.values, self.term_of = self._matrix(found, len(rows)), np.arange(len(widths)).repeat(widths)
        self.names = list(self._names(found))
        if any(spare):  # as in `a:b` beside an intercept, where R codes every cell and lme4 drops the last
            implied = aliased(self.values)
            self.kept = ~(implied & (np.bincount(self.term_of, implied) == spare)[self.term_of])
            self.values, self.term_of = self.values[:, self.kept], self.term_of[self.kept]
            self.names = np.array(self.names)[self.kept].tolist()

    def of(self, new: pd.DataFrame, coding: str | None = None) -> NDArray:
        """The same columns for new rows, or with `coding` the columns if every factor had that coding."""
        return self._matrix(self._evaluate(new), len(new), coding)[:, self.kept]

    def _evaluate(self, table: pd.DataFrame) -> dict[Node, NDArray | Factor]:
        return {node: variable(node, table, self.memory) for node in self.variables}

    def _contrasted(self, intercept: bool) -> list[set[Node]]:
        """In each term, the factors that lose a column, since an earlier term holds the rest of that one."""
        found = [
            {
                node
                for node in term
                if node in self.levels and any({*term} - {node} <= {*t} for t in [(), *self.products[:i]])
            }
            for i, term in enumerate(self.products)
        ]
        factors = [(i, node) for i, term in enumerate(self.products) for node in term if node in self.levels]
        if factors and not intercept:  # the first factor stands in for it
            found[factors[0][0]].discard(factors[0][1])
        return found

    def _spare_columns(self, found: dict[Node, NDArray | Factor]) -> Iterator[int]:
        """For each term, how many of its columns repeat what earlier terms hold, whatever the data.

        A term holds one effect for each subset of its factors. R's rule can also lose such an effect.
        """
        held: set[frozenset[Node]] = set()
        for term, contrasted in zip(self.products, self.contrasted, strict=True):
            factors = [node for node in term if node in self.levels]
            subsets = (subset for size in range(len(factors) + 1) for subset in combinations(factors, size))
            effects = [frozenset(term) - set(left_out) for left_out in subsets]
            own = {effect for effect in effects if contrasted <= effect}
            if lost := [effect for effect in effects if effect not in own | held]:
                raise ValueError(
                    f"In R, what '{name_of(term)}' means here hangs on the order of terms and levels. "
                    f"Add the term '{name_of(tuple(node for node in term if node in lost[-1]))}'."
                )
            yield sum(prod(_width(found[n]) - (n in self.levels) for n in effect) for effect in own & held)
            held |= own

    def _require_room(self, widths: list[int], rows: int) -> None:
        if sum(widths) > min(MOST_COLUMNS, MOST_ENTRIES // rows):
            widest = name_of(self.products[np.argmax(widths)])
            raise ValueError(
                f"The model is too large: {rows:,} rows of {sum(widths):,} effects, of which '{widest}' has "
                f"{max(widths):,}. The limits are {MOST_COLUMNS:,} effects, and {MOST_ENTRIES:,} rows times "
                "effects. A factor with many levels is better as a group, as in (1 | id)."
            )

    def _matrix(self, found: dict[Node, NDArray | Factor], rows: int, coding: str | None = None) -> NDArray:
        parts = []
        for term, contrasted in zip(self.products, self.contrasted, strict=True):
            columns = np.ones((rows, 1))
            for node in term:
                each = found[node]
                if isinstance(each, Factor):
                    each = _contrasts(each, node in contrasted, coding).to_numpy(float)[each.codes]
                columns = (columns[:, :, None] * each[:, None, :]).reshape(rows, -1)
            parts.append(columns)
        return np.hstack(parts)

    def _names(self, found: dict[Node, NDArray | Factor]) -> Iterator[str]:
        def labels(node: Node, contrasted: bool) -> list[str]:
            each = found[node]
            if isinstance(each, Factor):
                return [f"{node}[{level}]" for level in _contrasts(each, contrasted)]
            return [f"{node}[{i}]" for i in range(_width(each))] if _width(each) > 1 else [str(node)]

        for term, contrasted in zip(self.products, self.contrasted, strict=True):
            for parts in product(*(labels(node, node in contrasted) for node in term)):
                yield ":".join(parts) or "Intercept"


def name_of(term: Product) -> str:
    return ":".join(map(str, term)) or "Intercept"


def aliased(matrix: NDArray) -> NDArray:
    """Which columns are mixtures of those before them."""
    lengths = np.linalg.norm(matrix, axis=0)
    left = linalg.qr(matrix / np.where(lengths, lengths, 1), mode="raw", check_finite=False)[1]
    found = np.zeros(matrix.shape[1], dtype=bool)
    while True:  # the triangle cannot be trusted past its first such column, so that one goes first
        own = np.append(np.abs(np.diag(left)), np.zeros(left.shape[1]))[: left.shape[1]]
        if not (own < 1e-9).any():
            return found
        first = int(np.argmax(own < 1e-9))
        found[np.flatnonzero(~found)[first]] = True
        left = linalg.qr_delete(np.eye(len(left)), left, first, which="col")[1]


def _width(values: NDArray | Factor) -> int:
    return len(values.levels) if isinstance(values, Factor) else values.shape[1]


def _contrasts(factor: Factor, contrasted: bool, coding: str | None = None) -> pd.DataFrame:
    """A row for each level, and a column for each of the factor's columns."""
    return CODINGS[coding or factor.coding].get_coding_matrix(factor.levels, reduced_rank=contrasted)
