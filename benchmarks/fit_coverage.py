"""How often the 95% intervals of `fit` hold a known truth, where the people are few."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import trialbook as tb
from trialbook.models.fitting.separation import Separation

FORMULA = "y ~ group + x + (1 + x | id)"
TRUTH = np.array([0.2, 0.4, 0.3])


def fit_coverage(studies: int = 2000) -> Iterator[dict[str, object]]:
    for family, sizes in (("gaussian", (6, 10, 18, 50)), ("bernoulli", (10, 18, 50))):
        for people in sizes:
            shares = covered(family, people, studies)
            yield {"Response": family, "People": people} | {
                name: f"{share:.1%}" for name, share in shares.items()
            }


def covered(family: str, people: int, studies: int) -> pd.Series:
    """`group` is between people and `x` within them. People have 10 to 20 trials at each of two values of x."""
    rng, rows = np.random.default_rng([2027, people]), []
    design = tb.simulate.crossed(id=people, x=[-0.5, 0.5], trial=20).eval("group = id % 2")
    design = design[design.trial <= 10 + design.id * 7 % 11]
    noise = 1.5 if family == "gaussian" else None
    for _ in range(studies):
        trials = tb.simulate.responses(FORMULA, design, TRUTH, {"id": [1, 0.8]}, {"id": 0.3}, noise, rng)
        try:
            fixed = tb.fit(FORMULA, trials, family, quiet=True).fixed
        except Separation:  # which counts as a miss
            rows.append([False, False])
        else:
            rows.append(((fixed.lower <= TRUTH) & (fixed.upper >= TRUTH))[["group", "x"]].tolist())
    return pd.DataFrame(rows, columns=["Between effect", "Mean of a random slope"]).mean()
