"""`_freeze/`: each lesson's executed output, with its records and a fingerprint of what produced them."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from tools.book.execution import REPEATABLE
from tools.book.lessons import Lesson
from tools.book.quarto import quarto, scratch_book
from trialbook.commands.project import ROOT, write


def folder(lesson: Lesson, root: Path = ROOT) -> Path:
    return root / "_freeze" / "chapters" / lesson.name


def fingerprint(lesson: Lesson, root: Path = ROOT) -> str:
    """A digest of all that a lesson's output depends on. Quarto's own covers only the lesson's text."""
    package = root / "helpers" / "trialbook"
    helpers = [p for kind in ("py", "jinja", "mplstyle") for p in package.rglob(f"*.{kind}")]
    inputs = [p for p in helpers if not p.is_relative_to(package / "commands")]
    inputs.append(package / "commands" / "report.py")  # a lesson shows a report
    inputs += [*root.glob("data/*.csv"), root / "data" / "catalog.toml", root / "requirements.txt"]
    digest = hashlib.sha256(lesson.source.encode())
    for name in sorted(path.relative_to(root).as_posix() for path in inputs):
        digest.update(name.encode() + (root / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def records(lesson: Lesson, root: Path = ROOT) -> dict[str, Any]:
    """The values and claims that the site publishes, and their fingerprint. Empty if never executed."""
    path = folder(lesson, root) / "records.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def is_stale(lesson: Lesson, root: Path = ROOT) -> bool:
    return records(lesson, root).get("fingerprint") != fingerprint(lesson, root)


def refresh(lesson: Lesson) -> None:
    """Execute a lesson on the real data, and replace its frozen output if that succeeds."""
    stamp = fingerprint(lesson)
    with scratch_book([lesson]) as book:
        recorded = book / "records.json"
        variables = {**REPEATABLE, "TRIALBOOK_RECORDS": str(recorded), "TRIALBOOK_STAND_INS": "0"}
        quarto("render", f"chapters/{lesson.path.name}", "--no-execute-daemon", cwd=book, variables=variables)
        found = json.loads(recorded.read_text(encoding="utf-8")) | {"fingerprint": stamp}
        write(folder(lesson, book) / "records.json", json.dumps(found, indent=1, ensure_ascii=False) + "\n")
        shutil.rmtree(folder(lesson), ignore_errors=True)
        shutil.copytree(folder(lesson, book), folder(lesson))
