"""The pages of a folder of grades: each student's feedback, and all the written answers."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from tools.grading.grades.record import Record, Row
from tools.grading.grades.typesetting import typeset
from trialbook.commands.project import write

PAGES = Environment(loader=PackageLoader("tools.grading", "."), autoescape=True, undefined=StrictUndefined)
PAGES.filters |= {"typeset": typeset, "points": "{:g}".format}


def file_name(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-")[:50]


def feedback(record: Record, row: Row) -> str:
    return PAGES.get_template("grades/feedback.html.jinja").render(record=record, row=row)


def write_feedback(record: Record) -> None:
    for row in record.rows.values():
        if row.file:
            if not row.feedback:
                record.add(
                    {
                        "row": row.key,
                        "facts": {"feedback": f"feedback/{row.key:03}-{file_name(row.name)}.html"},
                    }
                )
            write(record.folder / row.feedback, feedback(record, row))


def write_answers(record: Record) -> None:
    answers = [(row, record.work(row)) for row in record.rows.values() if row.work]
    page = PAGES.get_template("grades/written.html.jinja").render(record=record, answers=answers)
    write(record.folder / "written-answers.html", page)
