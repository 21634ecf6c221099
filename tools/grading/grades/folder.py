"""Open a folder of grades, so that `grade`, `mark`, `finish` and a spreadsheet can all work on it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from tools.grading.grades.first_format import migrate
from tools.grading.grades.gradebook import GRADEBOOK, typed_events, write_gradebook
from tools.grading.grades.record import JOURNAL, Record
from trialbook.commands.project import Refusal


def holds_grades(folder: Path) -> bool:
    return (folder / JOURNAL).exists() or (folder / GRADEBOOK).exists()


@contextmanager
def opened(folder: Path) -> Iterator[Record]:
    """The record, with all that was typed into the gradebook. The gradebook then gets what was added."""
    if not holds_grades(folder):
        raise Refusal(f"{folder} has no {GRADEBOOK}. Give the folder that `grade` wrote.")
    with FileLock(folder / ".lock"):
        if not (folder / JOURNAL).exists():
            migrate(folder)
        record = Record.read(folder)
        known = len(record.events)
        record.add(*typed_events(record))
        yield record
        if len(record.events) > known or not (folder / GRADEBOOK).exists():
            write_gradebook(record)
