"""A user's trials, with the choices of their analysis. Times are in milliseconds from here on."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import pandas as pd

from trialbook.columns import listed
from trialbook.reading import values
from trialbook.report.averages import Averages, Measure
from trialbook.report.blocks import Unanswerable
from trialbook.report.differences import Differences, Pair

SLIP, SLIP_SHARE = 2, 0.05  # a label on so few trials, and so small a share of the commonest's, is a slip
SLOW_MEDIANS, SLOW_SDS = 5, 10


@dataclass(frozen=True)
class Task:
    name: object  # None if the study has only one
    trials: pd.DataFrame
    averages: Averages
    differences: Differences | None  # None if no condition changes within a person

    @property
    def fitted(self) -> list[Measure]:
        """The measures that have a model."""
        return [each for each in self.averages.measures if not isinstance(each.outcome, Unanswerable)]

    def titled(self, title: str) -> str:
        return title if self.name is None else f"{title}: {self.name}"


@dataclass(frozen=True)
class Study:
    """Made by `prepare`. Its numbers come from functions that the lessons call."""

    trials: pd.DataFrame
    factors: list[str]
    compare: Sequence[str] = ()
    trim: Sequence[float] = ()
    excluded: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # factors, to names that a formula can hold
    slips: dict[str, pd.DataFrame] = field(default_factory=dict)  # by column, the trials that were left out
    notes: list[str] = field(default_factory=list)

    @cached_property
    def tasks(self) -> list[Task]:
        several = "task" in self.trials and self.trials.task.nunique() > 1
        parts = list(self.trials.groupby("task")) if several else [(None, self.trials)]
        return [self._task(name, trials) for name, trials in parts]

    @cached_property
    def task_pairs(self) -> list[Pair]:
        """Every two tasks with an effect on the same measure, at the first session that has both."""
        scored = [(task.name, task.differences) for task in self.tasks if task.differences]
        scored = [(name, found) for name, found in scored if found.answerable]
        return [
            Pair("task", {name: one, other_name: other})
            for (name, one), (other_name, other) in combinations(scored, 2)
            if one.timed == other.timed
        ]

    @cached_property
    def strays(self) -> pd.DataFrame:
        """The correct trials that are far slower than the rest of their session, the slowest first."""
        trials = self.trials[self.trials.resp != 0]
        runs = [trials[column] for column in ("id", "wave", "task") if column in trials]
        usual = trials.rt.groupby(runs).transform("median")
        spread = 1.48 * (trials.rt - usual).abs().groupby(runs).transform("median")
        slow = (trials.rt > SLOW_MEDIANS * usual) | (trials.rt > (usual + SLOW_SDS * spread).clip(2 * usual))
        return trials[slow].sort_values("rt", ascending=False)

    @cached_property
    def without_strays(self) -> "Study":
        """The same effects, from all the other trials."""
        other = Study(self.trials.drop(self.strays.index), self.factors, self.compare)
        for own, same in zip(self.tasks, other.tasks, strict=True):
            if own.differences and same.differences:
                same.differences.conditions = own.differences.conditions
        return other

    def _task(self, name: object, trials: pd.DataFrame) -> Task:
        averages = Averages(trials[trials.wave == trials.wave.min()], self.factors)
        if not (within := averages.varying_within("id")):
            return Task(name, trials, averages, None)
        choices = {by: _matching(self.compare, trials[by]) for by in [*within, "condition"]}
        by = next((by for by, found in choices.items() if len(found) == 2), within[0])
        rest = [column for column in within if by not in (column, "condition")]
        differences = Differences(trials, by, choices[by], rest + ["item"] * averages.has_items)
        return Task(name, trials, averages, differences)


def prepare(
    trials: pd.DataFrame, compare: Sequence[str] = (), trim: Sequence[float] = (), exclude: Sequence[str] = ()
) -> Study:
    """From a table that `read_trials` made with `origin=True`."""
    notes, factors = list(trials.attrs["notes"]), trials.attrs["factors"]
    renamed = {name: f"factor{i}" for i, name in enumerate(factors, 1) if not _fits_a_formula(name)}
    notes += [f"'{name}' is called {short} below." for name, short in renamed.items()]
    trials, factors = trials.rename(columns=renamed), [renamed.get(name, name) for name in factors]
    trials.attrs = {}
    if excluded := _choose(exclude, trials.id, "--exclude"):
        gone = trials.id.isin(excluded)
        trials = trials[~gone]
        if trials.empty:
            raise ValueError("--exclude leaves nobody.")
        notes.append(f"Left out {listed(excluded, most=100)} ({gone.sum():,} trials), as asked.")
    slips = {}
    for column in [*factors, *(name for name in ("wave", "task") if name in trials)]:
        counts = trials.groupby(column).id.transform("size")
        if (rare := (counts <= SLIP) & (counts < SLIP_SHARE * counts.max())).any():
            slips[column], trials = trials[rare], trials[~rare]
    if trim:
        outside = (trials.rt < trim[0]) | (trials.rt > trim[1])
        if not (trials.rt.notna() & ~outside).any():
            raise ValueError(f"No time lies between {trim[0]:g} and {trim[1]:g}. --trim is in seconds.")
        trials = trials.assign(rt=trials.rt.mask(outside))
        notes.append(f"Set aside {outside.sum():,} times outside {trim[0]:g} to {trim[1]:g} s, as asked.")
    if compare:
        column = max([*factors, "condition"], key=lambda by: len(_matching(compare, trials[by])))
        if len(set(_choose(compare, trials[column], "--compare"))) < 2:
            raise ValueError("--compare needs two different conditions.")
    return Study(trials.assign(rt=1000 * trials.rt), factors, compare, trim, excluded, renamed, slips, notes)


def _fits_a_formula(name: str) -> bool:
    taken = ("inc", "error", "weight", "noise", "contrast", "estimate", "lower", "upper", "se", "df", "p")
    return (
        bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))
        and not keyword.iskeyword(name)
        and name not in taken
    )


def _matching(typed: Sequence[str], column: pd.Series) -> list:
    """The column's own values for those of some typed labels that it holds."""
    present = column.dropna().unique().tolist()
    by_key = dict(zip(values.key(pd.Series(present, dtype=str)), present, strict=True))
    return [by_key[key] for key in values.key(pd.Series(typed, dtype=str)) if key in by_key]


def _choose(typed: Sequence[str], column: pd.Series, option: str) -> list:
    for label in typed:
        if not _matching([label], column):
            held = listed(column.dropna().unique(), most=12)
            raise ValueError(f"{option} names '{label}', but the trials have {held}.")
    return _matching(typed, column)
