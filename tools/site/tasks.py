"""The experiments that a reader can take part in: a page for each design in `tasks/designs/`."""

import shutil
from pathlib import Path
from string import Template

from tools.site import jspsych
from trialbook.commands.project import ROOT, write

SOURCE = ROOT / "tasks"
NAMES = sorted(path.stem for path in SOURCE.glob("designs/*.js"))


def write_tasks(site: Path) -> None:
    folder = site / "tasks"
    for part in ("designs", "runner"):
        shutil.copytree(SOURCE / part, folder / part, ignore=shutil.ignore_patterns("page.html"))
    write(folder / "runner" / "jspsych.js", jspsych.script())
    page = Template((SOURCE / "runner" / "page.html").read_text(encoding="utf-8"))
    for name in NAMES:
        write(folder / f"{name}.html", page.substitute(task=name))
