"""The numbers of a report. They come from functions that the lessons call."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from trialbook import effects, flips
from trialbook.columns import listed
from trialbook.models.fitting.fit import Fit
from trialbook.reading import values
from trialbook.reading.files import natural

LEAST_PEOPLE = 10


class Unanswerable(Exception):
    """These data cannot give a part of the report. The message stands in its place."""


class Study:
    """A table from `read_trials`, with the choices of its analysis. Times are in milliseconds here."""

    def __init__(
        self,
        trials: pd.DataFrame,
        compare: Sequence[str] | None = None,
        trim: Sequence[float] | None = None,
        exclude: Sequence[str] = (),
    ) -> None:
        self.notes: list[str] = list(trials.attrs.get("notes", []))
        trials = trials.copy()
        trials.attrs = {}
        if exclude:
            left_out = _choose(exclude, trials.id, "--exclude")
            gone = trials.id.isin(left_out)
            trials = trials[~gone]
            if trials.empty:
                raise ValueError("--exclude leaves nobody.")
            self.notes.append(f"Left out {listed(left_out, most=100)} ({gone.sum():,} trials), as asked.")
        if trim:
            outside = (trials.rt < trim[0]) | (trials.rt > trim[1])
            if not (trials.rt.notna() & ~outside).any():
                raise ValueError(f"No time lies between {trim[0]:g} and {trim[1]:g}. --trim is in seconds.")
            trials = trials.assign(rt=trials.rt.mask(outside))
            self.notes.append(
                f"Set aside {outside.sum():,} times outside {trim[0]:g} to {trim[1]:g} s, as asked."
            )
        self.trials = trials.assign(rt=1000 * trials.rt)
        self.waves = np.unique(trials.wave).tolist()
        self.conditions = _conditions(trials.condition.dropna(), compare)

    @cached_property
    def usable(self) -> pd.DataFrame:
        if self.trials.rt.isna().all():
            raise Unanswerable("This part is about response times, and there are none. Name them with --rt.")
        if len(self.conditions) < 2:
            found = f"only '{self.conditions[0]}'" if self.conditions else "none: name them with --condition"
            raise Unanswerable(
                f"An effect is a difference between two conditions, and these trials have {found}."
            )
        return effects.usable(self.trials, *self.conditions)

    @cached_property
    def first(self) -> pd.DataFrame:
        first = self.usable[self.usable.wave == self.waves[0]]
        if first.empty:
            raise Unanswerable(
                "Nobody has two correct, timed trials in each condition at the first session. A person's "
                "effect needs both conditions, so a comparison between groups of people cannot give one."
            )
        return first

    @cached_property
    def people(self) -> pd.DataFrame:
        return effects.observed(self.first)

    @cached_property
    def model(self) -> Fit:
        require_people(len(self.people), f"with enough trials in both conditions at session {self.waves[0]}")
        if self.first.groupby(["id", "inc"]).rt.std().max() < 1e-9:
            raise Unanswerable("No person's times vary within a condition. Are these means, and not trials?")
        return _converged(effects.model(self.first))

    @cached_property
    def by_model(self) -> pd.Series:
        return effects.by_model(self.model, self.people)

    @cached_property
    def by_halves(self) -> pd.Series:
        return effects.by_halves(self.first)

    def require_differences(self, clear: bool = False) -> None:
        """Go on only if the effects vary more than noise would make them; with `clear`, clearly more."""
        noise = 2 * self.model.sd("residual") ** 2 / effects.effective_trials(self.people)
        if self.people.effect.var(ddof=0) <= noise or self.by_model.estimate < 0.005:
            raise Unanswerable(
                "These data show no differences between people in the effect: the observed effects vary no "
                "more than trial noise alone would make them. Any true differences are too small to find "
                "with this many people and trials, so do not rank people by this effect."
            )
        if clear and self.by_model.lower <= 0:
            raise Unanswerable(
                "People may not differ in the effect at all: the interval of its reliability reaches zero. "
                "If they do not, no number of trials can rank them. Run a larger or longer pilot first."
            )

    @cached_property
    def twice(self) -> pd.DataFrame:
        if len(self.waves) < 2:
            raise Unanswerable(
                "A retest needs two sessions, and these trials are from one. If your files hold two, tell "
                "them apart with --session or --from-name."
            )
        twice = effects.came_twice(self.usable[self.usable.wave.isin(self.waves[:2])])
        require_people(twice.id.nunique(), "with enough trials at both sessions")
        return twice

    @cached_property
    def latent(self) -> Fit:
        for wave, trials in self.twice.groupby("wave"):
            if effects.by_model(effects.model(trials), effects.observed(trials)).lower <= 0:
                raise Unanswerable(
                    f"There is no latent correlation to give: at session {wave}, these people's true effects "
                    "cannot be shown to differ, so there may be nothing to correlate."
                )
        return _converged(effects.retest_model(self.twice))

    @cached_property
    def answers(self) -> pd.DataFrame:
        if self.trials.resp.isna().all():
            raise Unanswerable(
                "Flips need to know which answers were right. Name that column with --correct."
            )
        return self.trials[self.trials.wave == self.waves[0]]

    @cached_property
    def runs(self) -> pd.DataFrame:
        runs = flips.indices(self.answers)
        if not (runs.status == "ok").any():
            raise Unanswerable(
                f"Nobody has {flips.LEAST_TRIALS} trials or more with both right and wrong answers among "
                "them, so there are no flips to describe."
            )
        return runs[runs.status != "too short"]


def require_people(count: int, which: str) -> None:
    if count < LEAST_PEOPLE:
        raise Unanswerable(
            f"Too few people: there {'is' if count == 1 else 'are'} {count} {which}. This part needs at "
            f"least {LEAST_PEOPLE}, since with fewer an estimate of how people differ is mostly luck."
        )


def _converged(fitted: Fit) -> Fit:
    if not fitted.estimates.converged:
        raise Unanswerable("The model did not converge, so its numbers are withheld. Look for stray times.")
    return fitted


def _conditions(column: pd.Series, compare: Sequence[str] | None) -> list:
    if compare:
        chosen = _choose(compare, column, "--compare")
        if chosen[0] == chosen[1]:
            raise ValueError("--compare needs two different conditions.")
        return chosen
    present = sorted(column.unique().tolist(), key=lambda label: natural(str(label)))
    if len(present) > 2:
        raise ValueError(
            f"An effect compares two conditions, and these trials have {listed(present, most=12)}. "
            "Choose two with --compare BASE OTHER."
        )
    return present


def _choose(typed: Sequence[str], column: pd.Series, option: str) -> list:
    """The column's own values for some typed labels."""
    present = pd.Series(column.unique())
    by_key = dict(zip(values.key(present.astype(str)), present.tolist(), strict=True))
    keys = values.key(pd.Series(typed))
    for label, key in zip(typed, keys, strict=True):
        if key not in by_key:
            raise ValueError(f"{option} names '{label}', but the trials have {listed(present, most=12)}.")
    return [by_key[key] for key in keys]
