import json

import pytest

from grading import small, solved, zipped
from tools.grading.commands import time
from tools.grading.intake import submissions
from tools.grading.intake.attempts import counting, fault_of, files_with, lateness
from tools.grading.intake.matching import grading_ids, match
from tools.grading.intake.roster import Roster, read_roster
from tools.sets import masters
from tools.sets.notebooks import student_notebook
from trialbook.commands.project import Refusal

ZOE, BEN = "s1234567", "s7654321"
OURS = f"name,student_id\nZoë Ng,{ZOE}\nBen Okafor,{BEN}\n"
CANVAS = (
    f"Student;ID;SIS User ID;SIS Login ID;Section\nPoints Possible;;;;\n"
    f"Ng, Zoë;101.0;{ZOE};zng;A\nOkafor, Ben;102;{BEN};bok;A\n"
)
ROSTERS = [
    OURS,
    CANVAS,
    f"Class list, autumn\n\nLastName,FirstName,ID,SIS User ID,Section\nNg,Zoë,101,{ZOE},A\n"
    f"Okafor,Ben,102,{BEN},A\n",
    f"First name,Last name,ID number,Email address\nZoë,Ng,{ZOE},zng@example.edu\n"
    f"Ben,Okafor,{BEN},bok@example.edu\n",
    f"OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n#{ZOE},#zng,Ng,Zoë,#\n"
    f"#{BEN},#bok,Okafor,Ben,#\n",
    f'"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\n'
    f'"Ng"\t"Zoë"\t"zng"\t"{ZOE}"\t""\n"Okafor"\t"Ben"\t"bok"\t"{BEN}"\t""\n',
    "Identifier,Full name,Email address\nParticipant 101,Zoë Ng,zng@example.edu\n"
    "Participant 102,Ben Okafor,bok@example.edu\n",
]
BRIGHTSPACE = "123456-78901 - Zoe Ng - Oct {}, 2026 1230 PM/"
BLACKBOARD = "Problem Set 4_zng_attempt_2026-10-{:02}-12-30-00"
PATHS = [
    "Zoe Ng homework.ipynb",
    "set4.ipynb",
    "Copy_of_04_stroop_problems.ipynb",
    "04-stroop-problems (1)-1.ipynb",
    "04-stroop-problems-12.ipynb",
    f"{ZOE}/anything.ipynb",
    f"{BRIGHTSPACE.format(1)}04-stroop-problems.ipynb",
    f"{BLACKBOARD.format(1)}_04-stroop-problems.ipynb",
    "LATE_anon_Qq12w_5502_04-stroop-problems.ipynb",
    "ngzo_101_5501_set4.ipynb",
    "export/Zoë Ng_101_assignsubmission_file_set4.ipynb",
]


@pytest.fixture
def master(tmp_path):
    return small(tmp_path)


@pytest.fixture
def sort(tmp_path, master):
    """Match some files, given with their typed ids. Returns those who handed in, their ids, and the rest."""

    def run(files, roster=OURS, encoding="utf-8"):
        (tmp_path / "roster.csv").write_text(roster, encoding=encoding)
        listed = read_roster(tmp_path / "roster.csv") if roster else Roster()
        texts = {
            path: solved(master, text) if path.endswith("nb") and len(text) < 99 else text
            for path, text in files.items()
        }
        texts |= {"index.html": "", "__MACOSX/._clutter.ipynb": ""}
        people = match(submissions.gather(zipped(tmp_path / "in.zip", texts)), listed, master.name)
        chosen = {person: counting(master, person) for person in people if person.uploads}
        return (
            chosen,
            list(grading_ids(chosen, listed, master.name).values()),
            [p for p in people if not p.uploads],
        )

    return run


@pytest.mark.parametrize("path", PATHS)
def test_each_way_of_naming_a_file_finds_its_student_in_each_roster(sort, path):
    for roster in ROSTERS[: None if "Ng" in path or "zng" in path or "_101_" in path else -1]:
        (person,), ids, (absent,) = sort({path: ZOE}, roster)
        assert ("Zoë" in person.name, ids, "Ben" in absent.name, absent.flags) == (True, [ZOE], True, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_roster_is_read_however_it_was_saved(sort, encoding):
    assert [person.name for person in sort({"set4.ipynb": ZOE}, OURS, encoding)[0]] == ["Zoë Ng"]


@pytest.mark.parametrize(
    ("path", "typed", "roster", "used"),
    [
        ("ngzo_101_5_set4.ipynb", BEN, CANVAS, ZOE),
        ("ngzo_101_5_set4.ipynb", "ZNG", CANVAS, "zng"),
        ("Zoe Ng.ipynb", BEN, OURS, ZOE),
        (f"{ZOE} (2).ipynb", "", OURS, ZOE),
        (f"{ZOE}.ipynb", BEN, "", ZOE),
        (f"{ZOE}/04-stroop-problems.ipynb", "", "", ZOE),
        ("ngzo_101_5_homework.ipynb", ZOE, "", ZOE),
        ("Copy_of_04_stroop_problems-12.ipynb", ZOE, "", ZOE),
        ("set4.ipynb", "", "", ""),
    ],
)
def test_an_id_is_never_borrowed_or_made_up(sort, path, typed, roster, used):
    assert sort({path: typed}, roster)[1] == [used]


def test_namesakes_are_told_apart_by_the_rest_of_the_evidence(sort):
    files = {
        "Sam Lee_1_assignsubmission_file_/a.ipynb": "b2",
        "Sam Lee_2_assignsubmission_file_/a.ipynb": "b1",
    }
    chosen, ids, _ = sort(files, "name,student_id\nSam Lee,b1\nSam Lee,b2\n")
    assert (ids, [upload.origin.number for upload in chosen.values()]) == (["b1", "b2"], ["2", "1"])


@pytest.mark.parametrize("pattern", ["set_4_{number}_{name}.ipynb", "{name}_2026_10_01.ipynb"])
def test_a_classs_own_names_that_look_like_canvass_stay_apart(sort, pattern):
    files = {pattern.format(number=id[1:], name=name): id for name, id in (("ng", ZOE), ("okafor", BEN))}
    assert sort(files)[1] == [ZOE, BEN]


def test_a_strangers_file_replaces_nobodys_and_its_id_keeps_a_student_from_being_called_absent(sort):
    files = {"ngzo_101_5_a.ipynb": ZOE, "other_998_6_a.ipynb": ZOE, "stranger_999_7_a.ipynb": BEN}
    chosen, _, (ben,) = sort(files, CANVAS)
    assert [(bool(person.student), len(person.uploads)) for person in chosen] == [
        (True, 1),
        (False, 1),
        (False, 1),
    ]
    assert ben.flags == ["stranger_999_7_a.ipynb may be theirs."]


@pytest.mark.parametrize(
    ("earlier", "later", "beside"),
    [
        (
            f"{BRIGHTSPACE.format(9)}a.ipynb",
            f"{BRIGHTSPACE.format(10)}a.ipynb",
            f"{BRIGHTSPACE.format(9)}d.csv",
        ),
        (
            f"{BLACKBOARD.format(9)}_b.ipynb",
            f"{BLACKBOARD.format(10)}_a.ipynb",
            f"{BLACKBOARD.format(9)}_d.csv",
        ),
        ("ngzo_101_99_a.ipynb", "ngzo_LATE_101_100_a-1.ipynb", "ngzo_LATE_101_101_d-1.csv"),
        ("zoe/set4.ipynb", "zoe/set4 (1).ipynb", "zoe/d.csv"),
    ],
)
def test_the_latest_attempt_counts_with_its_files_and_its_lateness(sort, earlier, later, beside):
    files = {later: ZOE, earlier: ZOE, beside: "1", f"{BLACKBOARD.format(9)}.txt": "A receipt"}
    ((person, upload),) = sort(files)[0].items()
    assert (upload.path, files_with(upload, person, [])) == (later, {"d.csv": b"1"})
    late = lateness(upload, person, Roster(), time("2026-10-10 10:00"))
    assert late == {"Canvas": "yes", "": ""}.get(upload.origin.platform, "2 h 30 min")


def test_a_later_blank_copy_or_other_set_does_not_replace_the_work(sort, master):
    blank, other = (json.dumps(student_notebook(each)) for each in (master, masters.find("2")))
    files = {"ngzo_101_5_a.ipynb": ZOE, "ngzo_101_6_b.ipynb": blank, "ngzo_101_7_c.ipynb": other}
    ((person, upload),) = sort(files, CANVAS)[0].items()
    assert upload.path == "ngzo_101_5_a.ipynb"
    assert [bool(fault_of(master, each)) for each in person.uploads] == [False, False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,matriculation\nAda,1\n", "--id-column"),
        ("name,student_id\nAda,s1\nBo,S1\n", "to two students"),
        ("name,student_id\nAda,1.23457E+11\n", "a spreadsheet has turned"),
        ("name,student_id\nLovelace, Ada,s1\n", "line 2 has more values"),
        ("", "needs a line with the columns"),
        ("name,student_id\n", "has no ids"),
    ],
)
def test_a_doubtful_roster_is_refused(tmp_path, text, cause):
    (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        read_roster(tmp_path / "roster.csv")


def test_a_zipped_notebook_is_read_and_a_huge_one_is_not(master, tmp_path):
    (tmp_path / "in").mkdir()
    zipped(
        tmp_path / "in/s1.zip",
        {"work/s1.ipynb": solved(master, "s1"), "work/d.csv": "1", "work/../../e.csv": "2"},
    )
    (tmp_path / "in/s2.ipynb").write_text(" " * (submissions.MEGABYTES * 10**6 + 1))
    inside, huge = submissions.gather(tmp_path / "in")
    assert (inside.typed_id, inside.files) == ("s1", {"d.csv": b"1"})
    assert "is over 20 MB" in fault_of(master, huge)
