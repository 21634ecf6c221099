import numpy as np
import pandas as pd
import pytest

import trialbook as tb
from trialbook.psychometrics import alpha


def ratings(seed, people=30, items=6):
    design = tb.simulate.crossed(id=people, item=items)
    sd = {"id": 0.8, "item": 0.6}
    return tb.simulate.responses("resp ~ 1 + (1 | id) + (1 | item)", design, 0, sd, noise=1, seed=seed)


@pytest.mark.parametrize("seed", range(5))
def test_alpha_is_the_reliability_from_a_two_way_analysis_of_variance(seed):
    wide = ratings(seed).pivot(index="id", columns="item", values="resp").to_numpy()
    people, items = wide.shape
    left = wide - wide.mean(axis=0) - wide.mean(axis=1, keepdims=True) + wide.mean()
    noise = (left**2).sum() / ((people - 1) * (items - 1))
    assert alpha(ratings(seed)) == pytest.approx(1 - noise / (items * wide.mean(axis=1).var(ddof=1)))


@pytest.mark.parametrize("seed", range(5))
def test_alpha_ignores_order_labels_units_and_item_means(seed):
    table = ratings(seed).sample(frac=0.9, random_state=seed)
    changed = pd.DataFrame(
        {
            "who": table.id.map("p{}".format),
            "question": pd.Categorical(-table.item, categories=range(-9, 0)),
            "rating": -1000 * table.resp + 50 * table.item,
        }
    ).sample(frac=1, random_state=seed)
    assert alpha(changed, "who", "question", "rating") == pytest.approx(alpha(table))


def test_a_blank_response_is_an_absent_row():
    table = ratings(1)
    blank = table.index % 7 == 0
    assert alpha(table.assign(resp=table.resp.mask(blank).astype("Float64"))) == alpha(table[~blank])


def test_right_and_wrong_may_be_booleans():
    table = ratings(1)
    assert alpha(table.assign(resp=table.resp > 0)) == alpha(table.assign(resp=1 * (table.resp > 0)))


def test_with_gaps_alpha_estimates_the_reliability_of_the_whole_test():
    table = ratings(1, people=5000).sample(frac=0.6, random_state=1)
    assert alpha(table) == pytest.approx(tb.mean_reliability(0.8, 1, 6), abs=0.02)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="item"), "item"),
        (lambda t: pd.concat([t, t]), "two responses"),
        (lambda t: t.query("item == 1"), "two items"),
        (lambda t: t.query("id == 1"), "every pair"),
        (lambda t: t[(t.item > 2) | (t.id % 2 == t.item % 2)], "every pair"),
        (lambda t: t.assign(resp=1.0), "do not vary"),
        (lambda t: t.assign(resp="agree"), "finite numbers"),
        (lambda t: t.assign(resp=t.resp.mask(t.index == 0, np.inf)), "finite numbers"),
        (lambda t: t.assign(id=t.id.mask(t.index == 0)), "no 'id'"),
    ],
)
def test_bad_input_is_named(spoil, message):
    with pytest.raises(ValueError, match=message):
        alpha(spoil(ratings(1)))
