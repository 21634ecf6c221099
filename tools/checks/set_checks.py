"""The `check-set` command: read a master for faults, then try it out in one kernel."""

import json
import math
import re

from nbformat import NotebookNode, v4

from tools.book import ruff
from tools.book.execution import printed
from tools.book.lessons import lessons
from tools.sets.masters import FENCE, INLINE, Master, Problem, assigned, find, read
from tools.sets.notebooks import (
    EXAMPLE_STUDENT,
    ID_CELL,
    run,
    solution_cells,
    student_notebook,
)
from trialbook.commands.project import write
from trialbook.problems import PASSED
from trialbook.tables.catalog import entry


def check_set(name: str, students: int) -> int:
    master = find(name)
    write(master.path, formatted(master))
    master = read(master.path)
    faults = reading_faults(master)
    print(*faults, "Running it", sep="\n", flush=True)
    found = running_faults(master, students)
    print("\n".join(found) or ("Nothing more was found." if faults else "Every check holds."))
    return int(bool(faults or found))


def formatted(master: Master) -> str:
    """The master's text with every block formatted."""
    text = master.path.read_text(encoding="utf-8-sig")
    cells = ruff.formatted([found["code"].rstrip("\n") for found in FENCE.finditer(text)], master.name)
    return FENCE.sub(lambda found: f"```python {found['role']}\n{next(cells)}\n```", text)


def reading_faults(master: Master) -> list[str]:
    """What can be found without running anything."""
    text = master.path.read_text(encoding="utf-8-sig")
    faults = [] if formatted(master) == text else ["its code is not formatted: run `check-set` on it"]
    supplied = ID_CELL.format("") + "\nkey = award = close = rounded = same = calls = check, student_rng"
    code = [supplied, *(found["code"] for found in FENCE.finditer(text))]
    faults += ruff.faults(code, master.name, "--extend-ignore=F811,E501")
    if master.name[0].isdigit() and not 5 <= len(master.problems) <= 7:
        faults.append("a lesson's set has five to seven problems")
    if not any(problem.personal for problem in master.autograded):
        faults.append("no autograded problem has data from student_rng in its given code")
    if "student_rng(" in master.opening.source("given"):
        faults.append("student_rng belongs in a problem, and not in the opening")
    faults += _unshown_helpers(master)
    for problem in master.problems:
        faults += [f"problem {problem.number}: {fault}" for fault in _problem_faults(master, problem)]
    return faults


def running_faults(master: Master, students: int = 2, real: bool = True) -> list[str]:
    """Run the untouched notebook and the solution, and mark them, the wrong answers and the other methods."""

    def step(call: str) -> NotebookNode:
        path = str(master.path.resolve())
        code = f"from tools.checks.set_trials import Trials as _Trials\n_Trials({path!r}).{call}"
        return v4.new_code_cell(code, metadata={"step": True})

    untouched = student_notebook(master).cells
    checks = [
        v4.new_code_cell(block.source, metadata={"check": problem.number})
        for problem in master.problems
        for block in problem.having("check")
    ]
    cells = [*untouched, step("untouched(globals())"), v4.new_code_cell("%reset -f")]
    for cell in solution_cells(master):
        cells.append(cell)
        cell.id = f"solved-{cell.id}"
    cells += [*checks, step("solved(globals())")]
    if real:
        cells.append(step(f"variants({students})"))
        if any(entry(table)["kind"] == "downloaded" for table in master.tables):
            cells.append(step("on_stand_ins()"))
    variables = {"TRIALBOOK_STAND_INS": "0" if real else "1", "TRIALBOOK_STUDENT": EXAMPLE_STUDENT}
    faults = []
    for cell in run(cells, variables).cells:
        lines = printed(cell).splitlines()
        if cell.metadata.get("step"):
            faults += json.loads(lines[-1])
        elif complaint := printed(cell, "stderr"):
            faults.append(f"this cell writes to stderr:\n{cell.source}\n{complaint}")
        elif real and (number := cell.metadata.get("check")):
            failed = [line for line in lines if not line.startswith(PASSED)]
            faults += [f"problem {number}: the solution fails a public check: {line}" for line in failed]
    if any(PASSED in printed(cell) for cell in untouched):
        faults.append("a public check passes in the untouched notebook")
    return faults


def _problem_faults(master: Master, problem: Problem) -> list[str]:
    faults = []
    if not problem.code_points and not problem.written_points:
        faults.append("it needs a test, or a rubric with lines such as `- (2) ...`")
    if problem.having("starter", "test"):
        needed = ("starter", "check", "answer", "test", "wrong")
        faults += [f"it needs a {role} block" for role in needed if not problem.having(role)]
    names = problem.answer_names
    for other in (master.opening, *master.problems):
        if other is not problem:
            reused = names & assigned(other.source("given", "starter", "answer", "worked"))
            faults += [
                f"its answer `{name}` is also set in problem {other.number}" for name in sorted(reused)
            ]
    question = problem.source("text")
    faults += [f"the question never names `{name}`" for name in sorted(names) if f"`{name}" not in question]
    if re.search(r"(?<![\w`])@[a-z]", question + problem.source("solution")):
        faults.append("a notebook cannot resolve an @citation: write the authors and the year")
    prose = INLINE.sub("", problem.source("solution", "rubric"))
    prose = re.sub(r"(?s)\$\$.*?\$\$|\$.*?\$|\n- \([\d.]+\)", "", f"\n{prose}")
    known = master.opening.source("text", "given") + problem.source(
        "text", "given", "answer", "worked", "claims"
    )
    typed = [
        n
        for n in re.findall(r"\d+\.\d+|\d{3,}", prose)
        if n not in known and not re.fullmatch(r"(19|20)\d\d", n)
    ]
    return faults + [
        f"{n} is typed in the solution: write `{{value:.2f}}`, or assert it in claims" for n in typed
    ]


def _unshown_helpers(master: Master) -> list[str]:
    """The helpers that a student must call, and that no open cell of the lessons so far has called."""

    def helpers(text: str) -> set[str]:
        return set(re.findall(r"\b(?:tb|flips)\.(?:\w+\.)*(\w+)", text))

    last = int(number[0]) if (number := re.match(r"\d+", master.name)) else math.inf
    cells = [cell for lesson in lessons() if lesson.number <= last for cell in lesson.cells]
    in_the_open = [
        c.code
        for c in cells
        if not c.recording and c.options.get("echo", True) and not c.options.get("code-fold")
    ]
    needed = helpers("\n".join(problem.source("text", "check", "answer") for problem in master.problems))
    return [
        f"no lesson so far shows the helper `{name}` in an open cell"
        for name in sorted(needed - helpers("\n".join(in_the_open)))
    ]
