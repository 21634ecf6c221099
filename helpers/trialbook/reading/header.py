"""Find the header among a table's rows, and take the named columns from under it."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from operator import itemgetter

import pandas as pd

from trialbook.columns import require
from trialbook.options import Option, OptionError

type Rows = Iterator[tuple[int, Sequence[str]]]  # each with its line number

HEADER_WITHIN = 200
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*")


class NoHeader(OptionError):
    """A file or a sheet lacks some of the named columns."""


class NoTable(NoHeader):
    """A file or a sheet holds none of the named columns."""


def locate(name: str, columns: list[str], rows: Iterable[Sequence[str]], notes: list[str]) -> int:
    """How many rows stand above the first that holds all the named columns."""
    above: list[list[str]] = []
    for row in islice(rows, HEADER_WITHIN):
        if not _lacking(columns, row):
            if titles := sum(map(any, above)):
                notes.append(f"Skipped {titles} row{'s' * (titles > 1)} above the header.")
            return len(above)
        above.append([cell.strip() for cell in row])
    raise _no_header(name, columns, above)


def require_names(name: str, columns: list[str], rows: list[Sequence[str]]) -> None:
    """Refuse a first row whose named cells are values: numbers, or words that come again beneath."""
    cells = list(map(plain, rows[0]))
    if cells == [str(place) for place in range(len(cells))]:  # as pandas names columns
        return
    named = [i for i, cell in enumerate(cells) if cell in map(plain, columns)]
    numbers = {i for i, cell in enumerate(cells) if NUMBER.fullmatch(cell)}
    below = [row for row in rows if len(row) == len(cells) and not repeats(rows[0], row)]
    again = (
        any(plain(row[i]) == cells[i] for row in below) for i in (named if numbers else range(len(cells)))
    )
    if not numbers.isdisjoint(named) or all(again):
        raise _headless(name)


def repeats(header: Sequence[str], row: Sequence[str]) -> bool:
    """Whether a row is the header again, as in files that were joined."""
    return all(plain(one) == plain(other) for one, other in zip_longest(header, row, fillvalue=""))


def put_on(name: str, header: list[str], rows: Rows) -> Rows:
    """The rows of a table that has no header, under the user's."""
    top = list(islice(rows, HEADER_WITHIN))
    filled = [row for _, row in top if any(row)]
    if not any(NUMBER.fullmatch(cell.strip()) or len(row) == len(header) for row in filled for cell in row):
        raise NoTable(f"'{name}' holds no table of {len(header)} columns.")
    if (width := max(map(len, filled))) < len(header):
        raise NoHeader(f"'{name}' has {width} values in a row, and {len(header)} columns are named.")
    return chain([(0, header)], top, rows)


def pick(name: str, columns: list[str], rows: Rows) -> pd.DataFrame:
    """The named columns as text, by line, from rows that start at the header."""
    _, header = next(rows)
    take, width = itemgetter(*(_place(column, header, name) for column in columns)), len(header)
    lines, values = [], []
    for line, row in rows:
        if len(row) < width:
            row = [*row, *[""] * (width - len(row))]
        elif len(row) > width and "".join(row[width:]).strip():
            raise ValueError(
                f"'{name}', line {line} has {len(row)} values under {width} column names, so they may have "
                "shifted. Is there a comma in a number or a label? Put that value in double quotes."
            )
        lines.append(line)
        values.append(take(row))
    return pd.DataFrame(values, pd.Index(lines, dtype=int), columns, dtype=str)


def plain(name: str) -> str:
    """What two spellings of a column's or a sheet's name share."""
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def _lacking(columns: list[str], row: Sequence[str]) -> list[str]:
    held = set(map(plain, row))
    return [column for column in columns if plain(column) not in held]


def _headless(name: str) -> NoTable:
    return NoTable(
        f"'{name}' has no header row that holds these names, only rows of data. If it has none at all, name "
        "every column in order, as in ",
        Option(columns=["subject", "condition", "rt"]),
        ".",
    )


def _place(column: str, header: Sequence[str], name: str) -> int:
    places = [i for i, cell in enumerate(header) if cell.strip() == column]
    places = places or [i for i, cell in enumerate(header) if plain(cell) == plain(column)]
    if len(places) > 1:
        raise ValueError(f"'{name}' has more than one column called '{column}'. Rename one of them.")
    return places[0]


def _no_header(name: str, columns: list[str], rows: list[list[str]]) -> NoHeader:
    """The error for the row that comes nearest to being the header."""

    def nearness(row: list[str]) -> tuple[int, int]:
        near = sum(bool(difflib.get_close_matches(plain(c), list(map(plain, row)))) for c in columns)
        return near - len(_lacking(columns, row)), len({cell for cell in row if re.match(r"[^\W\d]", cell)})

    if not any(map(any, rows)):
        return NoTable(f"'{name}' is empty.")
    best = max(rows, key=nearness)
    lacking = _lacking(columns, best)
    if lacking == columns and all(any(map(NUMBER.fullmatch, row)) for row in rows if any(row)):
        return _headless(name)
    try:
        require(pd.DataFrame(columns=[cell[:60] for cell in best if cell]), lacking)
    except ValueError as error:
        message = str(error).replace("The table", f"'{name}'", 1)
    return NoTable(message) if lacking == columns else NoHeader(message)
