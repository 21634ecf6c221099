"""The mixed models of one task's times and errors, with the terms that its design calls for."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import prod

import pandas as pd

from trialbook.models.fitting.fit import Fit, fit
from trialbook.report.blocks import Unanswerable, require_people

LEAST_PEOPLE, LEAST_ITEMS, MOST_CELLS, MOST_PAIRED = 5, 5, 48, 6
ENOUGH_FOR_WALD = 20  # people
MOST_SLOPES = 4  # cells within a unit. Past that, their correlations are too many to estimate


class Averages:
    """The first session of one task."""

    def __init__(self, trials: pd.DataFrame, factors: list[str]) -> None:
        self.trials = trials
        group = ["group"] * ("group" in trials)
        # Factors that leave a cell empty cannot be told apart, so their cells become the levels of one.
        for choice in (factors + group, ["condition", *group], ["condition"]):
            self.factors = [name for name in choice if trials[name].nunique() > 1]
            if len(trials[self.factors].drop_duplicates()) == self.cells(self.factors) or not self.factors:
                break
        self.has_items = (
            "item" in trials
            and trials["item"].notna().all()
            and LEAST_ITEMS <= trials["item"].nunique() <= len(trials) / 2
        )
        self.measures: list[Measure] = []
        if trials.rt.notna().any():
            self.measures.append(Measure(self, "rt", trials[(trials.resp != 0) & trials.rt.notna()]))
        if trials.resp.notna().any():
            self.measures.append(Measure(self, "error", trials.assign(error=1 - trials.resp)))

    def cells(self, factors: list[str]) -> int:
        return prod(self.trials[name].nunique() for name in factors)

    def varying_within(self, unit: str) -> list[str]:
        """The factors of which most people, or most items, have more than one level."""
        return [name for name in self.factors if self.trials.groupby(unit)[name].nunique().median() > 1]

    @cached_property
    def terms(self) -> str:
        units = ["id", "item"] if self.has_items else ["id"]
        return " + ".join(
            [" * ".join(self.factors) or "1", *(t for unit in units for t in self._random(unit))]
        )

    def _random(self, unit: str) -> list[str]:
        """A unit differs in every effect that is measured within it. Without that, tests are too liberal."""
        within = self.varying_within(unit)
        replicated = self.trials.groupby([unit, *within]).size().median() > 1
        if replicated and self.cells(within) <= MOST_SLOPES:
            return [f"({' + '.join(['1', ' * '.join(within)][: 1 + bool(within)])} | {unit})"]
        sizes = range(len(within) + bool(replicated))
        return [f"(1 | {':'.join([unit, *some])})" for size in sizes for some in combinations(within, size)]

    @cached_property
    def comparisons(self) -> list[tuple[str, list[str]]]:
        """Each factor over the others, and then the first at each level of the others."""
        few = [name for name in self.factors if self.cells([name]) <= MOST_PAIRED]
        simple = [(name, self.factors[1:]) for name in self.factors[:1] if name in few and self.factors[1:]]
        return [(name, list[str]()) for name in few] + simple


@dataclass(eq=False)
class Measure:
    design: Averages
    response: str  # "rt" or "error"
    trials: pd.DataFrame

    @property
    def formula(self) -> str:
        return f"{self.response} ~ {self.design.terms}"

    @property
    def family(self) -> str:
        return "gaussian" if self.response == "rt" else "bernoulli"

    @property
    def variant(self) -> str:
        """Which view of the fit gives the tests: the one that R gives, unless that is too narrow."""
        return "reml" if self.response == "rt" else "wald" * (self.trials.id.nunique() >= ENOUGH_FOR_WALD)

    @cached_property
    def plain_means(self) -> pd.Series:
        """The mean over people of each person's own mean, by cell."""
        cells = self.design.factors or [pd.Series("all", self.trials.index, name="condition")]
        own = self.trials.groupby([*cells, "id"])[self.response].mean()
        return own.groupby(level=list(range(len(cells)))).mean()

    @cached_property
    def outcome(self) -> Fit | Unanswerable:
        """The fitted model, or why there is none."""
        what = "times" if self.response == "rt" else "errors"
        try:
            require_people(self.trials.id.nunique(), "at the first session", LEAST_PEOPLE)
            if (cells := self.design.cells(self.design.factors)) > MOST_CELLS:
                raise Unanswerable(
                    f"The design has {cells} cells, and a model takes {MOST_CELLS} at most. If these "
                    "conditions are stimuli, name their column with --item."
                )
            if len(self.plain_means) < cells or (what == "errors" and self.plain_means.isin([0, 1]).any()):
                lacking = "correct, timed trial" if what == "times" else "error, or no right answer"
                raise Unanswerable(f"There is no model of the {what}, since a condition has no {lacking}.")
            fitted = fit(self.formula, self.trials, self.family, quiet=True)
            fitted = getattr(fitted, self.variant) if self.variant else fitted
        except Unanswerable as reason:
            return reason
        except ValueError as error:
            return Unanswerable(f"There is no model of the {what}. {error}")
        if not fitted.estimates.converged:
            return Unanswerable(f"The model of the {what} did not converge, so its numbers are withheld.")
        return fitted

    @property
    def model(self) -> Fit:
        if isinstance(self.outcome, Unanswerable):
            raise self.outcome
        return self.outcome

    @cached_property
    def means(self) -> pd.DataFrame:
        if not self.design.factors:
            return self.model.predict(self.trials[:1], groups=False).set_axis(["all"])
        return self.model.means(self.design.factors)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self.model.anova()

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """The design's comparisons, each with its `factor`, its `contrast` and the levels it is `at`."""
        tables = []
        for factor, by in self.design.comparisons:
            table = self.model.contrasts(factor, by=by or None, adjust="tukey").reset_index()
            at = [", ".join(f"{name} {row[name]}" for name in by) for _, row in table.iterrows()]
            tables.append(table.drop(columns=by).assign(factor=factor, at=at))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["factor", "at"])
