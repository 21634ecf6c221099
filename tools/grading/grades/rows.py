"""Bring the record's rows into line with all the files that have been handed in so far."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from tools.grading.grades.record import Record, Row
from tools.grading.grades.work import keep_work
from tools.grading.intake.attempts import counting, fault_of, files_with, lateness
from tools.grading.intake.matching import Person, grading_ids, id_notes, match
from tools.grading.intake.notebooks import own_cells
from tools.grading.intake.submissions import Upload
from tools.grading.running.pool import Job
from tools.sets.masters import Master
from trialbook.problems import plain_id


def update_rows(record: Record, master: Master, uploads: list[Upload]) -> dict[int, Job]:
    """Give each student one row, which keeps what was typed. Returns the notebooks to run, by row."""
    told = {
        each: row.typed["belongs to"]
        for row in record.rows.values()
        if row.typed.get("belongs to")
        for each in row.uploads
    }
    people = match(uploads, record.roster, master.name, told)
    loose = [each for person in people if _is_loose(person) for each in person.uploads]
    people = [person for person in people if not _is_loose(person)]
    chosen = {person: counting(master, person) for person in people if person.uploads}
    ids = grading_ids(chosen, record.roster, master.name)
    _flag_repeats(master, chosen, ids)
    due = datetime.fromisoformat(record.due) if record.due else None
    jobs: dict[int, Job] = {}
    for person, rows in _rows_of(people, record, ids).items():
        key, student = rows[0].key if rows else record.new_key(), person.student
        if not person.uploads and any(row.file and not row.upload for row in rows):
            continue  # graded by 0.1.0, which kept no files
        facts = {
            name: each for name, each in vars(Row(key)).items() if name not in ("typed", "seen", "feedback")
        }
        facts |= {"name": person.name, "student_id": ids.get(person, student.student_id if student else "")}
        facts |= {
            "number": student.number if student else "",
            "matched": bool(student or not record.roster.rows),
        }
        facts["flags"] = person.flags
        if upload := chosen.get(person):
            files = files_with(upload, person, loose)
            facts |= _about(record, master, person, upload, files) | {
                "late": lateness(upload, person, record.roster, due)
            }
            if fault := fault_of(master, upload):
                facts["notes"] = [fault]
            else:
                facts["notes"] = id_notes(upload.typed_id, ids[person])
                jobs[key] = Job(upload.cells, files, ids[person])
                del facts["run"]
        elif not person.flags:
            facts["notes"] = ["Nothing was handed in."]
        record.add({"row": key, "facts": facts}, *({"row": row.key, "into": key} for row in rows[1:]))
    if unused := [
        each.path for each in loose if not any(each.content in job.files.values() for job in jobs.values())
    ]:
        print(f"Passed over, as nobody's: {', '.join(unused)}.")
    return jobs


def _is_loose(person: Person) -> bool:
    return not person.student and not any(
        each.is_attempt or each.fault or each.origin.sender for each in person.uploads
    )


def _about(
    record: Record, master: Master, person: Person, upload: Upload, files: dict[str, bytes]
) -> dict[str, Any]:
    others = [each.path for each in person.uploads if each is not upload and (each.is_attempt or each.fault)]
    cells = {} if fault_of(master, upload) else own_cells(master, upload.cells)
    shown = files if cells or not upload.content else files | {upload.origin.file: upload.content}
    return {
        "file": upload.path,
        "upload": upload.digest,
        "uploads": [each.digest for each in person.uploads],
        "flags": person.flags + [f"Also handed in, and not counted: {_some(others)}."] * bool(others),
        **keep_work(record.folder, cells, shown, [problem.number for problem in master.problems]),
    }


def _rows_of(people: list[Person], record: Record, ids: Mapping[Person, str]) -> dict[Person, list[Row]]:
    """The rows that each person has so far. A row's marks follow the file that they were given for."""

    def is_theirs(row: Row, person: Person) -> bool:
        if person.student:
            return row.is_of(person.student)
        return bool(row.student_id) and plain_id(row.student_id) == plain_id(ids[person])

    owners = {upload.digest: person for person in people for upload in person.uploads}
    senders = {upload.path: person for person in people for upload in person.uploads}
    rows: dict[Person, list[Row]] = {person: [] for person in people}
    for row in sorted(record.rows.values(), key=lambda row: not row.upload):
        by_id = (person for person in people if is_theirs(row, person))
        if owner := owners.get(row.upload) or senders.get(row.file) or next(by_id, None):
            rows[owner].append(row)
    return rows


def _flag_repeats(master: Master, chosen: Mapping[Person, Upload], ids: Mapping[Person, str]) -> None:
    groups: dict[tuple[str, object], list[Person]] = defaultdict(list)
    for person, upload in chosen.items():
        if own_id := plain_id(ids[person]):
            groups["Has the same id as", own_id].append(person)
        work = own_cells(master, upload.cells)
        if answers := tuple(cell.source for number in work if number for cell in work[number]):
            groups["Has the same answers, word for word, as", answers].append(person)
    for (relation, _), group in groups.items():
        for person in group if len(group) > 1 else []:
            person.flags.append(
                f"{relation} {_some([chosen[other].path for other in group if other is not person])}."
            )


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + f" and {len(paths) - 3} more" * (len(paths) > 3)
