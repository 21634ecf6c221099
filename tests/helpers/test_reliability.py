import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trialbook as tb

SDS = st.floats(0.01, 100)


@given(SDS, SDS, st.floats(0.05, 0.99), SDS)
def test_the_trials_needed_reach_the_target_in_any_unit(person_sd, trial_sd, target, unit):
    trials = tb.trials_needed(person_sd, trial_sd, target)
    assert tb.effect_reliability(person_sd * unit, trial_sd * unit, trials) == pytest.approx(target)


def test_the_formulas_match_simulated_sessions():
    rng = np.random.default_rng(1)
    true = rng.normal(100, 40, 20_000)
    congruent, incongruent = rng.normal(0, 150, (2, 2, 20_000, 20)).mean(axis=-1)
    effects = true + incongruent - congruent
    assert np.corrcoef(effects)[0, 1] == pytest.approx(tb.effect_reliability(40, 150, 20), abs=0.02)
    assert np.corrcoef(true + congruent)[0, 1] == pytest.approx(tb.mean_reliability(40, 150, 20), abs=0.02)
    t = effects[0].mean() / effects[0].std() * np.sqrt(20_000)
    assert t == pytest.approx(tb.expected_t(100, 40, 150, 20, 20_000), rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((0, 1, 0.8), "do not differ"), ((1, 1, 1), "between 0 and 1"), ((1, -1, 0.8), "trial_sd")],
)
def test_an_impossible_plan_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        tb.trials_needed(*arguments)
