"""`fit`: mixed models by maximum likelihood."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.linalg import SuperLU, splu
from threadpoolctl import ThreadpoolController

from trialbook.models.fitting.engines import Estimates, maximise
from trialbook.models.fitting.separation import require_overlap
from trialbook.models.formula.design import Design
from trialbook.models.formula.observations import Family, Observations, observe
from trialbook.models.model import Model, variation_of

Z95 = special.ndtri(0.975)
SINGULAR = 1e-4  # lme4's threshold, for an SD relative to the residual's
# BLAS's threads gain little on our tall, thin matrices, and stall when another program has a core.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@one_thread
def fit(formula: str, data: pd.DataFrame, family: Family = "gaussian", *, quiet: bool = False) -> "Fit":
    """Fit a model by maximum likelihood (never REML), with the Laplace approximation for a 0/1 response.

    The formula is lme4's. `family` is "gaussian", or "bernoulli" for a logistic model. A dropped row, a
    singular fit or a failure to converge is printed, unless `quiet`, and kept in the result's `notes`.

    >>> sleep = tb.fit("rt ~ day + (1 + day | id)", tb.load("sleep"))
    >>> round(sleep.sd("id", "day"), 4)
    0.0057
    """
    observations = observe(formula, data, family)
    if family == "gaussian":
        estimates = maximise(observations.design, observations.y)
    else:
        cells, cell = observations.design.cells()
        estimates = fit_counts(cells, np.bincount(cell, observations.y), np.bincount(cell))
    result = Fit(observations, estimates)
    if result.notes and not quiet:
        print(*result.notes, sep="\n")
    return result


def fit_counts(cells: Design, successes: NDArray, counts: NDArray, errors: bool = True) -> Estimates:
    """Fit a Bernoulli model to the counts of its cells, which is exact and much quicker."""
    share = successes / counts
    tally = np.column_stack([counts - successes, successes]).astype(float)
    cell, response = np.nonzero(tally)
    try:
        estimates = maximise(cells.take(cell), response.astype(float), tally[cell, response], errors)
    except ValueError:
        require_overlap(cells, share, counts)
        raise
    # The exact test is slow on large tables, and under separation the logits run far past this size.
    if not estimates.converged or np.abs(cells.X @ estimates.beta).max() > 8:
        require_overlap(cells, share, counts)
    return estimates


def linear_predictor(design: Design, estimates: Estimates) -> NDArray:
    """The fixed and random terms of each row, summed. An unseen level adds nothing."""
    pairs = zip(design.blocks, estimates.deviations, strict=False)
    return design.X @ estimates.beta + sum(block.matrix() @ each.ravel() for block, each in pairs)


def trouble(design: Design, estimates: Estimates) -> list[str]:
    """A sentence for each thing about a fit that its user must know."""
    notes = [] if estimates.converged else ["The fit did not converge: do not trust it. Try a simpler model."]
    for block, covariance in zip(design.blocks, estimates.covariances, strict=True):
        mean_squares = block.values.T @ block.values / len(block.values)
        if np.linalg.eigvals(covariance @ mean_squares).real.min() < (SINGULAR * estimates.sigma) ** 2:
            what = (
                "the SD is zero"
                if len(block.terms) == 1
                else "an SD is zero, or the terms correlate perfectly,"
            )
            notes.append(f"Singular fit: {what} across '{block.group}'.")
    return notes


class Fit(Model):
    """A model fitted by maximum likelihood. Its intervals are Wald's, and take the SDs as known.

    It has a `loglik`, an `aic` and a `bic`, and the number of `parameters` that they charge for.
    """

    method = "maximum likelihood"

    def __init__(self, observations: Observations, estimates: Estimates) -> None:
        super().__init__(observations, trouble(observations.design, estimates))
        self.estimates = estimates
        self.loglik = estimates.loglik
        self.parameters = len(self.design.terms) + len(self.variation)
        self.aic = 2 * self.parameters - 2 * self.loglik
        self.bic = float(np.log(self.rows)) * self.parameters - 2 * self.loglik

    @property
    def fixed(self) -> pd.DataFrame:
        """The population's effects, indexed by term, each with its standard error `se`."""
        variance = np.diag(self.estimates.beta_covariance)
        table = _interval(self.estimates.beta, variance).assign(se=np.sqrt(variance))
        return table.set_axis(pd.Index(self.design.terms, name="term"))

    @property
    def variation(self) -> pd.DataFrame:
        sigma = self.estimates.sigma if self.family == "gaussian" else None
        labels, values = variation_of(self.design, self.estimates.covariances, sigma)
        return labels.assign(estimate=np.array(values, dtype=float))

    @property
    def fitted(self) -> pd.Series:
        """The expected response in each row that was fitted."""
        return pd.Series(
            self._response(linear_predictor(self.design, self.estimates)), self.observations.index
        )

    @property
    def residuals(self) -> pd.Series:
        """The response minus its fitted value."""
        return self.observations.y - self.fitted

    def _response[T](self, linear: T) -> T:
        return special.expit(linear) if self.family == "bernoulli" else linear

    def _expected(self, design: Design) -> pd.DataFrame:
        Z = [block.matrix() for block in design.blocks]
        variance = self._variance(design.X, Z)
        for block, covariance in zip(design.blocks, self.estimates.covariances, strict=False):
            variance += (block.codes < 0) * ((block.values @ covariance) * block.values).sum(axis=1)
        return self._response(_interval(linear_predictor(design, self.estimates), variance))

    def _level_values(self, block: int, term: int, fixed: int | None) -> pd.DataFrame:
        deviations = self.estimates.deviations
        levels, width = deviations[block].shape
        X = np.zeros((levels, len(self.design.terms)))
        if fixed is not None:
            X[:, fixed] = 1
        Z = [sparse.csr_array((levels, each.size)) for each in deviations]
        Z[block] = sparse.eye_array(levels * width, format="csr")[term::width]
        return _interval(X @ self.estimates.beta + deviations[block][:, term], self._variance(X, Z))

    def _joint(self, X: NDArray, Z: list[sparse.csr_array]) -> sparse.csr_array:
        """Rows of [X, Z], rescaled to multiply independent deviations of SD 1, which suits a singular fit."""
        parts = [sparse.csr_array(X)]
        for k, (block, covariance) in enumerate(
            zip(self.design.blocks, self.estimates.covariances, strict=True)
        ):
            variances, axes = np.linalg.eigh(covariance)
            root = sparse.kron(sparse.eye_array(len(block.levels)), axes * np.sqrt(variances.clip(0)), "csr")
            parts.append(Z[k] @ root if Z else sparse.csr_array((len(X), root.shape[0])))
        return sparse.hstack(parts, format="csr")

    @cached_property
    def _precision(self) -> SuperLU:
        """Henderson's mixed-model equations, factored: the precision of effects and deviations together."""
        joint = self._joint(self.design.X, [block.matrix() for block in self.design.blocks])
        p = self.fitted.to_numpy()
        weights = p * (1 - p) if self.family == "bernoulli" else np.full(self.rows, self.estimates.sigma**-2)
        prior = sparse.diags_array((np.arange(joint.shape[1]) >= len(self.design.terms)).astype(float))
        return splu((joint.T @ (joint * weights[:, None]) + prior).tocsc())

    @one_thread
    def _variance(self, X: NDArray, Z: list[sparse.csr_array]) -> NDArray:
        """The variance of the error in each row's `X @ effects + Z @ deviations`."""
        joint, variance = self._joint(X, Z), np.empty(len(X))
        # Rows of one level go together, so that each batch needs only a small corner of the inverse.
        order = np.argsort(Z[0].argmax(axis=1)) if Z else np.arange(len(X))
        for rows in np.array_split(order, len(X) // 500 + 1):
            used = np.unique(joint[rows].indices)
            units = sparse.eye_array(joint.shape[1], format="csc")[:, used].toarray()
            batch = joint[rows][:, used].toarray()
            variance[rows] = ((batch @ self._precision.solve(units)[used]) * batch).sum(axis=1)
        return variance.clip(0)


def _interval(estimate: NDArray, variance: NDArray) -> pd.DataFrame:
    margin = Z95 * np.sqrt(variance)
    return pd.DataFrame({"estimate": estimate, "lower": estimate - margin, "upper": estimate + margin})
