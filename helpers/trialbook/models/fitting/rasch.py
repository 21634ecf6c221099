"""The Laplace likelihood of a logistic model with one random intercept, with its exact gradient.

The libraries search without a gradient, which takes them half a minute for 50 effects in a season of shots.
With one intercept a level, each level's deviation is a problem of its own, and the gradient is short.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, sparse

START_VARIANCE = 0.1


class Laplace:
    """The model logit P(y = 1) = X @ beta + deviations[level], in which a row stands for `counts` trials.

    Its parameters are beta and then the deviations' variance, in units of roughly a standard error.
    """

    def __init__(self, X: NDArray, level: NDArray, levels: int, y: NDArray, counts: NDArray) -> None:
        self.X, self.level, self.successes, self.counts = X, level, y * counts, counts
        self.deviations = np.zeros(levels)
        weights = counts / 4
        total = self._by_level(weights)
        kept = 1 / (1 + START_VARIANCE * total)
        sums = sparse.csr_array((weights, (level, np.arange(len(X)))), shape=(levels, len(X))) @ X
        rooted = X * np.sqrt(weights)[:, None]
        root = linalg.cholesky(rooted.T @ rooted - START_VARIANCE * (sums.T * kept) @ sums)
        self.units = linalg.block_diag(linalg.inv(root), np.sqrt(2 / np.sum((total * kept) ** 2)))

    def maximise(self) -> tuple[NDArray, float, bool]:
        """The best parameters, their log likelihood, and whether the search reached them."""
        start = np.append(np.zeros(self.X.shape[1]), START_VARIANCE / self.units[-1, -1])
        bounds = [(None, None)] * self.X.shape[1] + [(0, None)]
        options = {"ftol": 0, "gtol": 1e-4, "maxcor": 30, "maxiter": 300}
        best = optimize.minimize(
            self.loss, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options
        )
        loss, slope = self.loss(best.x)
        slope[-1] = min(slope[-1], best.x[-1])  # a variance of zero may press against its bound
        return best.x, -loss, bool(np.abs(slope).max() < 1e-2)

    def beta_covariance(self, best: NDArray, step: float = 1e-4) -> NDArray:
        """From the curvature in all the parameters, as in lme4. A variance of zero is held fixed."""
        free = len(best) - (best[-1] == 0)
        slope = self.loss(best)[1]
        curvature = np.array([self.loss(best + nudge)[1] - slope for nudge in step * np.eye(free, len(best))])
        curvature = curvature[:, :free] / step
        units = self.units[:-1, :free]
        return units @ linalg.pinvh((curvature + curvature.T) / 2) @ units.T

    def loss(self, parameters: NDArray) -> tuple[float, NDArray]:
        """Minus the log likelihood, and its gradient. It leaves the most probable `deviations`."""
        natural = self.units @ parameters
        variance = natural[-1]
        odds_against = np.exp(-(self.X @ natural[:-1]).clip(-200, 200))
        for _ in range(200):  # Newton's method, in steps short enough not to overshoot
            odds = odds_against * np.exp(-self.deviations)[self.level]
            p = 1 / (1 + odds)
            expected = self.counts * p
            errors, weights = self.successes - expected, expected * (1 - p)
            error, weight = self._by_level(errors), self._by_level(weights)
            kept = 1 / (1 + variance * weight)
            move = kept * (variance * error - self.deviations)
            if np.abs(move).max() < 1e-11:
                break
            self.deviations = self.deviations + move.clip(-1, 1)
        loglik = self.counts @ np.log(p) + (self.counts - self.successes) @ np.log(odds)
        loglik += (np.log(kept).sum() - self.deviations @ error) / 2
        # The log of `kept` moves with the parameters both directly and through the deviations.
        skews, pull = weights * (1 - 2 * p), variance * kept
        skew = pull * self._by_level(skews)
        by_beta = self.X.T @ (errors - pull[self.level] * (skews - weights * skew[self.level]) / 2)
        by_variance = np.sum(error**2 - kept * (weight + skew * error)) / 2
        return -float(loglik), -np.append(by_beta, by_variance) @ self.units

    def _by_level(self, values: NDArray) -> NDArray:
        return np.bincount(self.level, values, len(self.deviations))
