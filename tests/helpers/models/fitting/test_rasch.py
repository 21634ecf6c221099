"""The engine for large models with one random intercept must find what `glmm` finds."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import trialbook as tb
from trialbook.models.fitting import engines
from trialbook.models.fitting.separation import Separation

FORMULA = "resp ~ x + kind + (1 | id)"


def simulated(people, trials, intercept, sd):
    design = tb.simulate.crossed(id=people, kind=["a", "b", "c"], trial=trials)
    design["x"] = np.random.default_rng(1).normal(size=len(design)).round()
    return tb.simulate.responses(FORMULA, design, [intercept, 0.5, -0.4, 0.3], {"id": sd})


@pytest.fixture
def by_both(monkeypatch):
    def run(analysis):
        for large in (0, np.inf):
            monkeypatch.setattr(engines, "LARGE", large)
            yield analysis()

    return run


@pytest.mark.parametrize("design", [(40, 20, 0, 0.5), (600, 1, 0, 1), (100, 15, 4, 1), (80, 10, -1, 4)])
def test_the_engines_agree(by_both, design):
    trials = simulated(*design)
    ours, theirs = by_both(lambda: tb.fit(FORMULA, trials, "bernoulli"))
    assert ours.notes == theirs.notes == []
    assert ours.loglik == pytest.approx(theirs.loglik, abs=1e-5)
    assert_frame_equal(ours.fixed, theirs.fixed, atol=1e-3)
    assert_frame_equal(ours.variation, theirs.variation, atol=1e-3)
    assert_frame_equal(ours.scores("id"), theirs.scores("id"), atol=1e-3)


def test_they_agree_on_a_singular_fit(by_both):
    clones = simulated(1, 50, 0, 0).drop(columns="id").merge(tb.simulate.crossed(id=10), how="cross")
    ours, theirs = by_both(lambda: tb.fit(FORMULA, clones, "bernoulli"))
    assert ours.notes == theirs.notes == ["Singular fit: the SD is zero across 'id'."]
    assert_frame_equal(ours.fixed, theirs.fixed, atol=1e-4)


def test_they_agree_when_a_fold_holds_all_of_a_persons_trials(by_both):
    trials = simulated(300, 1, 0, 1.5)
    models = {"people": "resp ~ 1 + (1 | id)", "features": FORMULA}
    assert_frame_equal(*by_both(lambda: tb.cross_validate(models, trials, folds=2)), atol=1e-5)


def test_separation_is_still_refused(monkeypatch):
    monkeypatch.setattr(engines, "LARGE", 0)
    trials = simulated(40, 20, 0, 0.5)
    trials.loc[trials.kind == "c", "resp"] = 1
    with pytest.raises(Separation, match="kind"):
        tb.fit(FORMULA, trials, "bernoulli")
