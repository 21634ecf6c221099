"""Compare models on the rows that they were fitted to."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from trialbook.models.fitting.fit import Fit
from trialbook.models.formula.design import spans


def compare(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """AIC, BIC and likelihood-ratio tests for named models of the same rows, simplest first.

        AIC = 2k − 2 loglik        BIC = k log(n) − 2 loglik        chisq = 2 × (gain in loglik)

    Each model is tested against the one above it, if that one is a special case of it; otherwise `chisq`,
    `df` and `p` are empty. A test of whether an SD is zero gives a p that is about twice too large.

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
        if simple.family != rich.family or not np.array_equal(simple.observations.y, rich.observations.y):
            raise ValueError(
                f"'{simple_name}' ({simple.rows:,} rows) and '{name}' ({rich.rows:,} rows) were not fitted "
                "to the same responses, in the same order and family, so their likelihoods do not compare."
            )
        if (df := rich.parameters - simple.parameters) and _nested(simple, rich):
            chisq = max(2 * (rich.loglik - simple.loglik), 0.0)
            rows[name] |= {"chisq": chisq, "df": df, "p": special.chdtrc(df, chisq)}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return table.reindex(columns=["parameters", "loglik", "aic", "bic", "chisq", "df", "p"]).astype(
        {"df": "Int64"}
    )


def _nested(simple: Fit, rich: Fit) -> bool:
    return spans(rich.design.X, simple.design.X) and all(
        any(
            np.array_equal(big.codes, small.codes) and spans(big.values, small.values)
            for big in rich.design.blocks
        )
        for small in simple.design.blocks
    )
