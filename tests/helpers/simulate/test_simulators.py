"""Each simulated table gives back the parameters that made it, on several seeds.

An effect must lie within four standard errors of the truth. An SD is judged against the SD of the values that
were drawn, which takes the luck of a small sample of levels out of the comparison.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special

import trialbook as tb
from trialbook.simulate import children, shots, touch_rotation, uncanny
from trialbook.simulate.basketball import ZONES

seeds = pytest.mark.parametrize("seed", range(1, 6))


def assert_recovers(fit, truth):
    fixed = fit.fixed.loc[list(truth)]
    assert ((fixed.estimate - pd.Series(truth)) / fixed.se).abs().max() < 4


def assert_calibrated(trials, by):
    cells = trials.assign(miss=trials.resp - trials.true_p, variance=trials.true_p * (1 - trials.true_p))
    sums = cells.groupby(by)[["miss", "variance"]].sum()
    assert (sums.miss / np.sqrt(sums.variance)).abs().max() < 4


@pytest.mark.parametrize("simulator", [shots, touch_rotation, uncanny, children])
def test_a_seed_fixes_the_table(simulator):
    pd.testing.assert_frame_equal(simulator(8, seed=3), simulator(8, seed=3))
    assert not simulator(8, seed=3).resp.equals(simulator(8, seed=4).resp)


@pytest.mark.parametrize(
    ("simulator", "name", "value"),
    [
        (shots, "shooters", 0),
        (shots, "attempts", 0),
        (shots, "skill_sd", -1),
        (touch_rotation, "people", 2.5),
        (touch_rotation, "slope_sd", -0.3),
        (uncanny, "dissenters", 31),
        (uncanny, "face_stability", 1.2),
        (children, "streakiness", 2),
        (children, "trials", 0),
    ],
)
def test_an_impossible_argument_is_refused_by_name(simulator, name, value):
    with pytest.raises(ValueError, match=name):
        simulator(**{name: value})


@seeds
def test_shots_give_back_their_effects_and_skills(seed):
    season = shots(seed=seed)
    season["beyond"] = season.dist - season.item.map(ZONES.set_index("item").mean_dist)
    adjusted = tb.fit("resp ~ 0 + item + beyond + late + (1 | id)", season, "bernoulli")
    makes = tb.fit("resp ~ 1 + (1 | id)", season, "bernoulli")
    zones = {f"item[{zone.item}]": zone.make for zone in ZONES.itertuples()}
    assert_recovers(adjusted, zones | {"beyond": -0.08, "late": -0.25})
    skill = season.groupby("id").true_skill.first()
    assert adjusted.sd("id") == pytest.approx(skill.std(), rel=0.1)
    # The lesson's picture: choice hides differences, and the shots' features bring them back.
    assert makes.sd("id") < 0.85 * adjusted.sd("id")
    assert makes.deviations("id").estimate.corr(skill) < 0.85
    assert adjusted.deviations("id").estimate.corr(skill) > 0.9


@seeds
def test_choice_is_what_ties_skill_to_the_shots_taken(seed):
    def correlations(choice):
        wings = shots(choice=choice, seed=seed).query("role == 'wing'")
        means = wings.groupby("id")[["dist", "late", "true_skill"]].mean()
        return means.corr().true_skill[["dist", "late"]]

    assert correlations(1).min() > 0.7
    assert correlations(0).abs().max() < 4 / np.sqrt(160)


def test_shots_lie_in_their_zones():
    season = shots()
    assert (np.hypot(season.x, season.y) - season.dist).abs().max() < 0.1
    side = season.x.abs().groupby(season.item)
    assert (side.max()["paint"], side.min()["corner_three"], side.max().max()) == (8, 22, 25)
    assert season.groupby("item").dist.mean()[ZONES.item].tolist() == pytest.approx(ZONES.mean_dist, abs=0.1)
    assert season.groupby("id").size().min() >= 20


@seeds
def test_touch_rotation_gives_back_its_effects_from_the_recovered_pair(seed):
    trials = touch_rotation(people=1000, seed=seed)
    trials["mirror"] = ((trials.answer == "different") == (trials.resp == 1)).astype(int)
    assert trials.mirror.equals(trials.true_mirror)
    fit = tb.fit("resp ~ angle50 * mirror + (1 | id)", trials, "bernoulli")
    assert_recovers(fit, {"Intercept": 2.589, "angle50": -0.604, "mirror": -2.032, "angle50:mirror": 0.707})
    assert fit.sd("id") == pytest.approx(trials.true_id.std(), rel=0.1)


def test_each_touch_rotation_item_pools_both_kinds_of_pair():
    pairs = touch_rotation().groupby(["id", "item"]).true_mirror.agg(["size", "sum"])
    assert pairs.to_numpy().tolist() == [[2, 1]] * 592


@seeds
def test_uncanny_gives_back_its_curve_and_components(seed):
    ratings = uncanny(curve_sd=(0, 0, 0), person_stability=1, item_stability=1, face_stability=1, seed=seed)
    curve = "likeness + I(likeness^2) + I(likeness^3)"
    fit = tb.fit(f"resp ~ {curve} + (1 | id:face) + (1 | face) + (1 | id) + (1 | item)", ratings, quiet=True)
    assert_recovers(fit, dict(zip(fit.fixed.index, [-0.2, -0.55, 0.3, 0.8], strict=True)))
    for group, truth in {"id": "id", "item": "item", "face": "face", "id:face": "taste"}.items():
        drawn = ratings.groupby(group.split(":"))[f"true_{truth}"].first()
        assert fit.sd(group) == pytest.approx(drawn.std(), rel=0.2), group
    assert fit.estimates.sigma == pytest.approx(0.25, rel=0.04)


@seeds
def test_uncanny_raters_have_their_own_curves_and_drift(seed):
    ratings = uncanny(people=600, dissenters=100, face_sd=0, item_sd=0, seed=seed)
    people = ratings.groupby("id").first()
    by_face = ratings.pivot_table("resp", "likeness", "id")
    estimated = np.polynomial.polynomial.polyfit(by_face.index, by_face, 3)
    for power in (1, 2, 3):
        assert np.polyfit(people[f"true_b{power}"], estimated[power], 1)[0] == pytest.approx(1, abs=0.08)
    assert people.true_valley[:500].mean() > 0.95
    assert people.true_valley[500:].max() == 0
    levels = ratings.pivot_table("true_id", "id", "wave")
    assert levels.std().tolist() == pytest.approx([0.18] * 3, rel=0.12)
    assert levels.corr()[1].tolist() == pytest.approx([1, 0.82, 0.82**2], abs=0.09)


def test_dif_moves_one_item_for_one_group():
    shift = (uncanny(dif=0.3).resp - uncanny().resp).round(9)
    assert shift.equals(0.3 * uncanny().eval("group == 'b' and item == 'nE1'").rename("resp"))


@seeds
def test_children_answer_by_their_items_parameters(seed):
    trials = children(seed=seed)
    place = (trials.trial - 1) / (trials.groupby("task").trial.transform("max") - 1) - 0.5
    knows = special.expit(trials.discrimination * (trials.true_ability - trials.difficulty) - 0.3 * place)
    assert np.allclose(trials.true_p, trials.guessing + (1 - trials.guessing) * knows)
    assert_calibrated(trials, "task")
    assert_calibrated(trials, trials.true_p.round(1))
    runs = trials.query("trial == 1")
    fit = tb.fit("true_ability ~ age + site + (1 | id/task)", runs)
    assert_recovers(fit, {"age": 0.3, "site[north]": 0.2, "site[south]": -0.4, "site[west]": -0.2})
    assert [fit.sd("id"), fit.sd("id:task")] == pytest.approx([0.6, 0.5], rel=0.15)


def test_the_childrens_design():
    trials = children()
    assert trials[["task", "site", "wave"]].nunique().tolist() == [12, 4, 2]
    assert trials.age.between(5, 12).all()
    assert trials.groupby("item")[["task", "difficulty", "discrimination"]].nunique().max().max() == 1
    assert not trials.duplicated(["id", "wave", "item"]).any()
    runs = trials.groupby(["adaptive", "task", "id", "wave"])[["difficulty", "true_ability"]].mean()
    assert runs.loc[1].difficulty.corr(runs.loc[1].true_ability) > 0.7
    assert runs.loc[0].difficulty.groupby("task").std().max() < 1e-9


def covariance_of_answers(p, q, correlation):
    """Of two answers whose luck is bivariate normal, by Plackett's integral of the density."""
    h, k = special.ndtri(p), special.ndtri(q)

    def density(share):
        r = share * correlation
        return np.exp((2 * r * h * k - h**2 - k**2) / (2 - 2 * r**2)) / (2 * np.pi * np.sqrt(1 - r**2))

    return correlation * integrate.fixed_quad(lambda shares: density(shares[:, None]).T, 0, 1, n=8)[0]


@seeds
@pytest.mark.parametrize("streakiness", [0, 0.8])
def test_streakiness_changes_order_by_the_planted_amount_and_not_accuracy(streakiness, seed):
    trials = children(streakiness=streakiness, seed=seed).query("adaptive == 0")
    assert trials.true_p.equals(children(seed=seed).query("adaptive == 0").true_p)
    assert trials.groupby("id").true_streakiness.nunique().max() == 1
    assert trials.true_streakiness.max() == pytest.approx(streakiness, abs=0.02)
    trials["miss"] = trials.resp - trials.true_p
    before = trials.groupby(["task", "id", "wave"])[["miss", "true_p"]].shift()
    planted = covariance_of_answers(
        trials.true_p.to_numpy(), before.true_p.to_numpy(), trials.true_streakiness.to_numpy()
    )
    trials["unexplained"] = trials.miss * before.miss - planted
    people = trials.groupby("id")[["miss", "unexplained", "true_streakiness"]].mean()
    quarters = people.groupby(pd.qcut(people.pop("true_streakiness").rank(method="first"), 4))
    assert (quarters.mean() / quarters.sem()).abs().max().max() < 4
