"""Fit a design to its responses, and put the result in the user's units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from trialbook.models.fitting.likelihoods import Laplace, Normal
from trialbook.models.fitting.search import LARGEST, Optimum, maximise
from trialbook.models.fitting.separation import require_overlap
from trialbook.models.formula.design import Design
from trialbook.models.formula.families import log_orders
from trialbook.models.formula.observations import Observations

SINGULAR = 1e-4  # lme4's threshold, for an SD relative to the residual's


@dataclass(frozen=True)
class Estimates:
    optimum: Optimum
    beta: NDArray
    covariances: list[NDArray]  # of each block's deviations
    deviations: list[NDArray]  # for each block, levels by terms
    sigma: float  # the residual SD, or 1 where there is none

    @classmethod
    def at(cls, optimum: Optimum) -> "Estimates":
        likelihood, state = optimum.chart.likelihood, optimum.state
        to_blocks, numbers = likelihood.to_blocks, likelihood.layout.numbers
        roots = [
            state.sigma * to @ root for to, root in zip(to_blocks, optimum.chart.centre.roots, strict=True)
        ]
        deviations = [state.deviations[own] @ to.T for own, to in zip(numbers, to_blocks, strict=True)]
        return cls(
            optimum, likelihood.to_fixed @ state.beta, [r @ r.T for r in roots], deviations, state.sigma
        )

    @property
    def converged(self) -> bool:
        return self.optimum.converged

    def linear(self, design: Design) -> NDArray:
        """The sum of each row's terms. An unseen level adds nothing."""
        total = design.X @ self.beta + design.offset
        for block, deviations in zip(design.blocks, self.deviations, strict=False):
            total += np.vecdot(block.values, deviations[block.codes.clip(0)]) * (block.codes >= 0)
        return total

    def trouble(self, design: Design) -> list[str]:
        """A sentence for each thing about a fit that its user must know."""
        notes = [] if self.converged else ["The fit did not converge: do not trust it. Try a simpler model."]
        for block, axes in zip(design.blocks, self.optimum.chart.blocks, strict=True):
            if axes.sds.min() < SINGULAR * min(axes.knee, 1):
                several = len(block.terms) > 1
                what = "an SD is zero, or the terms correlate perfectly," if several else "the SD is zero"
                notes.append(f"Singular fit: {what} across '{block.group}'.")
        return list(dict.fromkeys(notes))


def estimate(observations: Observations) -> Estimates:
    y, weights, (cells, cell) = observations.y, observations.weights, observations.design.cells()
    if not observations.family.has_noise:
        successes = observations.family.observed(y, weights)
        constant = -2 * float(log_orders(successes, weights).sum())
        return estimate_counts(cells, np.bincount(cell, successes), np.bincount(cell, weights), constant)
    likelihood = Normal(cells, cell, y, weights)
    optimum = maximise(likelihood)
    exact = optimum.state.sigma**2 * len(y) < 2 * likelihood.least_squares
    if exact or any(axes.sds.max() > LARGEST / 10 * axes.knee for axes in optimum.chart.blocks):
        raise ValueError("The model leaves no noise at all: its terms give the response exactly.")
    return Estimates.at(optimum)


def estimate_counts(cells: Design, successes: NDArray, trials: NDArray, constant: float = 0) -> Estimates:
    found = Estimates.at(maximise(Laplace(cells.X, cells.blocks, cells.offset, successes, trials, constant)))
    # The exact test is slow on large tables, and under separation the logits run far past this size.
    if not found.converged or np.abs(cells.X @ found.beta).max() > 8:
        tried = trials > 0
        require_overlap(cells.take(tried), successes[tried] / trials[tried], trials[tried])
    return found


def fitted_chances(X: NDArray, successes: NDArray, trials: NDArray) -> NDArray:
    """From a plain logistic regression. Unlike its coefficients, they have a limit under separation."""
    likelihood = Laplace(X, (), np.zeros(len(X)), successes, trials)
    return special.expit(likelihood.X @ maximise(likelihood).state.beta)
