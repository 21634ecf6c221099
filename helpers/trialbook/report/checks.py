"""The data checks of a report. They point things out, and leave the choice to its reader."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from trialbook.columns import listed
from trialbook.reading.trial_rows import count
from trialbook.report import plots
from trialbook.report.blocks import Alert, Blocks, tabled
from trialbook.report.study import SLOW_MEDIANS, Study

FAST_MS, LOW_ACCURACY, FEW_VALUES, RISING = 150, 0.6, 5, 0.95


def checks(study: Study) -> Blocks:
    trials, runs = study.trials, _runs(study.trials)
    yield (
        f"The report rests on {len(trials):,} trials, a median of {runs.trials.median():,.0f} a person a "
        "session."
    )
    yield study.notes
    yield plots.checks(trials.rt.dropna(), runs)
    if trials.wave.nunique() > 1:
        sessions = trials.groupby("wave").agg(
            people=("id", "nunique"), trials=("id", "size"), right=("resp", "mean"), median=("rt", "median")
        )
        styles = {"people": ",.0f", "trials": ",.0f", "right": ".1%", "median": ",.0f"}
        yield tabled(sessions.rename_axis("Session"), styles, median="Median (ms)")
        yield "A retest uses a task's first two sessions, and all else uses its first."
    found: list[str] = list(alerts(study))
    yield from found or ["The checks found nothing odd in the columns that you named."]


def alerts(study: Study) -> Iterator[Alert]:
    for column, rows in study.slips.items():
        yield Alert(
            f"Labels in '{column}' that occur only once or twice, as slips of the hand do: "
            + "; ".join(f"'{row[column]}' ({origin(row)})" for _, row in rows[:10].iterrows())
            + f". The results leave out {count(len(rows), 'trial')} for this, until you mend the files."
        )
    if "group" in study.trials and (alone := study.trials.groupby("group").id.nunique() == 1).any():
        yield Alert(f"Only one person is in the group {listed(alone.index[alone])}. Is the label a slip?")
    for task in study.tasks:
        for alert in chain(_of_times(task.trials), _of_people(task.trials)):
            yield Alert(alert if task.name is None else f"In '{task.name}': {alert}")


def origin(trial: pd.Series) -> str:
    return f"person '{trial.id}', in '{trial.file}', line {trial.line}"


def _runs(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.groupby([column for column in ("id", "wave", "task") if column in trials]).agg(
        trials=("trial", "size"), accuracy=("resp", "mean"), median=("rt", "median"), spread=("rt", "std")
    )


def _of_times(trials: pd.DataFrame) -> Iterator[str]:
    timed = trials.dropna(subset="rt")
    runs = timed.groupby(["id", "wave"]).rt
    if (distinct := runs.nunique().median()) <= FEW_VALUES:
        yield (
            f"The typical session has only {distinct:g} different times. Does --rt name a setting, such as a "
            "delay or a duration, or a column of means?"
        )
    elif (runs.diff().dropna() > 0).mean() > RISING:
        yield "The times rise from each trial to the next. If they are readings of a clock, give --rt-start."
    slow = SLOW_MEDIANS * trials.rt.median()
    strays = {f"under {FAST_MS}": trials.rt < FAST_MS, f"over {slow:,.0f}": trials.rt > slow}
    if found := [f"{stray.sum():,} {what} ms" for what, stray in strays.items() if stray.any()]:
        yield (
            f"Stray times: {' and '.join(found)}. They are still in. A few can swamp an effect, so see what "
            "changes with --trim LOW HIGH, in seconds."
        )


def _of_people(trials: pd.DataFrame) -> Iterator[str]:
    runs = _runs(trials)
    twins = runs[runs.spread > 0].duplicated(keep=False).reindex(runs.index, fill_value=False)
    for odd, what in [
        (runs.accuracy < LOW_ACCURACY, f"Under {LOW_ACCURACY:.0%} right"),
        (runs.trials < runs.trials.median() / 2, "Under half the usual number of trials"),
        (twins, "The very same times as another session, as if a file were copied"),
    ]:
        if odd.any():
            who = listed(runs[odd].index.unique("id"), most=12)
            yield f"{what}: {who}. They are still in; --exclude leaves people out."
    began = trials.groupby("id").wave.min()
    if len(late := began.index[began > began.min()]):
        yield (
            f"No trials at session {began.min()}, but only later: {listed(late, most=12)}. They are in "
            "none of the results. Is a file missing, or an id spelt in two ways?"
        )
    if _blocked(trials):
        yield (
            "The conditions come in blocks. Tiring or practice then counts as part of a person's effect, so "
            "both reliabilities may be far too high. If the rows were only sorted, give --order."
        )


def _blocked(trials: pd.DataFrame) -> bool:
    """Whether the condition changes under half as often as it would in a random order."""
    runs = trials.groupby(["id", "wave"]).condition
    alike = trials.groupby(["id", "wave", "condition"]).trial.transform("size") / runs.transform("size")
    before = runs.shift()
    return (trials.condition != before)[before.notna()].mean() < (1 - alike.mean()) / 2
