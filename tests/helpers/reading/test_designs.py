"""Files with a real design, and in the formats that labs have."""

import json
import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

import trialbook as tb
from fixtures import FIXTURES
from trialbook.reading import files as export_files

EXPORTS = FIXTURES / "exports"
COLUMNS = {"id": "subject", "condition": "cond", "rt": "rt", "correct": "acc", "rt_unit": "ms"}
HEADER = ["subject", "cond", "soa", "acc", "rt"]
FRAME = pd.read_csv(EXPORTS / "two_factors.csv")
DERIVED = {"correct": "key", "correct_key": "right_key", "rt": "pressed", "rt_start": "shown"}


def read(files, **options):
    return tb.read_trials(EXPORTS / files if isinstance(files, str) else files, **COLUMNS | options)


def assert_stated_result(trials):
    assert (set(trials.id), set(trials.resp)) == ({"1", "2"}, {1})
    assert trials.groupby("condition").rt.mean().to_dict() == pytest.approx({"a": 0.5, "b": 0.6})


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("two_factors.csv", {}),
        ("headerless.csv", {"columns": HEADER}),
        ("two_factors.csv", {"columns": HEADER}),
        ("derived.csv", DERIVED),
        ("inquisit", {}),
        ("spss.sav", {}),
        ("jatos_records.txt", {}),
        ("jatos_osweb.txt", {}),
        ("jatos_dropout.txt", {}),
        ("screens.csv", {"where": {"zone": "response"}}),
        ("screens.csv", {"where": {"zone": "not fixation"}}),
        ("three_phases.csv", {"session": "phase"}),
    ],
)
def test_each_export_gives_its_stated_result(name, options):
    assert_stated_result(read(name, **options))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("headerless.csv", {}, "has no header row.*columns="),
        ("headerless.csv", {"id": "1", "condition": "a", "correct": None, "rt": "490"}, "has no header row"),
        (
            "headerless.csv",
            {"id": None, "from_name": "{id}", "condition": "a", "rt": None, "correct": "b"},
            "no",
        ),
        ("headerless.csv", {"columns": [*HEADER, "more"]}, "has 5 values in a row, and 6"),
        ("headerless.csv", {"columns": ["subject", "cond", "acc", "rt"]}, "5 values under 4"),
        ("headerless.csv", {"columns": HEADER[:4]}, "no 'rt' among"),
        ("eprime_log.txt", {}, "raw log.*export"),
        ("screens.csv", {}, """'zone' is 'fixation'.*where={"zone": "response"}"""),
        ("screens.csv", {"correct": None}, "'zone' is 'fixation'"),
        ("undefined.csv", {}, "'acc' holds only 'undefined'.*'soa'"),
        ("derived.csv", DERIVED | {"correct_key": "cond"}, "never equals"),
        ("derived.csv", DERIVED | {"correct_key": None}, "correct_key="),
        ("two_factors.csv", {"group": "soa"}, "line 4.*another group"),
        ("two_factors.csv", {"where": {"cond": "not c"}}, "never holds 'c'"),
        ("two_factors.csv", {"where": {"cond": "> 1"}}, "no numbers"),
        ("three_phases.csv", {"session": "phase", "sessions": ["pre", "post"]}, "'followup'.*not among"),
    ],
)
def test_what_cannot_be_read_is_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        read(name, **options)


@pytest.mark.parametrize("rows", ["p1,a,yes,490\np1,b,yes,590\np1,a,yes,510", "p1,a,yes\np1,b,yes\np1,a,no"])
def test_words_that_are_data_make_no_header(tmp_path, rows):
    (tmp_path / "a.csv").write_text(rows)
    with pytest.raises(ValueError, match="has no header row"):
        tb.read_trials(tmp_path, id="p1", condition="a", correct="yes")


def test_a_header_may_share_its_words_with_its_values(tmp_path):
    (tmp_path / "a.csv").write_text("n,congruent,correct\n1,congruent,correct\n2,incongruent,incorrect\n")
    found = tb.read_trials(tmp_path, from_name="{id}", condition="congruent", correct="correct")
    assert found.resp.tolist() == [1, 0]


def test_a_file_without_a_header_may_have_decimal_commas(tmp_path):
    FRAME.assign(rt=FRAME.rt / 1000).to_csv(
        tmp_path / "a.csv", sep=";", decimal=",", header=False, index=False
    )
    (tmp_path / "notes.txt").write_text("Made up, for a test.")
    assert_stated_result(read(tmp_path, columns=HEADER, rt_unit="s"))


WRITERS = {
    "a.rds": lambda path: rdata.write_rds(path, FRAME.astype({"cond": "category"})),
    "a.rda": lambda path: rdata.write_rda(path, {"trials": FRAME.astype({"cond": "category"}), "n": 2}),
    "a.parquet": FRAME.to_parquet,
    "a.dta": FRAME.to_stata,
    "a.sav": lambda path: pyreadstat.write_sav(
        FRAME.assign(cond=(FRAME.cond == "b") + 1), path, variable_value_labels={"cond": {1: "a", 2: "b"}}
    ),
    "a.zip": lambda path: shutil.make_archive(path.with_suffix(""), "zip", EXPORTS, "inquisit"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_stated_result(read(tmp_path))
    (tmp_path / name).write_text("subject,cond")
    with pytest.raises(ValueError, match="does not open as"):
        read(tmp_path)


def test_a_zip_keeps_its_files_names_and_the_size_limit(tmp_path, monkeypatch):
    WRITERS["a.zip"](tmp_path / "a.zip")
    assert_stated_result(read(tmp_path / "a.zip", id=None, from_name="inquisit/{id}"))
    monkeypatch.setattr(export_files, "MOST_MB", 1e-4)
    with pytest.raises(ValueError, match="The limit is"):
        read(tmp_path / "a.zip")


@pytest.mark.parametrize(("name", "what"), [("a.edat3", "E-Prime"), ("a.mat", "MATLAB"), ("a.psydat", "Psy")])
def test_a_format_that_is_not_read_is_named_for_what_it_is(tmp_path, name, what):
    (tmp_path / name).write_bytes(b"\xff\x00")
    for given in (tmp_path, tmp_path / name):
        with pytest.raises(ValueError, match=f"'{name}' is .*{what}"):
            read(given)


def test_a_dataframe_is_read_and_left_as_it_was():
    frame = FRAME.assign(weight=1.234).set_index("subject")
    before = frame.copy()
    found = read(frame, keep="weight")
    assert_stated_result(found)
    assert set(found.weight) == {1.234}
    pd.testing.assert_frame_equal(frame, before)


def test_a_dropout_is_named():
    notes = " ".join(read("jatos_dropout.txt").attrs["notes"])
    assert "broken result at line 7 of 'jatos_dropout.txt'" in notes and '"subject": 3' in notes


def test_a_dropout_on_a_line_of_its_own_costs_nobody_else(tmp_path):
    one, other = (json.dumps(rows.to_dict("records")) for _, rows in FRAME.groupby("subject"))
    (tmp_path / "a.txt").write_text("\n".join([one[:70], one, one[:95], other, other[:40]]))
    assert_stated_result(read(tmp_path))


def test_two_factors_and_kept_columns():
    assert read("two_factors.csv", keep=["soa"]).soa.tolist() == FRAME.soa.tolist()
    found = read("two_factors.csv", condition=["cond", "soa"])
    cells = {"a, 0": 0.49, "a, 100": 0.51, "b, 0": 0.59, "b, 100": 0.61}
    assert found.groupby("condition").rt.mean().to_dict() == pytest.approx(cells)
    assert found.groupby(["cond", "soa"]).rt.mean().tolist() == pytest.approx(list(cells.values()))


def test_a_kept_column_never_replaces_one_of_the_tables_own():
    found = read(FRAME.rename(columns={"cond": "condition"}), condition=["condition", "soa"], keep="rt")
    assert (found.rt[0], found.my_rt[0], found.my_condition[0]) == (0.49, 490, "a")
    assert found.attrs["factors"] == ["my_condition", "soa"]


def test_coded_conditions_are_fitted_as_levels():
    frame = tb.simulate.crossed(subject=2, cond=[1, 2, 10], n=2).assign(acc=1)
    found = read(frame.assign(rt=frame.cond.map({1: 500, 2: 700, 10: 600}) + frame.n))
    assert (found.condition == 10).sum() == 4
    assert tb.fit("rt ~ condition", found).fixed.estimate.tolist()[1:] == pytest.approx([0.2, 0.1])


@pytest.mark.parametrize(
    "labels",
    [
        ["pre", "post", "followup"],
        ["Pretest", "mid", "Posttest", "follow-up 1", "follow-up 2"],
        ["test", "retest"],
        ["baseline", "week2", "week10"],
        ["ses-a", "ses-b"],
        ["2024-12-30", "2025-01-02"],
    ],
)
def test_sessions_whose_order_is_known(labels):
    frame = pd.DataFrame({"id": 1, "wave": labels, "rt": np.arange(1, len(labels) + 1)})
    assert tb.read_trials(frame[::-1]).eval("wave == rt").all()


@pytest.mark.parametrize(
    "labels",
    [["morning", "afternoon"], ["pre", "post", "6 months"], ["placebo", "drug"], ["1 week", "1 month"]],
)
def test_an_order_that_cannot_be_known_is_asked_for(labels):
    frame = pd.DataFrame({"id": 1, "wave": labels, "rt": np.arange(1, len(labels) + 1)})
    with pytest.raises(ValueError, match=r"In which order.*sessions=\["):
        tb.read_trials(frame)
    assert tb.read_trials(frame[::-1], sessions=labels).eval("wave == rt").all()


@pytest.mark.parametrize(
    ("test", "kept"),
    [
        ("2..4", [2, 3, 4]),
        (range(4, 99), [4, 5]),
        ("> 3", [4, 5]),
        (["<=4", "not 2", ">1"], [3, 4]),
        ([1, "4..5", "!= 5"], [1, 4]),
        ("not practice", [1, 2, 3, 4, 5, 7]),
        ("<1", [7]),
    ],
)
def test_where(test, kept):
    frame = pd.DataFrame({"id": 1, "block": [1, 2, 3, 4, 5, "practice", "<1"], "rt": range(1, 8)})
    assert tb.read_trials(frame, where={"block": test}).rt.tolist() == kept


def test_derived_answers_and_times_when_nobody_responds():
    frame = pd.DataFrame({"key": ["F", None, None, "j"], "right_key": ["f", "j", "none", "none"]})
    found = read(frame.assign(subject=1, cond="a", shown=9000, pressed=[9400, 0, None, 9500]), **DERIVED)
    assert found.resp.tolist() == [1, 0, 1, 0]
    assert found.rt.tolist() == pytest.approx([0.4, np.nan, np.nan, 0.5], nan_ok=True)


def test_timeouts_are_not_taken_for_screens():
    late = np.random.default_rng(1).random(200) < 0.3
    frame = pd.DataFrame({"subject": 1, "cond": "a", "acc": ~late, "rt": np.where(late, 2000, 500)})
    assert len(read(frame.assign(status=np.where(late, "timeout", "answered")))) == 200


def test_screens_of_any_name_are_noticed_and_can_be_kept():
    frame = pd.read_csv(EXPORTS / "screens.csv").replace({"fixation": "Kreuz"})
    with pytest.raises(ValueError, match="'zone' is 'Kreuz'"):
        read(frame)
    assert len(read(frame, keep="zone")) == 16


def test_the_books_own_names_need_no_options(tmp_path):
    table = tb.simulate.crossed(id=["007", "8"], wave=2, task=["simon", "stroop"], trial=3)
    table = table.assign(
        condition="same", resp=1, rt=np.arange(10, 34) / 50, group=table.id + "s", item="red"
    )
    table[::-1].assign(browser="any").to_csv(tmp_path / "all.csv", index=False)
    found = tb.read_trials(tmp_path)
    pd.testing.assert_frame_equal(found, table[found.columns])
    assert set(found) == set(table)
    table[["id", "rt"]].assign(group=None, wave=None).to_csv(tmp_path / "all.csv")
    assert list(tb.read_trials(tmp_path)) == ["id", "wave", "trial", "condition", "resp", "rt"]


def test_fields_of_a_name_part_where_digits_meet_letters(tmp_path):
    for name in ("12Stroop1", "12Stroop2", "12Flanker1", "3Stroop1"):
        (tmp_path / f"{name}.csv").write_text("0,0.5\n")
    options = {"columns": ["kind", "time"], "rt": "time", "from_name": "{id}{task}{session}", "origin": True}
    found = tb.read_trials(tmp_path, **options)
    assert (found.id + found.task + found.wave.astype(str) + ".csv").tolist() == found.file.tolist()
    assert set(found.id) == {"12", "3"}
    (tmp_path / "p4Stroop1.csv").write_text("0,0.5\n")
    with pytest.raises(ValueError, match="more than one way"):
        tb.read_trials(tmp_path, **options)
