"""The commands that hand a problem set out and mark it."""

from argparse import Namespace
from pathlib import Path

from tools.sets.supervision import CELL_LIMIT
from trialbook.commands.cli import Add


def add_commands(add: Add) -> None:
    assign = add("assign", _assign, "write a problem set's folders for the students and for you")
    assign.add_argument("set", metavar="SET", help="a lesson's number, midterm, final, or a master's path")
    assign.add_argument("--to", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    grade = add("grade", _grade, "grade a problem set; this runs the students' code with your rights")
    grade.add_argument("set", metavar="SET")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    grade.add_argument("--to", type=Path, metavar="DIR", help="a new or empty folder (default: grades/SET)")
    grade.add_argument("--roster", type=Path, metavar="CSV", help="the students' names and ids")
    grade.add_argument("--id-column", default="student_id", metavar="NAME", help="the roster's column of ids")
    grade.add_argument(
        "--limit", type=float, default=CELL_LIMIT, metavar="SECONDS", help="for a cell (%(default)s)"
    )
    grade.add_argument("--jobs", type=int, default=2, help="notebooks at a time (default: 2)")


def _assign(given: Namespace) -> None:
    from tools.grading.assignment import assign
    from tools.sets import masters

    assign(masters.find(given.set), given.to)


def _grade(given: Namespace) -> None:
    from tools.grading.batch import grade
    from tools.grading.roster import read_roster
    from tools.sets import masters

    master = masters.find(given.set)
    roster = read_roster(given.roster, given.id_column) if given.roster else []
    to = given.to or Path("grades") / master.name
    grade(master, given.submissions, to, roster, given.limit, given.jobs)
