"""Choose the attempt that counts among a student's files, and say what goes with it and how late it was."""

import re
from datetime import datetime
from pathlib import PurePosixPath

from tools.grading.intake.matching import Person
from tools.grading.intake.notebooks import is_of, own_cells
from tools.grading.intake.roster import Roster
from tools.grading.intake.submissions import COPY, Upload, safe_name
from tools.sets.masters import Master


def in_order(uploads: list[Upload]) -> list[Upload]:
    """From the earliest: by the platform's word if it has one for all, or else by when they reached us."""
    if all(each.origin.time or each.origin.upload for each in uploads):
        return sorted(uploads, key=lambda each: (each.origin.time or datetime.min, each.origin.upload))

    def copy(upload: Upload) -> list[int]:
        found = COPY.search(upload.path)
        return [int(number) for number in re.findall(r"\d+", found[0] if found else "")]

    return sorted(uploads, key=lambda each: (each.batch, each.modified, copy(each)))


def counting(master: Master, person: Person) -> Upload:
    """The latest notebook of the set that has been worked in, or failing that the nearest thing to one."""

    def fitness(upload: Upload) -> tuple[bool, ...]:
        right = is_of(master, upload.cells)
        return right, right and bool(own_cells(master, upload.cells)), upload.is_attempt

    return max(reversed(in_order(person.uploads)), key=fitness)


def fault_of(master: Master, upload: Upload) -> str:
    if is_of(master, upload.cells):
        return ""
    if upload.cells:
        return f"Not marked: this is not the notebook of {master.title}."
    return f"Not marked: {upload.fault or 'the file is not a Jupyter notebook, or is damaged'}."


def files_with(chosen: Upload, person: Person, loose: list[Upload]) -> dict[str, bytes]:
    """The student's other files, and any of nobody's that their code names. The latest of a name counts."""
    code = "\n".join(cell.source for cell in chosen.cells if cell.is_code)
    named = [each for each in loose if each.origin.file in code]
    files = {}
    for upload in in_order(
        [each for each in (*named, *person.uploads) if not each.is_attempt and not each.fault]
    ):
        name = PurePosixPath(safe_name(upload.origin.file)).name
        files[name if name in code else COPY.sub("", name)] = upload.content
    return files | chosen.files


def lateness(chosen: Upload, person: Person, roster: Roster, due: datetime | None) -> str:
    if due and chosen.origin.time and chosen.origin.time > due:
        hours, seconds = divmod((chosen.origin.time - due).total_seconds(), 3600)
        return f"{hours:.0f} h {seconds // 60:.0f} min"
    for student, row in roster.listed:
        if student is person.student and (late := re.search(r"- ([^-]+) late\b", row.get("Status", ""))):
            return late[1]  # from Moodle's worksheet
    return "yes" if chosen.origin.late else ""
