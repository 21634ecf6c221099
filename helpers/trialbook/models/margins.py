"""Marginal means as combinations of a model's fixed effects, by the rules of R's emmeans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trialbook.columns import as_text, factor, listed
from trialbook.models.formula.design import Design
from trialbook.models.formula.functions import LABELLING
from trialbook.models.formula.observations import Observations

MOST_LEVELS = 50  # of a number that is named, and among which all pairs are compared
MOST_ENTRIES = 50_000_000

type Names = str | Sequence[str] | None
type Values = Mapping[str, ArrayLike] | None


def marginal(observations: Observations, of: Names, by: Names, at: Values) -> tuple[Design, pd.Index]:
    """A row for each combination of the named columns, averaged over all combinations of the others."""
    design, named, at = observations.design, _names(by) + _names(of), at or {}
    columns = design.formula.fixed_columns
    if absent := [name for name in [*named, *at] if name not in columns]:
        raise ValueError(f"{listed(absent)} is in no fixed term of the model. Those have {listed(columns)}.")
    if not _names(of) or len(set(named)) < len(named):
        raise ValueError('Name each column once, as in means("condition", by="group").')
    order = named + [name for name in columns if name not in named]
    values: list = [np.atleast_1d(at[n]) if n in at else _typical(observations, n, n in named) for n in order]
    if prod(map(len, values)) * (len(design.terms) + len(order)) > MOST_ENTRIES:
        raise ValueError(f"{listed(order)} have too many combinations to average over. Fix some with `at`.")
    grid = design.of(pd.MultiIndex.from_product(values, names=order).to_frame(index=False), groups=False)
    index = pd.MultiIndex.from_product(values[: len(named)], names=named)
    X, offset = grid.X.reshape(len(index), -1, len(design.terms)), grid.offset.reshape(len(index), -1)
    return replace(grid, X=X.mean(axis=1), offset=offset.mean(axis=1)), _flat(index)


def pairwise(observations: Observations, of: Names, by: Names, at: Values) -> tuple[Design, pd.Index, int]:
    """Each later mean minus each earlier one, within each combination of `by`, and how many means that is."""
    means, index = marginal(observations, of, by, at)
    labels = index.to_frame(index=False)
    names = [":".join(as_text(row)) for row in labels[_names(of)].drop_duplicates().to_numpy(object)]
    if not 2 <= len(names) <= MOST_LEVELS:
        raise ValueError(
            f"Contrasts need 2 to {MOST_LEVELS} means, and {listed(_names(of))} has {len(names):,}."
        )
    pairs = np.array(list(combinations(range(len(names)), 2)))
    earlier, later = (np.arange(0, len(index), len(names))[:, None, None] + pairs).reshape(-1, 2).T
    rows = labels.iloc[later][_names(by)].assign(
        contrast=[
            f"{names[b % len(names)]} - {names[a % len(names)]}" for a, b in zip(earlier, later, strict=True)
        ]
    )
    differences = replace(
        means, X=means.X[later] - means.X[earlier], offset=means.offset[later] - means.offset[earlier]
    )
    return differences, _flat(pd.MultiIndex.from_frame(rows)), len(names)


def _typical(observations: Observations, name: str, named: bool) -> ArrayLike:
    """A factor's levels. For a number, its values if it is named or has only two, and otherwise its mean."""
    column, coding = observations.rows[name], observations.design.coding
    calls = (node for each in coding.variables for node in each.walk() if node.kind == "call")
    is_factor = not coding.memory[name] or any(n.value in LABELLING and name in n.columns for n in calls)
    if is_factor or column.nunique() <= (MOST_LEVELS if named else 2):
        return factor(
            column.astype(str) if column.dtype == object and not coding.memory[name] else column
        ).cat.categories
    if named:
        raise ValueError(
            f"'{name}' is a number with many values. Choose some, as in at={{\"{name}\": [0, 1]}}."
        )
    return [column.astype(float).mean()]


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _flat(index: pd.MultiIndex) -> pd.Index:
    return index if index.nlevels > 1 else index.get_level_values(0)
