import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from nbformat import v4

from grading import MASTER, command, gradebook, page, small, solved
from tools.grading.running.autograder import portable
from tools.grading.running.limits import Limits
from tools.grading.running.session import Room, session
from tools.sets import masters

VALUES = [
    "(1, 2.5, None, 'a', True, ..., {3}, {(1, 2): [np.float32(0.5)]})",
    "np.arange(6).reshape(2, 3)",
    "pd.Series([1.5, np.nan], pd.MultiIndex.from_tuples([('a', 1), ('b', 2)], names=['x', 'y']), name='z')",
    "pd.DataFrame({'id': [1, 2], 'word': ['a', 'b'], 3: [0.5, 1]}, index=[7, 8])",
    "pd.Series([1, 2], [pd.Interval(0, 1), pd.Interval(1, 2)])",
]


def test_answers_leave_the_kernel_as_the_same_data_and_other_objects_stay_in_it(tmp_path):
    with session(Room(None, Limits(), tmp_path, None), {}, {}) as kernel:
        run, value = partial(kernel.ask, "run"), partial(kernel.ask, "value")
        assert run("import numpy as np, pandas as pd\n%matplotlib inline\n%time x = 1\ndisplay(x)") == []
        for code in VALUES:
            run(f"x = {code}")
            assert repr(value("x")) == repr(eval(code.replace("np.float32", ""), {"np": np, "pd": pd}))
        run(
            "class Model:\n    __array_interface__ = {}\n"
            "    def sd(self, group): return len(group)\nx = Model()"
        )
        assert value("x").sd("id") == 2
        assert not hasattr(value("x"), "__array_interface__")


@pytest.mark.parametrize(
    "line",
    [
        "%pip install x",
        "pip install x",
        "!python -m pip uninstall -y x",
        "!apt-get -y install x",
        "up = files.upload()",
    ],
)
def test_a_notebook_sets_nothing_up(line):
    assert portable(f"x = 1  # no pip install\n{line}", {}) == "x = 1  # no pip install\npass"


@pytest.mark.parametrize("path", ["'d.csv'", '"../data/d.csv"', r"r'C:\Users\me\d.csv'"])
def test_a_file_that_was_handed_in_is_found_wherever_the_student_kept_it(path):
    assert eval(portable(f"[{path}, 'old.csv']", {"d.csv": b""})) == ["d.csv", "old.csv"]


def test_a_failure_of_the_key_is_quoted_to_the_instructor_alone(tmp_path):
    (tmp_path / "s1.ipynb").write_text(solved(small(tmp_path), "s1"))
    broken = small(tmp_path, MASTER.replace("2 * drawn\n", "2 * secret_step\n"))
    command("grade", broken.path, tmp_path / "s1.ipynb", "--to", tmp_path / "out")
    row = gradebook(tmp_path / "out")["s1"]
    assert (row["code total"], "secret_step" in row["notes"]) == ("", True)
    feedback = (tmp_path / "out" / row["feedback"]).read_text()
    assert "Not marked" in feedback and "secret_step" not in feedback


def test_a_real_set_with_a_blank_function_a_data_folder_of_ones_own_and_stand_ins(tmp_path, real):
    real("stroop")
    stroop, first = masters.find("4"), masters.find("4").problems[0]
    blank = json.loads(solved(stroop, "s1", edit=(first.source("answer"), first.source("starter"))))
    blank["cells"].insert(0, v4.new_code_cell("import os\nos.environ['TRIALBOOK_DATA'] = 'my laptop'"))
    stood_in = json.loads(solved(stroop, "s2"))
    (loading,) = [cell for cell in stood_in["cells"] if "tb.load" in cell["source"]]
    loading["outputs"] = [v4.new_output("stream", text="'stroop' is a simulated stand-in here: results will")]
    (tmp_path / "in").mkdir()
    for name, notebook in (("s1", blank), ("s2", stood_in)):
        (tmp_path / "in" / f"{name}.ipynb").write_text(json.dumps(notebook))
    command("grade", 4, tmp_path / "in", "--to", tmp_path / "out", "--jobs", 1)
    one, other = gradebook(tmp_path / "out").values()
    assert (one["code 1"], one["code 3"], one["notes"]) == ("0", "3", "")
    remarks = page((tmp_path / "out" / one["feedback"]).read_text()).select("td:last-child")
    assert remarks[0].get_text().strip() == "Not answered yet."
    assert float(other["code total"]) == sum(problem.code_points for problem in stroop.problems)
    assert other["notes"] == "Done on stand-in data, and graded on the same stand-ins."
