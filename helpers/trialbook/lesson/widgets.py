"""Widgets. Python computes every state beforehand; the browser only picks which rows to show."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from math import isfinite, prod
from typing import Any

import altair as alt
import pandas as pd

from trialbook.columns import require
from trialbook.lesson.progress import on_site
from trialbook.lesson.style import PALETTE

THEME = {
    "font": "Inter, system-ui, sans-serif",
    "view": {"stroke": None},
    "mark": {"color": PALETTE[0]},
    "range": {"category": PALETTE},
    "axis": {"gridColor": "#eceff1", "labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"},
    "axisQuantitative": {"tickCount": 6},
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "labelLimit": 0,
        "columns": 2,
        "symbolStrokeWidth": 3,
    },
    "title": {"anchor": "start", "fontSize": 13},
}


class Widget:
    def __init__(self, definition: dict[str, Any]) -> None:
        self.definition = definition

    def __repr__(self) -> str:
        return "<an interactive chart: run this cell in Jupyter to use it>"

    def _repr_html_(self) -> str:
        data = json.dumps(self.definition, separators=(",", ":")).replace("<", "\\u003c")
        body = f'<div class="tb-widget"><script type="application/json">{data}</script></div>'
        if on_site():  # whose pages share one copy of the script
            return body
        # Outside a frame, JupyterLab takes the arrow keys for itself.
        page = f"<!doctype html><style>{stylesheet()}</style>{body}<script>{script()}</script>"
        return (
            f'<iframe title="Interactive chart" style="width:100%;border:0" srcdoc="{escape(page)}"></iframe>'
        )


def widget(
    charts: Any | Sequence[Any], states: pd.DataFrame, controls: Mapping[str, str], start: Mapping[str, Any]
) -> Widget:
    """An Altair chart (or a list of them) with controls, and a sentence that follows them.

    `controls` maps a column of `states` to its label: numbers get a slider, and words get buttons. `states`
    has a row for every combination of the controls, with its `sentence`. `start` is the state shown first.
    Of a chart's data, only the rows that match the controls which it has columns for are drawn, so give each
    axis a fixed domain.
    """
    require(states, [*controls, "sentence"])
    rows = _rounded(states[[*controls, "sentence"]].to_dict("records"))
    options = {name: list(dict.fromkeys(row[name] for row in rows)) for name in controls}
    if states.duplicated(list(controls)).any() or len(rows) != prod(map(len, options.values())):
        raise ValueError("The states need exactly one row for each combination of the controls.")
    (first,) = _rounded(pd.DataFrame([start]).to_dict("records"))
    inputs = []
    for name, label in controls.items():
        slider = pd.api.types.is_numeric_dtype(states[name])
        values = sorted(options[name]) if slider else options[name]
        if first.get(name) not in values:
            raise ValueError(f"The start of '{name}' must be one of {values}.")
        inputs.append(
            {"name": name, "label": label, "slider": slider, "values": values, "start": first[name]}
        )
    specs = [_spec(chart) for chart in (charts if isinstance(charts, list | tuple) else [charts])]
    return Widget({"charts": specs, "controls": inputs, "states": rows})


@cache
def script() -> str:
    """Vega-Lite and the code that runs the widgets."""
    import vl_convert

    vega = vl_convert.javascript_bundle().replace("</script", "<\\/script")  # type: ignore[call-arg]
    return vega + ";\n" + files("trialbook.lesson").joinpath("widget.js").read_text(encoding="utf-8")


def stylesheet() -> str:
    return files("trialbook.lesson").joinpath("widget.css").read_text(encoding="utf-8")


def _spec(chart: Any) -> dict[str, Any]:
    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict()
    spec["datasets"] = {name: _rounded(rows) for name, rows in spec["datasets"].items()}
    del spec["$schema"]
    fitted = {"width": "container", "autosize": {"type": "fit-x", "contains": "padding"}, "config": THEME}
    return {"height": 260} | spec | fitted


def _rounded(rows: list[dict[Any, Any]]) -> list[dict[str, Any]]:
    """Five digits keep the page small, and make a control's value the same number in every table."""

    def short(value: Any) -> Any:
        if not isinstance(value, float):
            return value
        return float(f"{value:.5g}") if isfinite(value) else None

    return [{name: short(value) for name, value in row.items()} for row in rows]
