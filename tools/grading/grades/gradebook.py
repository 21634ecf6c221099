"""`gradebook.csv`: written from the record, and read back for whatever was typed into it.

Each row's `key` says which state of the record it shows. So a spreadsheet that was left open, and is saved
later, changes only the cells that were typed into.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from tools.grading.grades.record import Event, Record, Row
from tools.grading.intake.sheets import read_sheet
from trialbook.commands.project import Refusal

GRADEBOOK = "gradebook.csv"
FACTS = ("name", "student_id", "late", "notes", "file", "feedback", "key")
TOTALS = ("code total", "total")


def write_gradebook(record: Record) -> None:
    rows = [_cells(record, row) for row in record.rows.values()]
    header = list(dict.fromkeys(column for row in rows for column in row))
    maxima = {
        **most_points(record),
        "total": record.out_of,
        "code total": sum(q.code for q in record.questions),
    }
    titles = [f"{column} (of {maxima[column]:g})" if column in maxima else column for column in header]
    draft = record.folder / f".{GRADEBOOK}"
    # With its byte-order mark, Excel reads the accents.
    write_table(draft, [titles, *([row.get(column) for column in header] for row in rows)], "utf-8-sig")
    try:
        draft.replace(record.folder / GRADEBOOK)
    except PermissionError:
        print(f"{GRADEBOOK} is open in another program, and will catch up later. Every mark is kept.")


def write_table(path: Path, rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(map(_shown, row) for row in rows)


def read_gradebook(folder: Path) -> dict[int, dict[str, str]]:
    return read_sheet(
        folder / GRADEBOOK, lambda row: {"name", "student_id"} <= set(row), "its first line back."
    )


def typed_events(record: Record) -> list[Event]:
    """What has been typed into the gradebook, and is not yet in the record."""
    if not (record.folder / GRADEBOOK).exists():
        return []
    as_of = cache(lambda revision: Record(record.folder, record.events[:revision]))
    events, heard = [], defaultdict[str, Event](dict)
    for event in record.events:
        heard[event.get("from", "")] |= event.get("typed", {})
    for line, row in read_gradebook(record.folder).items():
        cells = {bare(column): text for column, text in row.items() if column}
        place = f"{record.folder / GRADEBOOK}, line {line}"
        key = re.fullmatch(r"r(\d+)v(\d+)", cells.get("key", ""))
        if not key or int(key[1]) not in (then := as_of(int(key[2]))).rows:
            if "key" in cells and not cells["student_id"]:
                continue  # such as a row of averages
            raise Refusal(
                f"{place} lacks its `key`. Put that back, or remove the row: `grade` adds rows itself."
            )
        shown = {column: _shown(value) for column, value in _cells(then, then.rows[int(key[1])]).items()}
        typed = {}
        for column in cells.keys() - {*FACTS, *TOTALS}:
            value, before = (
                value_of(then, column, each, place) for each in (cells[column], shown.get(column, ""))
            )
            if value != before:
                typed[column] = value
        _require_plain_totals(then, cells, shown, place)
        # A spreadsheet that is saved again repeats what it said, which may have been changed since.
        said = heard[key[0]]
        undone = {c: value_of(then, c, cells[c], place) for c in said.keys() & cells.keys()}
        if news := {c: v for c, v in (undone | typed).items() if c not in said or said[c] != v}:
            events.append({"row": int(key[1]), "typed": news, "from": key[0]})
    return events


def bare(column: str) -> str:
    return re.sub(r" \(of [\d.]+\)$", "", column)


def most_points(record: Record) -> dict[str, float]:
    return {
        f"{kind} {q.number}": getattr(q, kind) for kind in ("code", "written") for q in record.having(kind)
    }


def value_of(record: Record, column: str, text: str, place: str) -> float | str | None:
    most = most_points(record).get(column)
    if not text or (most is None and column != "adjustment"):
        return re.sub(r"(^|;)'(?=[\s\"]*[=+\-@])", r"\1", text) or None
    if (points := _number(text)) is None or (most is not None and not 0 <= points <= most):
        wanted = f"a number from 0 to {most:g}. Extra points go under `adjustment`" if most else "a number"
        raise Refusal(f"{place} has '{text}' under `{column}`, which must be {wanted}.")
    return points


def _require_plain_totals(record: Record, cells: dict[str, str], shown: dict[str, str], place: str) -> None:
    """A total that was typed would be overwritten. One that a formula added up is as good as ours."""
    for column, kinds in (("code total", ("code",)), ("total", ("code", "written", "adjustment"))):
        parts = [
            _number(cells.get(each, ""))
            for each in (*most_points(record), "adjustment")
            if each.startswith(kinds)
        ]
        total = _number(cells.get(column, ""))
        if total not in (None, _number(shown[column]), round(sum(filter(None, parts)), 4)):
            raise Refusal(
                f"{place} has a typed `{column}`. Clear it, and change a problem's points or `adjustment`."
            )


def _number(text: str) -> float | None:
    text = text.strip("'").replace("−", "-").replace(",", ".")
    return round(float(text), 4) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", text) else None


def _cells(record: Record, row: Row) -> dict[str, object]:
    code, written = record.having("code"), record.having("written")
    changed = [
        f"Written answer {q.number} has changed since it was marked." for q in written if row.changed(q)
    ]
    cells: dict[str, object] = {"name": row.name, "student_id": row.student_id}
    cells |= {f"code {q.number}": row.points("code", q) for q in code}
    cells["code total"] = record.subtotal(row, "code")
    cells |= {f"written {q.number}": row.points("written", q) for q in written}
    cells |= {"adjustment": row.typed.get("adjustment"), "total": record.total(row), "late": row.late}
    cells["notes"] = " ".join(row.all_notes + row.all_flags + changed)
    texts = ["belongs to", "comment", *(f"comment {q.number}" for q in written)]
    cells |= {column: row.typed.get(column) for column in texts}
    cells |= {"file": row.file, "feedback": row.feedback, "key": f"r{row.key}v{len(record.events)}"}
    own = {column: value for column, value in row.typed.items() if not isinstance(value, list)}
    return cells | {column: value for column, value in own.items() if column not in cells}


def _shown(value: object) -> str:
    """Keep a spreadsheet from running a text as a formula, even where it splits rows at semicolons."""
    if isinstance(value, int | float):
        return f"{value:g}"
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", " ".join(str(value or "").split()))
