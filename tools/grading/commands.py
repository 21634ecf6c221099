"""The commands that hand a problem set out, mark it and hand it back."""

import io
import sys
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from tools.grading.running.limits import Limits
from trialbook.commands.cli import Add

if TYPE_CHECKING:
    from tools.grading.intake.roster import Roster


def add_commands(add: Add) -> None:
    assign = add("assign", _assign, "write a problem set's folders for the students and for you")
    assign.add_argument("set", metavar="SET", help="a lesson's number, midterm, final, or a master's path")
    assign.add_argument("--to", type=Path, required=True, metavar="DIR", help="a new or empty folder")

    grade = add("grade", _grade, "mark the code of a problem set, each notebook in a sandbox")
    grade.add_argument("set", metavar="SET")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    grade.add_argument(
        "--to", type=Path, metavar="DIR", help="a new folder, or this set's (default: grades/SET)"
    )
    _add_roster(grade)
    grade.add_argument(
        "--due", type=time, metavar="TIME", help="such as '2026-10-01 17:00', for Brightspace and Blackboard"
    )
    grade.add_argument(
        "--limit", type=float, default=Limits.seconds, metavar="SECONDS", help="for a cell (%(default)s)"
    )
    grade.add_argument(
        "--memory", type=int, default=Limits.megabytes, metavar="MB", help="for a notebook (%(default)s)"
    )
    grade.add_argument("--jobs", type=int, default=2, help="notebooks at a time (default: 2)")
    grade.add_argument("--again", action="store_true", help="also run the notebooks that have not changed")
    grade.add_argument("--no-sandbox", action="store_true", help="run the students' code with your rights")

    mark = add("mark", _mark, "mark the written answers, on a page in your browser")
    mark.add_argument("folder", type=Path, metavar="DIR", help="what `grade` wrote")
    mark.add_argument("--hide-names", action="store_true", help="start with the names hidden")
    mark.add_argument("--no-browser", action="store_true", help="only print the page's address")

    finish = add("finish", _finish, "write the totals and the feedback that your platform imports")
    finish.add_argument("folder", type=Path, metavar="DIR", help="what `grade` wrote")
    _add_roster(finish)
    finish.add_argument("--column", default="", metavar="NAME", help="the assignment's name on the platform")


def time(text: str) -> datetime:
    """A day alone means its end."""
    return datetime.fromisoformat(text if ":" in text else f"{text} 23:59:59").replace(tzinfo=None)


def _add_roster(command: ArgumentParser) -> None:
    command.add_argument("--roster", type=Path, metavar="CSV", help="the platform's export, or names and ids")
    command.add_argument(
        "--id-column", default="", metavar="NAME", help="the roster's column of ids, if unusual"
    )


def _roster(given: Namespace) -> "Roster | None":
    from tools.grading.intake.roster import read_roster

    return read_roster(given.roster, given.id_column) if given.roster else None


def _print_any_name() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _assign(given: Namespace) -> None:
    from tools.grading.assignment import assign
    from tools.sets import masters

    assign(masters.find(given.set), given.to)


def _grade(given: Namespace) -> None:
    from tools.grading.batch import Options, grade
    from tools.sets import masters

    _print_any_name()
    master = masters.find(given.set)
    options = Options(
        _roster(given),
        given.due,
        Limits(float(given.limit), given.memory),
        given.jobs,
        sandboxed=not given.no_sandbox,
        again=given.again,
        private=(given.roster,) if given.roster else (),
    )
    grade(master, given.submissions, given.to or Path("grades") / master.name, options)


def _mark(given: Namespace) -> None:
    from tools.grading.marking.server import mark

    mark(given.folder, given.hide_names, browser=not given.no_browser)


def _finish(given: Namespace) -> int:
    from tools.grading.finishing import finish

    _print_any_name()
    return finish(given.folder, _roster(given), given.column)
