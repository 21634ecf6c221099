"""What the marking page reads from the record, and adds to it."""

from dataclasses import asdict
from typing import Any

from tools.grading.grades.gradebook import value_of
from tools.grading.grades.pages import PAGES
from tools.grading.grades.record import Question, Record, Row
from tools.grading.grades.work import digest


def state(record: Record) -> dict[str, Any]:
    questions = record.having("written")
    students = [
        {
            "key": row.key,
            "name": row.name,
            "shuffled": digest(row.upload, row.key),  # an order that does not give hidden names away
            "marks": {question.number: _mark(row, question) for question in questions},
        }
        for row in record.rows.values()
        if row.file
    ]
    return {"title": record.title, "problems": list(map(asdict, questions)), "students": students}


def answer(record: Record, row: Row, problem: int) -> dict[str, Any]:
    work, template = record.work(row), PAGES.get_template("grades/cells.html.jinja")
    elsewhere = [cell for number, cells in work["cells"].items() if number != str(problem) for cell in cells]
    question = _question(record, problem)
    code = row.points("code", question)
    return {
        "html": template.render(cells=work["cells"].get(str(problem), [])),
        "elsewhere": template.render(cells=elsewhere) if elsewhere else "",
        "files": list(work["files"]),
        "code": f"Code: {code:g} of {question.code:g}." if question.code and code is not None else "",
        "fault": " ".join(note for note in row.all_notes if note.startswith("Not marked")),
    }


def set_mark(record: Record, row: Row, problem: int, given: dict[str, Any]) -> None:
    """`given` has `points` with the rubric's `lines`, a `comment`, or both."""
    column, typed = f"written {_question(record, problem).number}", dict[str, object]()
    if "points" in given:
        points = "" if given["points"] is None else str(given["points"])
        typed = {
            column: value_of(record, column, points, "The mark"),
            f"lines {problem}": [*map(int, given["lines"])],
        }
    if "comment" in given:
        typed[f"comment {problem}"] = str(given["comment"]).strip()
    record.add({"row": row.key, "typed": typed})


def _question(record: Record, number: int) -> Question:
    return {question.number: question for question in record.having("written")}[number]


def _mark(row: Row, question: Question) -> dict[str, Any]:
    points, lines = row.points("written", question), row.typed.get(f"lines {question.number}", [])
    ticked = sum(worth for place, (worth, _) in enumerate(question.rubric) if place in lines)
    return {
        "points": points,
        "lines": lines if ticked == points else [],  # points that were typed leave the rubric behind
        "comment": row.typed.get(f"comment {question.number}") or "",
        "changed": row.changed(question),
    }
