import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat import v4

import trialbook as tb
from tools.grading import submissions
from tools.grading.roster import identify, read_roster
from tools.sets import masters
from tools.sets.notebooks import PROMPT, student_notebook
from trialbook.commands.project import Refusal
from trialbook.problems import student_rng

pytestmark = pytest.mark.xdist_group("grading")

MASTER = """\
# Small

```python given
import trialbook as tb

people = tb.load("sleep").id
```

## Count {analysis}

Give `rows`.

```python starter
rows = ...
```

### Solution

Count.

```python answer
rows = len(people)
```

```python test
award(1, close(rows, max(0, key.rows)), "Count them all.")
```

## Draw {analysis}

Give `doubled`, and explain.

```python given
drawn = student_rng(STUDENT_ID, "draw").random()
```

```python starter
doubled = ...
```

### Solution

It is `{2 * drawn:.3f}`.

```python answer
doubled = 2 * drawn
```

```python test
award(2, close(doubled, key.doubled, 1e-6), "Use your own draw.")
```

### Rubric

- (3) Explains why there are `{rows}` rows.
"""
PICTURE = "data:image/png;base64,AAAA"
MARKUP = "=1+1 <script>alert(1)</script>"


def command(*arguments):
    words = [sys.executable, "-m", "trialbook", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, encoding="utf-8")


def solved(master, student, *, between=None, after=None, written="Because."):
    """A student's notebook with the right answers, and perhaps a cell after the first or the last."""
    notebook = student_notebook(master)
    answers = {problem.source("starter"): problem.source("answer") for problem in master.autograded}
    cells = []
    for cell in notebook.cells:
        first = cell.source == master.autograded[0].source("starter")
        cell.source = answers.get(cell.source, cell.source).replace(PROMPT, written)
        cell.source = cell.source.replace('STUDENT_ID = ""', f"STUDENT_ID = {student!r}")
        cells += [cell, v4.new_code_cell(between)] if first and between else [cell]
    notebook.cells = [*cells, v4.new_code_cell(after or "")]
    return notebook


def gradebook(folder):
    with (folder / "gradebook.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = tmp_path_factory.mktemp("master") / "small.md"
    path.write_text(MASTER, encoding="utf-8")
    return masters.read(path)


@pytest.fixture(scope="module")
def batch(small, tmp_path_factory):
    """One zip as Canvas exports it, with everything that goes wrong, graded once."""
    foreign = solved(small, "s1", after="open = max = 3", written=f"![photo]({PICTURE})")
    foreign.metadata = {"kernelspec": {"name": "conda-env-other", "display_name": "Other"}}
    shuffled = solved(small, "s6")
    shuffled.cells = [cell for cell in shuffled.cells if "drawn =" not in cell.source][::-1]
    shuffled.cells.append(v4.new_code_cell("rows = len(people)"))
    corrected = solved(small, "s7", between="rows = 0", after="rows = len(people)", written=MARKUP)
    copied = f"doubled = {2 * student_rng('s1', 'draw').random()}"
    files = {
        "garcíazoë_1_11_s1.ipynb": foreign,
        "loop_2_12_s2.ipynb": solved(small, "s2", between="while True: print('again')"),
        "crash_3_13_s3.ipynb": solved(small, "s3", between="import os; os._exit(1)"),
        "syntax_LATE_4_14_s4.ipynb": solved(small, "s4", after="doubled = (", between="rows = 1"),
        "syntax_4_15_s4-1.ipynb": student_notebook(small),
        "essay_5_16_s5.ipynb": "Dear instructor",
        "shuffled_6_17_s6.ipynb": shuffled,
        "=1+1<b>_7_18_s7.ipynb": corrected,
        "copier_8_19_s8.ipynb": solved(small, "s1", after=copied),
        "stubborn_9_20_s9.ipynb": solved(small, "s9", between="sum(range(10**15))"),
    }
    folder = tmp_path_factory.mktemp("batch")
    with zipfile.ZipFile(folder / "submissions.zip", "w") as archive:
        for name, work in files.items():
            archive.writestr(name, work if isinstance(work, str) else json.dumps(work))
    before = (folder / "submissions.zip").read_bytes()
    done = command("grade", small.path, folder / "submissions.zip", "--to", folder / "out", "--limit", 8)
    assert (done.returncode, done.stderr) == (0, "")
    assert (folder / "submissions.zip").read_bytes() == before
    assert len(gradebook(folder / "out")) == len(files)
    return folder / "out"


@pytest.mark.parametrize(
    ("file", "total", "reason"),
    [
        ("s1.", "3", None),
        ("s2.", "3", "Code cell 4 ran out of time"),
        ("s3.", "3", "Code cell 4 crashed Python"),
        ("s4.", "2", "Code cell 7 failed with SyntaxError"),
        ("s4-1.", "0", "Is from the same student as syntax_LATE_4_14_s4.ipynb"),
        ("s5.", "", "not a Jupyter notebook"),
        ("s6.", "1", "NameError: name 'drawn' is not defined"),
        ("s7.", "3", None),
        ("s8.", "1", "gives the id 's1', and was run under 's8'"),
        ("s9.", "3", "Code cell 4 crashed Python or could not be stopped"),
    ],
)
def test_each_submission_gets_the_credit_it_earned_and_a_reason(batch, file, total, reason):
    (row,) = [row for row in gradebook(batch) if f"_{file}" in row["file"]]
    assert row["code total (of 3)"] == total
    assert reason in row["notes"] if reason else not row["notes"]


def test_names_and_answers_stay_text(batch):
    rows = gradebook(batch)
    assert {"garcíazoë", "'=1+1<b>"} <= {row["name"] for row in rows}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]
    written = page(batch / "written-answers.html")
    feedback = page(batch / next(row["feedback"] for row in rows if "<b>" in row["name"]))
    assert MARKUP in [answer.get_text() for answer in written.select(".answer")]
    assert "=1+1<b>" in feedback.get_text()
    assert not written.select("script, b") + feedback.select("script, b")


def test_the_marker_sees_a_rubrics_values_and_a_picture_pasted_in_colab(batch):
    written = page(batch / "written-answers.html")
    assert f"why there are {len(tb.load('sleep'))} rows" in written.select_one(".rubric").get_text()
    assert [picture["src"] for picture in written.select("img")] == [PICTURE]
    assert "base64" not in written.get_text()


@pytest.mark.parametrize(
    "line", ["%pip install x", "pip install x", "!python -m pip uninstall -y x", "!apt-get -y install x"]
)
def test_a_notebook_installs_nothing(line):
    assert submissions.portable(f"x = 1  # no pip install\n{line}") == "x = 1  # no pip install\npass"


def test_a_failure_of_the_key_is_quoted_to_the_instructor_alone(small, tmp_path):
    (tmp_path / "small.md").write_text(
        MASTER.replace("2 * drawn\n", "2 * secret_step\n").replace("`{rows}`", "")
    )
    nbformat.write(solved(small, "s1"), tmp_path / "s1.ipynb")
    command("grade", tmp_path / "small.md", tmp_path / "s1.ipynb", "--to", tmp_path / "out")
    (row,) = gradebook(tmp_path / "out")
    assert (row["code total (of 3)"], "secret_step" in row["notes"]) == ("", True)
    feedback = page(tmp_path / "out" / row["feedback"]).get_text()
    assert "Not marked" in feedback and "secret_step" not in feedback


def test_feedback_gives_the_hint_and_neither_the_test_nor_another_student(batch):
    texts = {row["name"]: page(batch / row["feedback"]).get_text() for row in gradebook(batch)}
    assert "Use your own draw." in texts["copier"]
    assert not [text for text in texts.values() if "key." in text or ".ipynb" in text]


def test_a_gradebook_with_marks_in_it_is_never_overwritten(batch, small):
    before = (batch / "gradebook.csv").read_bytes()
    done = command("grade", small.path, batch.parent / "submissions.zip", "--to", batch)
    assert done.returncode == 1
    assert "is not empty" in done.stderr
    assert (batch / "gradebook.csv").read_bytes() == before


def test_a_students_own_data_folder_costs_nothing_and_a_blank_function_is_called_missing(tmp_path, real):
    real("stroop")
    stroop = masters.find("4")
    notebook = solved(stroop, "s1", after=stroop.problems[0].source("starter"))
    notebook.cells.insert(0, v4.new_code_cell("import os\nos.environ['TRIALBOOK_DATA'] = 'my laptop'"))
    nbformat.write(notebook, tmp_path / "s1.ipynb")
    command("grade", 4, tmp_path / "s1.ipynb", "--to", tmp_path / "out")
    (row,) = gradebook(tmp_path / "out")
    assert (row["code 1 (of 3)"], row["code 3 (of 3)"], row["notes"]) == ("0", "3", "")
    remarks = page(tmp_path / "out" / row["feedback"]).select("td:last-child")
    assert remarks[0].get_text() == "An answer is missing."


def test_work_on_stand_ins_is_reported_and_marked_right(tmp_path):
    stroop = masters.find("4")
    notebook = solved(stroop, "s1")
    (loading,) = [cell for cell in notebook.cells if "tb.load" in cell.source]
    loading.outputs = [v4.new_output("stream", text="'stroop' is a simulated stand-in here: results will")]
    (tmp_path / "in").mkdir()
    nbformat.write(notebook, tmp_path / "in" / "s1.ipynb")
    before = (tmp_path / "in" / "s1.ipynb").read_bytes()
    (tmp_path / "roster.csv").write_text("name,student_id\nAda,s1\nBo,s2\n")
    command("grade", 4, tmp_path / "in", "--to", tmp_path / "out", "--roster", tmp_path / "roster.csv")
    ada, bo = gradebook(tmp_path / "out")
    full = f"{sum(problem.code_points for problem in stroop.problems):g}"
    assert (ada["name"], ada[f"code total (of {full})"]) == ("Ada", full)
    assert ada["notes"] == "Done on stand-in data, and graded on the same stand-ins."
    assert (bo[f"code total (of {full})"], bo["notes"]) == ("", "Nothing was handed in.")
    assert [path.read_bytes() for path in (tmp_path / "in").iterdir()] == [before]


@pytest.fixture(scope="module")
def assigned(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("assigned")
    assert command("assign", small.path, "--to", folder).returncode == 0
    return folder


def test_assign_gives_students_their_notebook_alone(assigned, small):
    (handout,) = (assigned / "student").iterdir()
    assert nbformat.read(handout, 4) == student_notebook(small)
    solutions = nbformat.read(assigned / "instructor" / "small-solutions.ipynb", 4)
    assert any(cell.source.startswith("It is ") and "{" not in cell.source for cell in solutions.cells)
    for occupied in (assigned, assigned / "student" / "more"):
        assert command("assign", small.path, "--to", occupied).returncode == 1
    assert list((assigned / "student").iterdir()) == [handout]


def test_the_gradescope_upload_grades_under_the_id_that_gradescope_knows(assigned, small, tmp_path):
    with zipfile.ZipFile(assigned / "instructor" / "small-gradescope.zip") as upload:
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
    copied = solved(small, "s2", after=f"doubled = {2 * student_rng('s2', 'draw').random()}")
    nbformat.write(copied, tmp_path / "submission" / "work.ipynb")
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
    assert [test["score"] for test in results["tests"]] == [1, 0]
    assert "was run under 's1'" in results["output"]


ROSTER = "Student;ID;SIS User ID\nPoints Possible;;\nNg, Zoë;101.0;007\nOkafor, Ben;102;b2\n"


@pytest.mark.parametrize(
    ("path", "typed", "with_roster", "student_id"),
    [
        ("ngzo_101_5_small-problems.ipynb", "b2", True, "007"),
        ("Zoë Ng_9_assignsubmission_file_/work.ipynb", "b2", True, "007"),
        ("export/Zoë Ng_9_assignsubmission_file_b2.ipynb", "b2", True, "007"),
        ("7.ipynb", "", True, "007"),
        ("stranger_999_5_b2.ipynb", "b2", True, "b2"),
        ("ngzo_101_5_s1-2.ipynb", "b2", False, "s1"),
        ("ngzo_101_5_set_S1_final.ipynb", "s1", False, "s1"),
        ("ngzo_101_5_small-problems.ipynb", "s1", False, "s1"),
        ("ngzo_101_5_small-problems.ipynb", "", False, "ngzo"),
        ("s1/small-problems.ipynb", "b2", False, "s1"),
        ("s1 (2).ipynb", "b2", False, "s1"),
        ("s12.ipynb", "s1", False, "s12"),
    ],
)
def test_the_id_comes_from_the_roster_or_the_files_name(
    small, tmp_path, path, typed, with_roster, student_id
):
    with zipfile.ZipFile(tmp_path / "batch.zip", "w") as archive:
        archive.writestr(path, json.dumps(solved(small, typed)))
        archive.writestr("zzz.txt", "")
        archive.writestr("__MACOSX/._clutter.ipynb", "")
    (tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8-sig")
    roster = read_roster(tmp_path / "roster.csv", "SIS User ID") if with_roster else []
    found, _ = submissions.gather(tmp_path / "batch.zip")
    identify(found, small.name, roster)
    assert found.student_id == student_id
    assert bool(found.flags) == path.startswith("stranger")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROSTER, "--id-column"),
        ("name,student_id\nAda,s1\nBo,S1\n", "to two students"),
        ("name,student_id\nAda,1.23457E+11\n", "a spreadsheet has turned"),
        ("", "needs the names of its columns"),
        ("name,student_id\n", "has no ids"),
    ],
)
def test_a_doubtful_roster_is_refused(tmp_path, text, cause):
    (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        read_roster(tmp_path / "roster.csv")


def test_a_zipped_notebook_is_read_and_a_huge_one_is_not(small, tmp_path):
    with zipfile.ZipFile(tmp_path / "s1.zip", "w") as archive:
        archive.writestr("work/s1.ipynb", json.dumps(solved(small, "s1")))
    with zipfile.ZipFile(tmp_path / "s2.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("s2.ipynb", " " * (submissions.MEGABYTES * 10**6 + 1))
    zipped, huge = submissions.gather(tmp_path)
    assert zipped.typed_id == "s1"
    assert huge.notebook is None
    assert "is over 20 MB" in huge.notes[0]
