"""A lesson's source: its front matter, code cells and prose."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from tools.book import contents
from trialbook.commands.project import ROOT, Refusal

FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
CELL = re.compile(r"^```\{python\}\n((?:#\|[^\n]*\n)*)(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    options: dict[str, Any]
    code: str

    @property
    def label(self) -> str:
        return self.options["label"]

    @property
    def recording(self) -> bool:
        """Whether this is a cell that records results, which neither the page nor the notebook shows."""
        return self.options.get("include") is False


@dataclass(frozen=True)
class Lesson:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def number(self) -> int:
        return int(self.name[:2])

    def link(self, text: object) -> str:
        """A Markdown link to it from an appendix."""
        return f"[{text}](../chapters/{self.path.name})"

    @cached_property
    def source(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @property
    def front_matter(self) -> dict[str, Any]:
        found = FRONT_MATTER.match(self.source)
        return yaml.safe_load(found[1]) if found else {}

    @property
    def title(self) -> str:
        return re.findall(r"^# (.+?)(?: \{.*\})?$", self.prose, re.MULTILINE)[0]

    @cached_property
    def cells(self) -> list[Cell]:
        cells = []
        for found in CELL.finditer(self.source):
            options = yaml.safe_load(re.sub(r"(?m)^#\| ?", "", found[1])) or {}
            line = self.source.count("\n", 0, found.start(2)) + 1
            if "label" not in options:
                raise Refusal(f"{self.path.name}, line {line}: give the cell a `#| label:`.")
            cells.append(Cell(options, found[2].rstrip("\n")))
        return cells

    @property
    def prose(self) -> str:
        return CELL.sub("", FRONT_MATTER.sub("", self.source))

    @property
    def tables(self) -> list[str]:
        """The names of the tables that it loads."""
        return sorted({name for cell in self.cells for name in re.findall(r'tb\.load\("(\w+)"', cell.code)})


def written(root: Path = ROOT) -> list[Lesson]:
    """Every lesson that has a file, whether or not the book lists it."""
    return [Lesson(path) for path in sorted((root / "chapters").glob("*.qmd"))]


def lessons(root: Path = ROOT) -> list[Lesson]:
    """The book's lessons: those that `_quarto.yml` lists."""
    listed = contents.files(contents.config(root)["book"]["chapters"])
    return [lesson for lesson in written(root) if f"chapters/{lesson.path.name}" in listed]


def listing(some: list[Lesson]) -> str:
    """Such as "lessons 1, 4", with links."""
    return f"lesson{'s' * (len(some) > 1)} {', '.join(each.link(each.number) for each in some)}"


def find(name: str) -> Lesson:
    """A lesson by its number, or its file's name."""
    for lesson in written():
        if lesson.name == Path(name).stem or lesson.name.startswith(f"{name.zfill(2)}-"):
            return lesson
    raise Refusal(f"There is no lesson '{name}'. The lessons: {', '.join(each.name for each in written())}.")
