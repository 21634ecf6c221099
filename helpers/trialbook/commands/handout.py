"""Hand out the class notebooks, without ever overwriting one that someone has worked in."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from trialbook.commands.project import write


def seal(notebook: NotebookNode) -> NotebookNode:
    """Mark a generated notebook with a digest of its cells, by which any later edit or output shows."""
    notebook.metadata["trialbook"] = {"seal": _digest(notebook)}
    return notebook


def worked_in(path: Path) -> bool:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)
        return notebook.metadata["trialbook"]["seal"] != _digest(notebook)
    except (ValueError, KeyError, AttributeError, nbformat.ValidationError):
        return True  # not ours as it stands, so not ours to replace


def put(notebook: NotebookNode, path: Path) -> bool:
    """Write a notebook, unless the file there has been worked in. Says whether it was written."""
    if path.exists() and worked_in(path):
        return False
    write(path, nbformat.writes(notebook) + "\n")
    return True


def hand_out(folder: Path) -> None:
    """Copy the class notebooks into a folder."""
    originals = [
        file for file in files("trialbook.class_notebooks").iterdir() if file.name.endswith(".ipynb")
    ]
    for original in sorted(originals, key=str):
        if not put(
            nbformat.reads(original.read_text(encoding="utf-8"), as_version=4), folder / original.name
        ):
            print(f"Kept your {original.name}. For a new copy, rename yours and run this again.")
    print(f"The class notebooks are in {folder}")


def _digest(notebook: NotebookNode) -> str:
    cells = [
        (cell.cell_type, cell.source, cell.get("outputs"), cell.get("attachments")) for cell in notebook.cells
    ]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:16]
