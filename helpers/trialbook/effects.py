"""From trials to each person's effect, its reliability and its retest: lesson 4's analysis, as functions.

Each takes the trials to be analysed, with an `id`, a time `rt`, and `inc`, which is 0 in the baseline
condition and 1 in the other. All but `usable` and the retests want one session.
"""

import numpy as np
import pandas as pd
from scipy import special, stats

from trialbook.columns import require
from trialbook.flips import consistency
from trialbook.models.fitting.fit import Fit, fit
from trialbook.reliability import Numbers, effect_reliability

__all__ = [
    "by_halves",
    "by_model",
    "came_twice",
    "effective_trials",
    "interval",
    "latent_interval",
    "model",
    "observed",
    "observed_retest",
    "retest_model",
    "usable",
]

LEAST_TRIALS = 2  # of each kind: one for each half


def usable(trials: pd.DataFrame, baseline: object, other: object) -> pd.DataFrame:
    """The timed trials of two conditions, less the errors, with `inc` added.

    A person's session goes if it leaves under two trials of either kind.
    """
    require(trials, ["id", "wave", "condition", "resp", "rt"])
    kept = trials[trials.condition.isin([baseline, other]) & trials.rt.notna() & (trials.resp != 0)]
    kept = kept.assign(inc=(kept.condition == other).astype(int))
    inc = kept.groupby(["id", "wave"]).inc
    ones = inc.transform("sum")
    return kept[np.minimum(ones, inc.transform("size") - ones) >= LEAST_TRIALS]


def observed(trials: pd.DataFrame) -> pd.DataFrame:
    """Each person's observed `effect`, their `mean` over both conditions, and their trials `n0` and `n1`."""
    _require_one_session(trials)
    cells = trials.groupby(["id", "inc"]).rt
    means, counts = cells.mean().unstack(), cells.size().unstack()
    if list(counts.columns) != [0, 1] or not (counts >= LEAST_TRIALS).all(axis=None):
        raise ValueError("Everyone needs two trials with inc 0 and two with inc 1. `usable` sees to that.")
    effect, mean = means[1] - means[0], means.mean(axis=1)
    return pd.DataFrame({"effect": effect, "mean": mean, "n0": counts[0], "n1": counts[1]})


def model(trials: pd.DataFrame) -> Fit:
    """Lesson 4's model, in which each person has a speed and an effect."""
    _require_one_session(trials)
    return fit("rt ~ inc + (1 + inc | id)", trials, quiet=True)


def effective_trials(counts: pd.DataFrame | pd.Series) -> float:
    """The equal count of each kind that is as noisy as these counts `n0` and `n1`: their harmonic mean.

    >>> tb.effects.effective_trials(pd.Series({"n0": 60, "n1": 20}))
    30.0
    """
    return float(1 / np.mean(1 / counts[["n0", "n1"]].to_numpy(float)))


def by_model(fitted: Fit, people: pd.DataFrame) -> pd.Series:
    """The reliability of the `observed` effects of `people` by their `model`, with its `interval`."""
    estimate = effect_reliability(fitted.sd("id", "inc"), fitted.sd("residual"), effective_trials(people))
    lower, upper = interval(estimate, len(people), fitted.rows / len(people) / 2)
    return pd.Series({"estimate": estimate, "lower": lower, "upper": upper})


def interval(reliability: Numbers, people: Numbers, trials: Numbers) -> tuple[Numbers, Numbers]:
    """The 95% interval around a model's reliability, from so many people with `trials` of each kind.

    1 − R is a ratio of two variances, so an F distribution gives its interval (Feldt, 1965). That is exact
    for equal counts of normal trials. Maximum likelihood divides by N, and the interval needs N − 1.

    >>> np.round(tb.effects.interval(0.7, people=20, trials=50), 2).tolist()
    [0.51, 0.87]
    """
    if not (np.all(people >= 2) and np.all(trials >= LEAST_TRIALS)):
        raise ValueError("An interval needs two people or more, with two trials of each kind.")
    noise = (1 - reliability) * (people - 1) / people
    lower, upper = (
        np.maximum(1 - noise * special.fdtri(people - 1, 2 * people * (trials - 1), tail), 0)
        for tail in (0.975, 0.025)
    )
    return lower, upper


def by_halves(trials: pd.DataFrame, splits: int = 100, seed: int = 1) -> pd.Series:
    """The reliability of the observed effects by random halves, with a 95% interval from resampling people.

    Each split deals every person's trials of each kind into two halves, correlates the halves' effects and
    steps that up by Spearman–Brown. The estimate is the mean over splits, and can fall below zero.
    """
    ids, rng = observed(trials).index, np.random.default_rng(seed)
    cell = 2 * ids.get_indexer(trials.id) + trials.inc.to_numpy(int)
    order = np.lexsort((trials.rt, cell))  # so that the order of the rows does not matter
    cell, rt = cell[order], trials.rt.to_numpy(float)[order]
    # Dealing alternately down the rows halves every cell, once the rows are shuffled within their cells.
    part = 2 * cell + np.arange(len(cell)) % 2
    effects = np.empty((splits, len(ids), 2))
    for split in range(splits):
        shuffled = rt[np.argsort(cell + rng.random(len(cell)))]
        means = (np.bincount(part, shuffled) / np.bincount(part)).reshape(len(ids), 2, 2)
        effects[split] = means[:, 1] - means[:, 0]
    rows = pd.MultiIndex.from_product([range(splits), ids, [1, 2]], names=["task", "id", "half"])
    return _mean_row(
        consistency.split_half(rows.to_frame(index=False).assign(effect=effects.ravel()), "effect", seed)
    )


def came_twice(trials: pd.DataFrame) -> pd.DataFrame:
    """The first two waves of the people who were at both."""
    require(trials, ["id", "wave"])
    two = trials[trials.wave.isin(np.unique(trials.wave)[:2])]
    return two[two.groupby("id").wave.transform("nunique") == 2]


def observed_retest(trials: pd.DataFrame, seed: int = 1) -> pd.DataFrame:
    """How the observed `effect` and `mean` correlate across the first two waves, with 95% intervals."""
    waves = {wave: observed(rows) for wave, rows in _two_waves(trials).groupby("wave")}
    runs = pd.concat(waves, names=["wave"]).reset_index()
    return pd.DataFrame({s: _mean_row(consistency.retest(runs, s, seed)) for s in ("effect", "mean")}).T


def retest_model(trials: pd.DataFrame) -> Fit:
    """Lesson 4's model of two waves. The latent retest of the effect is its `cor("id", "inc1", "inc2")`."""
    twice = _two_waves(trials)
    w1 = (twice.wave == twice.wave.min()).astype(int)
    twice = twice.assign(w1=w1, w2=1 - w1, inc1=twice.inc * w1, inc2=twice.inc * (1 - w1))
    return fit(
        "rt ~ 0 + w1 + w2 + inc1 + inc2 + (0 + w1 + w2 | id) + (0 + inc1 + inc2 | id)", twice, quiet=True
    )


def latent_interval(trials: pd.DataFrame, draws: int = 20_000, seed: int = 1) -> tuple[float, float]:
    """A 95% interval for the correlation of the true effects at the first two waves.

    The observed effects' covariance is the true effects' plus the noise. An inverse Wishart gives its
    uncertainty, as an F does for one variance, and the noise rests on so many trials that it counts as known.
    """
    cells = _two_waves(trials).groupby(["id", "wave", "inc"]).rt
    means, noise = cells.mean().unstack(), (cells.sem() ** 2).unstack().sum(axis=1).unstack().mean()
    observed = (means[1] - means[0]).unstack()
    free = len(observed) - 1
    covariance = observed.cov() + 1e-9 * np.diag(observed.var())  # a copied session leaves it singular
    true = stats.invwishart.rvs(free, free * covariance, draws, seed) - np.diag(noise)
    # A draw that leaves a session no true variance counts as a correlation of −1 or 1.
    spread = np.sqrt(np.diagonal(true, axis1=1, axis2=2).clip(0).prod(axis=1))
    lower, upper = np.quantile(true[:, 0, 1] / np.maximum(spread, np.abs(true[:, 0, 1])), [0.025, 0.975])
    return float(lower), float(upper)


def _two_waves(trials: pd.DataFrame) -> pd.DataFrame:
    if (twice := came_twice(trials)).empty:
        raise ValueError("A retest needs people who have trials at both of the first two waves.")
    return twice


def _require_one_session(trials: pd.DataFrame) -> None:
    require(trials, ["id", "inc", "rt"])
    if "wave" in trials and trials.wave.nunique() > 1:
        raise ValueError('These trials are from several sessions. Choose one, as in query("wave == 1").')
    if trials.rt.isna().any():
        raise ValueError("Some of these trials have no time. `usable` leaves those out.")


def _mean_row(table: pd.DataFrame) -> pd.Series:
    return table[["estimate", "lower", "upper"]].iloc[-1].rename(None)
