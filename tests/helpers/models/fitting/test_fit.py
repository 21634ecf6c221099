import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trialbook as tb
from awkward import awkward_table
from fixtures import FIXTURES

FROM_R = tomllib.loads((FIXTURES / "awkward.toml").read_text(encoding="utf-8"))
TABLE = awkward_table()
SLOPES = pytest.mark.parametrize("formula", ["y ~ x + (1 + x | g)", "y ~ x + (1 | g) + (0 + x | g)"])


def fit(formula, table=TABLE):
    return tb.fit(formula, table, "bernoulli" if formula.startswith("hit") else "gaussian")


@pytest.mark.parametrize("formula", FROM_R)
def test_a_formula_means_what_it_means_in_r(formula):
    model = fit(formula)
    assert [model.loglik, model.parameters] == pytest.approx(FROM_R[formula], abs=0.01)
    some = TABLE.query("f == 'b' and h == 'q'").head(5)  # too few rows to show every level, or the knots
    np.testing.assert_allclose(model.predict(some).estimate, model.fitted[some.index])


@SLOPES
@given(st.sampled_from([1e-4, 1e-2, 1e3, 1e6]), st.sampled_from([1e-3, 1, 1e3]))
def test_units_change_only_the_units(formula, x_unit, y_unit):
    plain, scaled = fit(formula), fit(formula, TABLE.assign(x=TABLE.x * x_unit, y=TABLE.y * y_unit))
    assert scaled.loglik + len(TABLE) * np.log(y_unit) == pytest.approx(plain.loglik, abs=1e-4)
    assert scaled.sd("g", "x") * x_unit / y_unit == pytest.approx(plain.sd("g", "x"), rel=1e-3)
    np.testing.assert_allclose(
        scaled.scores("g", "x").upper * x_unit / y_unit, plain.scores("g", "x").upper, atol=1e-3
    )
    assert scaled.notes == plain.notes


@pytest.mark.parametrize(
    "formula", ["y ~ x * f + (1 + x | g) + (1 | k)", "y ~ h + (0 + h | g)", "hit ~ f + (1 | g)"]
)
@given(st.integers(0, 1000))
def test_row_order_and_labels_do_not_matter(formula, seed):
    names = dict(zip(range(301, 325), np.random.default_rng(seed).permutation(24).astype(str), strict=True))
    shuffled = TABLE.sample(frac=1, random_state=seed).assign(g=lambda table: table.g.map(names))
    plain, other = fit(formula), fit(formula, shuffled)
    assert other.loglik == pytest.approx(plain.loglik, abs=1e-4)
    np.testing.assert_allclose(other.fitted.sort_index(), plain.fitted, atol=1e-3)


@pytest.mark.parametrize("kind", [object, "Float64"])
def test_numbers_of_any_dtype_are_numbers(kind):
    model = fit("y ~ x + (1 | g)", TABLE.astype({"x": kind, "y": kind}))
    assert list(model.fixed.index) == ["Intercept", "x"]
    assert model.loglik == pytest.approx(fit("y ~ x + (1 | g)").loglik)


def test_an_id_is_one_group_however_it_is_stored():
    mixed = pd.Series([(int, str, float)[row % 3](g) for row, g in enumerate(TABLE.g)], dtype=object)
    model = fit("y ~ x + (1 | g)", TABLE.assign(g=mixed))
    assert len(model.scores("g")) == 24
    assert model.loglik == pytest.approx(fit("y ~ x + (1 | g)").loglik)


def test_ids_with_leading_zeros_stay_apart():
    assert len(fit("y ~ 1 + (1 | g)", TABLE.assign(g=np.resize(["7", "07", "007"], 720))).scores("g")) == 3


@pytest.mark.parametrize("kind", [str, float, "category"])
def test_ids_of_another_type_keep_their_effects_in_prediction(kind):
    model = fit("y ~ x + (1 + x | g)")
    np.testing.assert_allclose(model.predict(TABLE.astype({"g": kind})).estimate, model.fitted)


def test_missing_rows_are_reported_and_shown_with_the_result(capsys):
    model = fit("y ~ x + (1 | g)", TABLE.assign(x=TABLE.x.mask(TABLE.index < 7), z=np.nan))
    note = "Dropped 7 of 720 rows for a missing value in 'x'."
    assert model.rows == 713
    assert note in capsys.readouterr().out and note in repr(model) and "Dropped 7" in model._repr_html_()


def test_a_singular_fit_says_so():
    model = fit("y ~ 1 + (1 | g)", TABLE.assign(y=TABLE.y - TABLE.groupby("g").y.transform("mean")))
    assert model.notes == ["Singular fit: the SD is zero across 'g'."]
    assert model.deviations("g").upper.abs().max() < 1e-6


def test_a_categorical_keeps_its_order_and_loses_its_unused_levels():
    table = TABLE.assign(f=pd.Categorical(TABLE.f, ["c", "unused", "a", "b"]))
    assert list(fit("y ~ f", table).fixed.index) == ["Intercept", "f[a]", "f[b]"]


def test_brackets_tell_two_terms_apart():
    assert list(fit("y ~ 0 + I((x + z) * k) + I(x + z * k)").fixed.index) == [
        "I((x + z) * k)",
        "I(x + z * k)",
    ]


def test_labels_stay_text_in_the_html():
    assert "<b>" not in fit("y ~ f", TABLE.replace({"f": {"b": "z<b>"}}))._repr_html_()


def test_scores_and_intervals_match_the_closed_form_of_a_balanced_design():
    model = fit("y ~ 1 + (1 | g)")
    noise, between = model.sd("residual") ** 2 / 30, model.sd("g") ** 2
    weight, means = between / (between + noise), TABLE.groupby("g").y.mean()
    scores = model.scores("g")
    pd.testing.assert_index_equal(scores.index, means.index)
    np.testing.assert_allclose(scores.estimate, weight * means + (1 - weight) * means.mean(), atol=1e-6)
    variance = weight * noise + (1 - weight) ** 2 * (between + noise) / 24
    np.testing.assert_allclose(scores.upper - scores.estimate, 1.959964 * variance**0.5, rtol=1e-5)


def test_an_unseen_group_gets_the_population_and_a_wider_interval():
    model, new = fit("y ~ 1 + (1 | g)"), pd.DataFrame({"g": ["nobody"]}, index=["row"])
    model = model.wald
    unseen, typical = model.predict(new).loc["row"], model.predict(new[[]], groups=False).loc["row"]
    population = model.fixed.loc["Intercept"]
    assert list(typical) == pytest.approx(list(population[["estimate", "lower", "upper"]]))
    assert unseen.estimate == pytest.approx(population.estimate)
    assert unseen.upper - unseen.estimate == pytest.approx(1.959964 * np.hypot(population.se, model.sd("g")))


@pytest.mark.parametrize(
    ("formula", "change", "cause"),
    [
        ("y ~ X + (1 | g)", {}, "no column 'X'. Did you mean 'x'"),
        ("y ~ x + (1 | team)", {}, "no column 'team'"),
        ("hit ~ x", {"hit": TABLE.hit + 1}, "must be 0 or 1, but holds '2'"),
        ("hit ~ x", {"hit": TABLE.hit.map({0: "wrong", 1: "correct"})}, "must be 0 or 1, but holds the text"),
        ("hit ~ x", {"hit": 1}, "is 1 in every row"),
        ("y ~ x + (1 | g)", {"g": "only"}, "'g' has only one level"),
        ("y ~ f", {"f": "a"}, "'f' has only one level"),
        ("y ~ x + (1 | g)", {"g": range(720)}, "cannot be told from the residual"),
        ("y ~ x + z", {"z": 2 * TABLE.x + 1}, "'z' cannot be estimated"),
        ("y ~ x + (1 | g) + (1 + x | g)", {}, r"'Intercept \| g' cannot be estimated"),
        ("y ~ x", {"x": TABLE.x.astype(str).mask(TABLE.index == 3, "n/a")}, "numbers stored as text"),
        ("y ~ x", {"x": np.nan}, "Every row lacks a value in 'x'"),
        ("y ~ log(x)", {"x": TABLE.x.mask(TABLE.index < 2, 0)}, "infinite or undefined in 2 of the rows"),
        ("hit ~ x", {"hit": TABLE.x > 3}, "Separation: 'x'"),
        ("hit ~ x + (1 | g)", {"hit": TABLE.x > 3}, "Separation: 'x'"),
        ("hit ~ f", {"hit": TABLE.hit.mask(TABLE.f == "c", 1)}, r"Separation: 'f\[c\]'"),
        ("hit ~ f + (1 | g)", {"hit": TABLE.hit.mask(TABLE.f == "c", 0)}, r"Separation: 'f\[c\]'"),
        ("hit ~ f + (0 + x | g)", {"hit": TABLE.hit.mask(TABLE.f == "c", 0)}, r"Separation: 'f\[c\]'"),
        ("y ~ x^2", {}, r"inside I\(\)"),
        ("y ~ x - (1 | g)", {}, "stands alone in brackets"),
        ("y ~ x:offset(z)", {}, "stands alone in brackets"),
        ("y ~ x + y", {}, "y is the response"),
        ("y ~ x:z + x:f", {}, "order of terms and levels. Add the term 'x'"),
        ("y ~ log(f)", {}, "'f' holds labels"),
        ("y ~ I(f == 'd')", {}, "no level 'd'"),
        ("y ~ C(f, poly)", {}, "'treatment', 'sum' or 'helmert'"),
        ("cbind(k, 7 - k) ~ x", {}, 'family="binomial"'),
        ("y ~ x + (1 | g)", {"y": TABLE.x + TABLE.g}, "no noise at all"),
        ("y ~ x", {"y": 2 * TABLE.x}, "no noise at all"),
        ("y ~ x + 1 | g", {}, "stands alone in brackets"),
        ("y ~ x + (1 | g + k)", {}, "a group is a column"),
        ("y ~ x + (1 | g", {}, "brackets do not match"),
        ("y ~ x z", {}, "operator is missing before z"),
        ("y ~ x +", {}, "a term is missing"),
        ("y ~ s(x)", {}, r"s\(\) is not one of its functions"),
        ("y = x", {}, "needs a response"),
    ],
)
def test_bad_input_names_its_cause(formula, change, cause):
    with pytest.raises(ValueError, match=cause):
        fit(formula, TABLE.assign(**change))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"f": "new"}, "new"), ({"x": np.nan}, "missing value in 'x'"), ({"x": "tall"}, "now holds text")],
)
def test_rows_that_cannot_be_predicted_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        fit("y ~ x + f + (1 | g)").predict(TABLE.head().assign(**change))


def test_only_nested_models_get_a_likelihood_ratio():
    formulas = {"big": "y ~ f + h + z + (1 | g)", "small": "y ~ 1 + (1 | g)", "line": "y ~ x + (1 | g)"}
    table = tb.compare({name: fit(formula) for name, formula in formulas.items()})
    assert list(table.index) == ["small", "line", "big"]
    assert table.chisq["line"] == pytest.approx(2 * (table.loglik["line"] - table.loglik["small"]))
    assert table.p.isna().tolist() == [True, False, True]


def test_models_of_different_rows_do_not_compare():
    with pytest.raises(ValueError, match="same responses"):
        tb.compare({"all": fit("y ~ x"), "most": fit("y ~ x + z", TABLE.iloc[1:])})
