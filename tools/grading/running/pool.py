"""Mark several notebooks at a time. Each worker keeps the keys that are the same for every student."""

import multiprocessing
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.grading.intake.notebooks import Cell
from tools.grading.running.autograder import Outcome, mark, used_stand_ins
from tools.grading.running.limits import Limits
from tools.grading.running.session import Room
from tools.sets.masters import Master
from trialbook.tables.catalog import catalog, download
from trialbook.tables.download import DataUnavailable, local_copy


@dataclass(frozen=True)
class Job:
    cells: list[Cell]
    files: dict[str, bytes]
    student: str


def mark_all(
    master: Master, jobs: Mapping[int, Job], sandbox: str | None, limits: Limits, at_once: int
) -> Iterator[tuple[int, Outcome]]:
    """Each job's key and outcome, as it ends."""
    with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as name:
        compiled, data = Path(name).resolve() / "home", Path(name).resolve() / "data"
        compiled.mkdir()
        _copy_data(master, list(jobs.values()), data)
        room = Room(sandbox, limits, compiled, data)
        pool = ProcessPoolExecutor(
            at_once, multiprocessing.get_context("spawn"), _settle_in, (room.variables(compiled),)
        )
        try:
            running = {
                pool.submit(mark, master, j.cells, j.files, j.student, room): key for key, j in jobs.items()
            }
            for done in as_completed(running):
                fault = done.exception()
                yield (
                    running[done],
                    Outcome(None, ["Not marked: the grader failed."], flags=[repr(fault)])
                    if fault
                    else done.result(),
                )
        finally:
            pool.shutdown(cancel_futures=True)


def _copy_data(master: Master, jobs: list[Job], to: Path) -> None:
    """Only the book's own files, since the folder that they are in may hold others."""
    to.mkdir()
    if not all(used_stand_ins(job.cells) for job in jobs):
        for table in master.tables:
            download(table)  # without the data, every right answer would fail
    for file in (file for about in catalog().values() for file in about.get("files", ())):
        with suppress(DataUnavailable):
            if at_hand := local_copy(file):
                shutil.copyfile(at_hand, to / file["name"])


def _settle_in(variables: dict[str, str]) -> None:
    """Leave compiled code where notebooks will find it, and keep what the keys print off the terminal."""
    os.environ |= variables
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
