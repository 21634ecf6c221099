"""The `assign` command: a folder for the students, and one for the instructor."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.grading.editions import remember
from tools.grading.gradescope import write_upload
from tools.sets.masters import Master
from tools.sets.notebooks import solution_notebook, student_notebook
from trialbook.commands.handout import put
from trialbook.commands.project import Refusal
from trialbook.tables.catalog import download


def assign(master: Master, to: Path) -> None:
    require_empty(to)
    stand_ins = os.environ.get("TRIALBOOK_STAND_INS") == "1"
    data = [] if stand_ins else [file for table in master.tables for file in download(table).values()]
    print("Working the solutions", flush=True)
    with TemporaryDirectory(prefix="trialbook-") as scratch:
        student, instructor = Path(scratch) / "student", Path(scratch) / "instructor"
        put(student_notebook(master), student / f"{master.name}-problems.ipynb")
        put(solution_notebook(master), instructor / f"{master.name}-solutions.ipynb")
        write_upload(master, data, instructor / f"{master.name}-gradescope.zip")
        for folder in (student, instructor):
            shutil.copytree(folder, to / folder.name)
    remember(master)
    print(f"Hand out {to / 'student'}. Keep {to / 'instructor'} to yourself: it holds the solutions.")


def require_empty(folder: Path) -> None:
    """Refuse a folder in which work could be overwritten, or which goes to students."""
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty, and nothing is ever overwritten. Give a new folder with --to.")
    for around in (folder.resolve(), *folder.resolve().parents):
        if around.name == "student" and any(around.glob("*-problems.ipynb")):
            raise Refusal(f"{folder} is inside a folder that goes to students. Give another with --to.")
