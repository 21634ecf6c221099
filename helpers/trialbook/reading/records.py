"""Read JSON records, as jsPsych, OSWeb and JATOS save them."""

import json
import re
from itertools import chain

from trialbook.reading.header import NoTable

START = re.compile(r'\s*(\[\s*)?\{\s*"')  # JATOS calls its JSON .txt


def rows(name: str, text: str, notes: list[str]) -> list[list[str]]:
    """A header and its rows, from lists of records, single ones, or lists under "trials" or "data"."""
    records = []
    for value in _results(name, text, notes):
        for key in ("trials", "data"):
            inner = value.get(key) if isinstance(value, dict) else None
            if inner and isinstance(inner, list) and all(isinstance(each, dict) for each in inner):
                del value[key]
                value = [value | each for each in inner]
        records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise NoTable(f"'{name}' is JSON, but not a list of records with one for each trial.")
    header = list(dict.fromkeys(chain.from_iterable(records)))
    return [header, *([_as_text(record.get(key)) for key in header] for record in records)]


def _results(name: str, text: str, notes: list[str]) -> list:
    """The JSON values that follow each other. One that breaks off, as when a person drops out, is named."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    results, errors, end = [], [], 0
    while start := re.compile(r"\S").search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            results.append(value)
        except json.JSONDecodeError as error:
            errors.append(error)
            following = re.compile(rf"[\r\n]{re.escape(start[0])}").search(text, start.end())
            end = following.start() if following else len(text)
            line = text.count("\n", 0, start.start()) + 1
            opening = " ".join(text[start.start() : end][:100].split())
            notes.append(f"Skipped a broken result at line {line} of '{name}', which begins: {opening} ...")
    if errors and not results:
        raise ValueError(f"'{name}' is not valid JSON at line {errors[0].lineno}: {errors[0].msg}.")
    return results


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_text, value))}]"
    return "" if value is None else str(value)
