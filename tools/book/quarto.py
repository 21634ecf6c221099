"""Run Quarto on a scratch copy of the book, so that a failed build spoils nothing."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tools.book import contents
from tools.book.lessons import Lesson
from trialbook.commands.project import ROOT, Refusal, site_address, write

PUBLISHED = ("appendices", "chapters", "tasks", "theme")  # so problem-sets/ cannot reach the site


@contextmanager
def scratch_book(only: Sequence[Lesson] = ()) -> Iterator[Path]:
    """A copy of the book's sources; with `only`, of a book that has just those lessons."""
    with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as name:
        book = Path(name).resolve()
        config = contents.config()
        if site_address():
            config["book"]["site-url"] = site_address()
        for folder in PUBLISHED:
            shutil.copytree(ROOT / folder, book / folder)
        if only:
            config["book"]["chapters"] = ["index.qmd", *(f"chapters/{each.path.name}" for each in only)]
            config["book"]["appendices"] = ["appendices/references.qmd"]
            write(book / "index.qmd", "# Preview {.unnumbered}\n")
        else:
            shutil.copy(ROOT / "index.qmd", book)
            config["book"]["chapters"] = contents.leave_out(book, config["book"]["chapters"])
        shutil.copy(ROOT / "references.bib", book)
        write(book / "_quarto.yml", yaml.safe_dump(config))
        yield book


def quarto(*arguments: str, cwd: Path, variables: Mapping[str, str] = {}, text: str = "") -> tuple[str, str]:
    """Run Quarto with some text as its input. Returns its output and its log."""
    program = shutil.which("quarto")
    if not program:
        raise Refusal("Quarto is not on the PATH. Run this through `python course.py`, which installs it.")
    done = subprocess.run(
        [program, *arguments],
        cwd=cwd,
        env={**os.environ, "NO_COLOR": "1", **variables},
        input=text,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        log = re.sub(r"\x1b\[[\d;]*m", "", done.stderr)  # a traceback comes coloured
        raise Refusal(f"`quarto {' '.join(arguments)}` failed:\n{log}")
    return done.stdout, done.stderr


def warnings_in(log: str) -> list[str]:
    """Quarto's own, and those of our filters, which it marks differently."""
    return re.findall(r"(?m)^.*(?:WARN|\(W\)).*$", log)


def pandoc(*options: str, text: str) -> str:
    """Convert some text with Quarto's pandoc."""
    with TemporaryDirectory(prefix="trialbook-") as folder:
        # Through a file, since Quarto can drop a part of a long line that it passes on from pandoc.
        quarto("pandoc", *options, "--output=converted", cwd=Path(folder), text=text)
        return (Path(folder) / "converted").read_text(encoding="utf-8")
