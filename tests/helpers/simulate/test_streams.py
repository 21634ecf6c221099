"""One seed, given to two sources of random numbers, must not tie their draws together."""

import numpy as np
import pytest

import trialbook as tb

PEOPLE = 400
DESIGN = tb.simulate.crossed(id=PEOPLE, trial=10)


def person_effects(response, seed):
    return tb.simulate.responses(f"{response} ~ (1 | id)", DESIGN, 0, {"id": 1}, seed=seed)


FIRST_DRAWS = {
    "shots": lambda seed: tb.simulate.shots(PEOPLE, 20, seed=seed).groupby("id").true_skill.first(),
    "children": lambda seed: (
        tb.simulate.children(PEOPLE, 2, seed=seed, tasks=["recall"]).groupby("id").age.first()
    ),
    "reorder": lambda seed: (
        tb.flips.reorder(DESIGN.assign(resp=1), 0.8, seed).groupby("id").true_streakiness.first()
    ),
    "speed": lambda seed: person_effects("rt", seed).groupby("id").true_id.first(),
    "accuracy": lambda seed: person_effects("resp", seed).groupby("id").true_id.first(),
    "own uniform": lambda seed: np.random.default_rng(seed).random(PEOPLE),
    "own normal": lambda seed: np.random.default_rng(seed).normal(size=PEOPLE),
}


@pytest.mark.parametrize("seed", [0, 1, np.int64(7)])
def test_what_one_seed_gives_to_different_simulators_is_unrelated(seed):
    correlations = np.corrcoef([draw(seed) for draw in FIRST_DRAWS.values()])[:-2]
    assert np.abs(np.triu(correlations, 1)).max() < 4 / np.sqrt(PEOPLE)


def test_a_generator_is_used_as_it_is_so_that_handed_out_sets_keep_their_data():
    own = np.random.default_rng(5)
    assert FIRST_DRAWS["reorder"](np.random.default_rng(5)).tolist() == (0.8 * own.random(PEOPLE)).tolist()
    own = np.random.default_rng(5)
    assert FIRST_DRAWS["speed"](np.random.default_rng(5)).tolist() == own.normal(size=PEOPLE).tolist()


def test_streaks_lower_the_excess_most_where_accuracy_is_middling():
    skill = np.random.default_rng(1).uniform(0.3, 0.98, PEOPLE)
    coins = tb.simulate.crossed(id=range(PEOPLE), trial=400)
    coins["resp"] = np.random.default_rng(2).binomial(1, skill[coins.id])
    found = tb.flips.indices(tb.flips.reorder(coins, 0.8, seed=1))
    assert 0.25 < found.excess.corr(found.accuracy) < 0.6
