"""A master as people read it: the student's notebook, the solutions, and a section of the lesson's page."""

from collections.abc import Mapping
from dataclasses import replace

from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode, v4

from tools.book.execution import printed, run_cells
from tools.book.notebooks import getting_started, new_notebook
from tools.sets.masters import INLINE, SHOWN, Block, Master, Problem
from trialbook.commands.handout import seal
from trialbook.commands.project import Refusal

EXAMPLE_STUDENT = "example"
WHOSE_VALUES = f"Values that depend on a student's id are those of the id `{EXAMPLE_STUDENT}`."
ID_CELL = 'from trialbook.problems import check, student_rng\n\nSTUDENT_ID = "{}"'
OWN_DATA = 'from trialbook.problems import student_rng\n\nSTUDENT_ID = "your id"'
PROMPT = "*Write here, in place of this line.*"
INSTRUCTIONS = """\
1. Fill in `STUDENT_ID` below with your student id, or the id that your instructor asks for. Some of the \
data are simulated from it, so a neighbour's numbers will not be yours.
2. Replace each `...` with code that computes the answer, under the name that is there. Add all the \
cells that you like. A `check` catches slips, but an answer that passes it can still be wrong.
3. Restart the kernel and run all the cells: the notebook is marked by running it from top to bottom.
4. Save the notebook under your id, as in `s1234567.ipynb`, and hand in that one file."""


def heading(problem: Problem) -> str:
    return f"Problem {problem.number}. {problem.title}"


def student_notebook(master: Master) -> NotebookNode:
    cells = [
        v4.new_markdown_cell(f"# {master.title}\n\n{getting_started()}\n\n{INSTRUCTIONS}", id="title"),
        v4.new_code_cell(ID_CELL.format(""), id="student-id"),
    ]
    for part in (master.opening, *master.problems):
        cells += _cells(part, *SHOWN)
        if part.written_points:
            label = f"**Your written answer to problem {part.number}**"
            cells.append(v4.new_markdown_cell(f"{label}\n\n{PROMPT}", id=f"{part.name}-written"))
    return seal(new_notebook(cells))


def solution_cells(master: Master) -> list[NotebookNode]:
    """The solution notebook before it is run. Prose with values in it is still a cell that prints it."""
    cells = [
        v4.new_markdown_cell(f"# Solutions. {master.title}\n\n{WHOSE_VALUES}", id="title"),
        v4.new_code_cell(ID_CELL.format(EXAMPLE_STUDENT), id="student-id"),
    ]
    for part in (master.opening, *master.problems):
        cells += _cells(part, "text", "given", "answer", "worked", "solution", "rubric")
    return cells


def solution_notebook(master: Master) -> NotebookNode:
    notebook = run(solution_cells(master))
    notebook.cells = [
        v4.new_markdown_cell(printed(cell).strip(), id=cell.id) if "prose" in cell.metadata else cell
        for cell in notebook.cells
    ]
    notebook.metadata.pop("widgets", None)
    return seal(notebook)


def with_rubric_values(master: Master) -> Master:
    """The master with the values in its rubrics worked out. The solutions are run only if there are any."""
    if not any(INLINE.search(problem.source("rubric")) for problem in master.problems):
        return master
    worked = {cell.metadata.get("prose"): printed(cell) for cell in run(solution_cells(master)).cells}

    def filled(problem: Problem, block: Block) -> Block:
        if block.role != "rubric" or block.line not in worked:
            return block
        return replace(block, source=worked[block.line] + f"\n\n{WHOSE_VALUES}" * problem.personal)

    problems = [replace(each, blocks=[filled(each, b) for b in each.blocks]) for each in master.problems]
    return replace(master, problems=problems)


def page_section(master: Master) -> str:
    """The questions as Markdown, for the lesson's page."""

    def question(part: Problem) -> list[str]:
        return [
            b.source if b.role == "text" else f"```python\n{b.source}\n```"
            for b in part.having("text", "given")
        ]

    pieces = [
        "## Problems",
        f'<p class="site-only downloads"><a download href="../problems/{master.name}-problems.ipynb">'
        "Download the problems as a notebook</a></p>",
        "The problems have a notebook of their own, with room for your answers and checks of them. "
        "[Get it from your instructor, or from this lesson's page on the book's site.]{.notebook-only}",
        master.opening.source("text"),
        f"```python\n{master.opening.source('given')}\n\n{OWN_DATA}\n```",
    ]
    for problem in master.problems:
        pieces += [
            f"### {heading(problem)} {{#{problem.name}}}",
            f"*{problem.kind.title()}.*",
            *question(problem),
        ]
    return "\n\n".join(pieces) + "\n"


def run(cells: list[NotebookNode], variables: Mapping[str, str] = {}) -> NotebookNode:
    """Execute a master's own cells in a new kernel."""
    notebook = new_notebook(cells)
    try:
        run_cells(notebook, variables)
    except CellExecutionError as error:
        raise Refusal(f"The master's code failed.\n{error}") from None
    return notebook


def _cells(part: Problem, *roles: str) -> list[NotebookNode]:
    cells = []
    if part.number:
        shares = {"for code": part.code_points, "for writing": part.written_points}
        worth = ", ".join(f"{points:g} {what}" for what, points in shares.items() if points)
        text = f"## {heading(part)}\n\n*{part.kind.title()}. Points: {worth}.*"
        cells.append(v4.new_markdown_cell(text, id=part.name))
    labels = {"solution": "### Solution", "rubric": "### Rubric"}
    for number, block in enumerate(part.having(*roles), 1):
        section = "solution" if block.role in ("answer", "worked") else block.role
        if label := labels.pop(section, None):
            cells.append(v4.new_markdown_cell(label, id=f"{part.name}-{section}"))
        cells.append(_cell(block, f"{part.name}-{number}"))
    return cells


def _cell(block: Block, name: str) -> NotebookNode:
    if block.role in ("solution", "rubric") and INLINE.search(block.source):
        pieces = [f"f'''{p}'''" if i % 2 else repr(p) for i, p in enumerate(INLINE.split(block.source))]
        return v4.new_code_cell(
            f"print({', '.join(pieces)}, sep='')", id=name, metadata={"prose": block.line}
        )
    prose = block.role in ("text", "solution", "rubric")
    return (v4.new_markdown_cell if prose else v4.new_code_cell)(block.source, id=name)
