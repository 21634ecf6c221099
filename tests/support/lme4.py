"""lme4's estimates, and what it takes to agree with them."""

import tomllib

import pytest

from fixtures import FIXTURES

# Estimates by lme4 2.0.6: maximum likelihood for Gaussian models, Laplace for binary ones.
REFERENCE = tomllib.loads((FIXTURES / "lme4.toml").read_text(encoding="utf-8"))


def assert_agrees(fit, model, names=None):
    """`names` maps our name for a term or group to lme4's, where they differ by more than brackets."""

    def theirs(name):
        name = (names or {}).get(name, name)
        return "(Intercept)" if name == "Intercept" else name.replace("[", "").replace("]", "")

    reference = REFERENCE[model]
    assert fit.rows == reference["rows"]
    assert fit.loglik == pytest.approx(reference["loglik"], abs=0.01)
    assert fit.aic == pytest.approx(reference["aic"], abs=0.02)
    fixed = fit.wald.fixed.rename(index=theirs)
    assert set(fixed.index) == set(reference["fixed"])
    for term, (estimate, se) in reference["fixed"].items():
        assert fixed.estimate[term] == pytest.approx(estimate, abs=max(0.01 * se, 0.001)), term
        assert fixed.se[term] == pytest.approx(se, rel=0.02), term
    variation = {}
    for row in fit.variation.itertuples():
        terms = " with ".join(map(theirs, row.term.split(" with ")))
        variation[f"{terms} | {theirs(row.group)}" if terms else "residual"] = row.estimate
    assert variation == pytest.approx(reference["variation"], abs=0.001)
