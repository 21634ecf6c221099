"""How often the 95% intervals of `fit` hold a known truth, where the people are few."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

import trialbook as tb
from trialbook.models.fitting.separation import Separation

TRUTH = {"Intercept": 0.2, "group": 0.4, "x": 0.3}
# A formula, and the term whose interval is judged. `group` is between people, and `x` within them.
BETWEEN = "y ~ group + (1 | id)", "group"
SLOPE = "y ~ x + (1 + x | id)", "x"
BESIDE_SLOPE = "y ~ group + x + (1 + x | id)", "group"


def fit_coverage(studies: int = 2000) -> Iterator[dict[str, object]]:
    cases = {
        "Between effect": BETWEEN,
        "Mean of a random slope": SLOPE,
        "Between, beside a slope": BESIDE_SLOPE,
    }
    for family, sizes in (("gaussian", (6, 10, 18, 50)), ("bernoulli", (10, 18, 50))):
        for people in sizes:
            shares = {name: f"{covered(*case, family, people, studies):.1%}" for name, case in cases.items()}
            yield {"Response": family, "People": people} | shares


def covered(formula: str, term: str, family: str, people: int, studies: int) -> float:
    """People have 10 to 20 trials at each of two values of x. A refused study counts as a miss."""
    rng, hits = np.random.default_rng([2027, people]), 0
    design = tb.simulate.crossed(id=people, x=[-0.5, 0.5], trial=20).eval("group = id % 2")
    design = design[design.trial <= 10 + design.id * 7 % 11]
    fixed = [effect for name, effect in TRUTH.items() if name == "Intercept" or name in formula]
    sds, noise = {"id": [1, 0.8] if "x" in formula else [1]}, 1.5 if family == "gaussian" else None
    for _ in range(studies):
        trials = tb.simulate.responses(formula, design, fixed, sds, {"id": 0.3}, noise, rng)
        with suppress(Separation):
            found = tb.fit(formula, trials, family, quiet=True).fixed.loc[term]
            hits += found.lower <= TRUTH[term] <= found.upper
    return hits / studies
