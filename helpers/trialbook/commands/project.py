"""Where things are, and how the course's commands fail."""

import os
import sys
from importlib.metadata import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]  # a checkout or a class kit; meaningless in a plain install


class Refusal(Exception):
    """A command cannot go on. The message is for its user, and needs no traceback."""


def site_address() -> str | None:
    """Where the book is published, if anywhere: the Homepage in pyproject.toml."""
    links = dict(link.split(", ", 1) for link in metadata("trialbook").get_all("Project-URL", []))
    return links["Homepage"].rstrip("/") + "/" if "Homepage" in links else None


def prepare_children() -> None:
    """Make the programs that we start use this Python, and find the data from any working folder."""
    if folder := os.environ.get("TRIALBOOK_DATA"):
        os.environ["TRIALBOOK_DATA"] = str(Path(folder).expanduser().resolve())
    os.environ |= {"QUARTO_PYTHON": sys.executable, "JUPYTER_PREFER_ENV_PATH": "1", "PYTHONUTF8": "1"}


def write(path: Path, text: str) -> None:
    """Write text that is the same, byte for byte, on every system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
