"""Open the tables in one file, whatever its format, as rows of text that start at a header."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd

from trialbook.columns import listed
from trialbook.reading import delimited, records
from trialbook.reading.files import FRAMES, JSON, WORKBOOK, Export
from trialbook.reading.header import NoHeader, NoTable, Rows, locate, plain, put_on


@dataclass(frozen=True)
class Layout:
    """What is known of the tables before they are opened."""

    needed: list[str]  # the columns that a header must hold
    header: list[str] | None  # for files that have none
    encoding: str | None
    sheet: str | None


def read(export: Export, layout: Layout, notes: list[str]) -> dict[str, Rows]:
    """The tables in a file, by the name that messages give them."""
    name = export.name
    if export.kind in WORKBOOK + FRAMES:
        return _sheets(export, layout, notes)
    lines = delimited.read_lines(export, layout.encoding)
    top = "".join(lines[:9])
    if export.kind in JSON or records.START.match(top):
        return {name: _named(name, records.rows(name, "".join(lines), notes), layout)}
    if top.startswith("*** Header Start ***"):
        raise NoTable(
            f"'{name}' is E-Prime's raw log, which is no table. Open the session's .edat file in E-DataAid, "
            "or many of them in E-Merge, and export tab-delimited text."
        )
    if layout.header:
        return {name: put_on(name, layout.header, delimited.rows_of_width(name, lines, len(layout.header)))}
    start = locate(name, layout.needed, delimited.top_rows(lines), notes)
    return {name: delimited.rows_from(name, lines, start)}


def from_frame(name: str, frame: pd.DataFrame, layout: Layout) -> Rows:
    """A table that has its names and types. It is read as text, so that one set of rules serves all."""
    frame = frame.reset_index([level for level in frame.index.names if level and level not in frame])
    header = layout.header or list(map(str, frame.columns))
    if len(header) != frame.shape[1]:
        raise NoHeader(f"'{name}' has {frame.shape[1]} columns, and {len(header)} are named.")
    locate(name, layout.needed, [header], [])
    columns = (_as_text(column).to_numpy() for _, column in frame.items())
    return enumerate(chain([header], zip(*columns, strict=True)))


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype(str).fillna("")
    if pd.api.types.is_float_dtype(column):  # a fourth decimal shows that 1.234 is no thousand
        return text.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\g<1>0", regex=True)
    return text


def _named(name: str, rows: Sequence[Sequence[str]], layout: Layout) -> Rows:
    locate(name, layout.needed, rows[:1], [])
    return enumerate(rows)


def _sheets(export: Export, layout: Layout, notes: list[str]) -> dict[str, Rows]:
    """Those of a workbook's sheets, or of a statistics package's data frames, that hold the columns."""
    workbook, only = export.kind in WORKBOOK, layout.sheet
    with (
        _opening(export, "an Excel workbook" if workbook else f"a {export.kind} file"),
        export.open() as file,
    ):
        if workbook:
            sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=str, na_filter=False)
        else:
            sheets = _frames(export.path, export.kind)
    if not sheets:
        raise NoTable(f"'{export.name}' holds R objects, but no data frame.")
    if only is not None and "" not in sheets:
        if plain(only) not in map(plain, sheets):
            raise ValueError(f"'{export.name}' has no sheet '{only}'. It has {listed(sheets)}.")
        wanted = [title for title in sheets if plain(title) == plain(only)]
    else:
        wanted = list(sheets)
    tables, without = {}, []
    for title in wanted:
        name = f"{export.name}, sheet {title}" if len(sheets) > 1 else export.name
        try:
            sheet = sheets[title]
            tables[name] = _cells(name, sheet, layout, notes) if workbook else from_frame(name, sheet, layout)
        except NoHeader as error:
            without.append(error)
    if not tables:
        raise min(without, key=lambda error: isinstance(error, NoTable))
    notes.extend(f"Skipped a sheet: {error}" for error in without)
    return tables


def _cells(name: str, sheet: pd.DataFrame, layout: Layout, notes: list[str]) -> Rows:
    rows = sheet.fillna("").to_numpy().tolist()
    if layout.header:
        return put_on(name, layout.header, enumerate(rows, 1))
    start = locate(name, layout.needed, rows, notes)
    return enumerate(rows[start:], start + 1)


def _frames(path: Path, kind: str) -> dict[str, pd.DataFrame]:
    if kind in (".rds", ".rda", ".rdata"):
        import rdata

        saved = {"": rdata.read_rds(path)} if kind == ".rds" else rdata.read_rda(path)
        return {str(name): each for name, each in saved.items() if isinstance(each, pd.DataFrame)}
    return {"": {".parquet": pd.read_parquet, ".dta": pd.read_stata}.get(kind, pd.read_spss)(path)}


@contextmanager
def _opening(export: Export, what: str) -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):  # of styles and R's classes, which hold no data
        try:
            yield
        except ImportError:
            raise
        except Exception as error:  # each library has errors of its own
            raise ValueError(
                f"'{export.name}' does not open as {what}. Is it damaged or locked? If it is text by another "
                "name, end its name in .txt."
            ) from error
