"""The autograder to upload to Gradescope, and what it runs there."""

import json
import multiprocessing
import os
import pickle
import re
import shutil
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle

from tools.book.kit import build_wheel, write_downloads
from tools.grading.intake.attempts import counting, fault_of, files_with
from tools.grading.intake.matching import Person, id_notes
from tools.grading.intake.submissions import gather
from tools.grading.running.autograder import keys_of, mark
from tools.grading.running.limits import Limits
from tools.grading.running.session import Room
from tools.sets.judging import Names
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

if __name__ == "__main__":
    run(Path(__file__).resolve().parents[1])
"""


def write_upload(master: Master, data: list[Path], path: Path) -> None:
    """Otter's set-up scripts, with our two wheels, our pins, the master and the files of its tables."""
    from otter import generate  # slow to import, and not needed for marking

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
    path, data = next(files.glob("*.md")), files / "data" if (files / "data").is_dir() else None
    users = json.loads((folder / "submission_metadata.json").read_text(encoding="utf-8")).get("users", [])
    ids = [str(user[field]) for user in users for field in ("sid", "email") if user.get(field)]
    master, text = read(path), path.read_bytes()
    path.unlink()  # Gradescope's container is the only sandbox there
    try:
        with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as compiled:
            room = Room(None, Limits(), Path(compiled), data)
            os.environ |= room.variables(room.compiled)
            results = _results(master, folder / "submission", ids, room)
    finally:
        path.write_bytes(text)
    write(folder / "results" / "results.json", json.dumps(SETTINGS | results, indent=1))


def _results(master: Master, source: Path, ids: list[str], room: Room) -> dict[str, Any]:
    person = Person("", uploads=gather(source))
    upload = counting(master, person)
    if fault := fault_of(master, upload):
        return {"score": 0, "output": fault}
    typed = upload.typed_id
    # An instructor's trial run has no user.
    student = typed if not ids or plain_id(typed) in map(plain_id, ids) else ids[0]
    outcome = mark(master, upload.cells, files_with(upload, person, []), student, room, _slim_keys)
    notes = id_notes(typed, student) + outcome.notes
    print(*outcome.flags)  # for the staff alone
    if outcome.marks is None:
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
    # An error's text waits too, for it could show what a test asked.
    errors = {"name": "Errors", "output": "\n".join(outcome.errors), "visibility": "after_published"}
    notes.append(f"Your notebook was run. Cells that failed or ran out of time: {len(outcome.errors)}.")
    return {"output": "\n".join(notes), "tests": [*tests, errors] if outcome.errors else tests}


def _slim_keys(master: Master) -> dict[int, Names]:
    """Gradescope gives 768 MB, so the keys come from a process that ends before the notebook starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pickle.loads(pool.submit(_packed_keys, master).result())


def _packed_keys(master: Master) -> bytes:
    tests = {problem.number: re.findall(r"\w+", problem.source("test")) for problem in master.autograded}
    return cloudpickle.dumps(
        {n: {name: key[name] for name in tests[n] if name in key} for n, key in keys_of(master).items()}
    )
