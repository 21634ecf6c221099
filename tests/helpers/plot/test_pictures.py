"""The diagrams and the pictures of tasks show what they say."""

import pandas as pd
import pytest
from matplotlib.figure import Figure

import trialbook as tb
from trialbook.plot.stimuli import TASKS


@pytest.fixture
def ax():
    return Figure().subplots()


def test_grouping_joins_the_levels_that_meet_once_each(ax):
    tb.plot.grouping(pd.DataFrame({"team": list("BAABB"), "id": [3, 1, 1, 1, 2]}), "team", "id", ax=ax)
    names = {text.get_position(): text.get_text() for text in ax.texts}
    joined = ["".join(names[tuple(end)] for end in line.get_xydata()) for line in ax.lines]
    assert joined == ["A1", "B1", "B2", "B3"]


@pytest.mark.parametrize(
    ("policy", "nodes"), [("complete", "all"), ("no", "A B C"), ("partial", "A B C all")]
)
def test_pooling_has_an_estimate_for_each_level_or_for_all(ax, policy, nodes):
    assert [text.get_text() for text in tb.plot.pooling(policy, ax=ax).texts] == nodes.split()


@pytest.mark.parametrize("name", TASKS)
def test_a_task_s_cards_are_drawn_and_captioned(ax, name):
    cards = tb.plot.task(name, ax=ax).child_axes
    assert len(cards) >= 2 and all(card.get_xlabel() and (card.texts or card.patches) for card in cards)


def test_zones_has_every_shot_under_its_zone(ax):
    season = tb.simulate.shots(shooters=5)
    drawn = {
        line.get_label().replace(" ", "_"): len(line.get_xdata()) for line in tb.plot.zones(season, ax).lines
    }
    assert drawn == season.item.value_counts().to_dict()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: tb.plot.task("simon", ax), "stroop, flanker"),
        (lambda ax: tb.plot.pooling("none", ax), '"no"'),
        (lambda ax: tb.plot.grouping(tb.simulate.crossed(a=2, b=13), "a", "b", ax), "fewer rows"),
    ],
)
def test_what_cannot_be_drawn_is_named(ax, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(ax)
