"""A handed-in notebook's cells, set against what was handed out: whose they are, and what went missing."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tools.sets.masters import Master, Problem
from tools.sets.notebooks import ID_CELL, PROMPT, heading, student_notebook

LANDMARK = re.compile(r"(?m)^#+ Problem (\d+)\b.*|\*\*Your written answer to problem (\d+)\*\*")
PASTED = re.compile(r"(?<=\]\()data:(image/(?:png|jpeg);base64,[\w+/=]+)")  # as Colab keeps a picture
TYPED_ID = re.compile(r"""(?m)^STUDENT_ID\s*=\s*(?:"(.*?)"|'(.*?)'|(\w+)).*""")
NUMBER = re.compile(r"([^\W\d]{0,20})\W{0,9}?(-?\d+(?:\.\d+)?)")  # with the word before it


@dataclass(frozen=True)
class Cell:
    is_code: bool
    source: str
    outputs: list[str]
    pictures: list[str]  # each the part of a data address after `data:`


def read_cells(content: bytes) -> list[Cell] | None:
    """A file's cells, whatever its kernel and its metadata, or None if it is not a notebook."""
    try:
        return [_cell(cell) for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def typed_id(cells: list[Cell]) -> str:
    typed = ["".join(found) for cell in cells if cell.is_code for found in TYPED_ID.findall(cell.source)]
    return next(filter(None, reversed(typed)), "").strip()


def is_of(master: Master, cells: list[Cell]) -> bool:
    """Whether this is the set's notebook: by its headings, or without those by its answers' names."""
    prose = "\n".join(cell.source for cell in cells if not cell.is_code)
    if any(heading(problem) in prose for problem in master.problems) or f"# {master.title}\n" in prose:
        return True
    if re.search(r"(?m)^## Problem \d+\. .*\s+\*\w+\. Points: ", prose):
        return False
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    names = [name for problem in master.problems for name in problem.answer_names]
    found = sum(bool(re.search(rf"\b{name}\b", code)) for name in names)
    return found > 0 and ("STUDENT_ID" in code or 2 * found >= len(names))


def by_problem(master: Master, cells: list[Cell]) -> Iterator[tuple[int, Cell]]:
    """Each cell with its problem, or 0: that of the last heading or supplied code above it."""
    supplied = {b.source: p.number for p in master.problems for b in p.having("given", "starter", "check")}
    number = 0
    for cell in cells:
        if cell.is_code:
            number = supplied.get(cell.source.strip(), number)
        elif (landmark := LANDMARK.search(cell.source)) and 0 < (
            n := int((landmark[1] or landmark[2])[:4])
        ) <= len(master.problems):
            number = n
        yield number, cell


def own_cells(master: Master, cells: list[Cell]) -> dict[int, list[Cell]]:
    """What the student wrote or changed, by problem. Their id is left out, so that marking can be blind."""
    handed_out = [cell.source.strip() for cell in student_notebook(master).cells]
    paragraphs = {paragraph for source in handed_out for paragraph in source.split("\n\n")}
    found = defaultdict(list)
    for number, cell in by_problem(master, cells):
        if cell.is_code:
            own = "" if cell.source.strip() in handed_out else TYPED_ID.sub("", cell.source).strip()
            own = own.removeprefix(ID_CELL.partition("\n")[0])
        elif number or not cell.source.startswith(f"# {master.title}\n"):
            own = "\n\n".join(each for each in cell.source.strip().split("\n\n") if each not in paragraphs)
            own = re.sub(r"\*\*Your written answer to problem \d+\*\*", "", own).replace(PROMPT, "")
        else:
            continue
        if own.strip() or (cell.pictures and not cell.is_code):
            found[number].append(Cell(cell.is_code, own.strip(), cell.outputs, cell.pictures))
    return dict(found)


def altered(part: Problem, cells: list[Cell]) -> list[str]:
    """Which of a problem's supplied code, and of the numbers in its question, a notebook lacks."""
    code = "".join("".join(cell.source.split()) for cell in cells if cell.is_code)
    numbers = {found for cell in cells if not cell.is_code for found in NUMBER.findall(cell.source)}
    lacking = {
        "supplied code": any("".join(block.source.split()) not in code for block in part.having("given")),
        "question": any(set(NUMBER.findall(block.source)) - numbers for block in part.having("text")),
    }
    return [what for what, lacks in lacking.items() if lacks]


def changes(master: Master, cells: list[Cell], lost: list[Problem]) -> list[str]:
    """Notes on what is not as the master has it, where that may be why points were lost."""
    return [
        f"The {what} of {f'problem {part.number}' if part.number else 'the opening'} is not as in the set "
        "that it was marked by: one of the two was changed."
        for part in ([master.opening, *lost] if lost else [])
        for what in altered(part, cells)
    ]


def _cell(cell: dict[str, Any]) -> Cell:
    outputs = cell.get("outputs") or []
    bundles = [*(cell.get("attachments") or {}).values(), *(output.get("data", {}) for output in outputs)]
    printed = [output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs]
    kinds = ("image/png", "image/jpeg")
    pictures = [f"{k};base64,{_text(each[k])}" for each in bundles for k in kinds if k in each]
    source = _text(cell["source"])
    if cell["cell_type"] == "markdown":
        pictures, source = pictures + PASTED.findall(source), PASTED.sub("pasted", source)
    return Cell(
        cell["cell_type"] == "code", source, [_text(text)[:4000] for text in printed if text], pictures
    )


def _text(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n").encode(errors="replace").decode()
