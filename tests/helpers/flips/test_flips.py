from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

import trialbook as tb
from trialbook import flips

INDICES = ["raw", "detrended", "excess", "excess_exact", "z", "autocorrelation"]
answers = st.lists(st.lists(st.integers(0, 1), min_size=10, max_size=25), min_size=1, max_size=5)


def table(*runs):
    return pd.DataFrame(
        [(person, trial, resp) for person, run in enumerate(runs) for trial, resp in enumerate(run, 1)],
        columns=["id", "trial", "resp"],
    )


@pytest.mark.parametrize(("n", "k"), [(n, k) for n in (3, 6, 11) for k in range(1, n)])
def test_over_all_orders_only_the_exact_excess_averages_zero(n, k):
    orders = ([int(t in right) for t in range(n)] for right in combinations(range(n), k))
    found = flips.indices(table(*orders), least=2)
    assert found.excess_exact.mean() == pytest.approx(0, abs=1e-12)
    assert found.excess.mean() == pytest.approx(2 * (k / n) * (1 - k / n) / (n - 1))
    assert found.z.mean() == pytest.approx(0, abs=1e-12)
    assert found.z.std(ddof=0) == pytest.approx(1)
    assert found.autocorrelation.mean() == pytest.approx(-1 / n)


def test_a_run_worked_by_hand():
    run = table([1, 1, 0, 0, 0, 1, 1, 0, 1, 1]).assign(p=[0.9, 0.5] * 5)
    found = flips.indices(run, chance="p").iloc[0]
    assert (found.trials, found.errors, found.longest, found.gaps, found.status) == (10, 4, 3, 0, "ok")
    assert found.raw == pytest.approx(4 / 9)
    assert found.excess == pytest.approx(4 / 9 - 0.48)
    assert found.excess_exact == pytest.approx(4 / 9 - 48 / 90)
    assert found.autocorrelation == pytest.approx((3 * 0.16 + 2 * 0.36 - 4 * 0.24) / 2.4)
    assert found.anchored == pytest.approx(4 / 9 - 0.5)


@given(answers, st.booleans())
def test_row_order_index_and_labels_do_not_matter(runs, halves):
    trials = table(*runs)
    mixed = trials.sample(frac=1, random_state=1)
    mixed = mixed.assign(id="p" + mixed.id.astype(str), trial=mixed.trial - 7, resp=mixed.resp == 1)
    one, other = (flips.indices(t, halves=halves) for t in (trials, mixed.set_axis([0] * len(mixed))))
    pd.testing.assert_frame_equal(one.drop(columns="id"), other.drop(columns="id"), atol=1e-5)


@given(answers)
def test_reversing_time_or_swapping_right_and_wrong_changes_no_index(runs):
    trials = table(*runs)
    names = [name for name in INDICES if name != "detrended"]
    for changed in (trials.assign(trial=-trials.trial), trials.assign(resp=1 - trials.resp)):
        pd.testing.assert_frame_equal(flips.indices(trials)[names], flips.indices(changed)[names])


@pytest.mark.parametrize("key", ["id", "task", "wave"])
def test_no_flip_or_streak_spans_two_runs(key):
    trials = table([1] * 10, [0] * 10, [0] * 10).rename(columns={"id": key})
    found = flips.indices(trials if key == "id" else trials.assign(id=1))
    assert found.raw.tolist() == [0, 0, 0]
    assert found.longest.tolist() == [0, 10, 10]


def test_no_flip_spans_two_halves_and_the_first_gets_the_odd_trial():
    found = flips.indices(table([1] * 6 + [0] * 5), halves=True)
    assert found[["half", "trials", "raw"]].to_numpy().tolist() == [[1, 6, 0], [2, 5, 0]]


def test_a_gap_is_closed_and_counted():
    whole = table([1, 0, 1, 1, 1, 0, 0, 1, 1, 1, 0, 1])
    blank = whole.assign(resp=whole.resp.astype("Int64").mask(whole.trial == 2))
    for trials in (blank, whole.query("trial != 2")):
        found = flips.indices(trials).iloc[0]
        assert (found.trials, found.gaps, found.raw) == (11, 1, 4 / 10)


def test_every_run_has_a_row_and_a_status():
    found = flips.indices(table([1] * 10, [0] * 10, [1, 0] * 4, [1, 0] * 5, [np.nan] * 10, [1]))
    assert found.status.tolist() == ["all right", "all wrong", "too short", "ok", "too short", "too short"]
    assert (found.loc[:1, ["raw", "excess", "excess_exact"]] == 0).all(axis=None)
    assert found.loc[:1, ["z", "autocorrelation"]].isna().all(axis=None)
    assert found.loc[found.status == "too short", INDICES].isna().all(axis=None)


def test_a_table_with_no_scored_trial_has_only_short_runs():
    assert flips.indices(table([np.nan] * 12)).status.tolist() == ["too short"]


def test_an_id_typed_two_ways_is_one_person():
    assert len(flips.indices(table([1, 0] * 5).assign(id=[308, "308"] * 5))) == 1


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"trial": [1, 2, 3, 3, *range(5, 11)], "task": "span"}, {}, "Trial 3 .* id 0, task span"),
        ({"resp": [-1, 2] * 5}, {}, "'resp' must be 1 .* '-1' and '2'"),
        ({"resp": ["right", "wrong"] * 5}, {}, "'resp' must hold numbers"),
        ({"trial": list(map(str, range(10)))}, {}, "'trial' holds numbers stored as text"),
        ({"trial": [np.nan, *range(9)]}, {}, "'trial' is missing in 1"),
        ({"wave": np.nan}, {}, "'wave' is missing in 10"),
        ({"p": 1.2}, {"chance": "p"}, "'p' must hold a probability"),
        ({"age": range(10)}, {"keep": ["age"]}, "'age' changes within a run"),
        ({}, {"keep": ["age"]}, "no column 'age'"),
        ({}, {"least": 1}, "least must be 2"),
    ],
)
def test_bad_input_is_refused_by_name(change, options, message):
    with pytest.raises(ValueError, match=message):
        flips.indices(table([1, 0] * 5).assign(**change), **options)


def test_an_empty_table_is_refused():
    with pytest.raises(ValueError, match="no trials"):
        flips.indices(table())


def test_detrending_takes_out_a_logistic_spline_and_the_site():
    trials = tb.simulate.children(people=80, trials=12, trend=-5, retested=0, tasks=["counting", "recall"])
    found = flips.indices(trials).query("task == 'recall'")
    one = trials.query("task == 'recall'")
    left = one.resp - tb.fit("resp ~ ns(trial, 3) + site", one, "bernoulli").predict(one).estimate
    expected = (left.groupby(one.id).diff() ** 2).groupby(one.id).mean()
    assert found.detrended.tolist() == pytest.approx(expected.tolist(), abs=1e-5)
    assert (found.detrended - found.raw).abs().max() > 0.005


def test_the_anchor_is_the_posterior_mean_with_guessing():
    run = table([1, 1, 0, 1, 0, 1, 1, 0, 0, 1])
    run = run.assign(difficulty=np.linspace(-1, 2, 10), discrimination=1.3, guessing=0.25)

    def chance(ability):
        return 0.25 + 0.75 * special.expit(1.3 * (ability - run.difficulty))

    def density(ability):
        return np.where(run.resp, chance(ability), 1 - chance(ability)).prod() * np.exp(-(ability**2) / 8)

    mean = integrate.quad(lambda a: a * density(a), -15, 15)[0] / integrate.quad(density, -15, 15)[0]
    found = run.join(flips.anchor(run[::-1]))
    assert found.ability.tolist() == pytest.approx([mean] * 10, abs=0.005)
    assert found.chance.tolist() == pytest.approx(chance(mean).tolist(), abs=0.002)
    with pytest.raises(ValueError, match="guessing in"):
        flips.anchor(run.assign(guessing=25))


def test_timing_skips_trials_without_a_time_and_is_free_of_units():
    run = table([1] * 12).assign(rt=[*np.exp([0, 2] * 5), np.nan, 0])
    seconds, ms = (flips.timing(run.assign(rt=run.rt * unit)[::-1]).iloc[0] for unit in (1, 1000))
    assert seconds[["timed", "level"]].tolist() == pytest.approx([10, 1])
    for found in (seconds, ms):
        assert [found.spread, found.jitter] == pytest.approx([np.sqrt(10 / 9), np.sqrt(2)])
    assert flips.timing(run[1:]).spread.isna().all()


@given(answers, st.floats(0, 1))
def test_reordering_keeps_each_runs_accuracy(runs, streakiness):
    trials = table(*runs)
    moved = flips.reorder(trials, streakiness)
    assert moved.groupby("id").resp.sum().tolist() == [sum(run) for run in runs]
    pd.testing.assert_frame_equal(moved, flips.reorder(trials[::-1], streakiness))


def test_reordering_shuffles_or_plants_streakiness():
    trials = table(*[[0] * 50 + [1] * 150] * 400)
    shuffled = flips.indices(flips.reorder(trials)).z
    assert abs(shuffled.mean()) < 4 / np.sqrt(400)
    assert shuffled.std() == pytest.approx(1, abs=4 / np.sqrt(800))
    planted = flips.indices(flips.reorder(trials, 0.8), keep=["true_streakiness"])
    assert planted.z.corr(planted.true_streakiness) < -0.8


def test_the_children_can_sit_some_of_the_tasks():
    assert set(tb.simulate.children(people=4, tasks=["recall", "shapes"]).task) == {"recall", "shapes"}
    with pytest.raises(ValueError, match="tasks must be a list"):
        tb.simulate.children(tasks="recall")
