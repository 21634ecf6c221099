"""The book's table of contents, `_quarto.yml`, from which an instructor may drop lessons."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from trialbook.commands.project import ROOT, write

type Entries = list[Any]  # each is a file's name, or a part with entries of its own

# Quarto numbers chapters by counting them. A draft is counted, but is in no menu and no search.
GAPS = "gaps"
GAP = "---\ndraft: true\n---\n\n# Not in this course\n"


def config(root: Path = ROOT) -> dict[str, Any]:
    return yaml.safe_load((root / "_quarto.yml").read_text(encoding="utf-8"))


def files(entries: Entries) -> list[str]:
    nested = (files(entry["chapters"] or []) if isinstance(entry, dict) else [entry] for entry in entries)
    return [name for names in nested for name in names]


def leave_out(book: Path, entries: Entries) -> Entries:
    """Take the unlisted lessons out of a scratch book. Returns entries that keep the others' numbers."""
    listed = files(entries)
    for path in list(book.glob("chapters/*.qmd")):
        if f"chapters/{path.name}" not in listed:
            path.unlink()
    taken = set(map(_number, listed))

    def padded(entry: Any) -> Entries:
        if isinstance(entry, dict):
            if not entry["chapters"]:
                return []
            # Gaps stay before a part, since its breadcrumb links to its first page.
            (*gaps, first), *rest = map(padded, entry["chapters"])
            return [*gaps, entry | {"chapters": [first, *chain(*rest)]}]
        missing = [number for number in range(1, _number(entry)) if number not in taken]
        taken.update(missing)
        gaps = [f"{GAPS}/{number}.qmd" for number in missing]
        for gap in gaps:
            write(book / gap, GAP)
        return [*gaps, entry]

    return list(chain(*map(padded, entries)))


def _number(name: str) -> int:
    """Of a lesson, and 0 for any other page."""
    found = re.match(r"chapters/(\d+)-", name)
    return int(found[1]) if found else 0
