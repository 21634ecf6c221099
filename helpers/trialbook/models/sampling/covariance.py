"""The SDs and correlations of `sample`, as one block-diagonal covariance matrix, with their prior.

The likelihood is added by `marginal.py` or `logistic.py`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from trialbook.models.formula.observations import Observations
from trialbook.models.sampling.compiling import compiled
from trialbook.models.sampling.priors import TAILS, Priors


class Covariance:
    """The covariance of all random terms and then the residual, as a function of free numbers.

    The free numbers are the log of each SD, and then the logit of each partial correlation.
    """

    def __init__(self, observations: Observations, priors: Priors) -> None:
        blocks, has_noise = observations.design.blocks, observations.family.has_noise
        widths = np.array([len(block.terms) for block in blocks] + [1] * has_noise, dtype=int)
        ends = widths.cumsum()
        self.blocks = [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]
        self.scales = np.array(list(priors.half_t.values()), dtype=float)
        self.terms = len(self.scales)
        end_of = ends.repeat(widths)
        self.rows, self.columns = np.array(np.nonzero(np.tril(end_of[:, None] == end_of, -1)))
        # Partial correlations with these Beta priors make a matrix that is LKJ (the C-vine construction).
        self.shapes = (priors.lkj or 1) + (end_of[self.columns] - self.columns - 2) / 2
        self.size = self.terms + len(self.shapes)
        # Chains start near SDs that would each explain half of the response's spread.
        columns = [np.sqrt(np.mean(block.values**2, axis=0)) for block in blocks] + [
            np.full(has_noise * 1, observations.weights.mean() ** -0.5)
        ]
        _, spread = observations.family.scale(observations.y, observations.design.offset)
        sds = np.minimum(self.scales, spread / np.concatenate(columns)) / 2
        self.start = np.concatenate([np.log(sds), np.zeros(len(self.shapes))])

    def log_prior(self, free: NDArray) -> tuple[float, NDArray]:
        """The log of the prior density, up to a constant, and its gradient."""
        return _log_prior(free, self.scales, self.shapes)

    def prior_draws(self, count: int, rng: np.random.Generator) -> NDArray:
        sds = self.scales * np.abs(rng.standard_t(TAILS, (count, self.terms)))
        gammas = rng.gamma(self.shapes, size=(2, count, len(self.shapes))).clip(1e-100)
        return np.log(np.hstack([sds, gammas[0] / gammas[1]]))

    def root(self, free: NDArray) -> tuple[NDArray, NDArray]:
        """The covariance's Cholesky factor, and the slope of each entry in its own partial correlation."""
        return _root(free, self.rows, self.columns)

    def chain_rule(self, free: NDArray, root: NDArray, own_slopes: NDArray, in_root: NDArray) -> NDArray:
        """From the slopes of something in the entries of the root to its slopes in the free numbers."""
        return _chain_rule(free, self.rows, self.columns, root, own_slopes, in_root)


@compiled
def _log_prior(free: NDArray, scales: NDArray, shapes: NDArray) -> tuple[float, NDArray]:
    """A half-t for each SD and a symmetric Beta for each partial correlation, on the free numbers' scale."""
    total, slopes = 0.0, np.zeros(len(free))
    for i in range(len(scales)):
        ratio = (math.exp(free[i]) / scales[i]) ** 2 / TAILS
        total += free[i] - (TAILS + 1) / 2 * math.log1p(ratio)
        slopes[i] = 1 - (TAILS + 1) * ratio / (1 + ratio)
    for k in range(len(shapes)):
        i = len(scales) + k
        total -= 2 * shapes[k] * math.log(math.cosh(free[i] / 2))
        slopes[i] = -shapes[k] * math.tanh(free[i] / 2)
    return total, slopes


@compiled
def _root(free: NDArray, rows: NDArray, columns: NDArray) -> tuple[NDArray, NDArray]:
    """Along a row, each partial correlation takes its share of what is left of the term's SD."""
    terms = len(free) - len(rows)
    root, own_slopes = np.zeros((terms, terms)), np.zeros(len(rows))
    for i in range(terms):
        root[i, i] = math.exp(free[i])
    for k in range(len(rows)):
        i, angle = rows[k], free[terms + k] / 2
        root[i, columns[k]] = root[i, i] * math.tanh(angle)
        root[i, i] /= math.cosh(angle)
        own_slopes[k] = root[i, i] / math.cosh(angle) / 2
    return root, own_slopes


@compiled
def _chain_rule(
    free: NDArray, rows: NDArray, columns: NDArray, root: NDArray, own_slopes: NDArray, in_root: NDArray
) -> NDArray:
    terms, slopes = len(root), np.zeros(len(free))
    for i in range(terms):
        slopes[i] = in_root[i, i] * root[i, i]
    for k in range(len(rows) - 1, -1, -1):
        i, j = rows[k], columns[k]
        slopes[terms + k] = in_root[i, j] * own_slopes[k] - math.tanh(free[terms + k] / 2) / 2 * slopes[i]
        slopes[i] += in_root[i, j] * root[i, j]
    return slopes
