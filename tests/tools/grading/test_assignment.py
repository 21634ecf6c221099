import json
import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from grading import command, small, solved
from tools.sets.notebooks import student_notebook
from trialbook.problems import student_rng

pytestmark = pytest.mark.xdist_group("assignment")


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    return small(tmp_path_factory.mktemp("master"))


@pytest.fixture(scope="module")
def assigned(master, tmp_path_factory):
    folder = tmp_path_factory.mktemp("assigned")
    assert command("assign", master.path, "--to", folder).returncode == 0
    return folder


def test_assign_gives_students_their_notebook_alone(assigned, master):
    (handout,) = (assigned / "student").iterdir()
    assert nbformat.read(handout, 4) == student_notebook(master)
    solutions = nbformat.read(assigned / "instructor" / "04-stroop-solutions.ipynb", 4)
    assert any(cell.source.startswith("It is ") and "{" not in cell.source for cell in solutions.cells)
    for occupied in (assigned, assigned / "student" / "more"):
        assert command("assign", master.path, "--to", occupied).returncode == 1
    assert list((assigned / "student").iterdir()) == [handout]


def test_the_gradescope_upload_grades_under_the_id_that_gradescope_knows(assigned, master, tmp_path):
    with zipfile.ZipFile(assigned / "instructor" / "04-stroop-gradescope.zip") as upload:
        upload.extractall(tmp_path / "source")
    environment = (tmp_path / "source" / "environment.yml").read_text()
    assert "python=3.12" in environment
    wheels = sorted((tmp_path / "source" / "files").glob("*.whl"))
    assert [wheel.name.split("-")[0] for wheel in wheels if wheel.name in environment] == [
        "trialbook",
        "trialbook_tools",
    ]
    assert "otter-grader==" in (tmp_path / "source" / "files" / "pins.txt").read_text()
    (tmp_path / "submission").mkdir()
    look = f"Path({str(tmp_path / 'source/files/04-stroop.md')!r}).read_text()"
    copied = solved(master, "s2", edit=("2 * drawn", str(2 * student_rng("s2", "draw").random())), after=look)
    (tmp_path / "submission" / "work.ipynb").write_text(copied)
    for wheel in wheels:
        shutil.unpack_archive(wheel, tmp_path / "installed", "zip")
    from_wheels = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    users = {"users": [{"sid": "s1", "email": "ada@example.edu"}]}
    (tmp_path / "submission_metadata.json").write_text(json.dumps(users))
    subprocess.run(
        [sys.executable, tmp_path / "source" / "run_otter.py"],
        env=from_wheels,
        check=True,
        capture_output=True,
    )
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert [test.get("score") for test in results["tests"]] == [1, 0, None]
    assert "FileNotFoundError" in results["tests"][-1]["output"]
    assert "was run under 's1'" in results["output"]
