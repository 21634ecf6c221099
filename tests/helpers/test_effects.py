import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from experiments import experiment, unequally_noisy
from trialbook import effects


def both(trials, splits=10):
    by_model = effects.by_model(effects.model(trials), effects.observed(trials))
    return pd.DataFrame({"model": by_model, "halves": effects.by_halves(trials, splits)}).T


@pytest.mark.parametrize("unbalanced", [False, True])
@pytest.mark.parametrize("true", [0.2, 0.5, 0.8])
def test_both_estimates_recover_a_known_reliability(true, unbalanced):
    people, studies = 300, 12
    found = pd.concat(both(experiment(true, people, seed, unbalanced)) for seed in range(studies))
    standard_error = (1 - true) * np.sqrt(2 / people / studies)
    assert found.estimate.groupby(level=0).mean().tolist() == pytest.approx(
        [true] * 2, abs=4 * standard_error
    )
    held = (found.lower < true) & (true < found.upper)
    assert held.groupby(level=0).sum().min() >= stats.binom.ppf(0.001, studies, 0.95)
    width = 2 * 1.96 * (1 - true) * np.sqrt(2 / people)
    assert (found.upper - found.lower).groupby(level=0).mean().tolist() == pytest.approx([width] * 2, rel=0.2)


def test_with_equal_counts_and_noise_the_interval_is_feldts():
    trials = experiment(0.7, people=25)
    cells = trials.groupby(["id", "inc"]).rt
    trials["rt"] = cells.transform("mean") + cells.transform(lambda rt: 0.1 * stats.zscore(rt, ddof=1))
    noise = 2 * trials.groupby(["id", "inc"]).rt.var().mean() / 30 / effects.observed(trials).effect.var()
    exact = 1 - noise * stats.f.ppf([0.975, 0.025], 24, 50 * 29)
    assert both(trials).loc["model", ["lower", "upper"]].tolist() == pytest.approx(exact, abs=1e-3)


@given(st.integers(0, 1000), st.sampled_from([1, 1000]))
def test_halves_ignore_row_order_and_units(seed, unit):
    trials = experiment(0.5, people=12, unbalanced=True)
    changed = trials.sample(frac=1, random_state=seed).assign(rt=unit * trials.rt + 1)
    pd.testing.assert_series_equal(effects.by_halves(changed, 3), effects.by_halves(trials, 3))


def test_retest_recovers_the_latent_correlation_and_its_attenuation():
    trials = experiment(0.6, people=1000, waves=2, stability=0.7)
    # Three standard errors each: about 0.027 for the observed, and that over the reliability for the latent.
    assert effects.observed_retest(trials).estimate["effect"] == pytest.approx(0.7 * 0.6, abs=0.08)
    assert effects.retest_model(trials).cor("id", "inc1", "inc2") == pytest.approx(0.7, abs=0.135)


def by_scores(trials):
    return effects.model(trials).scores("id", "inc")


def by_shrinking(trials):
    return effects.shrunken(effects.observed(trials))


@pytest.mark.parametrize(
    ("method", "count", "person_sd"),
    [(by_scores, 300, 0.06), (by_shrinking, 30, 0.06), (by_shrinking, 60, 0.03)],
)
def test_peoples_intervals_hold_their_true_effects_however_noisy_they_are(method, count, person_sd):
    found = []
    for seed in range(3000 // count):
        trials = unequally_noisy(seed, count, person_sd=person_sd).query("wave == 1")
        found.append(method(trials).join(trials.groupby("id")[["true", "sd"]].first()))
    people = pd.concat(found, ignore_index=True).eval("held = lower <= true <= upper")
    assert people.groupby(pd.qcut(people.sd, 4)).held.mean().between(0.92, 0.98).all()


def test_each_persons_noise_is_recovered():
    trials = unequally_noisy(1, people=400).query("wave == 1")
    found = effects.noise(trials)
    assert found.corr(trials.sd) > 0.9
    assert (found**2).mean() == pytest.approx(trials.groupby(["id", "inc"]).rt.var().mean())


@pytest.mark.parametrize("ratio", [1, 0.4])
@pytest.mark.parametrize("true", [0, 0.5, 0.8])
def test_the_latent_correlation_is_recovered_under_unequal_noise(true, ratio):
    studies = [unequally_noisy(seed, 200, true, ratio) for seed in range(10)]
    found = [effects.retest_model(study).cor("id", "inc1", "inc2") for study in studies]
    estimate, lower, upper = effects.latent_retest(studies[0]).loc["effect"]
    standard_error = (upper - lower) / 4
    assert lower <= estimate == found[0] <= upper
    assert 0.001 < stats.chi2.cdf(9 * np.var(found, ddof=1) / standard_error**2, 9) < 0.999
    assert np.mean(found) == pytest.approx(true, abs=3 * standard_error / np.sqrt(len(found)))


def test_the_latent_correlation_ignores_row_order_and_each_tasks_units():
    trials = unequally_noisy(1, people=40)
    tasks = trials[::-1].assign(task=trials.wave.map({1: "b", 2: "a"}), rt=trials.rt * trials.wave**3, wave=1)
    pd.testing.assert_frame_equal(
        effects.latent_retest(tasks, "task"), effects.latent_retest(trials), atol=0.005
    )
    assert effects.latent_interval(trials) == tuple(effects.latent_retest(trials).loc["effect"])[1:]


def test_what_items_add_to_everyones_times_is_no_noise():
    trials = experiment(0.7, people=100)
    items = trials.assign(item=trials.groupby(["id", "inc"]).cumcount())
    items["rt"] += np.random.default_rng(1).normal(0, 0.15, 30)[items["item"]]
    right = both(trials).estimate
    assert (both(items).estimate < right - 0.2).all()
    assert both(effects.net_of(items, ["item"])).estimate.tolist() == pytest.approx(right.tolist(), abs=0.03)


def test_usable_leaves_out_errors_other_conditions_and_thin_sessions():
    trials = pd.DataFrame(
        {"id": list("aaaaaaabbb"), "condition": list("xxyyyyzxxy"), "wave": 1, "resp": 1, "rt": 0.5}
    )
    trials.loc[4, "resp"], trials.loc[5, "rt"] = 0, np.nan
    assert effects.usable(trials, "y", "x").inc.to_dict() == {0: 1, 1: 1, 2: 0, 3: 0}


def test_sessions_are_never_pooled_unasked():
    with pytest.raises(ValueError, match="several sessions"):
        effects.by_halves(experiment(0.5, waves=2))
    with pytest.raises(ValueError, match="several tasks"):
        effects.observed(experiment(0.5, waves=2).rename(columns={"wave": "task"}))
    with pytest.raises(ValueError, match="both of the first two waves"):
        effects.observed_retest(experiment(0.5))
