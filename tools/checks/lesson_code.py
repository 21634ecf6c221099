"""Format and check the code in a lesson's `.qmd`."""

import re

from tools.book import ruff
from tools.book.lessons import CELL, Lesson

# From a heading marked {.further} to the next of its own level or above.
FURTHER = re.compile(r"(?ms)^##(#)? [^\n]*\.further\b.*?(?=^##(?(1)#?) |\Z)")


def formatted(lesson: Lesson) -> str:
    """The lesson's source with every cell formatted."""
    cells = ruff.formatted([cell.code for cell in lesson.cells], lesson.name)
    return CELL.sub(lambda found: f"```{{python}}\n{found[1]}{next(cells)}\n```", lesson.source)


def unclaimed_widgets(lesson: Lesson) -> list[str]:
    """The widgets whose next cell records no claim of what they show."""
    return [
        f"{cell.label} must be followed by a recording cell, with claims of what it shows"
        for cell, following in zip(lesson.cells, [*lesson.cells[1:], None], strict=True)
        if "tb.widget(" in cell.code
        and not (following and following.recording and ".claim(" in following.code)
    ]


def faults(lesson: Lesson) -> list[str]:
    """What ruff finds in the whole lesson, in a student's cells, and in those that no class skips."""
    found = [] if formatted(lesson) == lesson.source else ["its code is not formatted: run `preview` on it"]
    found += ruff.faults([cell.code for cell in lesson.cells], lesson.name, "--extend-ignore=E501")
    shown = [cell.code for cell in lesson.cells if not cell.recording]
    core = FURTHER.sub("", lesson.source)
    found += ruff.faults([code for code in shown if code in core], lesson.name, "--select=F821")
    return found + ruff.faults(shown, lesson.name)
