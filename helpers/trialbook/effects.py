"""From trials to each person's effect, its reliability and its retest: lesson 4's analysis, as functions.

Each takes the trials to be analysed, with an `id`, a time `rt`, and `inc`, which is 0 in the baseline
condition and 1 in the other. All but `usable`, `net_of` and the correlations want one session of one task.
Every person has their own trial noise, in each session and task.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from trialbook.columns import require
from trialbook.flips import consistency
from trialbook.models.fitting.fit import Fit, fit
from trialbook.reliability import Numbers

__all__ = [
    "by_halves",
    "by_model",
    "came_twice",
    "effective_trials",
    "interval",
    "latent_interval",
    "latent_retest",
    "model",
    "net_of",
    "noise",
    "observed",
    "observed_retest",
    "retest_model",
    "shrunken",
    "usable",
]

LEAST_TRIALS = 2  # of each kind: one for each half


def usable(trials: pd.DataFrame, baseline: object, other: object, by: str = "condition") -> pd.DataFrame:
    """The timed trials at two levels of the column `by`, less the errors, with `inc` added.

    A person's session goes if it leaves under two trials of either kind.
    """
    require(trials, ["id", "wave", by, "resp", "rt"])
    kept = trials[trials[by].isin([baseline, other]) & trials.rt.notna() & (trials.resp != 0)]
    kept = kept.assign(inc=(kept[by] == other).astype(int))
    inc = kept.groupby(_run(kept)).inc
    ones = inc.transform("sum")
    return kept[np.minimum(ones, inc.transform("size") - ones) >= LEAST_TRIALS]


def net_of(trials: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The trials, less what the levels of some columns, such as the item, add to everyone's times.

    That part is the same for all people. Left in, it would count as noise and lower the reliability.
    """
    require(trials, ["id", "inc", "rt", *columns])
    run = _run(trials)
    for column in columns:
        left = trials.rt - trials.groupby([*run, "inc"]).rt.transform("mean")
        level = trials.groupby([*run[1:], "inc", column], dropna=False).ngroup()
        shared = fit("left ~ 1 + (1 | level)", pd.DataFrame({"left": left, "level": level}), quiet=True)
        trials = trials.assign(rt=trials.rt - shared.fitted.to_numpy())
    return trials


def noise(trials: pd.DataFrame) -> pd.Series:
    """The SD of each trial's noise: its person's in that session, times a factor for its condition.

    A variance from few trials is itself noisy, so each is pulled towards the others' (Smyth, 2004).
    """
    _require_one_session(trials)
    cells = trials.groupby(["id", "inc"]).rt
    variances, free = cells.var().unstack(), cells.size().unstack() - 1
    if list(free.columns) != [0, 1] or not (free >= LEAST_TRIALS - 1).all(axis=None):
        raise ValueError("Everyone needs two trials with inc 0 and two with inc 1. `usable` sees to that.")
    own = (variances * free).sum(axis=1) / free.sum(axis=1)
    if not (own > 0).any():
        return pd.Series(0.0, trials.index, name="noise")
    factors = variances.div(own, axis=0).mean()
    table = np.outer(_pulled_together(own, free.sum(axis=1)), factors.clip(lower=0.01))
    sds = np.sqrt(table[own.index.get_indexer(trials.id), trials.inc.to_numpy(int)])
    return pd.Series(sds, trials.index, name="noise")


def observed(trials: pd.DataFrame) -> pd.DataFrame:
    """Each person's observed `effect`, `mean` of both conditions, trials `n0` and `n1`, and effect's `se`."""
    cells = trials.assign(variance=noise(trials) ** 2).groupby(["id", "inc"])
    means, counts = cells.rt.mean().unstack(), cells.size().unstack()
    se = np.sqrt((cells.variance.mean().unstack() / counts).sum(axis=1))
    effect, mean = means[1] - means[0], means.mean(axis=1)
    return pd.DataFrame({"effect": effect, "mean": mean, "n0": counts[0], "n1": counts[1], "se": se})


def model(trials: pd.DataFrame) -> Fit:
    """Lesson 4's model, in which each person has a speed, an effect and their own `noise`.

    Each trial is weighted by its precision. The model's residual SD is the noise of the average trial.
    """
    weighted = trials.assign(weight=_precision(noise(trials)))
    return fit("rt ~ inc + (1 + inc | id)", weighted, weights="weight", quiet=True)


def shrunken(people: pd.DataFrame) -> pd.DataFrame:
    """The best guess at each true effect, with its 95% interval, from the `observed` effects of `people`.

    A person is pulled towards the average by the share of noise in their own effect. A model's `scores`
    take the person SD as known. These average over all that it could be, and so hold with few people too.
    """
    effect, own = people.effect.to_numpy(), people.se.to_numpy() ** 2
    if len(people) < 4 or not (own > 0).all():
        raise ValueError("This needs four people or more, whose times vary from trial to trial.")
    sds = np.geomspace(people.se.min() / 100, 10 * max(effect.std(), people.se.max()), 1000)[:, None]
    weights = 1 / (sds**2 + own)  # a row for each person SD, and a column for each person
    total = weights.sum(axis=1, keepdims=True)
    average = weights @ effect[:, None] / total
    fits = (np.log(weights) - weights * (effect - average) ** 2).sum(axis=1, keepdims=True) - np.log(total)
    chances = special.softmax(fits / 2 + np.log(sds**2)).ravel()  # under a flat prior on the variance
    pull = own * weights
    guesses, variances = effect + pull * (average - effect), own * (1 - pull) + pull**2 / total
    estimate = chances @ guesses
    margin = special.ndtri(0.975) * np.sqrt(chances @ (variances + (guesses - estimate) ** 2))
    return pd.DataFrame(
        {"estimate": estimate, "lower": estimate - margin, "upper": estimate + margin}, people.index
    )


def effective_trials(counts: pd.DataFrame | pd.Series) -> float:
    """The equal count of each kind that is as noisy as these counts `n0` and `n1`: their harmonic mean.

    >>> tb.effects.effective_trials(pd.Series({"n0": 60, "n1": 20}))
    30.0
    """
    return float(1 / np.mean(1 / counts[["n0", "n1"]].to_numpy(float)))


def by_model(fitted: Fit, people: pd.DataFrame) -> pd.Series:
    """The reliability of the `observed` effects of `people` by their `model`, with its `interval`.

    It is the true variance over that plus the mean of people's own noise variances.
    """
    true, own = fitted.sd("id", "inc") ** 2, people.se**2
    # A noisy person says little about the true variance. So many people of equal noise would say as much.
    weights = 1 / (true + own)
    count, total = weights.sum() ** 2 / (weights**2).sum(), weights.sum() / (weights**2).sum()
    ends = np.array(interval(true / total, max(count, 2), fitted.rows / len(people) / 2))
    variances = np.array([true, *((total - true) * ends / (1 - ends))])
    return pd.Series(variances / (variances + own.mean()), ["estimate", "lower", "upper"])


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


def came_twice(trials: pd.DataFrame, across: str = "wave") -> pd.DataFrame:
    """The first two waves of the people who were at both. With `across="task"`, the first two tasks."""
    require(trials, ["id", across])
    two = trials[trials[across].isin(np.unique(trials[across])[:2])]
    return two[two.groupby("id")[across].transform("nunique") == 2]


def observed_retest(trials: pd.DataFrame, seed: int = 1, across: str = "wave") -> pd.DataFrame:
    """How the observed `effect` and `mean` correlate across two waves or tasks, with 95% intervals."""
    runs = pd.concat(map(observed, _two(trials, across)), keys=[1, 2], names=["wave"]).reset_index()
    return pd.DataFrame({s: _mean_row(consistency.retest(runs, s, seed)) for s in ("effect", "mean")}).T


def retest_model(trials: pd.DataFrame, across: str = "wave") -> Fit:
    """Lesson 4's model of two waves or tasks, by REML, with each person's own `noise` in each.

    The true effects correlate `cor("id", "inc1", "inc2")`, and the true mean times `cor("id", "w1", "w2")`.
    """
    one, other = (part.assign(noise=noise(part)) for part in _two(trials, across))
    twice = pd.concat([one.assign(w1=1), other.assign(w1=0)], ignore_index=True)
    twice = twice.assign(w2=1 - twice.w1, weight=_precision(twice.noise))
    # Centred so, a person's effect says nothing of their mean, and it does no harm to treat the two apart.
    sums = twice.assign(x=twice.inc * twice.weight).groupby(["id", "w1"])[["x", "weight"]].transform("sum")
    centred = twice.inc - sums.x / sums.weight
    return fit(
        "rt ~ 0 + w1 + w2 + inc1 + inc2 + (0 + w1 + w2 | id) + (0 + inc1 + inc2 | id)",
        twice.assign(inc1=centred * twice.w1, inc2=centred * twice.w2),
        weights="weight",
        quiet=True,
    ).reml


def latent_retest(trials: pd.DataFrame, across: str = "wave") -> pd.DataFrame:
    """How the true `effect` and `mean` correlate across two waves or tasks, with 95% intervals.

    Both are from the `retest_model`. An interval holds the correlations that its likelihood does not reject.
    """
    table = retest_model(trials, across).variation_intervals().query("kind == 'cor'").set_index("term")
    rows = table.loc[["inc1 with inc2", "w1 with w2"], ["estimate", "lower", "upper"]]
    return rows.set_axis(["effect", "mean"])


def latent_interval(trials: pd.DataFrame, draws: int = 0, seed: int = 1) -> tuple[float, float]:
    """The interval of the effect's `latent_retest`. Nothing is drawn, so `draws` and `seed` do nothing."""
    _, lower, upper = latent_retest(trials).loc["effect"]
    return lower, upper


def _pulled_together(variances: pd.Series, free: pd.Series) -> pd.Series:
    """Variances on `free` degrees of freedom, each averaged with the common one."""
    varied = variances[variances > 0]
    real = np.log(varied).var() - special.polygamma(1, free / 2).mean()  # the logs' spread that is no luck
    worth = 2 / np.fmax(real, 1e-6)  # of the common variance, in degrees of freedom
    common = variances.clip(upper=10 * varied.median()).mean()  # so that one lapse is not everyone's
    return (worth * common + free * variances) / (worth + free)


def _precision(sds: pd.Series) -> pd.Series:
    if not (sds > 0).all():
        raise ValueError("No person's times vary within a condition. Are these means, and not trials?")
    return (sds**2).mean() / sds**2


def _run(trials: pd.DataFrame) -> list[str]:
    return [column for column in ("id", "wave", "task") if column in trials]


def _two(trials: pd.DataFrame, across: str) -> list[pd.DataFrame]:
    if (twice := came_twice(trials, across)).empty:
        raise ValueError(f"This needs people who have trials at both of the first two {across}s.")
    return [part for _, part in twice.groupby(across)]


def _require_one_session(trials: pd.DataFrame) -> None:
    require(trials, ["id", "inc", "rt"])
    if "wave" in trials and trials.wave.nunique() > 1:
        raise ValueError('These trials are from several sessions. Choose one, as in query("wave == 1").')
    if "task" in trials and trials.task.nunique() > 1:
        raise ValueError(
            "These trials are from several tasks. Choose one, as in query(\"task == 'stroop'\")."
        )
    if trials.rt.isna().any():
        raise ValueError("Some of these trials have no time. `usable` leaves those out.")


def _mean_row(table: pd.DataFrame) -> pd.Series:
    return table[["estimate", "lower", "upper"]].iloc[-1].rename(None)
