"""Grade one notebook with Otter. `grade` and Gradescope both come through here."""

import json
import os
import re
from collections.abc import Collection
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4, write
from otter.execute import grade_notebook
from otter.test_files import GradingResults

from tools.grading.submissions import portable
from tools.sets.hidden_tests import otter_test
from tools.sets.masters import Master, Problem
from tools.sets.supervision import CELL_LIMIT

CRASHES = 3  # cells that may be left out before we give up
SUPERVISION = "__import__('tools.sets.supervision').sets.supervision"
ASKS_FOR_STAND_INS = re.compile(r"(?m)^[^#\n]*(stand_in\s*=\s*True|TRIALBOOK_STAND_INS\W+1)")


@dataclass(frozen=True)
class Mark:
    points: float
    remarks: list[str]


@dataclass
class Outcome:
    marks: dict[int, Mark] | None = None  # by problem; None if the notebook could not be marked
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # these quote what the notebook raised
    flags: list[str] = field(default_factory=list)  # for the instructor alone: they may quote the answer


def used_stand_ins(notebook: NotebookNode) -> bool:
    """Whether the code asks for a stand-in, or its saved output shows that it was given one."""
    return any(
        ASKS_FOR_STAND_INS.search(cell.source) or "is a simulated stand-in here" in str(cell.get("outputs"))
        for cell in notebook.cells
        if cell.cell_type == "code"
    )


def mark(master: Master, notebook: NotebookNode, student: str, limit: float = CELL_LIMIT) -> Outcome:
    """Run a notebook as `student`, and test its final state. It sets the process's folder and variables."""
    stand_ins = used_stand_ins(notebook)
    notes = ["Done on stand-in data, and graded on the same stand-ins."] if stand_ins else []
    os.environ["TRIALBOOK_STAND_INS"] = "1" if stand_ins else "0"
    left_out: list[int] = []
    while True:
        results, journal = _attempt(master, notebook, student, limit, left_out)
        if results or not journal.get("cell") or len(left_out) == CRASHES:
            break
        left_out.append(journal["cell"])
        notes.append(f"Code cell {journal['cell']} crashed Python or could not be stopped, and was left out.")
    if not results or results.has_catastrophic_failure():
        return Outcome(None, [*notes, "Not marked: Python ended before the tests were done."])
    if "key_failed" in journal:
        notes.append("Not marked: the set's own answer could not be computed.")
        return Outcome(None, notes, flags=[f"It failed with {journal['key_failed']}"])
    marks = {problem.number: _mark(results, problem) for problem in master.autograded}
    return Outcome(marks, notes, _errors(results.notebook))


def _attempt(
    master: Master, notebook: NotebookNode, student: str, limit: float, left_out: Collection[int]
) -> tuple[GradingResults | None, dict[str, Any]]:
    with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        tests = {folder / f"{each.name}.py": otter_test(master, each) for each in master.autograded}
        for path, text in tests.items():
            path.write_text(text, encoding="ascii")
        journal, copy, desk = folder / "journal", folder / "copy.ipynb", folder / "desk"
        journal.touch()
        desk.mkdir()
        write(_supervised(notebook, f"begin({str(journal)!r}, {limit}, {student!r})", left_out), copy)
        try:
            with chdir(desk):
                results = grade_notebook(str(copy), tests_glob=[*map(str, tests)], test_dir=folder.as_posix())
        except DeadKernelError:
            results = None
        events = map(json.loads, journal.read_text(encoding="utf-8").splitlines())
        return results, {name: value for event in events for name, value in event.items()}


def _supervised(notebook: NotebookNode, begin: str, left_out: Collection[int]) -> NotebookNode:
    """The student's code alone, for our kernel, with a clock on each cell."""
    supplied = 'from trialbook.problems import check, student_rng\nSTUDENT_ID = ""'
    cells = [v4.new_code_cell(f"{SUPERVISION}.{begin}\n{supplied}")]
    for number, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
        if number not in left_out:
            cells.append(v4.new_code_cell(f"{SUPERVISION}.enter({number})"))
            cells.append(v4.new_code_cell(portable(cell.source), metadata={"number": number}))
    cells.append(v4.new_code_cell(f"{SUPERVISION}.finish(globals())"))
    return v4.new_notebook(cells=cells, metadata={"kernelspec": {"name": "python3", "display_name": ""}})


def _mark(results: GradingResults, problem: Problem) -> Mark:
    """Otter's messages quote the test, so only their kind is passed on."""
    test = results.get_result(problem.name)
    remarks = []
    for result in test.test_case_results:
        if not result.passed:
            kind, _, detail = result.message.split("\n")[3].partition(": ")
            # A function that still returns `...` fails in whatever first uses its result.
            if detail == "not answered" or (kind == "TypeError" and "ellipsis" in detail):
                remarks.append("An answer is missing.")
            else:
                trouble = "" if kind == "AssertionError" else f"Testing an answer gave a {kind}. "
                remarks.append(trouble + result.test_case.failure_message)
    return Mark(test.score, list(dict.fromkeys(remarks)))


def _errors(executed: NotebookNode) -> list[str]:
    def said(message: str) -> str:
        return re.sub(r"\d+\.py, ", "", message)[:120].rstrip(".")  # IPython's name for the cell

    return [
        f"Code cell {cell.metadata['number']} ran out of time, and was stopped."
        if output.ename == "KeyboardInterrupt"
        else f"Code cell {cell.metadata['number']} failed with {output.ename}: {said(output.evalue)}."
        for cell in executed.cells
        if "number" in cell.metadata
        for output in cell.outputs
        if output.output_type == "error"
    ]
