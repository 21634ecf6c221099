"""A widget for print: its chart and its sentence, in the states that the lesson's outline chooses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import vl_convert

from trialbook.commands.project import Refusal

WIDTH = 380


@dataclass(frozen=True)
class Still:
    settings: list[str]
    pictures: list[bytes]
    sentence: str


def still(widget: Mapping[str, Any], changes: Mapping[str, Any]) -> Still:
    """`widget` is the definition in a page, and `changes` moves some controls from where they start."""
    allowed = {control["name"]: control["values"] for control in widget["controls"]}
    for name, value in changes.items():
        if value not in allowed.get(name, []):
            raise Refusal(f"it has no state with {name}: {value}. Its controls are {json.dumps(allowed)}.")
    chosen = {control["name"]: control["start"] for control in widget["controls"]} | dict(changes)

    def shown(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [row for row in rows if all(row.get(name, value) == value for name, value in chosen.items())]

    pictures = []
    for chart in widget["charts"]:
        datasets = {name: shown(rows) for name, rows in chart["datasets"].items()}
        config = chart["config"] | {"font": "Liberation Sans"}  # which vl-convert carries, on every system
        spec = chart | {"datasets": datasets, "width": WIDTH, "config": config}
        pictures.append(vl_convert.vegalite_to_png(spec, scale=2.5, allowed_base_urls=[]))
    settings = [f"{control['label']}: {_plain(chosen[control['name']])}" for control in widget["controls"]]
    return Still(settings, pictures, shown(widget["states"])[0]["sentence"])


def _plain(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}".replace("-", "−")
