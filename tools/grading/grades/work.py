"""The copies that a folder of grades keeps in `work/`: every file handed in, and each student's own cells."""

import base64
import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tools.grading.intake.notebooks import Cell
from tools.grading.intake.submissions import Upload
from trialbook.commands.project import write


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def kept_uploads(folder: Path) -> list[Upload]:
    kept = [json.loads(path.read_bytes()) for path in folder.glob("work/file-*.json")]
    decoded = (
        {**each, "content": base64.b64decode(each["content"]), "files": files_in(each)} for each in kept
    )
    return sorted((Upload(**each) for each in decoded), key=lambda upload: (upload.batch, upload.path))


def keep_upload(folder: Path, upload: Upload) -> None:
    _keep(folder / f"work/file-{upload.digest}.json", asdict(upload))


def keep_work(
    folder: Path, cells: dict[int, list[Cell]], files: dict[str, bytes], problems: list[int]
) -> dict[str, Any]:
    """Returns a row's `work` and `answers`."""
    work = {"cells": {number: list(map(asdict, own)) for number, own in cells.items()}, "files": files}
    _keep(folder / (path := f"work/cells-{digest(work)}.json"), work)
    texts = {n: sorted("".join(cell.source.split()) for cell in cells.get(n, [])) for n in problems}
    return {"work": path, "answers": {f"written {number}": digest(text) for number, text in texts.items()}}


def files_in(kept: dict[str, Any]) -> dict[str, bytes]:
    return {name: base64.b64decode(content) for name, content in kept["files"].items()}


def _keep(path: Path, data: dict[str, Any]) -> None:
    if not path.exists():
        draft = path.with_suffix(".draft")
        write(draft, json.dumps(data, default=lambda content: base64.b64encode(content).decode()))
        draft.replace(path)
