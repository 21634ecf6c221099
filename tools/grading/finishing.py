"""The `finish` command: totals for the platform to import, and feedback for it to hand out."""

import zipfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from tools.grading.grades import returns
from tools.grading.grades.folder import opened
from tools.grading.grades.gradebook import write_table
from tools.grading.grades.pages import write_feedback
from tools.grading.grades.record import Record, Row
from tools.grading.intake.roster import Roster

FEEDBACK = "feedback.zip"


def finish(folder: Path, roster: Roster | None = None, column: str = "") -> int:
    """Returns 1 if any work that was handed in had to be left out."""
    with opened(folder) as record:
        if roster:
            record.add({"roster": asdict(roster)})
        write_feedback(record)
    to = returns.destination(record, column)
    table = folder / f"{to.platform.lower() or 'grades'}-import.csv"
    lines, left_out, remarks = [], defaultdict(list), defaultdict(list)
    with zipfile.ZipFile(folder / FEEDBACK, "w", zipfile.ZIP_DEFLATED) as archive:
        for row in record.rows.values():
            line = returns.line(record, row, to)
            if not row.file and record.total(row) is None:
                remarks["Left out, with no work of theirs found"].append(row.name)
            elif (fault := _fault(record, row)) or not line:
                left_out[fault or f"Not known to {to.platform}: give its own export as --roster"].append(
                    row.name
                )
            else:
                lines.append(line)
                if named := returns.feedback_file(record, row, to):
                    archive.writestr(*named)
                elif row.file:
                    remarks["Did not hand in through the platform, so send their page from feedback/"].append(
                        row.name
                    )
                if any(map(row.changed, record.questions)):
                    remarks["Counted as marked, though a later attempt changed a written answer"].append(
                        row.name
                    )
                if (record.total(row) or 0) > record.out_of:
                    remarks["Above full marks, which a platform may refuse"].append(row.name)
    write_table(table, [*returns.header(to), *lines])
    for what, names in (left_out | remarks).items():
        print(f"{what}: {'; '.join(names)}.")
    if to.platform not in ("", "Moodle") and to.column == record.title:
        print(f"The totals are headed '{to.column}'. If the assignment has another name, give --column.")
    if to.out_of != record.out_of:
        print(f"The totals are scaled from {record.out_of:g} points to the assignment's {to.out_of:g}.")
    print(
        f"Finished {len(lines)} of {len(record.rows)}.",
        returns.STEPS[to.platform].format(table=table, feedback=folder / FEEDBACK),
    )
    return int(bool(left_out))


def _fault(record: Record, row: Row) -> str:
    if not row.matched:
        return "Not matched to the roster"
    return f"Still unmarked in {', '.join(record.unmarked(row))}" if record.total(row) is None else ""
