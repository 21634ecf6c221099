"""What users stored with release 0.1.0 still works. The fixtures were made by that release."""

import shutil
import subprocess
import sys

import nbformat
import pandas as pd

from fixtures import FIXTURES
from tools.book.execution import printed, run_cells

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
