"""Compare models on the rows that they were fitted to."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from trialbook.models.fitting.fit import Fit
from trialbook.models.formula.design import in_span
from trialbook.models.formula.observations import Observations


def compare(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """AIC, BIC and likelihood-ratio tests for named models of the same rows, simplest first.

        AIC = 2k − 2 loglik        BIC = k log(n) − 2 loglik        chisq = 2 × (gain in loglik)

    Each model is tested against the one above it, if that one is a special case of it; otherwise `chisq`,
    `df` and `p` are empty. An SD cannot be below zero, so where the larger model has one more, p is
    the mean of those for `df` and `df` − 1. With several more, that p is still too large.

    >>> sleep = tb.load("sleep")
    >>> flat, line = tb.fit("rt ~ 1 + (1 | id)", sleep), tb.fit("rt ~ day + (1 + day | id)", sleep)
    >>> tb.compare({"flat": flat, "line": line}).df["line"].item()
    3
    """
    if not isinstance(fits, Mapping) or not fits or not all(isinstance(f, Fit) for f in fits.values()):
        raise TypeError('compare takes named results of tb.fit, as in compare({"line": a, "curve": b}).')
    ordered = sorted(fits.items(), key=lambda named: named[1].parameters)
    rows = {
        name: {"parameters": f.parameters, "loglik": f.loglik, "aic": f.aic, "bic": f.bic}
        for name, f in ordered
    }
    for (simple_name, simple), (name, rich) in pairwise(ordered):
        if not _same_responses(simple.observations, rich.observations):
            raise ValueError(
                f"'{simple_name}' ({simple.rows:,} rows) and '{name}' ({rich.rows:,} rows) were not fitted "
                "to the same responses, in order, weights and family, so their likelihoods do not compare."
            )
        if (df := rich.parameters - simple.parameters) and _nested(simple, rich):
            chisq = max(2 * (rich.loglik - simple.loglik), 0.0)
            rows[name] |= {"chisq": chisq, "df": df, "p": _p(chisq, df, _sds(rich) > _sds(simple))}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return table.reindex(columns=["parameters", "loglik", "aic", "bic", "chisq", "df", "p"]).astype(
        {"df": "Int64"}
    )


def _p(chisq: float, df: int, on_boundary: bool) -> float:
    if not on_boundary or chisq < 1e-6:
        return special.chdtrc(df, chisq)
    return (special.chdtrc(df, chisq) + (special.chdtrc(df - 1, chisq) if df > 1 else 0)) / 2


def _sds(model: Fit) -> int:
    return sum(len(block.terms) for block in model.design.blocks)


def _same_responses(one: Observations, other: Observations) -> bool:
    alike = np.array_equal(one.y, other.y) and np.array_equal(one.weights, other.weights)
    return alike and one.family.has_noise == other.family.has_noise


def _nested(simple: Fit, rich: Fit) -> bool:
    fixed = np.column_stack([simple.design.X, simple.design.offset - rich.design.offset])
    return all(in_span(rich.design.X, fixed)) and all(
        any(
            np.array_equal(big.codes, small.codes) and in_span(big.values, small.values).all()
            for big in rich.design.blocks
        )
        for small in simple.design.blocks
    )
