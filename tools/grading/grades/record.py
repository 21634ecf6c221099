"""A folder of grades as data. Its journal, `record.jsonl`, is only ever added to, so that no mark is lost."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools.grading.intake.roster import Roster, Student

type Event = dict[str, Any]

JOURNAL = "record.jsonl"


@dataclass(frozen=True)
class Question:
    """What marking needs of a problem."""

    number: int
    title: str
    code: float
    written: float
    text: str = ""  # HTML, as are the rubric's lines and its note
    rubric: list[tuple[float, str]] = field(default_factory=list)
    note: str = ""


@dataclass
class Row:
    key: int
    name: str = ""
    student_id: str = ""
    number: str = ""  # the platform's
    matched: bool = True  # false for work that fits nobody on the roster
    file: str = ""
    late: str = ""
    notes: list[str] = field(default_factory=list)  # for the student and the instructor
    flags: list[str] = field(default_factory=list)  # for the instructor alone
    feedback: str = ""
    upload: str = ""  # the digest of the attempt that counts
    uploads: list[str] = field(default_factory=list)
    run: dict[str, Any] = field(
        default_factory=dict
    )  # the autograder's outcome, and the digest of its `inputs`
    work: str = ""  # the file that holds the student's own cells
    answers: dict[str, str] = field(default_factory=dict)  # a digest of those, by column
    typed: dict[str, Any] = field(default_factory=dict)  # what a marker gave, by column
    seen: dict[str, str] = field(default_factory=dict)  # `answers`, when each was marked

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *self.run.get("notes", []), *self.run.get("errors", [])]

    @property
    def all_flags(self) -> list[str]:
        return [*self.run.get("flags", []), *self.flags]

    def is_of(self, student: Student) -> bool:
        return student.has_id(self.student_id) or bool(self.number and self.number == student.number)

    def code(self, question: Question) -> dict[str, Any]:
        return (self.run.get("marks") or {}).get(str(question.number), {"points": None, "remarks": []})

    def points(self, kind: str, question: Question) -> float | None:
        typed = self.typed.get(f"{kind} {question.number}")
        return self.code(question)["points"] if typed is None and kind == "code" else typed

    def changed(self, question: Question) -> bool:
        """Whether a later attempt has changed an answer since it was marked."""
        column = f"written {question.number}"
        return self.typed.get(column) is not None and self.seen.get(column) not in (
            None,
            self.answers.get(column),
        )


class Record:
    def __init__(self, folder: Path, events: Iterable[Event]) -> None:
        self.folder = folder
        self.events: list[Event] = []
        self.name = self.title = self.digest = self.due = ""
        self.questions: list[Question] = []
        self.roster = Roster()
        self.rows: dict[int, Row] = {}
        self._merged: dict[int, int] = {}
        for event in events:
            self._apply(event)

    @classmethod
    def read(cls, folder: Path) -> "Record":
        events = []
        for line in (folder / JOURNAL).read_bytes().splitlines() if (folder / JOURNAL).exists() else []:
            with suppress(ValueError):  # a line that a kill cut short
                events.append(json.loads(line))
        return cls(folder, events)

    def add(self, *events: Event) -> None:
        """They are on the disk when this returns."""
        lines = [json.dumps(event) for event in events]
        with (self.folder / JOURNAL).open("a", encoding="ascii") as journal:
            journal.write("".join(f"\n{line}" for line in lines))
            journal.flush()
            os.fsync(journal.fileno())
        for line in lines:
            self._apply(json.loads(line))

    def row(self, key: int) -> Row:
        return self.row(self._merged[key]) if key in self._merged else self.rows[key]

    def new_key(self) -> int:
        return max([0, *self.rows, *self._merged]) + 1

    def having(self, kind: str) -> list[Question]:
        """The questions with points for `code`, or for `written` work."""
        return [question for question in self.questions if getattr(question, kind)]

    @property
    def out_of(self) -> float:
        return sum(question.code + question.written for question in self.questions)

    def unmarked(self, row: Row) -> list[str]:
        return [
            f"{kind} {q.number}"
            for kind in ("code", "written")
            for q in self.having(kind)
            if row.points(kind, q) is None
        ]

    def subtotal(self, row: Row, kind: str) -> float | None:
        points = [row.points(kind, question) for question in self.having(kind)]
        return None if None in points else sum(filter(None, points))

    def total(self, row: Row) -> float | None:
        """None while something is unmarked. Without a marked notebook, `adjustment` alone is enough."""
        adjustment = row.typed.get("adjustment")
        if self.unmarked(row) and (adjustment is None or row.run.get("marks")):
            return None
        points = [
            row.points(kind, question) for kind in ("code", "written") for question in self.having(kind)
        ]
        return max(0, round(sum(filter(None, [*points, adjustment])), 4))

    def work(self, row: Row) -> dict[str, Any]:
        """A student's own `cells` by problem, and the names of their other `files`."""
        return json.loads((self.folder / row.work).read_bytes()) if row.work else {"cells": {}, "files": {}}

    def _apply(self, event: Event) -> None:
        self.events.append(event)
        match event:
            case {"set": name, "title": title, "digest": digest, "questions": questions}:
                self.name, self.title, self.digest = name, title, digest
                self.questions = [Question(**each) for each in questions]
            case {"roster": roster}:
                self.roster = Roster(**roster)
            case {"due": due}:
                self.due = due
            case {"row": key, "facts": facts}:
                vars(self.rows.setdefault(key, Row(key))).update(facts)
            case {"row": key, "typed": typed}:
                row = self.row(key)
                row.typed |= typed
                row.seen |= {column: row.answers[column] for column in typed if column in row.answers}
            case {"row": key, "into": other}:
                gone, kept = self.rows.pop(key), self.rows[other]
                kept.typed, kept.seen = gone.typed | kept.typed, gone.seen | kept.seen
                self._merged[key] = other
