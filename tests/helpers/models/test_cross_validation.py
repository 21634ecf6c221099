import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trialbook as tb
from awkward import awkward_table

TABLE = awkward_table()
MODELS = {"mean": "hit ~ 1", "people": "hit ~ 1 + (1 | g)", "slope": "hit ~ x + (1 | g)"}


@given(st.integers(0, 1000))
def test_imv_does_not_depend_on_which_response_is_called_one(seed):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.3, 0.99, 200)
    y = rng.binomial(1, p)
    assert tb.imv(y, y.mean(), p) == pytest.approx(tb.imv(1 - y, 1 - y.mean(), 1 - p))
    assert tb.imv(y, p, p) == 0


def test_the_coin_spans_useless_to_perfect():
    assert [tb.coin([0, 1], p) for p in ([1, 0], [0.5, 0.5], [0, 1])] == [0.5, 0.5, 1]


@pytest.mark.parametrize(
    ("y", "p"), [([0, 2], 0.5), ([0, 1], [0.5, 1.2]), ([0, 1], [0.5, np.nan]), ([0, 1], [0.5])]
)
def test_the_coin_refuses_what_is_no_prediction(y, p):
    with pytest.raises(ValueError, match=r"0 or 1|probability"):
        tb.coin(y, p)


def test_cross_validation_equals_fitting_and_predicting_each_fold():
    fold = np.random.default_rng(3).permutation(len(TABLE)) % 4
    gains = []
    for k in range(4):
        rest, held = TABLE[fold != k], TABLE[fold == k]
        p = [tb.fit(MODELS[name], rest, "bernoulli").predict(held).estimate for name in ("mean", "slope")]
        gains.append(tb.imv(held.hit, *p))
    assert tb.cross_validate(MODELS, TABLE, 4, seed=3).imv["slope"] == pytest.approx(np.mean(gains), abs=1e-4)


def test_the_seed_decides_the_folds():
    first, again, other = (tb.cross_validate(MODELS, TABLE, 3, seed).imv.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_every_model_loses_the_same_missing_rows(capsys):
    gaps = TABLE.assign(x=TABLE.x.mask(TABLE.index < 9))
    assert tb.cross_validate(MODELS, gaps, 3).equals(tb.cross_validate(MODELS, gaps.dropna(), 3))
    assert "Dropped 9 of 720" in capsys.readouterr().out


def test_separation_in_one_fold_is_survived_and_reported(capsys):
    one_miss = TABLE.hit.mask(TABLE.f == "c", 1).mask(TABLE.index == TABLE.query("f == 'c'").index[0], 0)
    table = tb.cross_validate({"mean": "hit ~ 1", "f": "hit ~ f"}, TABLE.assign(hit=one_miss), 5)
    assert table.imv["f"] > 0.05
    assert "in 1 of 5 folds. Separation" in capsys.readouterr().out


def test_a_level_with_one_trial_is_named():
    with pytest.raises(ValueError, match=r"rare level.*f\[rare\]"):
        tb.cross_validate(
            {"mean": "hit ~ 1", "f": "hit ~ f"}, TABLE.assign(f=TABLE.f.mask(TABLE.index == 0, "rare"))
        )
