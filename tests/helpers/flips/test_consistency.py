import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trialbook as tb
from fixtures import FIXTURES
from trialbook import flips


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(1)
    table = tb.simulate.crossed(id=range(400), task=["a", "b", "c"], wave=2)
    trait = rng.normal(size=400)[table.id]
    table = table.assign(score=trait + rng.normal(size=len(table)), accuracy=trait)
    return table.sample(frac=0.9, random_state=1)


def test_the_battery_matches_the_reference_task_by_task(real):
    # The reference figures were computed apart from this package, from the study's raw files.
    reference = pd.read_csv(FIXTURES / "battery_flip_rates.csv")
    reference = reference.set_index(["task", "index"]).sort_index()
    trials, scores = real("battery"), ["raw", "excess", "excess_exact"]
    runs, halves = flips.indices(trials), flips.indices(trials, halves=True)
    first = runs.query("wave == 1 and status != 'too short'").astype({"task": str}).groupby("task")
    checks = {
        "r_with_accuracy": flips.confound(runs, scores),
        "split_half": flips.split_half(halves, scores),
        "retest": flips.retest(runs, scores),
    }
    found = pd.DataFrame({name: rows.set_index(["task", "score"]).estimate for name, rows in checks.items()})
    found = found.drop("mean", level="task").assign(mean=first[scores].mean().stack())
    found = found.join(first.agg(median_trials=("trials", "median"), accuracy=("accuracy", "mean")))
    np.testing.assert_allclose(found.loc[reference.index, reference.columns], reference, atol=0.001, rtol=0)


def test_each_check_is_a_correlation_among_the_people_with_both_values(runs):
    wide = runs.pivot(index="id", columns=["wave", "task"], values="score")
    again = wide[1].corrwith(wide[2]).sort_index()
    across = wide[1].corr()
    confound = runs.query("wave == 1").groupby("task").apply(lambda t: t.score.corr(t.accuracy))
    for found, expected in [
        (flips.retest(runs, "score"), again),
        (flips.split_half(runs.rename(columns={"wave": "half"}), "score"), 2 * again / (1 + again)),
        (flips.confound(runs, "score"), confound),
        (flips.cross_task(runs, "score"), [across.a.b, across.a.c, across.b.c]),
    ]:
        assert found.estimate.tolist() == pytest.approx([*expected, np.mean(expected)])
    assert flips.retest(runs, "score").people[0] == wide.xs("a", axis=1, level=1).dropna().shape[0]


def test_an_interval_agrees_with_fishers_on_normal_scores(runs):
    row = flips.retest(runs, "score").iloc[0]
    fisher = np.tanh(np.arctanh(row.estimate) + np.array([-1.96, 1.96]) / np.sqrt(row.people - 3))
    assert [row.lower, row.upper] == pytest.approx(fisher, abs=0.02)


def test_people_are_resampled_whole_so_a_copied_task_adds_no_precision(runs):
    one = runs.query("task == 'a'")
    alone, copied = (flips.retest(t, "score").iloc[-1] for t in (one, pd.concat([one, one.assign(task="b")])))
    assert [copied.lower, copied.upper] == pytest.approx([alone.lower, alone.upper])


def test_row_order_and_units_do_not_matter(runs):
    changed = runs[::-1].assign(score=runs.score / 1e6 + 5)
    pd.testing.assert_frame_equal(flips.cross_task(runs, "score"), flips.cross_task(changed, "score"))


def test_too_few_people_or_no_variation_gives_a_missing_value(runs):
    for table in (runs.query("id < 3"), runs.assign(score=0.1), runs.assign(score=np.nan)):
        assert flips.retest(table, "score")[["estimate", "lower", "upper"]].isna().all(axis=None)


def test_a_scorecard_has_the_checks_that_the_design_allows():
    trials = tb.simulate.children(people=5, tasks=["recall", "sorting"])
    single = trials.query("wave == 1 and task == 'recall'")[["id", "trial", "resp"]]
    for table, more in [(single, []), (trials, ["retest", "across tasks"])]:
        card = flips.scorecard(flips.indices(table), flips.indices(table, halves=True), ["z", "raw"])
        shown = flips.with_intervals(card)
        assert shown.columns.tolist() == ["with accuracy", "split-half", *more]
        assert shown.index.tolist() == ["z", "raw"]


def test_reliability_by_trial_count_uses_the_start_of_runs_that_are_long_enough():
    trials = tb.simulate.children(people=60, retested=0, tasks=["recall", "sorting"])
    found = flips.by_trial_count(trials[::-1], "raw", [20, 40]).set_index(["trials", "task"]).estimate
    start = flips.indices(trials.query("trial <= 40 and task == 'sorting'"), halves=True)
    assert found[40].index.tolist() == ["sorting", "mean"]
    assert found[40, "sorting"] == pytest.approx(flips.split_half(start, "raw").estimate[0])
    with pytest.raises(ValueError, match="longest run"):
        flips.by_trial_count(trials, "raw", [61])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda runs: flips.retest(runs.query("wave == 1"), "score"), "two values of 'wave'"),
        (lambda runs: flips.split_half(runs, "score"), "no column 'half'"),
        (lambda runs: flips.cross_task(runs.query("task == 'a'"), "score"), "two tasks"),
        (lambda runs: flips.confound(pd.concat([runs, runs]), "score"), "one row for each run"),
        (lambda runs: flips.confound(runs, "scor"), "Did you mean 'score'"),
        (lambda runs: flips.confound(runs, "task"), "must hold numbers"),
        (
            lambda runs: flips.confound(runs.assign(wave=runs.wave.map({1: "pre", 2: "post"})), "score"),
            "first",
        ),
        (lambda runs: tb.spearman_brown(1.5), "between"),
    ],
)
def test_bad_input_is_refused_by_name(runs, call, message):
    with pytest.raises(ValueError, match=message):
        call(runs)


@given(st.floats(1, 100), st.integers(1, 200), st.integers(2, 9))
def test_spearman_brown_agrees_with_the_variance_formula(person_sd, trials, times):
    short, long = (tb.effect_reliability(person_sd, 170, n) for n in (trials, trials * times))
    assert tb.spearman_brown(short, times) == pytest.approx(long)


def test_a_negative_correlation_steps_up_without_limit():
    assert tb.spearman_brown(np.array([-0.5, -1])).tolist() == [-2, -np.inf]
