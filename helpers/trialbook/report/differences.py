"""How people differ in one effect: its reliability, and its correlation across sessions or tasks."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from trialbook import effects
from trialbook.models.fitting.fit import Fit
from trialbook.reading.values import in_order
from trialbook.report.blocks import Unanswerable, require_people


class Differences:
    """The effect of `by` in one task: on times or, if there are none, on the percentage of errors."""

    def __init__(self, trials: pd.DataFrame, by: str, chosen: list, net_of: list[str]) -> None:
        self.timed = bool(trials.rt.notna().any())
        self.trials = trials if self.timed else trials.assign(rt=100.0 * (1 - trials.resp), resp=1)
        self.by, self.net_of = by, net_of * self.timed
        self.unit = "ms" if self.timed else "percentage points"
        self.waves = sorted(trials.wave.unique().tolist())
        self.conditions = chosen if len(chosen) == 2 else in_order(trials[by].unique().tolist())
        self.by_extremes = len(self.conditions) > 2
        if self.by_extremes:
            levels = self.trials.groupby(by).rt.agg("median" if self.timed else "mean").dropna()
            self.conditions = levels.sort_values().index[[0, -1]].tolist()

    @cached_property
    def usable(self) -> pd.DataFrame:
        usable = effects.usable(self.trials, self.conditions[0], self.conditions[1], self.by)
        people = usable.id[usable.wave == self.waves[0]].nunique()
        require_people(people, f"with two usable trials in both conditions at session {self.waves[0]}")
        if (usable.groupby(["id", "wave", "inc"]).rt.std().groupby("wave").max() < 1e-9).any():
            what = "times" if self.timed else "answers"
            raise Unanswerable(f"No person's {what} vary within a condition. Are these trials?")
        return effects.net_of(usable, self.net_of)

    @cached_property
    def answerable(self) -> bool:
        with suppress(Unanswerable):
            return not self.usable.empty
        return False

    @cached_property
    def first(self) -> pd.DataFrame:
        return self.usable[self.usable.wave == self.waves[0]]

    @cached_property
    def people(self) -> pd.DataFrame:
        return effects.observed(self.first)

    @cached_property
    def model(self) -> Fit:
        return _converged(effects.model(self.first))

    @cached_property
    def by_model(self) -> pd.Series:
        return effects.by_model(self.model, self.people)

    @cached_property
    def by_halves(self) -> pd.Series:
        return effects.by_halves(self.first)

    @property
    def reliability(self) -> pd.Series:
        return self.by_model if self.timed else self.by_halves.clip(lower=0)

    @cached_property
    def retest(self) -> "Pair":
        return Pair("wave", dict.fromkeys(self.waves[:2], self))

    def require_differences(self, clear: bool = False) -> None:
        """Go on only if the effects vary more than noise would make them; with `clear`, clearly more."""
        if self.by_model.estimate < 0.005 or (
            self.by_model.lower <= 0 and self.people.effect.var(ddof=0) <= (self.people.se**2).mean()
        ):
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


@dataclass
class Pair:
    """An effect at two sessions, or two tasks' effects at the first session of each."""

    across: str  # "wave" or "task"
    sides: dict[object, Differences]

    @property
    def places(self) -> list[str]:
        return [f"at session {side}" if self.across == "wave" else f"in '{side}'" for side in self.sides]

    @property
    def timed(self) -> bool:
        return all(side.timed for side in self.sides.values())

    @cached_property
    def trials(self) -> pd.DataFrame:
        if self.across == "wave":
            (side,) = set(self.sides.values())
            both = side.usable[side.usable.wave.isin(list(self.sides))]
        else:
            both = pd.concat(side.first for side in self.sides.values())
        both = effects.came_twice(both, self.across)
        require_people(both.id.nunique(), f"with enough trials {' and '.join(self.places)}")
        return both

    @cached_property
    def effects(self) -> pd.DataFrame:
        each = [effects.observed(rows).effect for _, rows in self.trials.groupby(self.across)]
        return pd.concat(each, axis=1, keys=self.places)

    @cached_property
    def observed(self) -> pd.DataFrame:
        return effects.observed_retest(self.trials, across=self.across)

    @cached_property
    def latent(self) -> pd.DataFrame:
        for place, (_, trials) in zip(self.places, self.trials.groupby(self.across), strict=True):
            if effects.by_model(effects.model(trials), effects.observed(trials)).lower <= 0:
                raise Unanswerable(
                    f"There is no latent correlation to give: {place}, these people's true effects cannot "
                    "be shown to differ, so there may be nothing to correlate."
                )
        return effects.latent_retest(self.trials, self.across)


def _converged(fitted: Fit) -> Fit:
    if not fitted.estimates.converged:
        raise Unanswerable("The model did not converge, so its numbers are withheld. Look for stray times.")
    return fitted
