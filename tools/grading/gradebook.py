"""What `grade` writes: the gradebook, each student's feedback, and the written answers for marking."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tools.book.quarto import quarto
from tools.grading.autograder import Mark
from tools.grading.submissions import Submission
from tools.grading.written import own_cells
from tools.sets.masters import Master
from trialbook.commands.project import write

PAGES = Environment(loader=PackageLoader("tools.grading", "."), autoescape=True, undefined=StrictUndefined)


@dataclass
class Row:
    submission: Submission
    marks: dict[int, Mark] | None
    feedback: str = ""

    @property
    def total(self) -> float | None:
        return None if self.marks is None else sum(mark.points for mark in self.marks.values())


def write_all(master: Master, rows: list[Row], folder: Path) -> None:
    handed_in = [row for row in rows if row.submission.path]
    for number, row in enumerate(handed_in, 1):
        name = re.sub(r"\W+", "-", row.submission.name).strip("-")[:50]
        row.feedback = f"feedback/{number:03}-{name}.html"
        write(folder / row.feedback, PAGES.get_template("feedback.html.jinja").render(master=master, row=row))
    _write_gradebook(master, rows, folder / "gradebook.csv")
    answers = [(row, own_cells(master, row.submission.notebook)) for row in rows if row.submission.notebook]
    page = PAGES.get_template("written.html.jinja").render(master=master, answers=answers, markdown=_html)
    write(folder / "written-answers.html", page)


def _write_gradebook(master: Master, rows: list[Row], path: Path) -> None:
    code, written = master.autograded, master.written
    # With its byte-order mark, Excel reads the accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            [
                *("name", "student_id"),
                *(f"code {problem.number} (of {problem.code_points:g})" for problem in code),
                f"code total (of {sum(problem.code_points for problem in code):g})",
                *(f"written {problem.number} (of {problem.written_points:g})" for problem in written),
                *("notes", "file", "feedback"),
            ]
        )
        for row in rows:
            who = row.submission
            points = [f"{row.marks[problem.number].points:g}" if row.marks else "" for problem in code]
            total = "" if row.total is None else f"{row.total:g}"
            notes = " ".join(who.notes + who.flags)
            cells = [
                who.name,
                who.student_id,
                *points,
                total,
                *[""] * len(written),
                notes,
                who.path,
                row.feedback,
            ]
            table.writerow(map(_as_text, cells))


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula, even where it splits rows at semicolons."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", " ".join(cell.split()))


def _html(markdown: str) -> str:
    """For the master's own text, and never a student's."""
    return quarto("pandoc", "--from=markdown-fancy_lists", "--mathml", cwd=Path.cwd(), text=markdown)[0]
