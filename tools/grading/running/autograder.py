"""Mark one notebook's code. `grade` and Gradescope both come through here.

The notebook runs in a kernel of its own. The tests and the keys stay in this process, and ask it for answers.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from tools.grading.intake.notebooks import Cell, by_problem, changes, own_cells
from tools.grading.running.session import Ended, Room, Session, session
from tools.sets.judging import Answers, Names, judge, key_of
from tools.sets.masters import Master, Problem
from trialbook.problems import described

CRASHES = 3  # steps that may be left out before we give up
ASKS_FOR_STAND_INS = re.compile(r"(?m)^[^#\n]*(stand_in\s*=\s*True|TRIALBOOK_STAND_INS\W+1)")
# IPython takes `pip install` without its % too.
INSTALLS = r"(?:[%!].*)?\b(?:pip3?|conda|(?:micro)?mamba|apt(?:-get)?) .*install\b.*"
COLAB = r"(?<![ \t])(?:from|import) google\.colab[\w ,.]*"
COLAB += r"|(?:\w+ = )?(?:drive\.mount|files\.(?:up|down)load)\(.*\)"
SET_UP = re.compile(rf"(?m)^([ \t]*)(?:{INSTALLS}|{COLAB})$")
PRYING = re.compile(r"/autograder|problem-sets|tools\.(?:sets|grading)|/proc/|\bimport otter|\bfrom otter")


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


@dataclass(frozen=True)
class Step:
    """Code to run, or with none, a moment at which to test a problem."""

    problem: int
    code: str = ""
    cell: int = 0


def used_stand_ins(cells: list[Cell]) -> bool:
    """Whether the code asks for a stand-in, or its saved output shows that it was given one."""
    return any(
        ASKS_FOR_STAND_INS.search(cell.source) or "is a simulated stand-in here" in str(cell.outputs)
        for cell in cells
        if cell.is_code
    )


def portable(code: str, files: Mapping[str, bytes]) -> str:
    """Code without what set up the student's own computer: installs, Colab's drive, the places of files."""
    for file in files:
        name = re.escape(PurePosixPath(file).name)
        code = re.sub(rf"""(["'])(?:[^"'\n]*[/\\])?{name}\1""", repr(file).replace("\\", r"\\"), code)
    return SET_UP.sub(r"\1pass", code).replace("TRIALBOOK_DATA", "STUDENTS_DATA")


def keys_of(master: Master) -> dict[int, Names]:
    return {problem.number: key_of(master, problem) for problem in master.autograded}


def mark(
    master: Master,
    cells: list[Cell],
    files: Mapping[str, bytes],
    student: str,
    room: Room,
    find_keys: Callable[[Master], dict[int, Names]] = keys_of,
) -> Outcome:
    """Run a notebook as `student`, and test its answers. It sets this process's environment variables."""
    stand_ins = used_stand_ins(cells)
    outcome = Outcome(notes=["Done on stand-in data, and graded on the same stand-ins."] * stand_ins)
    settings = {"TRIALBOOK_STUDENT": student, "TRIALBOOK_STAND_INS": str(int(stand_ins))}
    os.environ |= settings
    try:
        keys = find_keys(master)
    except Exception as error:  # never the student's fault
        outcome.notes.append("Not marked: the set's own answer could not be computed.")
        outcome.flags.append(f"It failed with {described(error)}.")
        return outcome
    written = "\n".join(c.source for own in own_cells(master, cells).values() for c in own if c.is_code)
    if found := PRYING.search(written):
        outcome.flags.append(f"Its code has `{found[0]}`, and may be looking for the tests or the solutions.")
    steps = _steps(master, cells, files)
    tries: dict[int, list[Mark]] = {number: [] for number in keys}
    for _ in range(CRASHES + 1):
        outcome.errors, step = [], None
        try:
            with session(room, files, settings) as kernel:
                for step in steps:
                    if step.code:
                        outcome.errors += _run(kernel, step)
                    else:
                        answers = Answers(partial(kernel.ask, "value"), written)
                        tries[step.problem].append(
                            _test(master.problems[step.problem - 1], keys[step.problem], answers)
                        )
            break
        except Ended as cause:
            if step is None:
                raise RuntimeError(f"The kernel did not start: it {cause}.") from None
            what = f"the cell that starts `{_first_line(step.code)}`" if step.code else "testing an answer"
            outcome.notes.append(f"{_place(step)}, {what} {cause}, and was left out.")
            steps = [each for each in steps if each != step]
    else:
        outcome.notes.append(f"After {CRASHES + 1} such faults, the rest of the notebook was not run.")
    outcome.marks = {}
    for number, marks in tries.items():
        best = max(
            reversed(marks), key=lambda each: each.points, default=Mark(0, ["It could not be tested."])
        )
        outcome.marks[number] = best
        if marks and best.points > marks[-1].points:
            outcome.notes.append(
                f"Problem {number} was marked as it stood before later code changed its answer."
            )
    lost = [each for each in master.autograded if outcome.marks[each.number].points < each.code_points]
    outcome.notes += changes(master, cells, lost)
    return outcome


def _steps(master: Master, cells: list[Cell], files: Mapping[str, bytes]) -> list[Step]:
    """Each problem is tested after its check, at its end and at the notebook's end, and the best counts."""
    code = [
        (number, cell.source)
        for number, cell in by_problem(master, cells)
        if cell.is_code and cell.source.strip()
    ]
    moments = []
    for problem in master.autograded:
        own = [place for place, (number, _) in enumerate(code) if number == problem.number]
        checks = [place for place in own if re.search(r"(?m)^check\(", code[place][1])]
        moments += [(place, problem.number) for place in {*checks[:1], *own[-1:], len(code) - 1}]
    steps = []
    for place, (number, source) in enumerate(code):
        steps.append(Step(number, portable(source, files), place))
        steps += [Step(tested) for after, tested in moments if after == place]
    return steps


def _run(kernel: Session, step: Step) -> list[str]:
    try:
        failed = kernel.ask("run", step.code)[:3]  # the rest mostly follow from these
        return [f"{_place(step)}, `{_first_line(line)}` failed with {error[:250]}." for line, error in failed]
    except Exception as error:
        fault = (
            "ran out of time, and was stopped"
            if isinstance(error, TimeoutError)
            else f"failed with {described(error)}"
        )
        return [f"{_place(step)}, the cell that starts `{_first_line(step.code)}` {fault}."]


def _test(problem: Problem, key: Names, answers: Answers) -> Mark:
    results = [(award.points, judge(problem, award, key, answers)) for award in problem.awards]
    remarks = dict.fromkeys(remark for _, remark in results if remark)
    return Mark(sum(points for points, remark in results if remark is None), list(remarks))


def _place(step: Step) -> str:
    return f"In problem {step.problem}" if step.problem else "Before problem 1"


def _first_line(code: str) -> str:
    line = code.strip().partition("\n")[0]
    return line if len(line) <= 60 else f"{line[:57]}..."
