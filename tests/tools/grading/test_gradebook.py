"""A folder of grades over time: typed marks, late work, regrades, and the marking page's server."""

import json
import shutil
import zipfile

import pytest
import requests
from playwright.sync_api import expect

from grading import MASTER, gradebook, marking, page, small, solved, table, type_in, zipped
from tools.grading.batch import Options, grade
from tools.grading.editions import remember
from tools.grading.finishing import finish
from tools.grading.grades.folder import opened
from tools.grading.intake.roster import read_roster
from tools.grading.marking.views import set_mark
from trialbook.commands.project import Refusal

pytestmark = pytest.mark.xdist_group("gradebook")
ODD = "=1+1<b>"
PICTURE = "data:image/png;base64,AAAA"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    master = small(folder, MASTER.replace("the factor.", "why there are `{rows}` rows."))
    (folder / "roster.csv").write_text(f"name,student_id\nAda,s1\n{ODD},s2\nCy,s3\n")
    files = {
        "ada_101_11_a.ipynb": solved(master, "s1", written=f"![photo]({PICTURE})"),
        "x_102_12_a.ipynb": solved(master, "s2"),
        "x_102_13_scan.pdf": "%PDF",
    }
    grade(
        master, zipped(folder / "in.zip", files), folder / "out", Options(read_roster(folder / "roster.csv"))
    )
    return folder, master


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded[0] / "out", tmp_path / "out")


def on_the_page(out, **given):
    with opened(out) as record:
        set_mark(record, record.rows[1], 2, {"lines": [], **given})


def test_names_stay_text_and_the_marker_sees_a_rubrics_values_and_a_pasted_picture(out):
    feedback = page((out / gradebook(out)[f"'{ODD}"]["feedback"]).read_text(encoding="utf-8"))
    written = page((out / "written-answers.html").read_text(encoding="utf-8"))
    assert ODD in feedback.get_text() and not feedback.select("b") + written.select("b")
    assert "why there are 3 rows" in written.select_one(".rubric").get_text()
    assert [picture["src"] for picture in written.select("img")] == [PICTURE]


def test_late_work_and_regrades_keep_every_typed_mark(graded, out, tmp_path, capsys):
    folder, master = graded
    typed = {
        ("Ada", "written 2"): "2.5",
        (f"'{ODD}", "code 1"): "0",
        (f"'{ODD}", "written 2"): "1",
        ("Ada", "mine"): "-x",
    }
    type_in(out, typed)
    late = {
        "cy_LATE_103_14_a.ipynb": solved(master, "s3"),
        "ada_LATE_101_15_a.ipynb": solved(master, "s1", written="New."),
    }
    grade(master, zipped(tmp_path / "late.zip", late), out, Options())
    grade(master, folder / "in.zip", out, Options())
    assert "Running 2 of 3" in (said := capsys.readouterr().out) and "Running 0 of 3" in said
    mended = small(tmp_path, MASTER.replace("award(2,", "award(4,"))
    grade(mended, folder / "in.zip", out, Options())
    ada, odd, cy = gradebook(out).values()
    assert (ada["file"], ada["total"], ada["mine"]) == ("ada_LATE_101_15_a.ipynb", "7.5", "'-x")
    assert "Written answer 2 has changed since it was marked" in ada["notes"]
    assert (odd["total"], cy["code total"], cy["late"], "Nothing" in cy["notes"]) == ("5", "5", "yes", False)
    with pytest.raises(Refusal, match="holds the grades of Problem set 4"):
        grade(small(tmp_path, name="other"), folder / "in.zip", out, Options())
    (tmp_path / "next-year.csv").write_text("name,student_id\nDee,s4\n")
    with pytest.raises(Refusal, match="another class"):
        grade(master, folder / "in.zip", out, Options(read_roster(tmp_path / "next-year.csv")))


def test_a_spreadsheet_that_was_left_open_changes_only_what_was_typed_into_it(out):
    on_the_page(out, points=1)
    left_open = table(out / "gradebook.csv")
    on_the_page(out, points=2, comment="Größer.\nTwo lines.")
    type_in(out, {(f"'{ODD}", "written 2"): "3"}, left_open)
    finish(out)
    assert [row["written 2"] for row in gradebook(out).values()] == ["2", "3", ""]
    type_in(out, {("Cy", "adjustment"): "0"}, encoding="cp1252")
    finish(out)
    assert [row["total"] for row in gradebook(out).values()] == ["5", "6", "0"]
    assert "Größer.\nTwo lines." in (out / gradebook(out)["Ada"]["feedback"]).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("column", "text"), [("written 2", "01. Mai"), ("written 2", "15"), ("total", "4"), ("key", "")]
)
def test_a_doubtful_cell_is_refused_by_its_line_and_nothing_is_overwritten(out, column, text):
    type_in(out, {("Ada", column): text})
    before = (out / "gradebook.csv").read_bytes()
    with pytest.raises(Refusal, match=f"line 4 .*`{column}`"):
        finish(out)
    assert (out / "gradebook.csv").read_bytes() == before


def test_a_line_that_a_kill_cut_short_costs_no_other_mark(out):
    on_the_page(out, points=1)
    with (out / "record.jsonl").open("a") as journal:
        journal.write('\n{"row": 1, "typ')
    on_the_page(out, comment="Kept.")
    (out / "gradebook.csv").unlink()
    finish(out)
    assert (gradebook(out)["Ada"]["total"], gradebook(out)["Ada"]["comment 2"]) == ("4", "Kept.")


def test_a_file_that_matched_nobody_takes_its_marks_to_the_student_who_is_named(graded, out, tmp_path):
    master = graded[1]
    stray = zipped(tmp_path / "stray.zip", {"homework.ipynb": solved(master, "typo")})
    grade(master, stray, out, Options())
    type_in(out, {("typo", "written 2"): "2", ("typo", "belongs to"): "s3"})
    assert finish(out) == 1 and "typo" not in (out / "canvas-import.csv").read_text()
    grade(master, stray, out, Options())
    assert (len(gradebook(out)), gradebook(out)["Cy"]["total"]) == (3, "5")


def test_a_master_edited_after_assign_marks_as_assigned_or_says_so(tmp_path, capsys):
    assigned = small(tmp_path)
    (tmp_path / "s1.ipynb").write_text(solved(assigned, "s1"))
    edited = MASTER.replace("by 3", "by 4").replace("3 * x", "4 * x")
    grade(small(tmp_path, edited), tmp_path / "s1.ipynb", tmp_path / "said", Options())
    assert "The question of problem 1 is not as in the set" in gradebook(tmp_path / "said")["s1"]["notes"]
    assert "problem 1 is not as in 04-stroop.md" in capsys.readouterr().out
    remember(small(tmp_path))
    grade(small(tmp_path, edited), tmp_path / "s1.ipynb", tmp_path / "kept", Options())
    assert gradebook(tmp_path / "kept")["s1"]["code total"] == "3"


@pytest.mark.parametrize(
    ("path", "roster", "imported", "feedback"),
    [
        (
            "1-2 - Zoe Ng - Oct 1, 2026 930 AM/a.ipynb",
            "OrgDefinedId,Username,Last Name,First Name,Set 4 Points Grade <Numeric MaxPoints:12>,"
            "End-of-Line Indicator\n#s1,#zng,Ng,Zoe,,#",
            {
                "OrgDefinedId": "s1",
                "Username": "zng",
                "Set 4 Points Grade": "10",
                "End-of-Line Indicator": "#",
            },
            "1-2 - Zoe Ng - Oct 1, 2026 930 AM/feedback.html",
        ),
        (
            "Set 4_zng_attempt_2026-10-01-12-00-00_a.ipynb",
            "Last Name,First Name,Username,Student ID,Last Access,Set 4 [Total Pts: 6 Score] |77\n"
            "Ng,Zoe,zng,s1,,",
            {"Username": "zng", "Set 4 [Total Pts: 6 Score] |77": "5"},
            "zng-1.html",
        ),
    ],
    ids=["Brightspace", "Blackboard"],
)
def test_the_other_platforms_get_their_own_files(tmp_path, path, roster, imported, feedback):
    master, out = small(tmp_path), tmp_path / "out"
    (tmp_path / "roster.csv").write_text(roster)
    grade(
        master,
        zipped(tmp_path / "in.zip", {path: solved(master, "s1")}),
        out,
        Options(read_roster(tmp_path / "roster.csv")),
    )
    on_the_page(out, points=2)
    assert finish(out) == 0
    assert [table(file) for file in out.glob("*-import.csv")] == [[imported]]
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        assert archive.namelist() == [feedback]


def test_only_the_marking_page_itself_can_read_or_write(out):
    with marking(out) as address, requests.Session() as client:
        client.trust_env = False
        own, mark = address.rsplit("/", 2)[0], json.dumps({"points": 1, "lines": [1]})
        assert own.startswith("http://127.0.0.1:")
        for url, headers in [
            (f"{own}/mark/1/2", {"Origin": own}),
            (f"{address}mark/1/2", {"Origin": "null"}),
            (f"{address}mark/1/2", {}),
            (f"{address}mark/1/2", {"Origin": own, "Host": "example.org"}),
        ]:
            assert client.post(url, mark, headers=headers).status_code == 403
        assert client.get(f"{own}/state").status_code == 403
        assert (
            client.post(
                f"{address}mark/1/2", '{"points": 9, "lines": []}', headers={"Origin": own}
            ).status_code
            == 409
        )
        assert gradebook(out)["Ada"]["written 2"] == ""
        assert client.post(f"{address}mark/1/2", mark, headers={"Origin": own}).ok
        scan = client.get(f"{address}file/2/0")
        assert scan.content == b"%PDF" and scan.headers["Content-Disposition"].startswith("attachment")
    assert gradebook(out)["Ada"]["written 2"] == "1"


def test_names_can_be_hidden_and_a_mark_that_was_not_saved_says_so(out, browser):
    with browser.new_page() as tab:
        with marking(out, "--hide-names") as address:
            tab.goto(address)
            expect(tab.locator("#student option")).to_have_text(["Student 1", "Student 2"])
            assert not [word for word in ("Ada", "s1'", "s2'", "scan") if word in tab.content()]
            tab.get_by_label("Points").fill("1.5")
            expect(tab.locator("#left")).to_have_text("1 left to mark")
        tab.locator("#rubric button").first.click()
        expect(tab.locator("#status")).to_contain_text("Not saved")
    assert sorted(row["written 2"] for row in gradebook(out).values()) == ["", "", "1.5"]
