"""A lesson's outline, `slides/NN-name.md`: what a teacher chooses for its deck, and its widgets' stills."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tools.book.lessons import FRONT_MATTER, Lesson
from tools.checks import typed_numbers
from trialbook.commands.project import ROOT, Refusal

HEADLINE = re.compile(r"## (.+) \((\d+) min\)\s*")
QUOTE = re.compile(r"(?m)^@(\w+) *(.*?) *$")  # a line such as "@show fig-errors"
VALUE = re.compile(r"\{\{(@?[\w-]+)\}\}")  # a recorded result, or a citation


@dataclass(frozen=True)
class Slide:
    """Its body and notes are Markdown, and `place` says where it stands, for messages."""

    headline: str
    minutes: int
    body: str
    notes: str
    place: str


@dataclass(frozen=True)
class Outline:
    lesson: Lesson
    front_matter: dict[str, Any]
    slides: list[Slide]


def path(lesson: Lesson) -> Path:
    return ROOT / "slides" / f"{lesson.name}.md"


def read(lesson: Lesson) -> Outline:
    """A lesson with no outline has no slides."""
    file = path(lesson)
    return parse(lesson, file.read_text(encoding="utf-8-sig") if file.exists() else "")


def parse(lesson: Lesson, text: str) -> Outline:
    name = f"slides/{lesson.name}.md"
    front = FRONT_MATTER.match(text)
    try:
        settings = (front and yaml.safe_load(front[1])) or {}
    except yaml.YAMLError as error:
        raise Refusal(f"{name}: its front matter is not YAML. {error}") from None
    slides, start = [], front.end() if front else 0
    for found in re.compile(r"\S.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE).finditer(text, start):
        place = f"{name}, slide at line {text.count('\n', 0, found.start()) + 1}"
        first, _, rest = found[0].partition("\n")
        if not (head := HEADLINE.fullmatch(first)):
            raise Refusal(f"{place}: a slide starts with a line such as `## The headline (3 min)`.")
        body, *notes = re.split(r"(?m)^(?:Notes: *|(?=@mistake))", rest)
        slides.append(Slide(head[1], int(head[2]), body, "\n".join(notes), place))
    return Outline(lesson, settings, slides)


def typed_results(outline: Outline) -> list[str]:
    """An outline may type only the numbers that its lesson, or it, lists under `given`."""
    given = typed_numbers.given(outline.lesson.front_matter) | typed_numbers.given(outline.front_matter)
    faults = []
    for slide in outline.slides:
        words = VALUE.sub("", QUOTE.sub("", f"{slide.headline}\n{slide.body}\n{slide.notes}"))
        faults += [
            f"{slide.place}: {number} is typed. Name a recorded result, or list it under `given`."
            for number in sorted(typed_numbers.numbers(words) - given)
        ]
    return faults
