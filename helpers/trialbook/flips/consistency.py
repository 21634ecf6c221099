"""Does a score behave like a trait? Four correlations across people, each with a bootstrap interval.

Each takes a table with a row for each run, as `flips.indices` gives, and the names of some of its `scores`.
It returns, for each score, a row for each task and a last one, "mean", for their mean. An interval is the
middle 95% of 1,000 resamples of whole people, so it allows for the same people having done every task. A
correlation uses the people who have both values. With under four of them, or no variation, it is missing.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialbook.columns import listed, require
from trialbook.reliability import spearman_brown

type Scores = str | Sequence[str]
type Pair = tuple[pd.DataFrame, pd.DataFrame]  # people by tasks, twice

BATCHES, BATCH = 10, 100  # of resamples, which keeps a large study's weights small in memory
LEAST_PEOPLE = 4


def confound(runs: pd.DataFrame, scores: Scores, seed: int = 1) -> pd.DataFrame:
    """Each score's correlation with `accuracy`, at the first wave."""
    first = _first_wave(runs)
    return _correlate(scores, lambda score: (_wide(first, score), _wide(first, "accuracy")), seed)


def split_half(halves: pd.DataFrame, scores: Scores, seed: int = 1) -> pd.DataFrame:
    """First-half/second-half reliability at the first wave: the halves' r, stepped up by Spearman–Brown.

    `halves` comes from `indices(trials, halves=True)`. Odd and even trials would part neighbours.
    """
    one, other = _first_two(_first_wave(halves), "half")
    return _correlate(scores, lambda score: (_wide(one, score), _wide(other, score)), seed, spearman_brown)


def retest(runs: pd.DataFrame, scores: Scores, seed: int = 1) -> pd.DataFrame:
    """Each score's observed correlation between the first two waves."""
    one, other = _first_two(runs, "wave")
    return _correlate(scores, lambda score: (_wide(one, score), _wide(other, score)), seed)


def cross_task(runs: pd.DataFrame, scores: Scores, seed: int = 1) -> pd.DataFrame:
    """Each score's correlation between every two tasks, at the first wave. `task` names both, as "a & b"."""
    require(runs, ["task"])
    first = _first_wave(runs)
    if first.task.nunique() < 2:
        raise ValueError("A correlation across tasks needs two tasks or more.")

    def pair(score: str) -> Pair:
        wide = _wide(first, score)
        pairs = list(combinations(wide.columns, 2))
        names = [f"{one} & {other}" for one, other in pairs]
        left, right = (wide[list(side)].set_axis(names, axis=1) for side in zip(*pairs, strict=True))
        return left, right

    return _correlate(scores, pair, seed)


def scorecard(runs: pd.DataFrame, halves: pd.DataFrame, scores: Scores, seed: int = 1) -> pd.DataFrame:
    """The mean over tasks of each check that the design allows, indexed by `check` and `score`."""
    checks = {
        "with accuracy": confound(runs, scores, seed),
        "split-half": split_half(halves, scores, seed),
    }
    if "wave" in runs and runs.wave.nunique() > 1:
        checks["retest"] = retest(runs, scores, seed)
    if "task" in runs and _first_wave(runs).task.nunique() > 1:
        checks["across tasks"] = cross_task(runs, scores, seed)
    means = {
        name: rows.groupby("score", sort=False).tail(1).set_index("score") for name, rows in checks.items()
    }
    return pd.concat(means, names=["check"])[["estimate", "lower", "upper"]]


def with_intervals(card: pd.DataFrame) -> pd.DataFrame:
    """A scorecard to read: a row for each score, a column for each check, and "estimate (lower, upper)"."""
    require(card, ["estimate", "lower", "upper"])
    text = [f"{row.estimate:z.2f} ({row.lower:z.2f},\u00a0{row.upper:z.2f})" for row in card.itertuples()]
    cells = pd.Series(text, card.index).str.replace("-", "−").where(card.estimate.notna(), "")
    return cells.unstack(0).reindex(index=card.index.unique(1), columns=card.index.unique(0))


def _correlate(
    scores: Scores, pair: Callable[[str], Pair], seed: int, step: Callable = np.asarray
) -> pd.DataFrame:
    tables = []
    for score in [scores] if isinstance(scores, str) else scores:
        one, other = pair(score)
        one, other = one.align(other)
        both = one.notna() & other.notna()
        one, other, both = (table[both.any(axis=1)] for table in (one.where(both), other.where(both), both))
        moments = _moments(one, other)
        r = np.vstack([_pearson(*np.hsplit(weights @ moments, 6)) for weights in _weights(len(both), seed)])
        values = pd.DataFrame(step(r))
        values["mean"] = values.mean(axis=1)
        # Halves that correlate -1 step up to minus infinity, so take whole resamples and do not interpolate.
        lower, upper = values[1:].quantile([0.025, 0.975], interpolation="nearest").to_numpy()
        found = {"task": [*both.columns, "mean"], "score": score, "people": [*both.sum(), len(both)]}
        tables.append(pd.DataFrame(found).assign(estimate=values.iloc[0].array, lower=lower, upper=upper))
    return pd.concat(tables, ignore_index=True)


def _weights(people: int, seed: int) -> Iterator[NDArray]:
    """How many times each person counts: once in the sample itself, and then as drawn in each resample."""
    yield np.ones((1, people))
    rng = np.random.default_rng(seed)
    for _ in range(BATCHES if people else 0):
        drawn = rng.integers(people, size=(BATCH, people))
        yield np.array([np.bincount(resample, minlength=people) for resample in drawn], float)


def _moments(one: pd.DataFrame, other: pd.DataFrame) -> NDArray:
    """The six terms whose sums over people give a correlation. Standard scores keep rounding errors small."""
    x, y = (
        ((side - side.mean()) / side.std().where(side.max() > side.min())).fillna(0).to_numpy(float)
        for side in (one, other)
    )
    counted = (one.notna() & (one.count() >= LEAST_PEOPLE)).to_numpy(float)
    return np.hstack([counted * term for term in (1, x, y, x * x, y * y, x * y)])


def _pearson(n: NDArray, x: NDArray, y: NDArray, xx: NDArray, yy: NDArray, xy: NDArray) -> NDArray:
    across, down = n * xx - x**2, n * yy - y**2
    varied = np.minimum(across, down) > 1e-9 * n**2
    return np.clip((n * xy - x * y) / np.sqrt(np.where(varied, across * down, np.nan)), -1, 1)


def _wide(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    require(runs, ["id", score])
    if not pd.api.types.is_numeric_dtype(runs[score]):
        raise ValueError(f"'{score}' must hold numbers.")
    task = runs.task.astype(str) if "task" in runs else "all"
    long = pd.DataFrame({"id": runs.id.astype(str), "task": task, "value": runs[score].astype(float)})
    if long.duplicated(["id", "task"]).any():
        raise ValueError("The table must have one row for each run. Halves are for split_half alone.")
    return long.pivot(index="id", columns="task", values="value")


def _first_wave(runs: pd.DataFrame) -> pd.DataFrame:
    require(runs, ["id"])
    if "wave" not in runs or runs.wave.nunique() < 2:
        return runs
    return _first_two(runs, "wave")[0]


def _first_two(runs: pd.DataFrame, name: str) -> Pair:
    require(runs, [name])
    column = runs[name]
    if column.nunique() < 2:
        raise ValueError(f"This needs two values of '{name}'. The table has {listed(column.unique())}.")
    if not (pd.api.types.is_numeric_dtype(column) or getattr(column.dtype, "ordered", False)):
        raise ValueError(f"Make '{name}' a number: which of {listed(column.unique())} is first?")
    one, other, *_ = (part for _, part in runs.groupby(name))
    return one, other
