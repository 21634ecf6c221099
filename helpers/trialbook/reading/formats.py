"""Read the tables in one file of delimited text, jsPsych's JSON or Excel."""

import json
import re
import warnings
from itertools import chain

import pandas as pd

from trialbook.columns import listed
from trialbook.reading import delimited
from trialbook.reading.files import JSON, WORKBOOK, Export
from trialbook.reading.header import NoHeader, NoTable, locate, pick, plain


def read(
    export: Export, columns: list[str], encoding: str | None, sheet: str | None, notes: list[str]
) -> dict[str, pd.DataFrame]:
    """The tables in a file, by the name that messages give them. Each has the named columns, by line."""
    if export.kind in WORKBOOK:
        return _workbook(export, columns, sheet, notes)
    lines = delimited.read_lines(export, encoding)
    if export.kind in JSON or re.match(r'\s*\[\s*\{\s*"', "".join(lines[:9])):  # JATOS calls its JSON .txt
        return {export.name: _json(export.name, columns, "".join(lines), notes)}
    header = locate(export.name, columns, delimited.top_rows(lines), notes)
    return {export.name: pick(export.name, columns, delimited.rows_from(export.name, lines, header))}


def _json(name: str, columns: list[str], text: str, notes: list[str]) -> pd.DataFrame:
    """jsPsych's records: one list, a list or a record on each line, or a list under "trials" or "data"."""
    decoder, records, end = json.JSONDecoder(parse_float=str, parse_int=str, strict=False), [], 0
    while start := re.compile(r"\S").search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"'{name}' is not valid JSON at line {error.lineno}: {error.msg}.") from error
        for key in ("trials", "data"):
            inner = value.get(key) if isinstance(value, dict) else None
            if inner and isinstance(inner, list) and all(isinstance(each, dict) for each in inner):
                del value[key]
                value = [value | each for each in inner]
        records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise NoTable(f"'{name}' is JSON, but not a list of records with one for each trial.")
    header = list(dict.fromkeys(chain.from_iterable(records)))
    locate(name, columns, [header], notes)
    rows = ([_as_text(record.get(key)) for key in header] for record in records)
    return pick(name, columns, enumerate(chain([header], rows)))


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_text, value))}]"
    return "" if value is None else str(value)


def _workbook(
    export: Export, columns: list[str], only: str | None, notes: list[str]
) -> dict[str, pd.DataFrame]:
    with export.open() as file, warnings.catch_warnings(action="ignore"):  # of styles, which hold no data
        try:
            sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=str, na_filter=False)
        except ImportError:
            raise
        except Exception as error:  # each engine has errors of its own
            raise ValueError(
                f"'{export.name}' does not open as an Excel workbook. Is it damaged or locked? If it is "
                "text by another name, end its name in .txt."
            ) from error
    if only is not None and plain(only) not in map(plain, sheets):
        raise ValueError(f"'{export.name}' has no sheet '{only}'. It has {listed(sheets)}.")
    tables, without = {}, []
    for title, sheet in sheets.items():
        if only is None or plain(only) == plain(title):
            name = f"{export.name}, sheet {title}" if len(sheets) > 1 else export.name
            rows = sheet.fillna("").to_numpy().tolist()
            try:
                start = locate(name, columns, rows, notes)
                tables[name] = pick(name, columns, enumerate(rows[start:], start + 1))
            except NoHeader as error:
                without.append(error)
    if not tables:
        raise min(without, key=lambda error: isinstance(error, NoTable))
    notes.extend(f"Skipped a sheet: {error}" for error in without)
    return tables
