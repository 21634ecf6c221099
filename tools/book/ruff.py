"""Ruff for cells of code that stand in Markdown, which it cannot read by itself."""

import subprocess
import sys
from collections.abc import Iterable, Iterator

import nbformat
from nbformat import v4

from trialbook.commands.project import ROOT, Refusal


def formatted(cells: Iterable[str], name: str) -> Iterator[str]:
    done = _run(cells, name, "format")
    if done.returncode:
        raise Refusal(done.stderr)
    return (cell.source for cell in nbformat.reads(done.stdout, as_version=4).cells)


def faults(cells: Iterable[str], name: str, *options: str) -> list[str]:
    done = _run(cells, name, "check", *options)
    return [done.stdout + done.stderr] if done.returncode else []


def _run(cells: Iterable[str], name: str, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-m", "ruff", *command, f"--stdin-filename={name}.ipynb", "-"],
        cwd=ROOT / "notebooks",
        input=nbformat.writes(v4.new_notebook(cells=[v4.new_code_cell(code) for code in cells])),
        capture_output=True,
        encoding="utf-8",
    )
