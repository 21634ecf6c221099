"""Simulate any mixed model that the book can fit. Stand-in tables are made with it too."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from trialbook.columns import listed, require
from trialbook.models.formula.design import build
from trialbook.models.formula.syntax import Node
from trialbook.models.formula.terms import parse
from trialbook.simulate.arguments import stream

INVERSES: dict[str, Callable] = {"log": np.exp, "log2": np.exp2, "log10": lambda y: 10**y}


def crossed(**factors: int | Sequence) -> pd.DataFrame:
    """Every combination of some factors. A whole number n stands for the levels 1 to n.

    >>> tb.simulate.crossed(id=2, inc=[0, 1]).to_numpy().tolist()
    [[1, 0], [1, 1], [2, 0], [2, 1]]
    """
    levels = [
        range(1, given + 1) if isinstance(given, int | np.integer) else given for given in factors.values()
    ]
    return pd.MultiIndex.from_product(levels, names=list(factors)).to_frame(index=False)


def responses(
    formula: str,
    design: pd.DataFrame,
    fixed: ArrayLike,
    sd: Mapping[str, ArrayLike] | None = None,
    cor: Mapping[str, ArrayLike] | None = None,
    noise: float | None = None,
    seed: int | np.random.Generator = 1,
) -> pd.DataFrame:
    """Add a simulated response to a design: normal with SD `noise`, or 0/1 by a logistic model without it.

    `fixed` holds the effects in the order of the formula's terms. For each group, `sd` holds the SDs of its
    terms, and `cor` one correlation for all their pairs, or a matrix. Each level's true deviations are
    returned in columns such as `true_id` (the intercept's) and `true_id_inc`.

    >>> design = tb.simulate.crossed(id=20, inc=[0, 1], trial=10)
    >>> formula, sd = "rt ~ inc + (1 + inc | id)", {"id": [0.1, 0.05]}
    >>> trials = tb.simulate.responses(formula, design, [0.7, 0.1], sd, noise=0.2)
    >>> list(trials)
    ['id', 'inc', 'trial', 'rt', 'true_id', 'true_id_inc']
    """
    parsed = parse(formula)
    rng = stream(seed, f"responses: {parsed.response}")  # so a design's speed and accuracy are unrelated
    require(design, parsed.predictors + parsed.groups)
    coded = build(parsed, design.reset_index(drop=True))
    linear = coded.X @ _one_each(fixed, coded.terms, "fixed") + coded.offset
    groups = {block.group for block in coded.blocks}
    if len(groups) < len(coded.blocks) or groups != set(sd or ()) or not groups >= set(cor or ()):
        raise ValueError(
            f"Each group needs one random term and an entry in sd. The groups: {listed(groups)}."
        )
    truth = {}
    for block in coded.blocks:
        sds = _one_each((sd or {})[block.group], block.terms, f"sd['{block.group}']")
        correlations = np.where(np.eye(len(sds)), 1, (cor or {}).get(block.group, 0))
        least = np.linalg.eigvalsh(correlations).min()
        if least < -1e-9:
            raise ValueError(f"No terms can correlate as cor['{block.group}'] says.")
        method: Literal["cholesky", "eigh"] = "cholesky" if least > 1e-9 else "eigh"  # for a correlation of 1
        standard = rng.multivariate_normal(np.zeros(len(sds)), correlations, len(block.levels), method=method)
        deviations = (standard * sds)[block.codes]
        linear += (block.values * deviations).sum(axis=1)
        for term, column in zip(block.terms, deviations.T, strict=True):
            truth[f"true_{block.group}_{term}".removesuffix("_Intercept")] = column
    y = rng.binomial(1, special.expit(linear)) if noise is None else rng.normal(linear, noise)
    return design.assign(**_undone(parsed.response, y), **truth)


def _undone(response: Node, y: np.ndarray) -> dict[str, np.ndarray]:
    """The column whose transformation, such as `log(rt)`, has these values."""
    if response.kind == "column":
        return {response.value: y}
    if len(response.parts) != 1 or response.value not in INVERSES:
        raise ValueError(f"Cannot simulate {response}. The response is a column, or its log, log2 or log10.")
    return _undone(response.parts[0], INVERSES[response.value](y))


def _one_each(values: ArrayLike, terms: list[str], name: str) -> np.ndarray:
    numbers = np.atleast_1d(np.asarray(values, dtype=float))
    if numbers.shape != (len(terms),):
        raise ValueError(f"{name} needs one number for each of {listed(terms, most=20)}.")
    return numbers
