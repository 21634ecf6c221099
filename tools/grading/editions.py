"""Keep each master as it was assigned, so that editing it afterwards costs no student a point."""

import hashlib
import shutil

from tools.grading.intake.notebooks import Cell, altered
from tools.sets.masters import Master, read

KEPT = ".assigned"  # beside the master


def remember(master: Master) -> None:
    folder = master.path.parent / KEPT / hashlib.sha256(master.path.read_bytes()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(master.path, folder / master.path.name)


def as_assigned(master: Master, notebooks: list[list[Cell]]) -> Master:
    """The edition whose questions and supplied code the class has. Among equals, the newest."""

    def misfit(edition: Master) -> int:
        return sum(
            len(altered(part, cells)) for cells in notebooks for part in (edition.opening, *edition.problems)
        )

    kept = sorted(
        master.path.parent.glob(f"{KEPT}/*/{master.path.name}"), key=lambda path: -path.stat().st_mtime
    )
    return min([master, *map(read, kept)], key=misfit)
