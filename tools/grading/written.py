"""Compare a submission with what was handed out: what the student added, and what went missing."""

import re
from collections import defaultdict

from nbformat import NotebookNode

from tools.sets.masters import Master
from tools.sets.notebooks import PROMPT, student_notebook

LANDMARK = re.compile(r"(?m)^## Problem (\d+)\. .*|\*\*Your written answer to problem (\d+)\*\*")


def own_cells(master: Master, notebook: NotebookNode) -> dict[int, list[NotebookNode]]:
    """The cells that the student wrote or changed, by the problem under which they stand."""
    supplied = {cell.source.strip() for cell in student_notebook(master).cells}
    found, number = defaultdict(list), 0
    for cell in notebook.cells:
        text = cell.source.strip()
        if cell.cell_type != "code" and (landmark := LANDMARK.search(text)):
            number = int(landmark[1] or landmark[2])
        own = LANDMARK.sub("", text).replace(PROMPT, "").strip() if cell.cell_type != "code" else text
        if text not in supplied and own:
            found[number].append(NotebookNode({**cell, "source": own}))
    return found


def changes(master: Master, notebook: NotebookNode) -> list[str]:
    """Notes on supplied code that is not as it was handed out, which often explains a failure."""
    given = [block.source for part in (master.opening, *master.problems) for block in part.having("given")]
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    places = [code.find(source) for source in given if source in code]
    notes = []
    if not any(master.title in cell.source for cell in notebook.cells):
        notes.append(f"The title '{master.title}' is not in it. Is this the right notebook?")
    if len(places) < len(given):
        notes.append(
            f"Of the {len(given)} cells of supplied code, {len(given) - len(places)} went missing or changed."
        )
    if places != sorted(places):
        notes.append("The cells of supplied code are out of order.")
    return notes
