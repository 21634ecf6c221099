"""The lessons and the commands, each in a new process."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measured, cold_and_warm, empty_cache, measure
from tools.book.lessons import lessons
from tools.sets.masters import find
from tools.sets.notebooks import EXAMPLE_STUDENT
from trialbook.tables.catalog import catalog

type Row = dict[str, object]

PYTHON = [sys.executable, "-c"]
COMMAND = [sys.executable, "-m", "trialbook"]
EXECUTE = "from tools.book import execution, lessons; execution.execute(lessons.find({!r}))"


def each_lesson() -> Iterator[Row]:
    for lesson in lessons():
        yield _row(lesson.name, *cold_and_warm([*PYTHON, EXECUTE.format(lesson.name)]))


def quick() -> Iterator[Row]:
    yield _row("`import trialbook`", *cold_and_warm([*PYTHON, "import trialbook"]))
    for name in catalog():
        yield _row(
            f'`tb.load("{name}")`', *cold_and_warm([*PYTHON, f"import trialbook; trialbook.load({name!r})"])
        )
    yield _row("`doctor`", *cold_and_warm([*COMMAND, "doctor"]))


def grading(students: int = 80) -> Iterator[Row]:
    yield _row("`assign 4`", *cold_and_warm([*COMMAND, "assign", "4", "--to=SCRATCH/set"]))
    with TemporaryDirectory() as name:
        folder = Path(name)
        measure([*COMMAND, "assign", "4", f"--to={folder / 'set'}"])
        solved = (folder / "set" / "instructor" / "04-stroop-solutions.ipynb").read_text(encoding="utf-8")
        (folder / "in").mkdir()
        for student in (f"s{1000 + number}" for number in range(students)):
            own = solved.replace(f'STUDENT_ID = \\"{EXAMPLE_STUDENT}', f'STUDENT_ID = \\"{student}')
            (folder / "in" / f"{student}.ipynb").write_text(own, encoding="utf-8")
        # It compiles into a new folder each time, so every run is cold.
        run = measure([*COMMAND, "grade", "4", f"{folder}/in", f"--to={folder}/marks"])
    if run.output.count(f": {sum(p.code_points for p in find('4').problems):g} points") != students:
        raise SystemExit(f"Not every submission got full marks:\n{run.output}")
    yield _row(f"`grade 4`, {students} submissions", run, run) | {"Warm, s": ""}


def building() -> Iterator[Row]:
    """These take too long to run twice, so each runs cold."""
    for arguments in (["site", "--fresh"], ["site"], ["test"]):
        with empty_cache() as cache:
            run = measure([*COMMAND, *arguments], cache)
        yield {"What": f"`{' '.join(arguments)}`", "Cold, s": run.seconds, "Peak MB": run.megabytes}


def _row(name: str, cold: Measured, warm: Measured) -> Row:
    return {"What": name, "Cold, s": cold.seconds, "Warm, s": warm.seconds, "Peak MB": cold.megabytes}
