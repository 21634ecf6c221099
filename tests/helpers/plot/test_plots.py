"""The shared figures draw the values that they are given."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import trialbook as tb


@pytest.fixture
def ax():
    return Figure().subplots()


def labels(ticks):
    return [tick.get_text() for tick in ticks]


def scores(count):
    estimate = pd.Series(np.random.default_rng(1).normal(size=count), [f"p{j}" for j in range(count)])
    return pd.DataFrame({"estimate": estimate, "lower": estimate - 1, "upper": estimate + 2})


def test_caterpillar_keeps_each_level_with_its_interval(ax):
    table = scores(6)
    assert tb.plot.caterpillar(table, reference=0.5, ax=ax) is ax
    shown = table.loc[labels(ax.get_yticklabels())]
    dots, reference = ax.lines
    assert shown.estimate.is_monotonic_increasing
    np.testing.assert_allclose(dots.get_xdata(), shown.estimate)
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], shown[["lower", "upper"]])
    assert list(reference.get_xdata()) == [0.5, 0.5]


def test_caterpillar_of_many_levels_has_no_labels(ax):
    tb.plot.caterpillar(scores(200), ax=ax)
    assert len(ax.lines[0].get_xdata()) == 200
    assert labels(ax.get_yticklabels()) == []


def test_caterpillar_refuses_two_terms(ax):
    with pytest.raises(ValueError, match="one term"):
        tb.plot.caterpillar(scores(4).assign(term=["Intercept", "day"] * 2), ax=ax)


def test_spaghetti_goes_through_each_levels_means(ax):
    trials = pd.DataFrame({"id": [*"aaabb"], "day": [1, 0, 1, 0, 2], "rt": [2.0, 1, 4, 5, 7]})
    tb.plot.spaghetti(trials, "day", "rt", highlight=("b",), ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[0, 1], [1, 3]], [[0, 5], [2, 7]]]
    assert labels(ax.get_legend().get_texts()) == ["id b"]


def test_spaghetti_keeps_a_categoricals_order_when_a_level_misses_a_condition(ax):
    when = pd.Categorical(["late", "early", "middle", "late"], ["early", "middle", "late"])
    trials = pd.DataFrame({"id": [*"abbb"], "when": when, "rt": [1.0, 2, 3, 4]})
    tb.plot.spaghetti(trials, "when", "rt", ax=ax)
    assert labels(ax.get_xticklabels()) == ["early", "middle", "late"]
    assert ax.lines[0].get_xydata().tolist() == [[2, 1]]


def test_spaghetti_names_a_highlight_that_is_not_there(ax):
    with pytest.raises(ValueError, match="no level '999'"):
        tb.plot.spaghetti(tb.load("sleep"), "day", "rt", highlight=(999,), ax=ax)


def test_coverage_keeps_each_group_in_its_row(ax):
    locations = {"people": scores(20).estimate, "items": scores(9).estimate + 3}
    tb.plot.coverage(locations, ax=ax)
    assert labels(ax.get_yticklabels()) == list(locations)
    for row, (dots, values) in enumerate(zip(ax.lines, locations.values(), strict=True)):
        np.testing.assert_allclose(dots.get_xdata(), values)
        assert np.abs(dots.get_ydata() - row).max() < 0.5


def test_densities_mark_the_median_and_the_95_percent_interval(ax):
    draws = pd.DataFrame({"a": np.linspace(0, 1, 1001), "b": np.linspace(10, 20, 1001)})
    tb.plot.densities(draws, ax=ax)
    assert labels(ax.get_yticklabels()) == ["a", "b"]
    np.testing.assert_allclose([dot.get_xydata()[0] for dot in ax.lines], [[0.5, 0], [15, -1]])
    bars = [bar.get_segments()[0][:, 0] for bar in ax.collections[1::2]]
    np.testing.assert_allclose(bars, [[0.025, 0.975], [10.25, 19.75]])


def test_density_of_an_sd_peaks_at_zero_and_stops_there(ax):
    tb.plot.densities(pd.DataFrame({"sd": np.random.default_rng(1).exponential(size=4000)}), ax=ax)
    x, height = ax.collections[0].get_paths()[0].vertices.T
    assert x.min() >= 0
    assert x[height.argmax()] < 0.05


def test_density_of_a_constant_is_a_dot(ax):
    tb.plot.densities(pd.DataFrame({"fixed": [2.0] * 50}), ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[2, 0]]
