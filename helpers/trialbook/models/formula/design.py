"""Turn a formula and a table into numbers, once, so that every engine fits the same model."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from formulae.environment import Environment
from formulae.matrices import DesignMatrices
from numpy.typing import NDArray
from scipy import linalg, sparse

from trialbook.columns import as_labels, as_variable, listed, require
from trialbook.models.formula.expansion import expanded
from trialbook.models.formula.grammar import OUR_FUNCTIONS, Formula, RandomTerm, columns_in


class Terms:
    """Some terms of a formula. It remembers levels and knots, so that new rows are coded like the old."""

    def __init__(self, text: str, table: pd.DataFrame) -> None:
        self.factors = re.findall(r"factor \( `?(.+?)`? \)", text)
        self.columns = columns_in(text)
        variables = self._variables(table)
        self.numeric = [name for name, column in variables.items() if column.dtype == float]
        try:
            with np.errstate(all="ignore"):
                self.coding = DesignMatrices(expanded(text), variables, Environment([OUR_FUNCTIONS])).common
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"Cannot compute the terms {text}: {error}.") from None
        if self.coding is None:
            raise ValueError("Each part of a formula needs a term. Write 1 for an intercept alone.")
        for term in self.coding.terms.values():
            if term.data.size == 0:
                raise ValueError(f"'{term.name}' has only one level, so it can have no effect.")
        labels = (label for term in self.coding.terms.values() for label in term.labels)
        self.names = [re.sub(r" \*\* ", "^", label) for label in labels]
        self.values = self._finite(self.coding.design_matrix)

    def of(self, new: pd.DataFrame) -> NDArray:
        variables = self._variables(new)
        for name in self.numeric:
            if variables[name].dtype != float:
                variables[name] = as_variable(new[name].astype(object))
            if variables[name].dtype != float:
                raise ValueError(f"'{name}' held numbers when the model was fitted, and now holds text.")
        with np.errstate(all="ignore"):
            return self._finite(self.coding.evaluate_new_data(variables).design_matrix)

    def _variables(self, table: pd.DataFrame) -> pd.DataFrame:
        variables = {name: as_variable(table[name], name in self.factors) for name in self.columns}
        return pd.DataFrame(variables or {"": 1.0}, index=table.index)

    def _finite(self, matrix: NDArray) -> NDArray:
        matrix = np.asarray(matrix, dtype=float)
        for name, count in zip(self.names, (~np.isfinite(matrix)).sum(axis=0), strict=True):
            if count:
                raise ValueError(f"'{name}' is infinite or undefined in {count} of the rows.")
        return matrix


@dataclass(frozen=True)
class Block:
    """One random term: row t adds `values[t] @ deviations[codes[t]]`. A code of -1 is an unseen level."""

    source: RandomTerm
    coding: Terms
    levels: pd.Index  # as the user's table has them
    labels: pd.MultiIndex  # the same as text, to recognise them in new rows
    codes: NDArray
    values: NDArray

    @property
    def group(self) -> str:
        return ":".join(self.source.group)

    @property
    def terms(self) -> list[str]:
        return self.coding.names

    def matrix(self) -> sparse.csr_array:
        """The block's part of Z, with a column for each term of each level, level by level."""
        rows, width = np.flatnonzero(self.codes >= 0), len(self.terms)
        columns = self.codes[rows, None] * width + np.arange(width)
        entries = (self.values[rows].ravel(), (rows.repeat(width), columns.ravel()))
        return sparse.csr_array(entries, shape=(len(self.codes), len(self.levels) * width))


@dataclass(frozen=True)
class Design:
    """The predictors of a model as numbers: `X` for the fixed terms and a Block for each random term."""

    formula: Formula
    coding: Terms
    X: NDArray
    blocks: tuple[Block, ...]

    @property
    def terms(self) -> list[str]:
        return self.coding.names

    def take(self, rows: NDArray) -> "Design":
        blocks = tuple(replace(b, codes=b.codes[rows], values=b.values[rows]) for b in self.blocks)
        return replace(self, X=self.X[rows], blocks=blocks)

    def of(self, new: pd.DataFrame, groups: bool = True) -> "Design":
        """The same design for new rows; without `groups`, its fixed part alone."""
        needed = self.formula.predictors + self.formula.groups if groups else self.coding.columns
        require(new, needed)
        if len(new) == 0:
            raise ValueError("The table of new rows is empty.")
        if gaps := [name for name in needed if new[name].isna().any()]:
            raise ValueError(f"Cannot predict rows with a missing value in {listed(gaps)}.")
        new = new.reset_index(drop=True)
        blocks = []
        for block in self.blocks if groups else ():
            codes, labels = as_labels(new[list(block.source.group)])
            known = block.labels.get_indexer(labels)[codes]
            blocks.append(replace(block, codes=known, values=block.coding.of(new)))
        return replace(self, X=self.coding.of(new), blocks=tuple(blocks))

    def standardised(self) -> tuple["Design", NDArray, list[NDArray]]:
        """The design with columns of unit size, centred around an intercept wherever one is implied.

        Also returns the matrices that take its fixed and its random coefficients back to this design's.
        """
        to_fixed = _standardiser(self.X)
        to_blocks = [_standardiser(block.values) for block in self.blocks]
        blocks = tuple(replace(b, values=b.values @ to) for b, to in zip(self.blocks, to_blocks, strict=True))
        return replace(self, X=self.X @ to_fixed, blocks=blocks), to_fixed, to_blocks

    def cells(self) -> tuple["Design", NDArray]:
        """Merge the rows that the model cannot tell apart. Returns those cells, and each row's cell."""
        columns = [*self.X.T, *(part for b in self.blocks for part in (b.codes, *b.values.T))]
        frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
        cell = frame.groupby(list(frame), sort=False).ngroup().to_numpy()
        example = np.empty(cell.max() + 1, dtype=int)
        example[cell] = np.arange(len(cell))
        return self.take(example), cell


def build(formula: Formula, rows: pd.DataFrame) -> Design:
    """The design of complete rows."""
    fixed = Terms(formula.fixed, rows)
    return Design(formula, fixed, fixed.values, tuple(_block(term, rows) for term in formula.random))


def require_distinct(matrix: NDArray, names: list[str]) -> None:
    """Refuse columns of which one is a mixture of the others, since no data can tell their effects apart."""
    lengths = np.linalg.norm(matrix, axis=0)
    (triangle,) = linalg.qr(matrix / np.where(lengths, lengths, 1), mode="r", check_finite=False)
    own_share = np.zeros(len(names))
    own_share[: min(matrix.shape)] = np.abs(np.diag(triangle))
    if (own_share < 1e-9).any():
        raise ValueError(
            f"The effect of '{names[np.argmax(own_share < 1e-9)]}' cannot be estimated: "
            "in these rows it is constant, or follows from the terms before it."
        )


def spans(matrix: NDArray, columns: NDArray) -> bool:
    """Whether each of the columns is a mixture of those of the matrix."""
    basis = np.linalg.qr(matrix).Q
    left_over = columns - basis @ (basis.T @ columns)
    return bool(np.all(np.linalg.norm(left_over, axis=0) <= 1e-8 * np.linalg.norm(columns, axis=0)))


def _standardiser(matrix: NDArray) -> NDArray:
    ones = _leading_columns_that_sum_to_one(matrix)
    centre = np.zeros(matrix.shape[1])
    if ones:
        centre[1:] = matrix[:, 1:].mean(axis=0)
    size = np.sqrt(np.mean((matrix - centre) ** 2, axis=0))
    to = np.diag(1 / size)
    to[:ones] -= centre / size
    to[:ones, 0] = 1
    return to


def _leading_columns_that_sum_to_one(matrix: NDArray) -> int:
    """One for an intercept, the number of levels for `0 + factor`, and zero where there is neither."""
    total = np.zeros(len(matrix))
    for count, column in enumerate(matrix.T, 1):
        total += column
        if (total == 1).all():
            return count
    return 0


def _block(term: RandomTerm, rows: pd.DataFrame) -> Block:
    codes, labels = as_labels(rows[list(term.group)])
    first = rows[term.group[0]]
    if len(term.group) == 1 and first.dtype != object:
        levels = pd.Index(first.groupby(codes).first())
    else:
        levels = pd.Index([":".join(label) for label in labels])
    levels, order = levels.rename(":".join(term.group)).sort_values(return_indexer=True)
    coding = Terms(term.terms, rows)
    return Block(term, coding, levels, labels[order], np.argsort(order)[codes], coding.values)
