"""What every fitted model offers, whether it comes from `fit` or from `sample`."""

from abc import ABC, abstractmethod
from html import escape
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialbook.columns import listed
from trialbook.models.formula.design import Block, Design, spans
from trialbook.models.formula.observations import Observations


class Model(ABC):
    """A fitted model. Its tables have an `estimate` and the `lower` and `upper` ends of a 95% interval.

    It keeps its `formula`, the number of `rows` that it used, and `notes` on anything that went wrong.
    """

    method: str

    def __init__(self, observations: Observations, notes: list[str]) -> None:
        self.observations = observations
        self.design = observations.design
        self.formula = self.design.formula.text
        self.family = observations.family
        self.rows = len(observations.y)
        self.notes = [*observations.notes, *notes]

    @property
    @abstractmethod
    def fixed(self) -> pd.DataFrame:
        """The population's effects, indexed by term."""

    @property
    @abstractmethod
    def variation(self) -> pd.DataFrame:
        """A row for each SD and correlation, with its `kind` (sd or cor), `group`, `term` and `estimate`."""

    def sd(self, group: str, term: str = "Intercept") -> float:
        """The SD of one term across the levels of a group. `sd("residual")` is the trial noise."""
        return self._variation("sd", group, [""] if group == "residual" else [term])

    def cor(self, group: str, first: str, second: str) -> float:
        """The correlation of two terms across the levels of a group."""
        return self._variation("cor", group, [f"{first} with {second}", f"{second} with {first}"])

    def scores(self, group: str, term: str | None = None) -> pd.DataFrame:
        """Each level's own value of a term: the population's effect plus the level's deviation from it.

        Indexed by level. Without `term`, every term that varies across the group is there.
        """
        return self._by_level(group, term, absolute=True)

    def deviations(self, group: str, term: str | None = None) -> pd.DataFrame:
        """How far each level lies from the population's effect. Laid out as `scores` is."""
        return self._by_level(group, term, absolute=False)

    def predict(self, new: pd.DataFrame, groups: bool = True) -> pd.DataFrame:
        """The expected response (for a 0/1 response, its probability) in each row of `new`.

        A level that the model has not seen gets the population's effects, and an interval widened by how
        much the levels differ. With `groups=False` every deviation is zero, and `new` needs no group column.
        """
        cells, cell = self.design.of(new, groups).cells()
        return self._expected(cells).iloc[cell].set_axis(new.index)

    @abstractmethod
    def _expected(self, design: Design) -> pd.DataFrame:
        """The estimate and interval of the expected response in each row of a design."""

    @abstractmethod
    def _level_values(self, block: int, term: int, fixed: int | None) -> pd.DataFrame:
        """The estimate and interval of each level's deviation in a term, plus a fixed effect if given."""

    def _by_level(self, group: str, term: str | None, absolute: bool) -> pd.DataFrame:
        blocks = {k: block for k, block in enumerate(self.design.blocks) if block.group == group}
        if not blocks:
            groups = listed(dict.fromkeys(block.group for block in self.design.blocks))
            raise ValueError(f"'{group}' is not a group of this model. Its groups: {groups}.")
        tables = []
        for k, block in blocks.items():
            for i, name in enumerate(block.terms):
                if term in (None, name):
                    fixed = self._population_effect(block, i) if absolute else None
                    table = self._level_values(k, i, fixed).set_axis(block.levels)
                    table.insert(0, "term", name)
                    tables.append(table)
        if not tables:
            terms = listed(name for block in blocks.values() for name in block.terms)
            raise ValueError(f"'{term}' does not vary across '{group}'. What does: {terms}.")
        return pd.concat(tables)

    def _population_effect(self, block: Block, term: int) -> int | None:
        """Which fixed term a random term varies around, or None if it varies around zero."""
        name = block.terms[term]
        if name in self.design.terms:
            return self.design.terms.index(name)
        if spans(self.design.X, block.values[:, term]):
            raise ValueError(
                f"The population's '{name}' is spread over other terms, so a level has no one score in it. "
                "Use deviations() or predict()."
            )
        return None

    def _variation(self, kind: str, group: str, terms: list[str]) -> float:
        table = self.variation[self.variation.kind == kind]
        found = table[(table.group == group) & table.term.isin(terms)]
        if found.empty:
            present = listed((table.term + " | " + table.group).str.removeprefix(" | "), most=20)
            raise ValueError(f"The model has no {kind} of '{terms[0]} | {group}'. It has: {present}.")
        return float(found.estimate.iloc[0])

    def _heading(self) -> list[str]:
        levels = {block.group: len(block.levels) for block in self.design.blocks}
        sizes = "".join(f", {count:,} levels of {group}" for group, count in levels.items())
        return [self.formula, f"{self.family.title()} model, by {self.method}: {self.rows:,} rows{sizes}."]

    def __repr__(self) -> str:
        tables = [t.to_string(float_format="{:.4g}".format) for t in (self.fixed, self.variation) if len(t)]
        return "\n\n".join(["\n".join([*self._heading(), *self.notes]), *tables])

    def _repr_html_(self) -> str:
        tables = [t for t in (self.fixed.reset_index(), self.variation) if len(t)]
        text = "<br>".join(escape(line) for line in [*self._heading(), *self.notes])
        return f"<p>{text}</p>" + "".join(
            t.to_html(index=False, float_format="{:.4g}".format) for t in tables
        )


def variation_of(
    design: Design, covariances: list[NDArray], sigma: NDArray | float | None
) -> tuple[pd.DataFrame, list[NDArray]]:
    """The `kind`, `group` and `term` of each SD and correlation, and their values.

    A leading axis of draws in the covariances carries through. A correlation with a constant is NaN.
    """
    labels, values = [], []
    for block, covariance in zip(design.blocks, covariances, strict=True):
        sds = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
        for i, term in enumerate(block.terms):
            labels.append(("sd", block.group, term))
            values.append(sds[..., i])
        for i, j in combinations(range(len(block.terms)), 2):
            labels.append(("cor", block.group, f"{block.terms[i]} with {block.terms[j]}"))
            both = sds[..., i] * sds[..., j]
            values.append(np.clip(covariance[..., i, j] / np.where(both > 0, both, np.nan), -1, 1))
    if sigma is not None:
        labels.append(("sd", "residual", ""))
        values.append(np.asarray(sigma))
    return pd.DataFrame(labels, columns=["kind", "group", "term"]), values
