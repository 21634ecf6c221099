"""Number a study's sessions in the order in which they took place, or ask for that order."""

import re
from collections.abc import Sequence

import pandas as pd

from trialbook.columns import listed
from trialbook.options import Option, OptionError
from trialbook.reading import values
from trialbook.reading.files import natural

OF = "(test|treatment|training|intervention)?"
STAGES = (
    f"pre{OF}|before|baseline|first|initial",
    f"mid{OF}|during",
    f"post{OF}|after|re-?test|second",
    "follow.?up|delayed|third",
)
DAY_OR_MONTH_FIRST = r"(?<![\d/.-])\d\d?[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ]\d\d"


def waves(column: pd.Series, order: Sequence[object] | None, notes: list[str]) -> pd.Series:
    """Whole numbers stand as they are, unless an `order` is given. Other labels are numbered from 1."""
    sessions = values.labels(column, notes)
    if order:
        keys = values.key(pd.Series(order, dtype=str)).drop_duplicates()
        places = dict(zip(keys, range(1, len(keys) + 1), strict=True))
        numbered = values.each_distinct(sessions, lambda text: values.key(text).map(places))
        values.refuse(sessions, numbered.isna(), "That is not among ", Option(sessions=list(order)), ".")
        return numbered.astype(int)
    if (whole := sessions.str.fullmatch(r"\d{1,9}")).any():
        advice = (
            "The other sessions are whole numbers. Is this one a slip, or a copy? If not, list them, as in "
        )
        example = Option(sessions=values.in_order(sessions.unique())[:6])
        values.refuse(sessions, ~whole, advice, example, ".")
        return sessions.astype(int)
    numbers = {label: number for number, label in enumerate(_in_time(sessions.unique().tolist()), 1)}
    if len(numbers) > 1:
        notes.append(f"Numbered the sessions from 1 in this order: {listed(numbers)}.")
    return sessions.map(numbers).astype(int)


def _in_time(labels: list[str]) -> list[str]:
    """Stages such as pre and post go in their order. Within a stage, labels may differ only by a count."""
    table = pd.DataFrame({"label": sorted(labels, key=natural)})
    text = table.label.str.lower()
    table["stage"] = text.map(_stage)
    table["series"] = text.map(lambda label: re.sub(r"[\d\W_]|(?<![a-z])[a-z]$", "", label))
    # A label of no known stage comes after a baseline, but might come before or after anything else.
    unplaced = table.stage.isna() & (table.series != "test")
    table["stage"] = table.stage.fillna(1)
    unknown = (table.groupby("stage").series.nunique() > 1).any() or (
        unplaced.any() and table.stage.max() > 1
    )
    dated = any(re.search(DAY_OR_MONTH_FIRST, label) for label in labels)
    if len(labels) > 1 and (unknown or dated):
        raise OptionError(
            f"In which order did the sessions {listed(table.label)} take place? "
            + "Such dates do not sort by time. " * dated
            + "List them from first to last, as in ",
            Option(sessions=table.label[:6].tolist()),
            ".",
        )
    return table.sort_values("stage", kind="stable").label.tolist()


def _stage(label: str) -> float:
    found = [i for i, words in enumerate(STAGES) if re.search(f"(?<![a-z])({words})(?![a-z])", label)]
    return max(found, default=float("nan"))
