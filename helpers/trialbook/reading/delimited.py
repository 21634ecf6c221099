"""Read delimited text, such as CSV, however it was saved."""

import csv
import io
import json
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice

from trialbook.options import Option, OptionError
from trialbook.reading.files import JSON, MOST_MB, Export
from trialbook.reading.header import HEADER_WITHIN, Rows

MOST_LINES = 5_000_000
MARKS = "\t;|,"  # the comma last, since it may be a decimal mark
csv.field_size_limit(MOST_MB * 10**6)  # jsPsych keeps whole recordings in a cell

_reader = partial(csv.reader, skipinitialspace=True)


def read_lines(export: Export, encoding: str | None = None) -> list[str]:
    try:
        with export.open() as file:
            text = io.TextIOWrapper(file, encoding or json.detect_encoding(file.peek(4)), newline="")
            lines = list(text if export.kind in JSON else islice(text, MOST_LINES))
            if text.read(1):
                raise ValueError(f"'{export.name}' has over {MOST_LINES:,} lines, which is the limit.")
    except LookupError:
        raise OptionError(
            f"'{encoding}' is not an encoding. A common one is ", Option(encoding="cp1252"), "."
        ) from None
    except UnicodeError as error:
        raise OptionError(
            f"'{export.name}' is not {encoding or 'UTF-8'} text. If it is a table, name its encoding: ",
            Option(encoding="cp1252"),
            " is the usual one for Excel on Windows.",
        ) from error
    return [line.lstrip("\ufeff") for line in lines]  # files that were joined keep their marks


def top_rows(lines: list[str]) -> Iterator[list[str]]:
    """The rows that could be the header, each split by the delimiter that it would imply."""
    return (next(_reader(lines[i:HEADER_WITHIN], delimiter=_delimiter(line))) for i, line in enumerate(lines))


def rows_from(name: str, lines: list[str], header: int, mark: str = "") -> Rows:
    """The header, which has so many lines above it, and the rows below."""
    mark, line = mark or _delimiter(lines[header]), header + 1
    parsed = _reader(lines[header:], delimiter=mark, strict=True)
    try:
        for row in parsed:
            last = header + parsed.line_num
            if last > line and all(each.count(mark) == len(row) - 1 > 0 for each in lines[line - 1 : last]):
                raise csv.Error  # two stray quotes have made one value of the whole rows between them
            yield line, row
            line = last + 1
    except csv.Error as error:
        raise ValueError(
            f"'{name}', line {line} has a quotation mark that does not close at the end of its value."
        ) from error


def rows_of_width(name: str, lines: list[str], width: int) -> Rows:
    """The rows of a file with no header, split by the delimiter that comes nearest to so many values."""

    def misfit(mark: str) -> int:
        return sum(abs(len(row) - width) for row in _reader(lines[:HEADER_WITHIN], delimiter=mark) if row)

    marks = [mark for mark in MARKS if any(mark in line for line in lines[:HEADER_WITHIN])]
    return rows_from(name, lines, 0, min(marks, key=misfit, default=","))


@lru_cache(maxsize=256)
def _delimiter(line: str) -> str:
    """From the header alone, where no decimal comma can mislead."""
    from clevercsv import Sniffer

    dialect = Sniffer().sniff(line[:20_000].replace("\0", ""), delimiters=list(MARKS))
    return (dialect and dialect.delimiter) or ","
