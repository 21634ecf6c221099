"""The data checks of a report. They point things out, and remove nothing."""

from collections.abc import Iterator

import pandas as pd

from trialbook.columns import listed
from trialbook.report import plots
from trialbook.report.blocks import Alert, Blocks, tabled
from trialbook.report.study import Study

FAST_MS, SLOW_MEDIANS, LOW_ACCURACY = 150, 5, 0.6


def checks(study: Study) -> Blocks:
    trials = study.trials
    runs = trials.groupby(["id", "wave"]).agg(
        trials=("trial", "size"), accuracy=("resp", "mean"), median=("rt", "median"), spread=("rt", "std")
    )
    yield (
        f"The report rests on {len(trials):,} trials, a median of {runs.trials.median():,.0f} a person a "
        "session."
    )
    yield study.notes
    yield plots.checks(trials.rt.dropna(), runs)
    sessions = trials.groupby("wave").agg(
        people=("id", "nunique"), trials=("id", "size"), right=("resp", "mean"), median=("rt", "median")
    )
    styles = {"people": ",.0f", "trials": ",.0f", "right": ".1%", "median": ",.0f"}
    yield tabled(sessions.rename_axis("Session"), styles, median="Median (ms)")
    alerts: list[str] = list(_alerts(trials, runs))
    yield from alerts or ["The checks found nothing odd in the columns that you named."]
    if len(study.waves) > 1:
        yield (
            f"The retest uses sessions {study.waves[0]} and {study.waves[1]}. All else uses session "
            f"{study.waves[0]}."
        )


def _alerts(trials: pd.DataFrame, runs: pd.DataFrame) -> Iterator[Alert]:
    slow = SLOW_MEDIANS * trials.rt.median()
    strays = {f"under {FAST_MS}": trials.rt < FAST_MS, f"over {slow:,.0f}": trials.rt > slow}
    if found := [f"{stray.sum():,} {what} ms" for what, stray in strays.items() if stray.any()]:
        yield Alert(
            f"Stray times: {' and '.join(found)}. They are still in. A few can swamp an effect, so see what "
            "changes with --trim LOW HIGH, in seconds."
        )
    twins = runs[runs.spread > 0].duplicated(keep=False).reindex(runs.index, fill_value=False)
    for odd, what in [
        (runs.accuracy < LOW_ACCURACY, f"Under {LOW_ACCURACY:.0%} right"),
        (runs.trials < runs.trials.median() / 2, "Under half the usual number of trials"),
        (twins, "The very same times as another session, as if a file were copied"),
    ]:
        if odd.any():
            who = listed(runs[odd].index.unique("id"), most=12)
            yield Alert(f"{what}: {who}. They are still in; --exclude leaves people out.")
    if _blocked(trials):
        yield Alert(
            "The conditions come in blocks. Tiring or practice then counts as part of a person's effect, so "
            "both reliabilities may be far too high. If the rows were only sorted, give --order."
        )


def _blocked(trials: pd.DataFrame) -> bool:
    """Whether the condition changes under half as often as it would in a random order."""
    runs = trials.groupby(["id", "wave"]).condition
    alike = trials.groupby(["id", "wave", "condition"]).trial.transform("size") / runs.transform("size")
    before = runs.shift()
    return (trials.condition != before)[before.notna()].mean() < (1 - alike.mean()) / 2
