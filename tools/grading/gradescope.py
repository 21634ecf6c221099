"""The autograder to upload to Gradescope, and what it runs there."""

import json
import os
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from otter import generate

from tools.book.kit import build_wheel, write_downloads
from tools.grading.autograder import mark
from tools.grading.roster import id_notes
from tools.grading.submissions import gather
from tools.sets.masters import Master, read
from trialbook.commands.project import ROOT, write
from trialbook.problems import plain_id

THERE = "/autograder/source/files"
PINS = "requirements.txt"
SETTINGS = {"output_format": "text", "stdout_visibility": "hidden"}
# Otter's own script has no time limit, and knows nothing of a student's id.
SCRIPT = """\
from pathlib import Path

from tools.grading.gradescope import run

run(Path(__file__).resolve().parents[1])
"""


def write_upload(master: Master, data: list[Path], path: Path) -> None:
    """Otter's set-up scripts, with our two wheels, our pins, the master and the files of its tables."""
    with TemporaryDirectory(prefix="trialbook-") as scratch, chdir(scratch):
        for folder in ("notebooks", "data"):
            Path(folder).mkdir()
        write_downloads(Path.cwd())
        build_wheel(shutil.copytree(ROOT / "tools", Path("tools").resolve()), Path.cwd())
        wheels = sorted(path.name for path in Path().glob("*.whl"))
        pins = (path.read_text(encoding="utf-8") for path in (ROOT / PINS, ROOT / "tools" / PINS))
        write(Path("pins.txt"), "".join(pins))
        shutil.copyfile(master.path, master.path.name)
        for file in data:
            shutil.copyfile(file, Path("data") / file.name)
        write(Path("requirements.txt"), f"-c {THERE}/pins.txt\n" + "".join(f"{THERE}/{w}\n" for w in wheels))
        generate.main(python_version="3.12", files=[*wheels, "pins.txt", master.path.name, "data"])
        with zipfile.ZipFile("autograder.zip") as plain, zipfile.ZipFile(path, "x") as ours:
            for member in plain.infolist():
                ours.writestr(member, SCRIPT if member.filename == "run_otter.py" else plain.read(member))


def run(folder: Path) -> None:
    """Grade the submission in a folder that is laid out as Gradescope's /autograder is."""
    files = folder / "source" / "files"
    if (files / "data").is_dir():
        os.environ["TRIALBOOK_DATA"] = str(files / "data")
    users = json.loads((folder / "submission_metadata.json").read_text(encoding="utf-8")).get("users", [])
    ids = [str(user[field]) for user in users for field in ("sid", "email") if user.get(field)]
    results = _results(read(next(files.glob("*.md"))), folder / "submission", ids)
    write(folder / "results" / "results.json", json.dumps(SETTINGS | results, indent=1))


def _results(master: Master, source: Path, ids: list[str]) -> dict[str, Any]:
    found = [each for each in gather(source) if each.notebook]
    if len(found) != 1 or not (notebook := found[0].notebook):
        return {
            "score": 0,
            "output": f"Hand in one notebook. This submission has {len(found)} that can be read.",
        }
    typed = found[0].typed_id
    # An instructor's trial run has no user.
    student = typed if not ids or plain_id(typed) in map(plain_id, ids) else ids[0]
    outcome = mark(master, notebook, student)
    notes = id_notes(typed, student) + outcome.notes
    if outcome.marks is None:
        print(*outcome.flags)  # for the staff alone
        return {"score": 0, "output": "\n".join(notes)}
    tests = [
        {
            "name": f"Problem {problem.number}. {problem.title}",
            "score": outcome.marks[problem.number].points,
            "max_score": problem.code_points,
            "output": " ".join(outcome.marks[problem.number].remarks),
            "visibility": "after_published",
        }
        for problem in master.autograded
    ]
    # An error's text waits too, for a notebook could put the tests into it.
    errors = {"name": "Errors", "output": "\n".join(outcome.errors), "visibility": "after_published"}
    notes.append(f"Your notebook was run. Cells that failed or ran out of time: {len(outcome.errors)}.")
    return {"output": "\n".join(notes), "tests": [*tests, errors] if outcome.errors else tests}
