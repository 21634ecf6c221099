"""Find numbers that were typed into a lesson's prose, where they could outlive the result they report.

A result is written as an inline expression. A number that is no result (a feature of a design, a setting, a
figure quoted from a paper) is listed, with what it is, under `given` in the lesson's front matter.
"""

import re
from collections.abc import Mapping
from typing import Any

from tools.book.lessons import Lesson

NOT_PROSE = [
    r"(?s)```.*?```",
    r"`[^`\n]+`",
    r"\]\([^)]*\)|<https?://[^>]*>",  # a link's target
    r"\{[#.][^}\n]*\}",  # attributes
    r"\[[^]\n]*@[^]]*\]|@[\w-]+",  # citations and cross-references
    r"(?m)^\s*\d+\. ",  # a numbered list
    r"(?i)\b(lessons?|waves?|sessions?|problems?)\s\d+((,\s|\sand\s|\sto\s)\d+)*\b(?![.,]\d)",
    r"95%(?=\s(\w+\s)?(interval|limit|band))",
    r"\(\d+ min\)",  # the class time beside a goal
]
MATHS = re.compile(r"\$\$.*?\$\$|\$[^$\n]+\$", re.DOTALL)
NUMBER = re.compile(r"(?<![\w.])(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)%?")
ALWAYS_GIVEN = {"0", "1"}


def numbers_in(lesson: Lesson) -> set[str]:
    captions = (
        str(value)
        for cell in lesson.cells
        for key, value in cell.options.items()
        if key[-4:] in ("-cap", "-alt")
    )
    return numbers("\n".join([lesson.prose, *captions]))


def numbers(text: str) -> set[str]:
    for pattern in NOT_PROSE:
        text = re.sub(pattern, " ", text)
    # In a formula a lone digit is algebra, as in a square or a half.
    text = MATHS.sub(lambda maths: re.sub(r"(?<![\d.])\d(?!\.?\d)", " ", maths[0]), text)
    return set(NUMBER.findall(text)) - ALWAYS_GIVEN


def given(front_matter: Mapping[str, Any]) -> set[str]:
    return {number for listed in front_matter.get("given", {}).values() for number in str(listed).split()}


def faults(lesson: Lesson) -> list[str]:
    typed, listed = numbers_in(lesson), given(lesson.front_matter)
    inline = re.findall(r"`\{python\}(.*?)`", lesson.prose)
    return [
        *(f"{number} is typed: record it, or list it under `given`" for number in sorted(typed - listed)),
        *(f"{number} is listed under `given`, but not used" for number in sorted(listed - typed)),
        *(
            f"`{code}` is not a recorded result"
            for code in inline
            if not re.fullmatch(r" results\.\w+", code)
        ),
    ]
