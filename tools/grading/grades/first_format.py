"""Give a record to a folder of grades from release 0.1.0, which had only its gradebook and its pages."""

import re
import shutil
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag

from tools.grading.grades.gradebook import (
    FACTS,
    GRADEBOOK,
    TOTALS,
    bare,
    read_gradebook,
    value_of,
    write_gradebook,
)
from tools.grading.grades.record import JOURNAL, Event, Question, Record
from tools.grading.grades.work import keep_work
from tools.grading.intake.notebooks import Cell
from tools.grading.intake.platforms import origin_of
from trialbook.commands.project import Refusal
from trialbook.problems import plain_id

ORIGINAL = "gradebook-0.1.0.csv"


def migrate(folder: Path) -> None:
    sheet = read_gradebook(folder)
    header = list(next(iter(sheet.values()), {}))
    if "key" in header or "file" not in header:
        raise Refusal(f"{folder} has lost its {JOURNAL}, or was not written by `grade`.")
    written = _page(folder / "written-answers.html")
    pages = {line: _page(folder / row.get("feedback", "")) for line, row in sheet.items()}
    title = next(
        (page.h1.get_text() for page in (written, *pages.values()) if page.h1), folder.resolve().name
    )
    questions = _questions(header, written, list(pages.values()))
    events: list[Event] = [
        {"set": "", "title": title, "digest": "", "questions": list(map(asdict, questions))}
    ]
    shape = Record(folder, events)
    rows = defaultdict(list)
    for line, row in sheet.items():
        place = f"{folder / GRADEBOOK}, line {line}"
        values = {
            bare(c): value_of(shape, bare(c), row[c], place)
            for c in row
            if c and bare(c) not in (*FACTS, *TOTALS)
        }
        marks = _code_marks(pages[line])
        given = {f"code {number}": mark["points"] for number, mark in marks.items()}
        typed = {column: value for column, value in values.items() if value not in (None, given.get(column))}
        if who := origin_of(row["file"]).sender or plain_id(row["student_id"]) or row["file"]:
            rows[who].append((line, row, marks, typed))
    for key, own in enumerate(rows.values(), 1):
        if len(lines := [str(line) for line, _, _, typed in own if typed]) > 1:
            raise Refusal(
                f"{folder / GRADEBOOK} marks one student twice, on lines {' and '.join(lines)}. Keep one."
            )
        _, row, marks, typed = max(
            own, key=lambda each: (bool(each[3]), bool(each[2]), origin_of(each[1]["file"]).upload, each[0])
        )
        origin = origin_of(row["file"])
        notes = [note.get_text() for note in _page(folder / row.get("feedback", "")).select("h2 + ul li")]
        facts: dict[str, Any] = {
            "name": row["name"].removeprefix("'"),
            "student_id": row["student_id"],
            "file": row["file"],
        }
        facts |= {
            "number": origin.number,
            "late": "yes" * origin.late,
            "notes": notes,
            "run": {"marks": marks},
        }
        facts |= {"flags": [row.get("notes", "").removeprefix(" ".join(notes)).strip()]}
        facts |= keep_work(folder, _own_cells(written, row["file"]), {}, [each.number for each in questions])
        events += [{"row": key, "facts": facts}, {"row": key, "typed": typed}]
    shutil.copyfile(folder / GRADEBOOK, folder / ORIGINAL)
    record = Record(folder, [])
    record.add(*events)
    write_gradebook(record)


def _page(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text(encoding="utf-8") if path.is_file() else "", "html.parser")


def _questions(header: list[str], written: BeautifulSoup, pages: list[BeautifulSoup]) -> list[Question]:
    points: dict[int, dict[str, float]] = defaultdict(lambda: {"code": 0, "written": 0})
    for kind, number, most in re.findall(r"(code|written) (\d+) \(of ([\d.]+)\)", " ".join(header)):
        points[int(number)][kind] = float(most)
    labels = [tag.get_text() for page in (written, *pages) for tag in page.select("h2[id], td:first-child")]
    titles = {int(found[1]): found[2] for label in labels if (found := re.search(r"(\d+)\. (.*)", label))}
    questions = []
    for number, worth in sorted(points.items()):
        rubric, text = [], written.select_one(f"#problem-{number} + .rubric")
        for line in text.find_all("li") if text else []:
            if found := re.fullmatch(r"(?s)\s*\(([\d.]+)\) (.*)", line.decode_contents()):
                rubric.append((float(found[1]), found[2]))
                line.decompose()
        questions.append(
            Question(
                number,
                titles.get(number, ""),
                worth["code"],
                worth["written"],
                text.decode_contents() if text else "",
                rubric,
            )
        )
    return questions


def _code_marks(page: BeautifulSoup) -> dict[str, dict[str, Any]]:
    rows = ([cell.get_text() for cell in row.select("td")] for row in page.select("tr:has(td)"))
    return {
        title.partition(".")[0]: {"points": float(points.split()[0]), "remarks": [remark] * bool(remark)}
        for title, points, remark in rows
    }


def _own_cells(written: BeautifulSoup, file: str) -> dict[int, list[Cell]]:
    def cells(article: Tag) -> list[Cell]:
        pictures = [str(picture["src"]).removeprefix("data:") for picture in article.select("img")]
        texts = [Cell(tag.name == "pre", tag.get_text(), [], []) for tag in article.select(".answer, pre")]
        return texts + [Cell(False, "", [], pictures)] * bool(pictures)

    return {
        int(str(heading["id"]).removeprefix("problem-")): cells(article)
        for article in written.select("article")
        if article.small
        and article.small.get_text() == f"({file})"
        and (heading := article.find_previous("h2"))
    }
