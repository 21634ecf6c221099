"""The `grade` command: mark a batch of submissions, two at a time."""

import multiprocessing
import os
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from tools.grading.assignment import require_empty
from tools.grading.autograder import Outcome, mark, used_stand_ins
from tools.grading.gradebook import Row, write_all
from tools.grading.roster import Student, identify
from tools.grading.submissions import Submission, gather
from tools.grading.written import changes, own_cells
from tools.sets.masters import Master
from tools.sets.notebooks import with_rubric_values
from trialbook.commands.project import Refusal
from trialbook.problems import plain_id
from trialbook.tables.catalog import download


def grade(master: Master, source: Path, to: Path, roster: list[Student], limit: float, jobs: int) -> None:
    require_empty(to)
    if limit <= 0 or jobs < 1:
        raise Refusal("--limit and --jobs must be above 0.")
    if to.resolve().is_relative_to(source.resolve()):
        raise Refusal(
            f"{to} is inside the submissions, which are never changed. Give another folder with --to."
        )
    submissions = gather(source)
    if any(each.notebook and not used_stand_ins(each.notebook) for each in submissions):
        for table in master.tables:
            download(table)  # without the data, every right answer would fail
    master = with_rubric_values(master)
    for each in submissions:
        identify(each, master.name, roster)
        each.notes += changes(master, each.notebook) if each.notebook else []
    _flag_repeats(master, submissions)
    to.mkdir(parents=True, exist_ok=True)
    rows = _mark_all(master, submissions, limit, jobs)
    present = {plain_id(each.student_id) for each in submissions}
    for absent in (each for each in roster if plain_id(each.student_id) not in present):
        nothing = Submission("", absent.name, student_id=absent.student_id, notes=["Nothing was handed in."])
        rows.append(Row(nothing, None))
    write_all(master, rows, to)
    noted = sum(bool(row.submission.notes or row.submission.flags) for row in rows)
    print(
        f"The gradebook, feedback and written answers are in {to}. Rows with notes: {noted} of {len(rows)}."
    )


def _mark_all(master: Master, submissions: list[Submission], limit: float, jobs: int) -> list[Row]:
    rows = [Row(each, None) for each in submissions]
    print(f"Running {sum(bool(each.notebook) for each in submissions)} notebooks", flush=True)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), initializer=_silence)
    try:
        running = {
            pool.submit(mark, master, row.submission.notebook, row.submission.student_id, limit): row
            for row in rows
            if row.submission.notebook
        }
        for count, done in enumerate(as_completed(running), 1):
            row, fault = running[done], done.exception()
            failed = Outcome(None, ["Not marked: the grader failed."], flags=[repr(fault)])
            outcome = failed if fault else done.result()
            row.marks = outcome.marks
            row.submission.notes += outcome.notes + outcome.errors
            row.submission.flags[:0] = outcome.flags
            result = "not marked" if row.total is None else f"{row.total:g} points"
            # A name that the terminal cannot show must not end the batch.
            line = f"{count}/{len(running)} {row.submission.name!r}: {result}"
            print(line.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding), flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return rows


def _silence() -> None:
    """Keep what kernels write off the instructor's terminal."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def _flag_repeats(master: Master, submissions: list[Submission]) -> None:
    groups: dict[tuple[str, object], list[Submission]] = defaultdict(list)
    for each in submissions:
        groups["Has the same id as", plain_id(each.student_id)].append(each)
        if each.number:
            groups["Is from the same student as", each.number].append(each)
        work = own_cells(master, each.notebook) if each.notebook else {}
        if answers := tuple(cell.source for number in work if number for cell in work[number]):
            groups["Has the same answers, word for word, as", answers].append(each)
    for (relation, _), group in groups.items():
        for each in group if len(group) > 1 else []:
            others = [other.path for other in group if other is not each]
            more = f" and {len(others) - 3} more" if len(others) > 3 else ""
            each.flags.append(f"{relation} {', '.join(others[:3])}{more}.")
