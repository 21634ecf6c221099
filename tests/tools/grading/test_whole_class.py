"""A made-up class of 80, from a platform's zip to its import file and feedback, by three commands."""

import io
import json
import re
import zipfile

import nbformat
import pytest
from playwright.sync_api import expect

from grading import command, gradebook, marking, page, small, solved, table, type_in, zipped
from tools.sets import masters
from tools.sets.notebooks import student_notebook
from trialbook.problems import student_rng

NAMES = [
    "Zoë Ng",
    "Sam Lee",
    "Sam Lee2",
    *(f"Made Up{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(3, 80)),
]
IDS = [f"s{1234567 + n}" for n in range(80)]
MARKUP = "**Bold** $x^2$ <script>document.title = 'run'</script> <img src=x> $\\text{<b>b</b>}$"
COLAB = "from google.colab import drive\ndrive.mount('/content/drive')\n%cd /content/drive\n!pip install x\n"
COLAB += "import os\nos.chdir('/content')\nfrom pathlib import Path"
FROM_FILE = ("len(words)", "len(Path('/content/drive/MyDrive/words.csv').read_text().split())")
LATE, WRONG_SET, ABSENT, DAMAGED, COPIER, SLIP = 5, 9, 10, 11, 12, 13


def handed_in(master):
    """Each student's files, in the order of their arrival."""
    files = {
        n: {"04-stroop-problems.ipynb": solved(master, IDS[n], written=f"Answer {n}.")} for n in range(80)
    }

    def alone(n, name="set4.ipynb", **changes):
        files[n] = {
            name: solved(master, changes.pop("typed", IDS[n]), **{"written": f"Answer {n}.", **changes})
        }

    alone(0, "Copy_of_04_stroop_problems.ipynb", written=MARKUP, after="# A thought in a comment")
    alone(3, "04-stroop-problems (1)-1.ipynb", edit=("from pathlib import Path", COLAB))
    alone(4, after="rows = times = 'reused'\nopen = max = 3")
    alone(6, edit=FROM_FILE)
    files[6] |= {"words.csv": "a b c", "scan.pdf": "%PDF"}
    alone(7, between="rows = 0")
    files[7]["set4-1.ipynb"] = solved(master, IDS[7], between="rows = 0", after="rows = 3")
    alone(8, "tools.py", typed="", after="import tools\nassert tools.mine")
    files[8] = {"work.ipynb": files[8]["tools.py"], "tools.py": "mine = True", "trialbook.py": "1 / 0"}
    files[WRONG_SET] = {"set4.ipynb": json.dumps(student_notebook(masters.find("2")))}
    files[ABSENT], files[DAMAGED] = {}, {"set4.ipynb": "Dear instructor"}
    alone(COPIER, typed=IDS[0], edit=("2 * drawn", str(2 * student_rng(IDS[0], "draw").random())))
    alone(SLIP, edit=("3 * x", "3 * y"), after="doubled = (")
    files[14] = {
        "work.zip": zipped(
            io.BytesIO(), {"a/w.ipynb": solved(master, IDS[14], edit=FROM_FILE), "a/words.csv": "a b c"}
        ).getvalue()
    }
    return files


def canvas(files):
    paths = {
        f"{re.sub('[^a-z]', '', NAMES[n].lower())}_{'LATE_' * (n == LATE)}"
        f"{100 + n}_{5000 + 10 * n + order}_{name}": content
        for n, own in files.items()
        for order, (name, content) in enumerate(own.items())
    }
    roster = [
        "Student,ID,SIS User ID,SIS Login ID,Section,Set 4 (77),Set 14 (78)",
        "    Points Possible,,,,,6.00,9.00",
    ]
    roster += [
        f'"{", ".join(name.split()[::-1])}",{100 + n},{IDS[n]},login{n},A,,' for n, name in enumerate(NAMES)
    ]
    return paths, [*roster, '"Student, Test",999,,f00d,A,,']


def moodle(files):
    paths = {
        f"{NAMES[n]}_{100 + n}_assignsubmission_file/{name}": content
        for n, own in files.items()
        for name, content in own.items()
    }
    roster = ['Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"']
    status = {LATE: "Submitted for grading - 2 hours 5 mins late"}
    roster += [
        f"Participant {100 + n},{name},{IDS[n]}@example.edu,{status.get(n, '')},,60.00,-"
        for n, name in enumerate(NAMES)
    ]
    return paths, roster


def canvas_reads(folder):
    """By the rules of Canvas's gradebook importer, and of its re-upload of submissions."""
    possible, *rows = table(folder / "canvas-import.csv")
    assert list(possible) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Set 4 (77)"]
    assert (possible["Student"], possible["Set 4 (77)"]) == ("Points Possible", "6")
    pages = {}
    with zipfile.ZipFile(folder / "feedback.zip") as archive:
        for name in archive.namelist():
            user, attachment = [int(part) for part in name.split("_") if part.isdigit()][:2]
            assert (attachment - 5000) // 10 == user - 100
            if name.endswith(".zip"):
                pages[user] = zipfile.ZipFile(archive.open(name)).read("feedback.html")
            else:
                pages[user] = nbformat.reads(archive.read(name), 4).cells[0].source
    return {int(row["ID"]): float(row["Set 4 (77)"]) for row in rows}, pages


def moodle_reads(folder):
    """By the rules of Moodle's offline worksheet, and of its zip of feedback files."""
    rows = table(folder / "moodle-import.csv")
    assert {"Identifier", "Grade", "Last modified (grade)"} <= set(rows[0])
    with zipfile.ZipFile(folder / "feedback.zip") as archive:
        parts = {name: name.split("/")[0].split("_", 4) for name in archive.namelist()}
        assert {tuple(each[2:4]) for each in parts.values()} == {("assignsubmission", "file")}
        pages = {int(each[1]): archive.read(name) for name, each in parts.items()}
    return {
        int(row["Identifier"].removeprefix("Participant ")): float(row["Grade"]) / 10 for row in rows
    }, pages


@pytest.mark.parametrize(
    ("export", "reads"), [(canvas, canvas_reads), (moodle, moodle_reads)], ids=["Canvas", "Moodle"]
)
def test_from_the_zip_back_to_the_platform(tmp_path, browser, export, reads):
    master, out = small(tmp_path), tmp_path / "out"
    paths, roster = export(handed_in(master))
    (tmp_path / "roster.csv").write_text("\n".join(roster), encoding="utf-8-sig")
    done = command(
        "grade",
        master.path,
        zipped(tmp_path / "in.zip", paths),
        "--to",
        out,
        "--roster",
        tmp_path / "roster.csv",
    )
    assert (done.returncode, done.stderr) == (0, "")

    rows = list(gradebook(out).values())
    code = dict.fromkeys(range(80), "3") | {WRONG_SET: "", ABSENT: "", DAMAGED: "", COPIER: "1", SLIP: "2.5"}
    assert {n: row["code total"] for n, row in enumerate(rows)} == code
    assert [n for n, row in enumerate(rows) if row["late"]] == [LATE]
    assert rows[7]["file"].endswith("set4-1.ipynb")
    reasons = {
        3: "os.chdir",
        4: "Problem 1 was marked as it stood before",
        7: "not counted",
        8: "gives no id",
        WRONG_SET: "Not marked: this is not the notebook of Problem set 4",
        ABSENT: "Nothing was handed in.",
        DAMAGED: "not a Jupyter notebook",
        COPIER: f"gives the id '{IDS[0]}', and was run under '{IDS[COPIER]}",
        SLIP: "In problem 2, `doubled = (` failed with SyntaxError",
    }
    assert {n for n, row in enumerate(rows) if row["notes"]} == set(reasons)
    assert [n for n, reason in reasons.items() if reason not in rows[n]["notes"]] == []
    assert "failed" not in rows[8]["notes"] and "colab" not in rows[3]["notes"]

    with marking(out) as address, browser.new_page() as tab:
        tab.goto(address)
        expect(tab.locator("#left")).to_have_text("79 left to mark")
        expect(tab.locator("#answer strong")).to_have_text("Bold")
        expect(tab.locator("#answer")).to_contain_text("<script>document.title = 'run'</script> <img src=x>")
        expect(tab.locator("#answer")).to_contain_text("# A thought in a comment")
        assert (tab.locator("#answer msup").count(), tab.locator("#answer :is(script, img, b)").count()) == (
            1,
            0,
        )
        tab.keyboard.press("1")
        tab.keyboard.press("c")
        tab.keyboard.type("Why <i>not</i>?")
        expect(tab.locator("#comment")).to_have_value("Why <i>not</i>?")
        for key in ("Escape", "Enter", "2", "Shift+Digit1", *["Enter", "a"] * 76):
            tab.keyboard.press(key)
        expect(tab.locator("#left")).to_have_text("1 left to mark", timeout=120_000)

    done = command("finish", out)
    assert done.returncode == 1
    for n, said in (
        (79, "Still unmarked in written 2"),
        (WRONG_SET, "Still unmarked in code 1"),
        (ABSENT, "no work"),
    ):
        assert re.search(f"{said}.*{rows[n]['name']}", done.stdout)
    assert 179 not in reads(out)[0]

    typed = {
        (79, "written 2"): "1,5",
        (LATE, "adjustment"): "-1",
        (WRONG_SET, "adjustment"): "0",
        (DAMAGED, "adjustment"): "0",
    }
    type_in(
        out,
        {(rows[n]["name"], column): text for (n, column), text in typed.items()},
        encoding="cp1252",
        delimiter=";",
    )
    assert command("finish", out).returncode == 0
    totals, pages = reads(out)
    right = dict.fromkeys(range(80), 6) | {
        0: 5,
        1: 4,
        LATE: 5,
        COPIER: 4,
        SLIP: 5.5,
        79: 4.5,
        WRONG_SET: 3,
        DAMAGED: 3,
    }
    assert totals == {100 + n: total for n, total in right.items() if n != ABSENT}
    texts = {user - 100: page(text).get_text() for user, text in pages.items()}
    assert set(texts) == set(range(80)) - {ABSENT}
    assert all(rows[n]["name"] in text and f"{right[n]:g} of 6" in text for n, text in texts.items())
    assert [n for n, text in texts.items() if "Why <i>not</i>?" in text] == [0, 1]
    assert "Use your own draw." in texts[COPIER]
    assert "Calling times gave NameError: name 'y'" in texts[SLIP] and "Multiply" not in texts[SLIP]
    assert not [text for text in texts.values() if "key." in text or ".ipynb" in text or "Explains" in text]
