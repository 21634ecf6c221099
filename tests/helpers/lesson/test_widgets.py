import altair as alt
import pandas as pd
import pytest

import trialbook as tb

STATES = tb.simulate.crossed(size=[0.1 + 0.2, 1], kind=["a", "b"]).assign(sentence="</script><b>", y=1)
CHART = alt.Chart(STATES).mark_point().encode(x="y")
CONTROLS, START = {"size": "Size", "kind": "Kind"}, {"size": 0.3, "kind": "a"}


def test_a_sentence_stays_text(monkeypatch):
    monkeypatch.setenv("QUARTO_DOCUMENT_PATH", ".")
    assert "<b>" not in tb.widget(CHART, STATES, CONTROLS, START)._repr_html_()


@pytest.mark.parametrize("states", [STATES.iloc[1:], pd.concat([STATES.iloc[1:], STATES.tail(1)])])
def test_every_combination_needs_its_state(states):
    with pytest.raises(ValueError, match="each combination"):
        tb.widget(CHART, states, CONTROLS, START)


def test_the_start_must_be_a_state():
    with pytest.raises(ValueError, match="start of 'size'"):
        tb.widget(CHART, STATES, CONTROLS, START | {"size": 2})
