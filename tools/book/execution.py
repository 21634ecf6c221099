"""Run a lesson, recording cells included, or any other notebook, top to bottom in a new kernel."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

from nbclient import NotebookClient
from nbformat import NotebookNode, v4
from traitlets.config import Config

from tools.book.lessons import Lesson

REPEATABLE = {"PYTHONHASHSEED": "0"}  # the order of a set can reach a compiled graph, and so the draws


@dataclass(frozen=True)
class Run:
    notebook: NotebookNode
    records: dict[str, Any]

    def printed(self, stream: str) -> str:
        return "".join(printed(cell, stream) for cell in self.notebook.cells)


def execute(lesson: Lesson, variables: Mapping[str, str] = {}, seeds: Mapping[str, int] = {}) -> Run:
    """`variables` go into the kernel's environment. `seeds` replace the lesson's lines such as `SEED = 1`."""
    notebook = v4.new_notebook()
    for cell in lesson.cells:
        code = cell.code
        for name, seed in seeds.items():
            code = re.sub(rf"(?m)^{name} = \d+", f"{name} = {seed}", code)
        notebook.cells.append(v4.new_code_cell(code))
    with TemporaryDirectory(prefix="trialbook-") as folder:
        recorded = Path(folder) / "records.json"
        run_cells(notebook, {"TRIALBOOK_RECORDS": str(recorded), **variables})
        return Run(notebook, json.loads(recorded.read_text(encoding="utf-8")))


def run_cells(notebook: NotebookNode, variables: Mapping[str, str]) -> None:
    """Execute a notebook in place, in a new kernel and an empty folder."""
    config = Config({"KernelManager": {"transport_encryption": "auto"}})
    client = NotebookClient(notebook, timeout=900, kernel_name="python3", record_timing=False, config=config)
    with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as folder:
        # What is silenced is the kernel's own log, and not the cells' output.
        client.execute(cwd=folder, env={**os.environ, **REPEATABLE, **variables}, stderr=DEVNULL)


def printed(cell: NotebookNode, stream: str = "stdout") -> str:
    return "".join(output.text for output in cell.get("outputs", []) if output.get("name") == stream)
