import numpy as np
import pandas as pd
import pytest
from scipy import stats

import trialbook as tb
from benchmarks.fit_coverage import BETWEEN, covered
from fixtures import FIXTURES

TABLE = pd.read_csv(FIXTURES / "models" / "gaussian.csv")
BALANCED = tb.simulate.responses(
    "y ~ group + (1 | id)",
    tb.simulate.crossed(id=6, trial=8).eval("group = id % 2"),
    [0, 1],
    {"id": 2},
    noise=1,
)


def test_a_between_effect_gets_the_t_test_of_peoples_means():
    means = BALANCED.groupby("id").mean()
    exact = stats.ttest_ind(means.y[means.group == 1], means.y[means.group == 0])
    found = tb.fit("y ~ group + (1 | id)", BALANCED).fixed.loc["group"]
    assert [found.lower, found.upper, found.df, found.p] == pytest.approx(
        [*exact.confidence_interval(), exact.df, exact.pvalue], rel=1e-3
    )


def test_without_groups_contrasts_are_tukeys_and_the_f_test_is_fishers():
    model, samples = tb.fit("y ~ a", TABLE), [y for _, y in TABLE.groupby("a").y]
    exact, found, pairs = stats.tukey_hsd(*samples), model.contrasts("a"), ([1, 2, 2], [0, 0, 1])
    assert list(found.index) == ["a2 - a1", "a3 - a1", "a3 - a2"]
    np.testing.assert_allclose(found.upper, exact.confidence_interval().high[pairs], rtol=1e-4)
    np.testing.assert_allclose(found.p, exact.pvalue[pairs], rtol=1e-2)
    assert model.anova().loc["a", ["F", "p"]].tolist() == pytest.approx(stats.f_oneway(*samples), rel=1e-3)
    assert model.contrasts("a", adjust="none").upper.iloc[0] == pytest.approx(model.fixed.upper["a[a2]"])


@pytest.mark.parametrize(
    ("formula", "family", "from_confint"),
    [
        ("y ~ x + (1 | g) + (1 | seven)", "gaussian", [[0.97812, 2.50323], [0, 0.43799], [2.30113, 2.76528]]),
        ("cbind(k, n - k) ~ x + (1 | g)", "binomial", [[0.66041, 1.57259]]),
    ],
)
def test_profile_intervals_are_lme4s(formula, family, from_confint):
    found = tb.fit(formula, TABLE.assign(seven=TABLE.index % 7), family).wald.variation_intervals()
    np.testing.assert_allclose(found[["lower", "upper"]], from_confint, rtol=1e-3)


def test_the_profile_interval_of_a_correlation_is_lme4s():
    found = tb.fit("rt ~ day + (day | id)", tb.load("sleep")).wald.variation_intervals().iloc[2]
    assert [found.lower, found.upper] == pytest.approx([-0.48150, 0.68499], abs=1e-3)


def test_intervals_cover_with_six_people():
    # Over 200 studies a true 95% falls under 90% once in a thousand. `bench fit-coverage` is exact to 0.5%.
    assert 0.90 <= covered(*BETWEEN, "gaussian", 6, 200) < 1


def test_the_test_of_one_sd_allows_for_its_boundary():
    table = tb.compare({"none": tb.fit("y ~ x", TABLE), "some": tb.fit("y ~ x + (1 | a)", TABLE)})
    assert table.p["some"] == pytest.approx(stats.chi2.sf(table.chisq["some"], 1) / 2)


def test_crossed_sds_that_dwarf_the_noise_have_the_analysis_of_variances_answer():
    design = tb.simulate.crossed(id=12, item=10)
    formula = "y ~ 1 + (1 | id) + (1 | item)"
    table = tb.simulate.responses(formula, design, [0], {"id": 1, "item": 1}, noise=1e-4)
    model = tb.fit(formula, table)
    people, items = (table.groupby(group).y.mean() for group in ("id", "item"))
    assert model.fixed.se.item() == pytest.approx(np.hypot(people.sem(), items.sem()), rel=1e-3)
    assert model.notes == []
