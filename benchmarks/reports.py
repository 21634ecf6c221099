"""The `report` command on designs of each kind, and how often its intervals hold a known truth."""

import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import trialbook as tb
from benchmarks.measure import cold_and_warm

DESIGNS = {
    "one factor": [],
    "2 x 2 x group": ["--condition=a", "--condition=b", "--group=age"],
    "items": ["--item=word"],
    "two sessions, with lapses": ["--session=half", "--rt=lapsed"],
    "two tasks": ["--task=half"],
}


def speed() -> Iterator[dict[str, object]]:
    for people in (250, 2500):
        trials = _study(np.random.default_rng(1), people, 0.5, 1).rename(columns={"wave": "half", "inc": "a"})
        rng, n = np.random.default_rng(2), len(trials)
        trials = trials.assign(b=trials.n % 2, age=trials.id % 2, word=trials.n, condition=trials.a)
        trials["rt"] += rng.normal(0, 0.03, 51)[trials.word]
        trials["lapsed"] = trials.rt + 9 * (rng.random(n) < 0.001)
        trials["resp"] = rng.binomial(1, 0.97 - (0.03 + 0.04 * trials.a) * rng.random(people + 1)[trials.id])
        with TemporaryDirectory() as folder:
            trials.sample(frac=1, random_state=1).round(3).to_csv(file := f"{folder}/trials.csv", index=False)
            for design, options in DESIGNS.items():
                command = [sys.executable, "-m", "trialbook", "report", file, "--out=SCRATCH/report.html"]
                cold, warm = cold_and_warm([*command, *options])
                times = {"Cold, s": cold.seconds, "Warm, s": warm.seconds, "Peak MB": cold.megabytes}
                yield {"Design": design, "Trials": n, **times}


def coverage(studies: int = 100) -> Iterator[dict[str, object]]:
    """People's own intervals by quarter of noise, and the latent correlation's, with 100 people."""
    rng = np.random.default_rng(1)
    for correlation, ratio in [(0, 1), (0.5, 1), (0.8, 1), (0, 0.4), (0.5, 0.4), (0.8, 0.4)]:
        people, latent = [], []
        for _ in range(studies):
            trials = _study(rng, 100, correlation, ratio)
            first = trials.query("wave == 1")
            truth = first.groupby("id")[["true", "sd"]].first()
            people.append(tb.effects.shrunken(tb.effects.observed(first)).join(truth))
            latent.append(tb.effects.latent_retest(trials).loc["effect"])
        each, found = pd.concat(people, ignore_index=True), pd.DataFrame(latent)
        held = each.true.between(each.lower, each.upper).groupby(pd.qcut(each.sd, 4)).mean()
        yield {
            "True correlation": correlation,
            "Second noise over first": ratio,
            "Mean estimate": found.estimate.mean(),
            "Intervals that hold it": ((found.lower <= correlation) & (correlation <= found.upper)).mean(),
            "People's intervals, steadiest to noisiest quarter": ", ".join(held.map("{:.1%}".format)),
        }


def _study(rng: np.random.Generator, people: int, correlation: float, ratio: float) -> pd.DataFrame:
    """Two waves of 50 trials of each kind. The effects' SD is 60 ms, and the skewed noise's 120 to 390 ms."""
    trials = tb.simulate.crossed(id=people, wave=2, inc=[0, 1], n=50)
    own = (trials.id - 1, trials.wave - 1)
    speed, effect = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (2, people))
    sd = rng.uniform(0.12, 0.39, people)[own[0]] * np.where(trials.wave == 2, ratio, 1)
    trials = trials.assign(true=0.1 + 0.06 * effect[own], sd=sd)
    return trials.assign(rt=0.6 + 0.1 * speed[own] + trials.inc * trials.true + rng.exponential(sd))
