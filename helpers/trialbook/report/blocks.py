"""What a part of a report may yield, and how it writes numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialbook.report.plots import Plot
from trialbook.report.study import Unanswerable


class Alert(str):
    """A paragraph about something to look into."""


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame  # of text, with the row labels in the index
    folded: str = ""  # the line that opens a long table


type Blocks = Iterator[str | Plot | Table | list[str] | Unanswerable]


def number(value: float, style: str) -> str:
    return "–" if np.isnan(value) else format(value, f"z{style}").replace("-", "−")


def with_interval(values: Iterable[float], style: str, unit: str = "") -> str:
    estimate, lower, upper = values
    return f"{number(estimate, style)}{unit} (95% interval {number(lower, style)} to {number(upper, style)})"


def tabled(numbers: pd.DataFrame, styles: dict[str, str], folded: str = "", **names: str) -> Table:
    text = pd.DataFrame(
        {name: numbers[name].map(lambda v, s=style: number(v, s)) for name, style in styles.items()}
    )
    names = {"lower": "95% from", "upper": "to"} | names
    return Table(text.rename(columns=lambda name: names.get(name, name.capitalize())), folded)
