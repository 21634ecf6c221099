"""How often a person flips between right and wrong, and whether that says more than their accuracy does."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trialbook.flips.baselines import anchor, trend
from trialbook.flips.consistency import confound, cross_task, retest, scorecard, split_half, with_intervals
from trialbook.flips.reordering import reorder
from trialbook.flips.sequences import Runs, in_order, numbers

__all__ = [
    "anchor",
    "by_trial_count",
    "confound",
    "cross_task",
    "indices",
    "reorder",
    "retest",
    "scorecard",
    "split_half",
    "timing",
    "with_intervals",
]

LEAST_TRIALS = 10


def indices(
    trials: pd.DataFrame,
    *,
    chance: str | None = None,
    halves: bool = False,
    keep: Sequence[str] = (),
    least: int = LEAST_TRIALS,
) -> pd.DataFrame:
    """The flip indices of each run: each `id`, and each `task` and `wave` if the table has those columns.

    With k right answers (`resp`) in n trials, and p = k / n, the columns are

        trials, errors, accuracy    n, n − k and p
        longest          the longest streak of errors
        raw              the share of neighbouring trials that differ, which is the MSSD of 0s and 1s
        detrended        the MSSD of what is left after everyone's trend over trials, and any `site`
        excess           raw − 2p(1 − p), which is above 0 on average in short runs
        excess_exact     raw − 2k(n − k) / (n(n − 1)), which averages 0 over all orders of the answers
        z                excess_exact over its SD across those orders: the statistic of the runs test
        autocorrelation  between neighbouring trials (lag 1)
        anchored         raw − the rate that each trial's own chance implies, if `chance` names that column

    Order comes from `trial`. A gap, from a skipped number or a missing `resp`, is closed: the trials on
    either side become neighbours, and `gaps` counts how often. A repeated trial number is refused.

    Every run gets a row, and a `status`. One that is "too short", under `least` trials, has no indices. One
    that is "all right" or "all wrong" has a raw rate and excesses of 0, and no z or autocorrelation. The
    rest are "ok".

    `halves=True` gives a row for the first and the second `half` of each run, each of which needs half of
    `least`. `keep` names further columns to carry over, such as age.

    >>> run = pd.DataFrame({"id": 1, "trial": range(10), "resp": [1, 1, 1, 0, 0, 1, 1, 1, 1, 1]})
    >>> tb.flips.indices(run)[["raw", "excess", "excess_exact"]].round(3).to_numpy().tolist()
    [[0.222, -0.098, -0.133]]
    """
    runs = in_order(trials, [*keep, "site"] if "site" in trials else keep)
    residual = runs.resp - trend(runs)
    runs, least = _parts(runs, halves, least)
    n, k = pd.Series(runs.total()), pd.Series(runs.total(runs.resp))
    p, pairs = k / n, n - 1
    raw = runs.pair_total(np.diff(runs.resp) ** 2) / pairs
    expected = 2 * k * (n - k) / n  # flips, on average over all orders
    centred = runs.resp - p.to_numpy()[runs.run]
    varied, unequal = (k > 0) & (k < n), expected.where(expected > 1)
    found = pd.DataFrame(
        {
            "raw": raw,
            "detrended": runs.pair_total(np.diff(residual) ** 2) / pairs,
            "excess": raw - 2 * p * (1 - p),
            "excess_exact": raw - expected / pairs,
            "z": (raw * pairs - expected) / np.sqrt(unequal * (unequal - 1) / pairs),
            "autocorrelation": runs.pair_total(centred[1:] * centred[:-1]) / (k * (1 - p)).where(varied),
        }
    )
    if chance is not None:
        q = numbers(trials, chance)[runs.rows]
        if not ((q >= 0) & (q <= 1)).all():
            raise ValueError(f"'{chance}' must hold a probability for every scored trial.")
        found["anchored"] = raw - runs.pair_total(q[1:] * (1 - q[:-1]) + q[:-1] * (1 - q[1:])) / pairs
    return runs.labels.assign(
        trials=n,
        errors=(n - k).astype(int),
        longest=runs.longest_errors(),
        gaps=runs.pair_total(np.diff(runs.trial) > 1).astype(int),
        status=np.select([n < least, varied, k > 0], ["too short", "ok", "all right"], "all wrong"),
        accuracy=p,
    ).join(found[n >= least])


def timing(trials: pd.DataFrame, *, halves: bool = False, least: int = LEAST_TRIALS) -> pd.DataFrame:
    """The level and the variability of each run's log response times, over its trials with a positive `rt`.

        level     their mean
        spread    their SD
        jitter    the root of half their MSSD: the SD without slow drift

    The rows are those of `indices`, and so are the rules for halves, gaps and short runs.

    >>> run = pd.DataFrame({"id": 1, "trial": range(10), "resp": 1, "rt": np.exp([0, 1] * 5)})
    >>> tb.flips.timing(run)[["level", "spread", "jitter"]].round(3).to_numpy().tolist()
    [[0.5, 0.527, 0.707]]
    """
    runs, least = _parts(in_order(trials), halves, least)
    rt = numbers(trials, "rt")
    runs = runs.only(rt[runs.rows] > 0)
    time, timed = np.log(rt[runs.rows]), pd.Series(runs.total())
    n = timed.where(timed >= least)
    level = runs.total(time) / n
    return runs.labels.assign(
        timed=timed,
        level=level,
        spread=np.sqrt(runs.total((time - level.to_numpy()[runs.run]) ** 2) / (n - 1)),
        jitter=np.sqrt(runs.pair_total(np.diff(time) ** 2) / (n - 1) / 2),
    )


def by_trial_count(
    trials: pd.DataFrame, scores: str | Sequence[str], counts: Sequence[int], seed: int = 1
) -> pd.DataFrame:
    """The `split_half` reliability that the first so many `trials` would have had, from runs that long."""
    runs = in_order(trials)
    length, place = runs.total()[runs.run], runs.places()
    tables = []
    for count in counts:
        if not LEAST_TRIALS <= count <= length.max(initial=0):
            raise ValueError(f"A count must lie between {LEAST_TRIALS} and the longest run. Got {count}.")
        start = trials.iloc[runs.rows[(length >= count) & (place < count)]]
        tables.append(split_half(indices(start, halves=True), scores, seed).assign(trials=count))
    return pd.concat(tables, ignore_index=True)


def _parts(runs: Runs, halves: bool, least: int) -> tuple[Runs, int]:
    if least < 2:
        raise ValueError("least must be 2 or more: a flip takes two trials.")
    return (runs.halved(), max(least // 2, 2)) if halves else (runs, least)
