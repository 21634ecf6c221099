import re

import pytest

from tools.book import freeze
from tools.book.execution import execute
from tools.book.lessons import lessons
from tools.checks import expected, lesson_code, typed_numbers
from trialbook.commands.project import ROOT
from trialbook.tables.catalog import catalog


def each(chosen):
    return pytest.mark.parametrize("lesson", chosen, ids=lambda lesson: lesson.name)


def downloaded(lesson):
    return [name for name in lesson.tables if catalog()[name]["kind"] == "downloaded"]


@each(lessons())
def test_its_numbers_and_claims_are_computed_again(lesson, real):
    for name in downloaded(lesson):
        real(name)
    run = execute(lesson, {"TRIALBOOK_STAND_INS": "0"})
    assert expected.faults(run.records, expected.read(lesson)) == []
    assert run.printed("stderr") == ""


@each(list(filter(downloaded, lessons())))
def test_it_runs_on_stand_ins_and_says_so_at_the_top(lesson):
    run = execute(lesson, {"TRIALBOOK_STAND_INS": "1"})
    top = "".join(output.get("text", "") for output in run.notebook.cells[0].outputs)
    assert all(f"'{name}' is a simulated stand-in" in top for name in downloaded(lesson))
    assert run.printed("stderr") == ""


@each(lessons())
def test_the_published_numbers_are_current_and_as_expected(lesson):
    assert not freeze.is_stale(lesson), "run `python course.py site`, and commit _freeze/"
    assert expected.faults(freeze.records(lesson), expected.read(lesson)) == []


@each(lessons())
def test_no_result_is_typed(lesson):
    assert typed_numbers.faults(lesson) == []


@each(lessons())
def test_its_code_passes_ruff(lesson):
    assert lesson_code.faults(lesson) == []


@each(lessons())
def test_what_its_widgets_show_is_claimed(lesson):
    assert lesson_code.unclaimed_widgets(lesson) == []


@each(lessons())
def test_no_value_was_rounded_before_it_is_set_beside_an_outside_one(lesson):
    values = freeze.records(lesson)["values"]
    for row in expected.read(lesson):
        digits, value = len(row["value"].partition(".")[2]), values[row["name"]]["value"]
        if row["origin"] != "snapshot" and digits > 2 and abs(value) > 1:  # a share of draws may be round
            assert round(value, digits - 1) != value, f"{row['name']} would be padded with zeros"


@each(lessons())
def test_every_tolerance_has_a_reason_and_every_outside_value_a_label(lesson):
    rows = expected.read(lesson)
    assert all(row["reason"] and (row["origin"] == "snapshot" or row["label"]) for row in rows)


@each(lessons())
def test_the_freeze_holds_no_warning_path_or_progress_bar(lesson):
    frozen = (freeze.folder(lesson) / "execute-results" / "html.json").read_text(encoding="utf-8")
    debris = r"cell-output-stderr|site-packages|/tmp/|/home/|/Users/|it/s\]"
    debris += r"|jupyter\.widget|np\.float64|stand-in here"
    assert not re.findall(f"{debris}|{re.escape(ROOT.as_posix())}/", frozen)


def test_no_two_figures_share_a_label():
    labels = [cell.label for lesson in lessons() for cell in lesson.cells if cell.label.startswith("fig-")]
    assert [label for label in labels if labels.count(label) > 1] == []  # Quarto would link to the wrong one


def test_no_lesson_imports_what_a_student_lacks():
    assert [each.name for each in lessons() if re.search(r"(?m)^\s*(from|import) tools\b", each.source)] == []
