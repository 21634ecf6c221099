import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trialbook as tb
from tools.book.lessons import lessons
from tools.checks.set_checks import reading_faults, running_faults
from tools.sets import masters
from tools.sets.judging import close, same
from trialbook.commands.project import Refusal
from trialbook.problems import FAILED, PASSED, WAITING, check, student_rng
from trialbook.tables.download import DataUnavailable

each_master = pytest.mark.parametrize("path", masters.paths(), ids=lambda path: path.stem)


def edited(tmp_path, *changes):
    text = masters.find("2").path.read_text(encoding="utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (tmp_path / "02-edited.md").write_text(text, encoding="utf-8")
    return masters.read(tmp_path / "02-edited.md")


def test_lessons_1_to_15_have_a_set_and_there_are_two_exams():
    wanted = {lesson.name for lesson in lessons() if lesson.number <= 15} | {"midterm", "final"}
    assert wanted <= {path.stem for path in masters.paths()}


@each_master
def test_a_master_reads_clean(path):
    assert reading_faults(masters.read(path)) == []


@each_master
def test_right_answers_earn_everything_and_wrong_or_none_do_not(path, real):
    master = masters.read(path)
    try:
        for table in master.tables:
            tb.load(table, stand_in=False)
    except DataUnavailable:
        assert running_faults(master, real=False) == []
        for table in master.tables:
            real(table)  # skips, and names the table
    assert running_faults(master) == []


def test_the_checks_can_fail(tmp_path):
    master = edited(
        tmp_path,
        ("close(boundary, key.boundary, 0.1)", "close(boundary, key.boundary, 20)"),
        ("key.threshold, 0.05", "key.threshold, 20"),
        ("unseen_imv = ...", "unseen_imv = 0.1"),
        ("rounded(unseen_imv, key.unseen_imv, 3)", "close(unseen_imv, key.unseen_imv, 0.1)"),
        ("Fit the line, `resp ~ dist`,", "Fit the line with `tb.sample`"),
        ("assert forced_share > 0.5", "assert forced_share < 0.5"),
        ("between=(8, 24)", "between=(0, 1)"),
        ("return np.mean(draws > charge * added)", "return np.mean(draws > charge)"),
        ("The reviewer is right", "At 0.123 the reviewer is right"),
        ("practice = nested", "boundary = practice = nested"),
    )
    found = "\n".join(reading_faults(master) + running_faults(master))
    for fault in (
        "problem 1: for example, the method at line",
        "problem 2: the wrong answer at line",
        "problem 2: a neighbour's answer gets full marks",
        "problem 2: the solution fails a public check",
        "problem 2: the solution fails close(boundary",
        "problem 2: its answer `boundary` is also set in problem 3",
        "problem 4: the untouched notebook earns points",
        "problem 4: the guess {'unseen_imv': ",
        "no lesson so far shows the helper `sample`",
        "problem 4: 0.123 is typed",
        "problem 6: the claim at line",
    ):
        assert fault in found


@pytest.mark.parametrize(
    "slip",
    [
        ("### Solution", "### Solutions"),
        ("### Solution", "Solution"),
        ("### Solution", "###Solution"),
        ("```python answer", "```python anwser"),
        ("```python answer", "```python"),
        ("```python answer", "```python given"),
        ("```python starter", "```python answer"),
        ("```python starter", "``` python starter"),
        (" {analysis}", ""),
        ("award(\n    1,", "award(\n    one,"),
    ],
)
def test_a_slip_that_could_show_a_solution_is_refused_with_its_line(tmp_path, slip):
    with pytest.raises(Refusal, match=r"02-edited\.md, line \d+"):
        edited(tmp_path, slip)


@given(st.from_regex(r"[a-z][a-z0-9]{3,9}", fullmatch=True))
def test_a_students_data_do_not_depend_on_how_the_id_is_typed(student):
    draw = student_rng(student, "a").random()
    assert draw == student_rng(f" {student.upper()}@example.edu", "a").random()
    assert draw not in (student_rng(student, "b").random(), student_rng(f"{student}1", "a").random())


def test_the_graders_id_replaces_the_notebooks(monkeypatch):
    own = student_rng("s1", "a").random()
    monkeypatch.setenv("TRIALBOOK_STUDENT", "s1")
    assert student_rng("s2", "a").random() == own


@pytest.mark.parametrize(
    ("answer", "sign"),
    [
        (..., WAITING),
        *((number, PASSED) for number in (0.5, np.float32(0.5), pd.Series([0.5]))),
        *((other, FAILED) for other in (2, np.nan, "0.5", None, [0.1, 0.2], pd.DataFrame())),
    ],
)
def test_a_public_check_says_how_it_stands_and_never_raises(answer, sign, capsys):
    exec("check('x', between=(0, 1))", {"check": check, "x": answer})
    assert capsys.readouterr().out.startswith(sign)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def f(x): return ...", f"{WAITING} f is not answered yet."),
        ("def f(x): return y", f"{FAILED} Calling f gave NameError: name 'y' is not defined."),
        ("def f(x): return -x", f"{FAILED} f is not right yet. Mind the sign."),
        ("f, low = abs, ...", f"{WAITING} f can be checked once low is answered."),
    ],
)
def test_a_check_shows_the_real_error_and_its_hint_only_for_its_own_slip(code, said, capsys):
    exec(f"low = 0\n{code}\ncheck('f', lambda g: g(1) > low, hint='Mind the sign.')", {"check": check})
    assert capsys.readouterr().out.strip() == said


def test_the_first_check_of_set_4_fails_the_odds_upside_down(capsys):
    first = masters.find("4").problems[0]
    slip = first.source("answer").replace("target / (1 - target)", "(1 - target) / target")
    exec(f"{slip}\n{first.source('check')}", {"check": check, "np": np, "tb": tb})
    assert capsys.readouterr().out.startswith(FAILED)


def test_values_are_compared_by_label_and_never_broadcast():
    right = pd.Series({"a": 1.0, "b": 2.0})
    assert close({"b": 2.01, "a": 1}, right, 0.02)
    assert close(pd.Series([1.0]), 1)
    assert not close(pd.Series({"b": 1, "a": 2}), right, 0.02)
    assert not close(1.5, right, 1)
    assert not close(np.nan, 1, 1)
    assert same(" Per  Level", "per level")
    assert same(["b", "A"], {"a", "b"})
    assert not same(["a"], {"a", "b"})
