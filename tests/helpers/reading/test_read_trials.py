import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trialbook as tb
from fixtures import FIXTURES
from trialbook.reading import delimited
from trialbook.reading import files as export_files

COLUMNS = {"id": "who", "condition": "kind", "correct": "ok", "rt": "time"}
CLEAN = "who,kind,ok,time\n007,same,1,0.512\n007,other,0,1.25\n007,same,0,\n12,other,1,0.7\n12,same,1,0.45\n"
TABLE = pd.DataFrame(
    {
        "id": ["007", "007", "007", "12", "12"],
        "wave": 1,
        "trial": [1, 2, 3, 1, 2],
        "condition": ["same", "other", "same", "other", "same"],
        "resp": [1, 0, 0, 1, 1],
        "rt": [0.512, 1.25, np.nan, 0.7, 0.45],
    }
)


@pytest.fixture
def read(tmp_path):
    """Read one file's content, or a folder of {name: content}."""

    def save_and_read(content, **options):
        for name, each in (content if isinstance(content, dict) else {"a.csv": content}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(each if isinstance(each, bytes) else each.encode())
        return tb.read_trials(tmp_path, **COLUMNS | options)

    return save_and_read


def times(*cells):
    return "who\tkind\tok\ttime\n" + "".join(f"a\tsame\t1\t{cell}\n" for cell in cells)


def same(found, expected=TABLE):
    pd.testing.assert_frame_equal(found, expected)


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": "\n".join(
        '"' + r.replace(",", '","').replace(".", ",") + '"' for r in CLEAN.split()
    ),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title rows": 'Who was ok; what kind, and "time\n\nsep=,\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "NUL and no-break padding": CLEAN.replace("12,other", "12\0,other\xa0"),
    "letter case": CLEAN.replace("who,kind", "WHO,Kind").replace("same,0", "SAME,0"),
    "Y and N": CLEAN.replace(",1,", ",Y,").replace(",0,", ",n,"),
    "TRUE and FALSE": CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",False,"),
    "floats for integers": CLEAN.replace(",1,", ",1.0,").replace("\n12,", "\n12.0,"),
    "powers of ten": CLEAN.replace("\n12,", "\n1.2E+01,"),
    "wide digits": CLEAN.replace("12,same", "\uff11\uff12,same"),
    "PsychoPy's lists": CLEAN.replace("0.7", "[0.7]"),
    "a repeated header": CLEAN.replace("12,other", "who,kind,ok,time\n12,other"),
    "two files joined, each with its mark": "\ufeff"
    + CLEAN.replace("12,other", '\ufeff"who",kind,ok,time\n12,other'),
    "a value of several lines": CLEAN.replace("time", "time,html").replace("0.7", '0.7,"<p>a,\nb</p>"'),
    "a footer": CLEAN + "Mean,,0.6,0.73\n",
    **{f"{mark} for no time": CLEAN.replace("0,\n", f"0,{mark}\n") for mark in ("NULL", "None", "0", "-1")},
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(read, content):
    same(read(content))


def test_gzip(read):
    same(read({"a.csv.gz": gzip.compress(CLEAN.encode())}))


RECORDS = [
    {"who": r.id, "kind": r.condition, "ok": bool(r.resp), "time": r.rt if r.rt > 0 else None}
    for r in TABLE.itertuples()
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps([{"success": True, "images": []}, *RECORDS], indent=1)),
        ("a.json", json.dumps({"trials": RECORDS})),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("jatos.txt", f"{json.dumps(RECORDS[:3])}\n{json.dumps(RECORDS[3:])}\n"),
    ],
    ids=["list", "collection", "lines", "JATOS"],
)
def test_jspsych(read, name, content):
    same(read({name: content}))


def test_a_workbook_with_a_title_and_other_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"who": ["007"], "age": [20]}).to_excel(book, sheet_name="people")
        pd.DataFrame(RECORDS[:3]).to_excel(book, sheet_name="one", startrow=2, startcol=1)
        pd.DataFrame(RECORDS[3:]).to_excel(book, sheet_name="two")
    found = tb.read_trials(tmp_path / "a.xlsx", **COLUMNS)
    same(found)
    assert any("sheet people" in note for note in found.attrs["notes"])
    same(tb.read_trials(tmp_path / "a.xlsx", sheet="One", **COLUMNS), TABLE[:3])


def test_a_workbook_in_the_old_format():
    """The fixture is CLEAN under a title, with TRUE and FALSE among the answers, as xlwt writes it."""
    same(tb.read_trials(FIXTURES / "made_up_trials.xls", **COLUMNS))


def test_an_encoding_is_asked_for_and_not_guessed(read):
    content = CLEAN.replace("12,", "Zoë,").encode("cp1252")
    with pytest.raises(ValueError, match='encoding="cp1252"'):
        read(content)
    assert read(content, encoding="cp1252").id.iloc[-1] == "Zoë"


@pytest.mark.parametrize(
    ("cells", "options", "seconds"),
    [
        (["1,234", "987"], {"rt_unit": "ms"}, [1.234, 0.987]),
        (["1.234", "987"], {"rt_unit": "ms"}, [1.234, 0.987]),
        (["1.234,5", "1 100"], {"rt_unit": "ms"}, [1.2345, 1.1]),
        (["512.125", "640.500"], {"rt_unit": "ms"}, [0.512125, 0.6405]),
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1,234", "2,500"], {}, [1.234, 2.5]),
        (["25,500"], {"rt_unit": "ms", "decimal": "."}, [25.5]),
        (["45", "120"], {"rt_unit": "s"}, [45, 120]),
        (["5.1e5"], {"rt_unit": "us"}, [0.51]),
    ],
)
def test_times(read, cells, options, seconds):
    assert read(times(*cells), **options).rt.tolist() == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (times(512, 640), {}, "not believable in seconds.*rt_unit"),
        (times(0.5, 0.6), {"rt_unit": "ms"}, "not believable in milliseconds"),
        (times("1,234", "1,500", "987"), {}, "rt_unit"),
        ({"a.csv": CLEAN, "b.csv": times(512)}, {}, "'b.csv'.*rt_unit"),
        (CLEAN + "z,same,1,512\n", {}, "One unit cannot fit both"),
        (times("25,500"), {"rt_unit": "ms"}, "decimal="),
        (times("0.5", "0.6", "0,7"), {}, "line 4.*other decimal mark"),
        (times("0.5", "slow"), {}, "line 3: 'time' holds 'slow'"),
        (times("inf"), {}, "not one number"),
        (times("[0.5, 0.7]"), {}, "not one number"),
        (CLEAN.replace("0.7", "0,7"), {}, "line 5 has 5 values under 4"),
        (CLEAN.replace("12,other", '12,"other'), {}, "line 5 has a quotation mark"),
        (times(*['0.5\t"', "0.6\tf"] * 2).replace("time", "time\tkey"), {}, "line 2 has a quotation mark"),
        (CLEAN.replace("12,other", ",other"), {}, "line 5.*needs its person"),
        (CLEAN.replace("12,other", "1.23E+11,other"), {}, "line 5.*over an id"),
        (CLEAN.replace("12,other", "#REF!,other"), {}, "line 5.*over an id"),
        (times("undefined", "undefined"), {}, "'time' holds only 'undefined'"),
        (CLEAN.replace(",0,", ",2,"), {}, "holds '2'.*correct_value"),
        (CLEAN, {"correct_value": "yes"}, "never holds 'yes'"),
        ("Title\n" + CLEAN, {"rt": "tmie"}, "no column 'tmie'. Did you mean 'time'"),
        (CLEAN.replace("time", "time,time"), {}, "more than one column"),
        (CLEAN, {"where": {"kind": "test"}}, "never holds 'test'. It holds 'same' and 'other'"),
        (CLEAN, {"id": None}, "Name the person"),
        (CLEAN, {"id": None, "from_name": "sub-{id}"}, "'a.csv' does not fit"),
        (CLEAN, {"order": "ok"}, "already has a trial there"),
        (CLEAN, {"rt_unit": "minutes"}, "rt_unit is"),
        (CLEAN, {"encoding": "klingon"}, "not an encoding"),
        ("", {}, "is empty"),
        ("who,kind,ok,time\n", {}, "no rows"),
        ({"a.csv": CLEAN, "b.csv": "who,kind,ok,RT\nb,same,1,0.5\n"}, {}, "'b.csv' has no column 'time'"),
        ({"a.csv": CLEAN, "b.csv": "who,kind,ok,time\n7,same,1,0.5\n"}, {}, "'007' and '7'"),
        ({"a.csv": times(0.5), "b.csv": times(0.6)}, {}, "'a' has trials in 'a.csv' and 'b.csv'.*join"),
        ({"1.csv": CLEAN, "1 (1).csv": CLEAN}, {"from_name": "{session}"}, "a slip, or a copy"),
        (
            {"28.01.2025.csv": times(0.5), "04.02.2025.csv": times(0.6)},
            {"from_name": "{session}"},
            "do not sort by time",
        ),
        ({"a.json": '[{"who": 1,'}, {}, "not valid JSON"),
        ({"a.xlsx": CLEAN}, {}, "does not open as an Excel workbook"),
        ({"a.csv.gz": gzip.compress(CLEAN.encode())[:-12]}, {}, "damaged"),
        ({"a.log": CLEAN}, {}, "no table to read there.*'a.log'"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_every_row_and_file_is_accounted_for(read, capsys):
    files = {
        "a.csv": CLEAN + "\n12,,,3\n12,warm-up,1,0.5\n",
        "b.csv": CLEAN,
        "a.log": "",
        "notes.txt": "Hello",
    }
    same(read(files, where={"kind": ["same", "OTHER"]}))
    assert capsys.readouterr().out.splitlines() == [
        "Read 13 rows from 2 tables.",
        "Skipped, as not tables by their endings: 'a.log'.",
        "Skipped, as holding none of the named columns: 'notes.txt'.",
        "Dropped 1 row with nothing in any named column.",
        "Dropped 2 rows where 'kind' is not 'same' or 'OTHER'.",
        "Dropped 5 rows in 'b.csv' as an exact copy of another file's.",
        "Kept 1 trial without a time (blank, zero or negative) as missing.",
        "Kept 5 trials: 2 people, 1 session.",
    ]


def test_person_and_session_from_folders_and_names(read):
    files = {"post/p2_x.csv": times(0.3), "pre/p10_y.csv": times(0.2), "pre/p2_z.csv": times(0.1)}
    found = read(files, id=None, from_name="{session}/{id}_*")
    assert found[["id", "wave", "rt"]].to_numpy().tolist() == [
        ["p2", 1, 0.1],
        ["p2", 2, 0.3],
        ["p10", 1, 0.2],
    ]


def test_a_link_gives_its_own_name_as_in_a_datalad_dataset(tmp_path):
    (tmp_path / "MD5E-s42.tsv").write_text(times(0.5))
    (tmp_path / "data").mkdir()
    try:
        (tmp_path / "data/p1.tsv").symlink_to(tmp_path / "MD5E-s42.tsv")
    except OSError:
        pytest.skip("This account may not make links.")
    assert tb.read_trials(tmp_path / "data", from_name="{id}", rt="time").id.tolist() == ["p1"]


def test_joined_files_follow_the_natural_order_of_their_names(read):
    found = read({"run10.csv": times(0.3), "run2.csv": times(0.1, 0.2)}, join=True)
    assert found[["trial", "rt"]].to_numpy().tolist() == [[1, 0.1], [2, 0.2], [3, 0.3]]


def test_labels_that_look_missing_or_numeric(read):
    found = read("who,kind,ok,time\nNA,none,1,0.5\n007,cue,2,0.5\n7,cue,1,0.5\n", correct_value=1)
    assert found.set_index("id").resp.to_dict() == {"007": 0, "7": 1, "NA": 1}
    assert set(found.condition) == {"none", "cue"}
    assert "Read '2' in 'ok' as wrong." in found.attrs["notes"]


@given(st.permutations(range(12)))
def test_with_an_order_the_rows_may_come_in_any(tmp_path_factory, shuffle):
    rows = tb.simulate.crossed(who=2, block=[2, 10], n=3).assign(time=np.arange(1, 13) / 10)
    path = tmp_path_factory.mktemp("shuffled") / "a.csv"
    rows.iloc[shuffle].to_csv(path)
    assert tb.read_trials(path, id="who", rt="time", order=["block", "n"]).rt.tolist() == rows.time.tolist()


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(export_files, "MOST_MB", 1)
    with pytest.raises(ValueError, match="limit is 1 MB"):
        read({"a.csv.gz": gzip.compress(CLEAN.encode() * 30_000)})


def test_the_line_limit(read, monkeypatch):
    monkeypatch.setattr(delimited, "MOST_LINES", 6)
    same(read(CLEAN))
    with pytest.raises(ValueError, match="over 6 lines"):
        read(CLEAN + "12,same,1,0.5")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        tb.read_trials(tmp_path / "nowhere*.csv", **COLUMNS)


def test_the_simulated_folder_reads_back_as_its_truth(tmp_path):
    truth = tb.simulate.exports(tmp_path, people=10)
    columns = {"id": "subject", "condition": "flanker", "correct": "correct", "rt": "rt"}
    found = tb.read_trials(
        tmp_path, **columns, from_name="*_day{session}", where={"phase": "test"}, rt_unit="ms"
    )
    same(found, truth.drop(columns="true_effect"))
    with pytest.raises(ValueError, match="not empty"):
        tb.simulate.exports(tmp_path)


@pytest.mark.parametrize(
    ("name", "condition", "key", "count", "means"),
    [
        ("psychopy_2023_stroop.csv", "congruent", "keyResp_test_run", 120, {1: 1.1434, 0: 1.2873}),
        ("psychopy_2013_stroop.csv", "congruency", "KeypressTime", 24, {1: 0.5532, 0: 0.7816}),
    ],
)
def test_real_psychopy(beside_data, name, condition, key, count, means):
    columns = {"id": "participant", "session": "session", "rt": f"{key}.rt", "correct": f"{key}.corr"}
    found = tb.read_trials(beside_data(f"exports/{name}"), condition=condition, **columns)
    assert (len(found), set(found.wave)) == (count, {1})
    assert found.groupby("condition").rt.mean().round(4).to_dict() == means


def test_real_bids_events(beside_data):
    path = beside_data("exports/sub-001_task-stroop_events.tsv")
    found = tb.read_trials(
        path, from_name="sub-{id}_*", condition="condition", correct="correct", rt="response_time"
    )
    assert (len(found), found.resp.sum(), found.rt.isna().sum(), set(found.id)) == (120, 110, 2, {"001"})
    means = found.query("resp == 1").groupby("condition").rt.mean().round(4)
    assert (means.congruent, means.incongruent) == (0.7951, 0.9413)


def test_real_eprime(beside_data):
    path = beside_data("exports/eprime_export.txt")
    found = tb.read_trials(path, id="Subject", condition="Procedure[Block]", rt="Crave.RT", rt_unit="ms")
    assert (len(found), found.rt[0]) == (72, 9.469)


def test_real_jspsych(beside_data):
    path = beside_data("exports/jspsych_simple_rt.json")
    found = tb.read_trials(path, from_name="{id}", rt="rt", rt_unit="ms", where={"task": "response"})
    assert (len(found), round(found.rt.mean(), 4)) == (10, 0.5168)
