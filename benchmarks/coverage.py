"""How often the 95% intervals of `sample` hold a known truth, over many simulated studies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialbook.lesson.progress import progress
from trialbook.models.sampling.posterior import sample
from trialbook.simulate.mixed import crossed, responses


@dataclass(frozen=True)
class Study:
    formula: str
    design: pd.DataFrame
    fixed: list[float]
    sd: dict[str, list[float]]
    cor: dict[str, float]
    noise: float

    @property
    def truth(self) -> list[float]:
        """The true values, in the order of the columns of `draws`. No group has more than two terms."""
        spreads = ([*sds, *[self.cor.get(group, 0)] * (len(sds) - 1)] for group, sds in self.sd.items())
        return [*self.fixed, *(value for values in spreads for value in values), self.noise]


STUDIES = {
    "correlated": Study(
        "y ~ x + (1 + x | id)", crossed(id=30, x=[0, 1], trial=6), [1, 0.5], {"id": [1, 0.7]}, {"id": 0.5}, 1
    ),
    "crossed": Study(
        "y ~ 1 + (1 | id) + (1 | item)", crossed(id=25, item=12), [1], {"id": [0.8], "item": [0.5]}, {}, 1
    ),
}


def coverage(studies: int = 200, seed: int = 1) -> pd.DataFrame:
    """For each model and parameter, the share of simulated studies whose interval `covered` the truth.

    The people's own intercept deviations have a row too. `se` is the share's Monte Carlo error, and
    `unsound` the share of posteriors that failed their diagnostics, which are counted like the rest.
    """
    rng, rows = np.random.default_rng(seed), []
    for name, study in STUDIES.items():
        for _ in progress(iterable=range(studies), desc=f"Coverage, {name}"):
            trials = responses(
                study.formula, study.design, study.fixed, study.sd, study.cor, study.noise, rng
            )
            posterior = sample(study.formula, trials, seed=int(rng.integers(2**32)), quiet=True)
            lower, upper = posterior.draws.quantile([0.025, 0.975]).to_numpy()
            covered = dict(zip(posterior.draws, (lower <= study.truth) & (study.truth <= upper), strict=True))
            people, true = posterior.deviations("id", "Intercept"), trials.groupby("id").true_id.first()
            covered["deviation_id"] = true.between(people.lower, people.upper).mean()
            unsound = bool(posterior.diagnostics.faults)
            rows += [(name, parameter, float(share), unsound) for parameter, share in covered.items()]
    results = pd.DataFrame(rows, columns=["model", "parameter", "covered", "unsound"])
    by_parameter = results.groupby(["model", "parameter"], sort=False, as_index=False)
    return by_parameter.agg(covered=("covered", "mean"), se=("covered", "sem"), unsound=("unsound", "mean"))
