"""What the editions read from a built page."""

from copy import copy
from dataclasses import dataclass
from pathlib import Path

from bs4 import BeautifulSoup, Tag


@dataclass(frozen=True)
class Option:
    letter: str
    right: bool
    answer: str
    why: str


@dataclass(frozen=True)
class SelfCheck:
    """The question, and each option's answer and explanation, are HTML."""

    question: str
    options: list[Option]


def read(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def fragment(html: str) -> BeautifulSoup:
    return BeautifulSoup(html, "html.parser")


def self_check(box: Tag) -> SelfCheck:
    question, options = copy(box), []
    for i, option in enumerate(question.select("details")):
        answer = option.extract().select("summary")[0].extract().decode_contents()
        right = "right" in option.get_attribute_list("class")
        options.append(Option(chr(ord("A") + i), right, answer, option.decode_contents()))
    return SelfCheck(question.decode_contents(), options)


def callout_title(callout: Tag) -> str:
    title = copy(callout.select(".callout-title-container")[0])
    for kind in title.select(".screen-reader-only"):
        kind.extract()
    return title.decode_contents().strip()
