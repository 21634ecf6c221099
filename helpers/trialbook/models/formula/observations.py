"""Check that a table can be fitted by a formula, and keep what will be fitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from trialbook.columns import as_variable, listed, plain_columns, require
from trialbook.models.formula.design import Design, build, require_distinct
from trialbook.models.formula.families import FAMILIES, Family
from trialbook.models.formula.functions import Factor, variable
from trialbook.models.formula.syntax import Node
from trialbook.models.formula.terms import parse

type Weights = str | ArrayLike | None


@dataclass(frozen=True)
class Observations:
    """What a model is fitted to: the complete rows of a table, as a design and a weighted response."""

    design: Design
    y: NDArray
    weights: NDArray
    family: Family
    rows: pd.DataFrame  # the columns that the formula names, with the table's own index
    notes: tuple[str, ...]


def observe(
    text: str, table: pd.DataFrame, family: str = "gaussian", weights: Weights = None
) -> Observations:
    """Check a table against a formula and code it, or say in a sentence why it cannot be fitted."""
    if family not in FAMILIES:
        raise ValueError(f"The family is {listed(FAMILIES, 'or')}, not '{family}'.")
    formula, kind = parse(text), FAMILIES[family]
    require(table, formula.columns)
    used = plain_columns(table, formula.columns)
    if weights is not None:
        used["(weights)"] = weights_in(table, weights)
    complete, notes = complete_rows(used, list(used))
    rows = complete.reset_index(drop=True)
    given = None if weights is None else rows["(weights)"].to_numpy()
    y, weighted = kind.read(str(formula.response), _response(formula.response, rows, kind), given)
    if y.min() == y.max():
        raise ValueError(f"The response '{formula.response}' is {y[0]:g} in every row: nothing to explain.")
    design = build(formula, rows, used)
    _require_estimable(design, kind)
    return Observations(design, y, weighted, kind, complete, tuple(notes))


def weights_in(table: pd.DataFrame, weights: Weights) -> NDArray:
    """A weight for each row, from a column's name or from the numbers themselves."""
    if isinstance(weights, str):
        require(table, [weights])
        weights = table[weights]
    if isinstance(weights, pd.Series) and not weights.index.equals(table.index):
        weights = weights.reindex(table.index)
    numbers = pd.Series(np.ravel(np.asarray(weights))).infer_objects()
    if len(numbers) != len(table) or not pd.api.types.is_numeric_dtype(numbers):
        raise ValueError(f"The weights are a column's name, or a number for each of the {len(table):,} rows.")
    if ((numbers <= 0) | np.isinf(numbers)).any():
        raise ValueError("Every weight must be above zero, and finite. Leave out a row that is not to count.")
    return numbers.to_numpy(float)


def complete_rows(table: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows that have all these columns, and a note if any had to go."""
    used = list(dict.fromkeys(columns))
    require(table, used)
    table = plain_columns(table, used)
    missing = table.isna()
    complete = table.loc[~missing.any(axis=1).to_numpy()]
    gaps = listed(missing.columns[missing.any()], "or")
    if complete.empty:
        raise ValueError(f"Every row lacks a value in {gaps}." if len(table) else "The table has no rows.")
    dropped = len(table) - len(complete)
    notes = [f"Dropped {dropped:,} of {len(table):,} rows for a missing value in {gaps}."] if dropped else []
    return complete, notes


def _response(node: Node, rows: pd.DataFrame, family: Family) -> NDArray:
    if node.kind == "column" and as_variable(rows[node.value], is_factor=True).dtype != float:
        raise ValueError(
            f"The response '{node}' must be {family.wanted}, but holds the text "
            f"{listed(rows[node.value].unique())}. Recode it, to make plain which value is higher."
        )
    values = variable(node, rows, {})
    if isinstance(values, Factor):
        raise ValueError(f"The response must be {family.wanted}, and {node} is a factor.")
    return values


def _require_estimable(design: Design, family: Family) -> None:
    require_distinct(design.X, design.terms)
    for block in design.blocks:
        if len(block.levels) < 2:
            raise ValueError(f"The group '{block.group}' has only one level, so nothing can vary across it.")
        siblings = [other for other in design.blocks if set(other.source.group) == set(block.source.group)]
        terms = [f"{term} | {block.group}" for other in siblings for term in other.terms]
        require_distinct(np.hstack([other.values for other in siblings]), terms)
        if family.has_noise and len(block.levels) * len(terms) >= len(design.X):
            raise ValueError(
                f"The group '{block.group}' has as many effects as the table has rows, "
                "so its variation cannot be told from the residual."
            )
