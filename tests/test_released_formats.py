"""What users stored with release 0.1.0 still works. The fixtures were made by that release."""

import shutil
import subprocess
import sys
import zipfile

import nbformat
import pandas as pd
import pytest

from fixtures import FIXTURES
from grading import gradebook, page, table, type_in
from tools.book.execution import printed, run_cells
from tools.grading.finishing import finish
from tools.grading.grades.folder import opened
from tools.grading.marking import views
from trialbook.commands.project import Refusal

RELEASED = FIXTURES / "0.1.0"


def test_a_class_notebook_runs_unchanged():
    notebook = nbformat.read(RELEASED / "02-brightness.ipynb", 4)
    run_cells(notebook, {})
    assert [text for cell in notebook.cells if (text := printed(cell, "stderr"))] == []
    assert "0.236" in str([cell.get("outputs") for cell in notebook.cells])  # lme4's slope


def test_a_solved_problem_notebook_keeps_its_marks(tmp_path):
    handed_in = tmp_path / "in"
    handed_in.mkdir()
    shutil.copy(RELEASED / "02-brightness-problems.ipynb", handed_in / "s1234567.ipynb")
    subprocess.run(
        [sys.executable, "-m", "trialbook", "grade", "2", handed_in, "--to", tmp_path / "out"], check=True
    )
    now, then = (pd.read_csv(folder / "gradebook.csv") for folder in (tmp_path / "out", RELEASED / "grades"))
    marks = then.select_dtypes("number").dropna(axis=1)
    assert marks.to_numpy().max() == 13 and now[marks.columns].equals(marks)


@pytest.fixture
def grades(tmp_path):
    return shutil.copytree(RELEASED / "grades", tmp_path / "grades")


def test_a_grades_folder_with_typed_marks_can_be_finished(grades):
    typed = {"written 1": "2", "written 3": "2,5", "written 4": "0", "written 5": "1", "code 2": "3"}
    type_in(grades, {("s1234567", column): text for column, text in typed.items()}, delimiter=";")
    saved = (grades / "gradebook.csv").read_bytes()
    assert finish(grades) == 1
    type_in(grades, {("s1234567", "written 6"): "4"})
    assert finish(grades) == 0
    assert [row["total (of 25)"] for row in table(grades / "grades-import.csv")] == ["21.5"]
    assert (grades / "gradebook-0.1.0.csv").read_bytes() == saved
    with zipfile.ZipFile(grades / "feedback.zip") as archive:
        text = page(archive.read(*archive.namelist())).get_text()
    assert "21.5 of 25" in text and "Your own observer" in text


def test_a_grades_folder_can_be_marked(grades):
    with opened(grades) as record:
        problems, answer = views.state(record)["problems"], views.answer(record, record.rows[1], 3)
    assert [[points for points, _ in each["rubric"]] for each in problems][-2:] == [[1], [2, 1, 1]]
    assert "A made-up written answer." in answer["html"] and "by_observer" in answer["html"]


def test_a_students_several_rows_become_the_one_that_was_marked(grades):
    (row,) = table(grades / "gradebook.csv")
    rows = [row | {"file": "a.ipynb", "written 1 (of 2)": "1"}, row | {"written 1 (of 2)": "2"}]
    type_in(grades, {}, rows)
    with pytest.raises(Refusal, match="lines 2 and 3"):
        finish(grades)
    type_in(grades, {}, [rows[0], row])
    finish(grades)
    assert gradebook(grades)["s1234567"]["file"] == "a.ipynb"
