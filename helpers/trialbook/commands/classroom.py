"""`lab` and `data`: get ready for a class."""

import shutil
import subprocess
import sys
from pathlib import Path

from trialbook.commands.handout import hand_out
from trialbook.commands.project import ROOT
from trialbook.tables.catalog import catalog, download


def lab(options: list[str]) -> int:
    """Open JupyterLab on a working copy of the notebooks."""
    folder = (ROOT if (ROOT / "course.py").exists() else Path.cwd()) / "my-notebooks"
    hand_out(folder)
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=folder) as server:
        while True:
            try:
                return server.wait()
            except KeyboardInterrupt:
                continue  # JupyterLab hears it too, and asks before it shuts down


def gather_data(to: Path | None) -> None:
    """Download every table's files; with `to`, copy them into a folder that TRIALBOOK_DATA can name."""
    for name in catalog():
        for file in download(name).values():
            if to and (to / file.name).resolve() != file.resolve():
                to.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, to / file.name)
        print(f"{name}: ready")
    if to:
        print(
            f"Hand this folder round, and have each student set TRIALBOOK_DATA to their copy: {to.resolve()}"
        )
