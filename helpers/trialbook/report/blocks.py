"""What a part of a report may yield, and how it writes numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialbook.report.plots import Plot

LEAST_PEOPLE = 10


class Unanswerable(Exception):
    """These data cannot give a part of the report. The message stands in its place."""


class Alert(str):
    """A paragraph about something to look into."""


class Quotation(str):
    """A paragraph to paste."""


class Code(str):
    """Lines of Python."""


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame  # of text, with the row labels in the index
    folded: str = ""  # the line that opens a long table


type Blocks = Iterator[str | Plot | Table | list[str] | Unanswerable]


def require_people(count: int, which: str, least: int = LEAST_PEOPLE) -> None:
    if count < least:
        raise Unanswerable(
            f"Too few people: there {'is' if count == 1 else 'are'} {count} {which}. This part needs at "
            f"least {least}, since with fewer an estimate of how people differ is mostly luck."
        )


def number(value: float, style: str) -> str:
    return "–" if np.isnan(value) else format(value, f"z{style}").replace("-", "−")


def with_interval(values: Iterable[float], style: str, unit: str = "") -> str:
    estimate, lower, upper = (number(value, style) for value in values)
    return f"{estimate}{unit} (95% interval {lower} to {upper})"


def bracketed(values: Iterable[float], style: str, unit: str = "", lead: str = " ") -> str:
    """As in a table, or with `lead=", 95% CI "` as in a paper."""
    estimate, lower, upper = (number(value, style) for value in values)
    return f"{estimate}{unit}{lead}[{lower},\u00a0{upper}]"


def p_value(p: float) -> str:
    text = "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".")
    return text.replace(" ", "\u00a0")


def tabled(numbers: pd.DataFrame, styles: dict[str, str], folded: str = "", **names: str) -> Table:
    text = pd.DataFrame(
        {name: numbers[name].map(lambda v, s=style: number(v, s)) for name, style in styles.items()}
    )
    names = {"lower": "95% from", "upper": "to"} | names
    return Table(text.rename(columns=lambda name: names.get(name, name.capitalize())), folded)
