"""`fit`: mixed models by maximum likelihood."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special
from threadpoolctl import ThreadpoolController

from trialbook.models.fitting import inference, profile
from trialbook.models.fitting.estimates import Estimates, estimate
from trialbook.models.fitting.search import Optimum
from trialbook.models.fitting.uncertainty import Uncertainty, restricted
from trialbook.models.formula.design import Design
from trialbook.models.formula.observations import Observations, Weights, observe
from trialbook.models.model import Model, variation_of

# BLAS's threads gain little on our tall, thin matrices, and stall when another program has a core.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@one_thread
def fit(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    *,
    weights: Weights = None,
    quiet: bool = False,
) -> "Fit":
    """Fit a model by maximum likelihood, with the Laplace approximation for a logistic one.

    The formula is lme4's. `family` is "gaussian", "bernoulli" for a 0/1 response, or "binomial" for counts,
    as in `cbind(k, n - k) ~ x`. `weights` names a column, or has a number for each row: in a Gaussian model
    its precision, and in a logistic one its number of trials. A dropped row, a singular fit or a failure to
    converge is printed, unless `quiet`, and kept in the result's `notes`.

    >>> sleep = tb.fit("rt ~ day + (1 + day | id)", tb.load("sleep"))
    >>> round(sleep.sd("id", "day"), 4)
    0.0057
    """
    observations = observe(formula, data, family, weights)
    result = Fit(observations, estimate(observations))
    if result.notes and not quiet:
        print(*result.notes, sep="\n")
    return result


class Fit(Model):
    """A model fitted by maximum likelihood.

    Its estimates are those of lme4 with `REML = FALSE`. Its standard errors, intervals and p values allow for
    few levels as lmerTest's do, by REML's variances and Satterthwaite's degrees of freedom `df`. Only the
    intervals of `scores` and `deviations` take the SDs as known.

    It has a `loglik`, an `aic` and a `bic`, and the number of `parameters` that they charge for.
    """

    method = "maximum likelihood"
    _adjustments = ("tukey", "none")
    _allows_for_few = True

    def __init__(self, observations: Observations, estimates: Estimates) -> None:
        super().__init__(observations, estimates.trouble(observations.design))
        self.estimates = estimates
        self.loglik = float(-estimates.optimum.state.deviance / 2)
        widths = [len(block.terms) for block in self.design.blocks]
        self.parameters = (
            len(self.design.terms) + sum(w * (w + 1) // 2 for w in widths) + self.family.has_noise
        )
        self.aic = 2 * self.parameters - 2 * self.loglik
        self.bic = float(np.log(self.rows)) * self.parameters - 2 * self.loglik

    @property
    def fixed(self) -> pd.DataFrame:
        """The population's effects, indexed by term, each with its `se`, `df` and `p`."""
        return self._fixed.copy()

    @property
    def variation(self) -> pd.DataFrame:
        sigma = self.estimates.sigma if self.family.has_noise else None
        labels, values = variation_of(self.design, self.estimates.covariances, sigma)
        return labels.assign(estimate=np.array(values, dtype=float))

    @one_thread
    def variation_intervals(self) -> pd.DataFrame:
        """`variation` with profile intervals, from REML's likelihood if the model is Gaussian.

        >>> tb.fit("rt ~ day + (1 | id)", tb.load("sleep")).variation_intervals().upper.round(3).tolist()
        [0.055, 0.035]
        """
        limits = profile.limits(self._basis, self.design, self.family.has_noise)
        return self.variation.assign(lower=limits[:, 0], upper=limits[:, 1])

    @property
    def fitted(self) -> pd.Series:
        """The expected response in each row that was fitted."""
        return pd.Series(self.family.mean(self.estimates.linear(self.design)), self.observations.rows.index)

    @property
    def residuals(self) -> pd.Series:
        """The response minus its fitted value."""
        return self.observations.y - self.fitted

    @cached_property
    def reml(self) -> "Fit":
        """A Gaussian model with REML's estimates too: its tables are lmerTest's and emmeans's exactly."""
        if not self.family.has_noise:
            raise ValueError("Only a Gaussian model has REML estimates.")
        estimates = Estimates.at(self._restricted)
        notes = [*self.observations.notes, *estimates.trouble(self.design)]
        return self._variant(estimates=estimates, method="REML", notes=notes)

    @cached_property
    def wald(self) -> "Fit":
        """The model with lme4's standard errors and normal intervals: too narrow where levels are few."""
        return self._variant(_allows_for_few=False)

    @one_thread
    def anova(self) -> pd.DataFrame:
        """An F test of each term, averaged over other factors and at zero on other numbers (type III).

        >>> tb.fit("rt ~ day + (1 + day | id)", tb.load("sleep")).anova().round(1).to_numpy().tolist()
        [[45.9, 1.0, 17.0, 0.0]]
        """
        rows = {}
        for term, hypothesis in inference.hypotheses(self.design, self.observations.rows):
            axes = np.linalg.eigh(self._uncertainty.covariance(hypothesis)).eigenvectors
            rows[term] = inference.joint_test(self._linear(self.design.combinations(axes.T @ hypothesis)))
        return pd.DataFrame.from_dict(rows, "index", columns=["F", "df1", "df2", "p"]).rename_axis("term")

    def _variant(self, **changes: object) -> "Fit":
        variant = copy(self)
        for cached in ("_fixed", "_basis", "_uncertainty", "_known_sds", "reml", "wald"):
            vars(variant).pop(cached, None)
        vars(variant).update(changes)
        return variant

    @cached_property
    @one_thread
    def _restricted(self) -> Optimum:
        found = restricted(self.estimates.optimum)
        if self.estimates.converged and not found.converged:
            self.notes.append("The REML fit behind the intervals did not converge: do not trust them.")
            print(self.notes[-1])
        return found

    @cached_property
    def _basis(self) -> Optimum:
        """The fit whose variances the intervals rest on."""
        return self._restricted if self._allows_for_few and self.family.has_noise else self.estimates.optimum

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty(self._basis)

    @cached_property
    def _known_sds(self) -> Uncertainty:
        return Uncertainty(self.estimates.optimum)

    @cached_property
    def _fixed(self) -> pd.DataFrame:
        table = self._differences(self.design.combinations(np.eye(len(self.design.terms))))
        return table.set_axis(pd.Index(self.design.terms, name="term"))

    @one_thread
    def _linear(self, design: Design) -> inference.Linear:
        if self._allows_for_few:
            variances, df = self._uncertainty.small_sample(design)
        else:
            variances, df = self._uncertainty.wald(design), np.full(len(design.X), np.inf)
        return inference.Linear(self.estimates.linear(design), np.sqrt(variances), df)

    def _differences(self, design: Design, among: int = 2) -> pd.DataFrame:
        return inference.tested(self._linear(design), among)

    def _expected(self, design: Design) -> pd.DataFrame:
        linear = self._linear(design)
        table = self.family.mean(
            inference.interval(linear.estimate, linear.se * special.stdtrit(linear.df, 0.975))
        )
        return table.assign(se=linear.se * self.family.slope(linear.estimate), df=linear.df)

    @one_thread
    def _level_values(self, block: int, term: int, population: NDArray) -> pd.DataFrame:
        levels = len(self.design.blocks[block].levels)
        blocks = [
            replace(each, codes=np.arange(levels) * (k == block), values=np.zeros((levels, len(each.terms))))
            for k, each in enumerate(self.design.blocks)
        ]
        blocks[block].values[:, term] = 1
        design = replace(self.design.combinations(np.tile(population, (levels, 1))), blocks=tuple(blocks))
        margin = special.ndtri(0.975) * np.sqrt(self._known_sds.variances(design))
        return inference.interval(self.estimates.linear(design), margin)
