"""Check that a table can be fitted by a formula, and keep what will be fitted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialbook.columns import as_variable, listed, require
from trialbook.models.formula.design import Design, Terms, build, require_distinct
from trialbook.models.formula.grammar import columns_in, parse

type Family = Literal["gaussian", "bernoulli"]


@dataclass(frozen=True)
class Observations:
    """What a model is fitted to: the complete rows of a table, as a design and a response."""

    design: Design
    y: NDArray
    family: Family
    index: pd.Index
    notes: tuple[str, ...]


def observe(text: str, table: pd.DataFrame, family: Family = "gaussian") -> Observations:
    """Check a table against a formula and code it, or say in a sentence why it cannot be fitted."""
    if family not in ("gaussian", "bernoulli"):
        raise ValueError(f"The family is 'gaussian' or 'bernoulli', not '{family}'.")
    formula = parse(text)
    complete, notes = complete_rows(table, formula.columns)
    rows = complete.reset_index(drop=True)
    y = _response(formula.response, rows, family)
    design = build(formula, rows)
    _require_estimable(design, family)
    return Observations(design, y, family, complete.index, tuple(notes))


def complete_rows(table: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows that have all these columns, and a note if any had to go."""
    used = list(dict.fromkeys(columns))
    require(table, used)
    missing = table[used].isna()
    complete = table.loc[~missing.any(axis=1).to_numpy(), used]
    gaps = listed(missing.columns[missing.any()], "or")
    if complete.empty:
        raise ValueError(f"Every row lacks a value in {gaps}." if len(table) else "The table has no rows.")
    dropped = len(table) - len(complete)
    notes = [f"Dropped {dropped:,} of {len(table):,} rows for a missing value in {gaps}."] if dropped else []
    return complete, notes


def _response(text: str, rows: pd.DataFrame, family: Family) -> NDArray:
    wanted = "0 or 1" if family == "bernoulli" else "a number"
    for name in columns_in(text):
        if name == text.strip("`") and as_variable(rows[name], is_factor=True).dtype != float:
            raise ValueError(
                f"The response '{name}' must be {wanted}, but holds the text {listed(rows[name].unique())}. "
                "Recode it, so that it is plain which value counts as higher."
            )
    values = Terms(f"0 + {text}", rows).values
    if values.shape[1] != 1:
        raise ValueError(f"The response must be one column of numbers, which {text} is not.")
    y = values[:, 0]
    if family == "bernoulli" and (others := np.unique(y[(y != 0) & (y != 1)])).size:
        raise ValueError(
            f"The response '{text}' must be 0 or 1, but holds {listed(f'{v:g}' for v in others)}."
        )
    if y.min() == y.max():
        raise ValueError(f"The response '{text}' is {y[0]:g} in every row, so there is nothing to explain.")
    return y


def _require_estimable(design: Design, family: Family) -> None:
    require_distinct(design.X, design.terms)
    for block in design.blocks:
        if len(block.levels) < 2:
            raise ValueError(f"The group '{block.group}' has only one level, so nothing can vary across it.")
        siblings = [other for other in design.blocks if set(other.source.group) == set(block.source.group)]
        terms = [f"{term} | {block.group}" for other in siblings for term in other.terms]
        require_distinct(np.hstack([other.values for other in siblings]), terms)
        if family == "gaussian" and len(block.levels) * len(terms) >= len(design.X):
            raise ValueError(
                f"The group '{block.group}' has as many effects as the table has rows, "
                "so its variation cannot be told from the residual."
            )
