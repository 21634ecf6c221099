"""How far a fit's effects could be from the truth, with or without allowing for its SDs being estimates."""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trialbook.models.fitting.equations import Equations, Products, WithFixed
from trialbook.models.fitting.likelihoods import Normal, Point
from trialbook.models.fitting.search import Chart, Optimum, climb
from trialbook.models.formula.design import Design


def restricted(optimum: Optimum) -> Optimum:
    """From the maximum likelihood fit of a Gaussian model, its REML fit."""
    likelihood = copy(optimum.chart.likelihood)
    assert isinstance(likelihood, Normal)
    likelihood.restricted = True
    return climb(likelihood, optimum.chart.centre, optimum.chart.steps)


def full_chart(optimum: Optimum) -> Chart:
    """Coordinates for every parameter, the residual SD too."""
    chart = optimum.chart
    if not isinstance(chart.likelihood, Normal):
        return chart
    centre = Point(chart.centre.roots, np.log([optimum.state.sigma]))
    return Chart(chart.likelihood, centre, np.array([[(2 * chart.likelihood.count) ** -0.5]]))


class Uncertainty:
    """Variances at an optimum, and Satterthwaite's degrees of freedom for them."""

    def __init__(self, optimum: Optimum) -> None:
        self.chart, self.likelihood = full_chart(optimum), optimum.chart.likelihood
        self.has_noise, weights = isinstance(self.likelihood, Normal), optimum.state.weights
        self.products = Products(self.likelihood.rows, weights)
        self.fixed_products = self.likelihood.fixed_products(weights)
        # The chart has the SDs and correlations, and then the residual SD or a logistic model's beta.
        self.spreads = int(self.chart.ends[-1]) + self.has_noise
        self.joint, self.noise = self._solved(self.chart.centre)

    def variances(self, design: Design) -> NDArray:
        """Of the error in each row's sum of terms, by Henderson's equations."""
        return self._variances(design)(self.chart.centre)

    def wald(self, design: Design) -> NDArray:
        """As lme4 has them, which in a logistic model is from the curvature in all the parameters."""
        return self.variances(design) + self._curvature_adds(design)

    def small_sample(self, design: Design) -> tuple[NDArray, NDArray]:
        """Each row's variance, and its degrees of freedom: 2 v² / var(v)."""
        at = self._variances(design)
        variances = at(self.chart.centre)
        slopes = self._derivatives(lambda x: at(self.chart.point(x)), self.spreads)
        spread = self._covariance[: len(slopes), : len(slopes)]
        with np.errstate(divide="ignore", invalid="ignore"):
            df = np.nan_to_num(
                2 * variances**2 / np.vecdot(slopes.T, slopes.T @ spread), nan=np.inf, posinf=np.inf
            )
        if not self.has_noise:
            # A logistic model has no REML. Its variances take Newton's first step to what REML would add.
            in_reml = self.chart.slopes(
                np.zeros(self.chart.size), self.joint.log_det_slopes(), 0 * self.chart.centre.own
            )
            gain = -(spread @ in_reml[: len(slopes)] / 2) @ slopes
            variances = variances + self._curvature_adds(design) + gain.clip(0)
            df[df > 10_000] = np.inf  # for an effect that hardly depends on the SDs, t is normal
        return variances, df.clip(1)

    def covariance(self, combinations: NDArray) -> NDArray:
        """Of some combinations of the fixed effects."""
        standard = combinations @ self.likelihood.to_fixed
        own = self.noise * self.joint.covariance if self.has_noise else self._beta_covariance
        return standard @ own @ standard.T

    def _solved(self, point: Point) -> tuple[WithFixed, float]:
        joint = WithFixed(Equations(self.products, point.roots), *self.fixed_products)
        return joint, float(np.exp(2 * point.own[0])) if self.has_noise else 1.0

    def _variances(self, design: Design) -> Callable[[Point], NDArray]:
        X, rows = self.likelihood.standardised(design.X, design.blocks)

        def at(point: Point) -> NDArray:
            joint, noise = (self.joint, self.noise) if point is self.chart.centre else self._solved(point)
            exposed = X - rows.Z @ joint.mimicked
            found = np.vecdot(exposed, exposed @ joint.covariance)
            if design.blocks:
                found += joint.equations.variances(rows)
            for block, to, root in zip(design.blocks, self.likelihood.to_blocks, point.roots, strict=False):
                found += (block.codes < 0) * np.sum((block.values @ to @ root) ** 2, axis=1)
            return noise * found.clip(0)

        return at

    def _derivatives(self, function: Callable[[NDArray], NDArray], count: int) -> NDArray:
        """By differences, along so many coordinates.

        A Gaussian model's SDs can differ a millionfold, and rounding then needs long steps, to both sides.
        """
        axes = np.eye(count, self.chart.size)
        if self.has_noise:
            return np.array([function(0.01 * axis) - function(-0.01 * axis) for axis in axes]) / 0.02
        here = function(np.zeros(self.chart.size))
        return np.reshape([function(1e-4 * axis) - here for axis in axes], (count, len(here))) / 1e-4

    def _curvature_adds(self, design: Design) -> NDArray | float:
        if self.has_noise:
            return 0.0
        X, rows = self.likelihood.standardised(design.X, design.blocks)
        exposed = X - rows.Z @ self.joint.mimicked
        return np.vecdot(exposed, exposed @ (self._beta_covariance - self.joint.covariance))

    @cached_property
    def _beta_covariance(self) -> NDArray:
        if not self.chart.blocks:
            return self.joint.covariance
        first = self.chart.ends[-1]
        return self.chart.steps @ self._covariance[first:, first:] @ self.chart.steps.T

    @cached_property
    def _covariance(self) -> NDArray:
        """Of the chart's coordinates, from the deviance's curvature. A flat direction counts as known."""
        if not self.spreads:
            return np.zeros((0, 0))
        curvature = self._derivatives(lambda x: self.chart.deviance(x)[1], self.chart.size)
        amounts, axes = np.linalg.eigh((curvature + curvature.T) / 4)
        curved = amounts > 1e-6
        return axes[:, curved] / amounts[curved] @ axes[:, curved].T
