"""Format and lint the code in a lesson's `.qmd`."""

from tools.book import ruff
from tools.book.lessons import CELL, Lesson


def formatted(lesson: Lesson) -> str:
    """The lesson's source with every cell formatted."""
    cells = ruff.formatted([cell.code for cell in lesson.cells], lesson.name)
    return CELL.sub(lambda found: f"```{{python}}\n{found[1]}{next(cells)}\n```", lesson.source)


def faults(lesson: Lesson) -> list[str]:
    """What ruff finds in the whole lesson, and in the cells that a student gets when they stand alone."""
    found = [] if formatted(lesson) == lesson.source else ["its code is not formatted: run `preview` on it"]
    found += ruff.faults([cell.code for cell in lesson.cells], lesson.name, "--extend-ignore=E501")
    return found + ruff.faults([cell.code for cell in lesson.cells if not cell.recording], lesson.name)
