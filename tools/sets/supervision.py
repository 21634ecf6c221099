"""Watch a student's cells from inside their kernel: stop the endless ones, and keep a journal."""

import _thread
import faulthandler
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

CELL_LIMIT = 120  # seconds
CELLS_WORTH = 3  # a whole notebook may take this many times a cell's limit
GRACE = 5  # seconds: for a stopped cell to end, and for each cell once the notebook's time is spent


@dataclass
class Watch:
    journal: Path | None = None
    limit: float = 600
    ends: float = 0
    student: str = ""
    running: ExitStack = field(default_factory=ExitStack)


WATCH = Watch()


def note(**event: object) -> None:
    """Add to the journal at once, so that it outlives a crash."""
    if WATCH.journal:
        with WATCH.journal.open("a", encoding="utf-8") as file:
            file.write(json.dumps(event) + "\n")


@contextmanager
def deadline(seconds: float | None = None) -> Iterator[None]:
    """Interrupt what runs too long. If it takes no notice, end the process."""
    seconds = seconds or WATCH.limit
    alarm = threading.Timer(seconds, _thread.interrupt_main)
    alarm.start()
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds + GRACE, exit=True, file=nowhere)
        try:
            yield
        finally:
            alarm.cancel()
            faulthandler.cancel_dump_traceback_later()


def begin(journal: str, limit: float, student: str) -> None:
    WATCH.journal, WATCH.limit, WATCH.student = Path(journal), limit, student
    WATCH.ends = time.monotonic() + CELLS_WORTH * limit
    os.environ["TRIALBOOK_STUDENT"] = student
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115  # a loop may print


def enter(cell: int) -> None:
    """Start the clock for the student's next cell."""
    WATCH.running.close()
    note(cell=cell)
    left = max(WATCH.ends - time.monotonic(), GRACE)
    WATCH.running.enter_context(deadline(min(WATCH.limit, left)))


def finish(names: dict[str, object]) -> None:
    """Undo what a notebook may have done that would mislead the tests."""
    WATCH.running.close()
    note(cell=None)
    os.environ["TRIALBOOK_STUDENT"] = WATCH.student
    names.pop("open", None)  # Otter saves its results with the notebook's `open`
