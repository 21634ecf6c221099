"""The priors of `sample`: weakly informative, and in the units of the data."""

import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialbook.columns import listed
from trialbook.models.formula.design import in_span
from trialbook.models.formula.observations import Observations, Weights, observe
from trialbook.models.model import variation_of

WIDTH = 2.5  # of a default prior, in SDs of the response or in logits
TAILS = 3  # the degrees of freedom of an SD's half-t

type Change = float | tuple[float, float]


@dataclass(frozen=True, repr=False)
class Priors:
    """A normal prior for each fixed effect, a half-t for each SD, and LKJ for each set of correlations.

    The names are those of the columns of a posterior's `draws`.
    """

    normal: Mapping[str, tuple[float, float]]
    half_t: Mapping[str, float]
    lkj: float | None  # None in a model without correlations

    def change(self, /, **changes: Change) -> "Priors":
        """A copy with some priors changed: (mean, SD) for a fixed effect, a scale for an SD.

        `fixed=` changes every fixed effect, and `sd=` every SD but the residual's. `lkj=2` leans towards
        small correlations.

        >>> priors = tb.default_priors("rt ~ day + (1 | id)", tb.load("sleep"))
        >>> priors.change(day=(0, 0.01), sd_id=0.05).half_t["sd_id"]
        0.05
        """
        normal, half_t = dict(self.normal), dict(self.half_t)
        lkj = self.lkj
        for name, value in sorted(changes.items(), key=lambda change: change[0] not in ("fixed", "sd")):
            if name in normal or name == "fixed":
                mean, sd = _numbers(name, value, 2, "a mean and a positive SD, such as (0, 1)")
                normal |= dict.fromkeys([name] if name in normal else normal, (mean, sd))
            elif name in half_t or name == "sd":
                (scale,) = _numbers(name, value, 1, "one positive number, the scale of its half-t")
                names = [name] if name in half_t else [each for each in half_t if each != "sd_residual"]
                half_t |= dict.fromkeys(names, scale)
            elif name == "lkj" and lkj:
                (lkj,) = _numbers(name, value, 1, "one positive number")
            else:
                known = listed([*half_t, *["lkj"] * bool(lkj), *normal], most=20)
                raise ValueError(f"The model has no prior called '{name}'. It has {known}.")
        return replace(self, normal=normal, half_t=half_t, lkj=lkj)

    @property
    def table(self) -> pd.DataFrame:
        """Each parameter's prior, in words."""
        words = {name: f"Normal({mean:.3g}, {sd:.3g})" for name, (mean, sd) in self.normal.items()}
        words |= {name: f"Half-t({TAILS}, {scale:.3g})" for name, scale in self.half_t.items()}
        if self.lkj:
            words["lkj"] = f"LKJ({self.lkj:g})"
        return pd.DataFrame({"prior": words}).rename_axis("parameter")

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table.reset_index().to_html(index=False, max_rows=40)


def default_priors(
    formula: str, data: pd.DataFrame, family: str = "gaussian", *, weights: Weights = None
) -> Priors:
    """The priors that `sample` uses unless it is given others. Print them, or `change` them."""
    return priors_for(observe(formula, data, family, weights))


def priors_for(observations: Observations, given: Priors | Mapping[str, Change] | None = None) -> Priors:
    """The default priors of some observations, with whatever is given in their place."""
    design, y, family = observations.design, observations.y, observations.family
    centre, spread = family.scale(y, design.offset)
    means, constant = np.zeros(len(design.terms)), np.ones(len(y))
    if in_span(design.X, constant):
        size = np.linalg.norm(design.X, axis=0)
        shares = np.linalg.solve((design.X / size).T @ (design.X / size), constant @ design.X / size)
        means = centre * np.where(np.abs(shares) > 1e-6, shares, 0) / size + 0.0
    sds = WIDTH * spread * _reach(design.X)
    scales = [WIDTH * spread * each for block in design.blocks for each in _reach(block.values)]
    noise = spread * np.sqrt(observations.weights.mean())  # that of a row with a weight of 1
    fixed, variation = parameter_names(observations)
    defaults = Priors(
        dict(zip(fixed, zip(means.tolist(), sds.tolist(), strict=True), strict=True)),
        dict(zip(variation["sd"], map(float, scales + [noise] * family.has_noise), strict=True)),
        1.0 if variation["cor"] else None,
    )
    if isinstance(given, Priors):
        given = {**given.normal, **given.half_t, **({"lkj": given.lkj} if given.lkj else {})}
    if not isinstance(given, Mapping | None):
        raise TypeError('Give priors as a dict, such as {"sd_id": 0.1}, or as default_priors(...).')
    return defaults.change(**(given or {}))


def parameter_names(observations: Observations) -> tuple[list[str], dict[str, list[str]]]:
    """Names that Python can spell, for the fixed effects and for the rows of `variation` of each kind."""
    design = observations.design
    sigma = 1.0 if observations.family.has_noise else None
    labels, _ = variation_of(design, [np.eye(len(block.terms)) for block in design.blocks], sigma)
    taken = {"chain", "draw", "fixed", "lkj", "sd", *keyword.kwlist}

    def unique(text: str) -> str:
        name = plain(text)
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    variation: dict[str, list[str]] = {"sd": [], "cor": []}
    for kind, group, term in labels.itertuples(index=False):
        terms = "" if term == "Intercept" else term.replace(" with ", " ")
        variation[kind].append(unique(f"{kind} {group} {terms}"))
    return [unique(term) for term in design.terms], variation


def plain(text: str) -> str:
    """A name without punctuation: `design[novel]` is `design_novel`."""
    return re.sub(r"\W+", "_", text).strip("_")


def _reach(matrix: NDArray) -> NDArray:
    """The size of coefficient with which each column moves the rows that it touches by about 1.

    Only the part of a column that the others cannot mimic counts, so that the large and opposite
    coefficients of a polynomial are not shrunk.
    """
    size = np.linalg.norm(matrix, axis=0)
    triangle = np.linalg.qr(matrix / size, mode="r")
    return np.linalg.norm(np.linalg.inv(triangle), axis=1) * np.sqrt(np.count_nonzero(matrix, axis=0)) / size


def _numbers(name: str, value: Change, count: int, wanted: str) -> list[float]:
    numbers = np.atleast_1d(value)
    if (
        numbers.shape != (count,)
        or numbers.dtype.kind not in "iuf"
        or not np.isfinite(numbers).all()
        or numbers[-1] <= 0
    ):
        raise ValueError(f"The prior for '{name}' takes {wanted}, not {value!r}.")
    return numbers.astype(float).tolist()
