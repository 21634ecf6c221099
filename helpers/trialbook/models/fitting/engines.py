"""The one adapter to the libraries that maximise a likelihood. They are given numbers, never formulas.

`glmm` is the faster, and fits what it can: one random term a group, each with an intercept (which
`0 + factor` implies), and slopes that are fixed terms too. `mixedlm` fits the rest. A large Bernoulli model
with one random intercept goes to `rasch`, which finds the same maximum many times sooner.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import glmm
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from trialbook.models.fitting.rasch import Laplace
from trialbook.models.formula.design import Block, Design

LARGE = 50_000  # entries of X, beyond which `rasch` is quicker than `glmm`


@dataclass(frozen=True)
class Estimates:
    beta: NDArray
    beta_covariance: NDArray
    covariances: list[NDArray]  # of each block's deviations
    deviations: list[NDArray]  # for each block, levels by terms
    sigma: float  # the residual SD, or 1 for a Bernoulli model
    loglik: float
    converged: bool


def maximise(design: Design, y: NDArray, counts: NDArray | None = None, errors: bool = True) -> Estimates:
    """Fit by maximum likelihood: a Gaussian model, or with `counts` a Bernoulli one.

    A Bernoulli row stands for `counts` trials that are alike in everything, the response included.
    The libraries see standardised columns, so that no result depends on the user's units.
    Without `errors`, `beta_covariance` may be NaN, which saves time where only predictions are wanted.
    """
    standard, to_fixed, to_blocks = design.standardised()
    unit = float(y.std()) if counts is None else 1.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what they warn of is in Estimates, and is reported from there
        if counts is not None and _suits_rasch(standard):
            found = _rasch(standard, y, counts, errors)
        else:
            found = (_glmm if _suits_glmm(standard) else _mixedlm)(standard, y / unit, counts)
    to_fixed, to_blocks = to_fixed * unit, [to * unit for to in to_blocks]
    return replace(
        found,
        beta=to_fixed @ found.beta,
        beta_covariance=to_fixed @ found.beta_covariance @ to_fixed.T,
        covariances=[to @ each @ to.T for to, each in zip(to_blocks, found.covariances, strict=True)],
        deviations=[each @ to.T for to, each in zip(to_blocks, found.deviations, strict=True)],
        sigma=found.sigma * unit,
        loglik=float(found.loglik - len(y) * np.log(unit)),
    )


def fitted_chances(X: NDArray, successes: NDArray, counts: NDArray) -> NDArray:
    """From a plain logistic regression. Unlike its coefficients, they have a limit under separation."""
    columns = {f"x{i}": column for i, column in enumerate(X.T)}
    with warnings.catch_warnings(action="ignore"):
        formula = f"y ~ 0 + {' + '.join(columns)}"
        found = glmm.fit(columns | {"y": successes / counts}, formula, "binomial", weights=counts * 1.0)
    return special.expit(X @ np.nan_to_num(found.beta))


def _suits_rasch(design: Design) -> bool:
    return design.X.size > LARGE and [block.terms for block in design.blocks] == [["Intercept"]]


def _rasch(design: Design, y: NDArray, counts: NDArray, errors: bool) -> Estimates:
    (block,) = design.blocks
    model = Laplace(design.X, block.codes, len(block.levels), y, counts)
    best, loglik, converged = model.maximise()
    natural, deviations = model.units @ best, model.deviations[:, None]
    covariance = model.beta_covariance(best) if errors else np.full((len(design.terms),) * 2, np.nan)
    return Estimates(natural[:-1], covariance, [natural[-1:, None]], [deviations], 1.0, loglik, converged)


def _suits_glmm(design: Design) -> bool:
    groups = {block.group for block in design.blocks}
    return len(groups) == len(design.blocks) and all(
        _has_intercept(block) and None not in _fixed_twins(design, block) for block in design.blocks
    )


def _has_intercept(block: Block) -> bool:
    return bool((block.values[:, 0] == 1).all())


def _fixed_twins(design: Design, block: Block) -> list[int | None]:
    """For each column of a block but the first, the fixed column that holds the same numbers."""
    places = [design.terms.index(term) if term in design.terms else None for term in block.terms[1:]]
    return [
        place if place is not None and np.allclose(design.X[:, place], column, rtol=0, atol=1e-9) else None
        for place, column in zip(places, block.values.T[1:], strict=True)
    ]


def _numbered(design: Design, y: NDArray) -> tuple[dict[str, Any], str]:
    """The design as plain columns, with a formula that leaves a library nothing to interpret."""
    fixed = {f"x{i}": column for i, column in enumerate(design.X.T)}
    columns: dict[str, Any] = {"y": y, **fixed}
    terms, shared = ["0", *fixed], _suits_glmm(design)
    # The libraries eliminate the first group cheaply, so the largest goes first.
    for k, block in sorted(
        enumerate(design.blocks), key=lambda pair: -len(pair[1].levels) * len(pair[1].terms)
    ):
        intercept = int(_has_intercept(block))
        if shared:
            names = [f"x{place}" for place in _fixed_twins(design, block)]
        else:
            own = {f"z{k}_{i}": column for i, column in enumerate(block.values.T[intercept:])}
            columns, names = columns | own, list(own)
        columns[f"g{k}"] = pd.Categorical(block.codes)
        terms.append(f"({' + '.join([str(intercept), *names])} | g{k})")
    return columns, "y ~ " + " + ".join(terms)


def _by_level(design: Design, k: int, levels: Any, values: NDArray) -> NDArray:
    """A library's deviations in our order. A level without rows, as in cross-validation, gets zero."""
    deviations = np.zeros((len(design.blocks[k].levels), len(design.blocks[k].terms)))
    deviations[np.asarray(levels, dtype=int)] = values
    return deviations


def _glmm(design: Design, y: NDArray, counts: NDArray | None) -> Estimates:
    family = "gaussian" if counts is None else "binomial"
    found = glmm.fit(
        *_numbered(design, y), family, weights=counts, reml=False, satterthwaite=False, anova_test="Wald"
    )
    if not np.isfinite(found.beta).all() or len(found.varcorr) < len(design.blocks):
        raise ValueError("The fit failed. Does the model leave no noise at all, or have too many terms?")
    covariances, deviations = [], []
    for k in range(len(design.blocks)):
        place = [name for name, _ in found.re_groups].index(f"g{k}")
        sds, correlations = found.stddev_corr(place)
        covariances.append(np.nan_to_num(correlations) * np.outer(sds, sds))
        modes = next(block for block in found.ranef_blocks if block["group"] == f"g{k}")
        deviations.append(_by_level(design, k, modes["levels"], modes["values"]))
    # Without random terms glmm gives the least-squares variance, which is not the one of highest likelihood.
    shrink = 1 - len(found.beta) / len(y) if counts is None and not design.blocks else 1.0
    sigma = float(np.sqrt(found.dispersion * shrink))
    return Estimates(
        found.beta, found.vcov * shrink, covariances, deviations, sigma, found.loglik, found.converged
    )


def _mixedlm(design: Design, y: NDArray, counts: NDArray | None) -> Estimates:
    import mixedlm  # slow to import, and most lessons never need it

    columns, formula = _numbered(design, y)
    found: Any
    if counts is None:
        found = mixedlm.lmer(formula, pd.DataFrame(columns), REML=False)
    else:
        found = mixedlm.glmer(formula, pd.DataFrame(columns), mixedlm.families.Binomial(), weights=counts)
    spread, modes = found.VarCorr().groups, found.ranef()
    covariances, deviations = [], []
    structures = {structure.grouping_factor: structure for structure in found.matrices.random_structures}
    for k in range(len(design.blocks)):
        places = structures[f"g{k}"].level_map
        covariances.append(np.asarray(spread[f"g{k}"].cov))
        values = np.column_stack(list(modes[f"g{k}"].values()))
        deviations.append(_by_level(design, k, sorted(places, key=places.__getitem__), values))
    sigma = found.sigma if counts is None else 1.0
    return Estimates(
        found.beta, found.vcov(), covariances, deviations, sigma, found.logLik().value, found.converged
    )
