"""What each platform takes back: a table of totals, and feedback named so that it finds its student."""

import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import PurePosixPath

import nbformat
from nbformat import v4

from tools.book.notebooks import new_notebook
from tools.grading.grades.pages import feedback, file_name
from tools.grading.grades.record import Record, Row
from tools.grading.intake.platforms import origin_of
from trialbook.commands.project import Refusal
from trialbook.problems import plain_id

STEPS = {
    "Canvas": "Import {table} under Grades, and give {feedback} to the assignment's Re-Upload Submissions.",
    "Moodle": "Upload {table} as the grading worksheet, and then {feedback} as multiple feedback files.",
    "Brightspace": "Import {table} under Grades, and give {feedback} to the assignment's Add Feedback Files.",
    "Blackboard": "Upload {table} under Work Offline. Send the pages in {feedback} yourself.",
    "": "The totals are in {table}, and {feedback} has a page for each student.",
}
# How an export heads an assignment's column.
ASSIGNMENTS = {
    "Canvas": r"(?P<title>.+) \(\d+\)",
    "Brightspace": r"(?P<title>.+) Points Grade(?: <.*?(?:MaxPoints:(?P<most>[\d.]+).*)?>)?",
    "Blackboard": r"(?P<title>.+) \[Total Pts: \D*(?P<most>[\d.]+).*\] ?\|\d+",
}
MODIFIED = "Last modified (grade)"


@dataclass(frozen=True)
class Destination:
    platform: str
    column: str
    out_of: float  # on the platform


def destination(record: Record, column: str = "") -> Destination:
    """The platform, and the assignment there: the one that `column` names, or that is named like the set."""
    sources = [origin_of(row.file).platform for row in record.rows.values()]
    platform = max(filter(None, sources), key=sources.count, default=record.roster.platform)
    rows, title = record.roster.rows, column or record.title
    columns = [
        m for each in record.roster.header if (m := re.fullmatch(ASSIGNMENTS.get(platform, "(?!)"), each))
    ]
    found = [each for each in columns if plain_id(title) in (plain_id(each[0]), plain_id(each["title"]))]
    if not found and not column and (number := re.match(r"Problem set (\d+)", title)):
        found = [each for each in columns if re.search(rf"(?i)\b(set|ps)\W*0*{number[1]}\b", each["title"])]
    if len(found) > 1:
        raise Refusal(f"Give --column with one of: {', '.join(each[0] for each in found)}.")
    most = rows[0].get("Maximum Grade") if rows else None
    if found:
        title = found[0]["title"] if platform == "Brightspace" else found[0][0]
        possible = (row[found[0][0]] for row in rows if "Points Possible" in row.values())
        most = found[0].groupdict().get("most") or next(possible, None)
    theirs = float(most.replace(",", ".")) if most and re.fullmatch(r"\d+([.,]\d+)?", most) else 0
    return Destination(platform, title, theirs or record.out_of)


def header(to: Destination) -> list[list[object]]:
    match to.platform:
        case "Canvas":
            return [
                ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", to.column],
                ["Points Possible", "", "", "", "", to.out_of],
            ]
        case "Moodle":
            return [["Identifier", "Full name", "Grade", MODIFIED]]
        case "Brightspace":
            return [["OrgDefinedId", "Username", f"{to.column} Points Grade", "End-of-Line Indicator"]]
        case "Blackboard":
            return [["Username", to.column]]
    return [["name", "student_id", f"total (of {to.out_of:g})"]]


def line(record: Record, row: Row, to: Destination) -> list[object] | None:
    """A student's line of the table, or None if we lack what the platform knows them by."""
    student, listed = next((each for each in record.roster.listed if row.is_of(each[0])), (None, {}))
    ids, origin = student.ids if student else {}, origin_of(row.file)
    number = origin.number or (student.number if student else "")
    total = round((record.total(row) or 0) * to.out_of / record.out_of, 2)
    match to.platform:
        case "Canvas":
            sis = ids.get("sisuserid", "" if number else row.student_id)
            return [row.name, number, sis, ids.get("sisloginid"), listed.get("Section"), total]
        case "Moodle":
            modified = listed.get(MODIFIED, "").strip("-")
            return [f"Participant {number}", row.name, total, modified] if number else None
        case "Brightspace":
            known = ids.get("orgdefinedid", "" if "username" in ids else row.student_id)
            return [known, ids.get("username"), total, "#"] if known or "username" in ids else None
        case "Blackboard":
            return [username, total] if (username := origin.token or ids.get("username")) else None
    return [row.name, row.student_id, total]


def feedback_file(record: Record, row: Row, to: Destination) -> tuple[str, bytes] | None:
    """A name in the zip and its content, or None if the platform has no way to hand it to the student."""
    page, origin = feedback(record, row), origin_of(row.file)
    if to.platform in ("", "Blackboard"):
        return f"{file_name(origin.token or row.student_id or row.name)}-{row.key}.html", page.encode()
    if origin.platform != to.platform:
        return None
    if to.platform == "Moodle":  # which splits the name at each underscore
        return (
            f"{origin.name.replace('_', ' ')}_{origin.number}_assignsubmission_file_/feedback.html",
            page.encode(),
        )
    if to.platform == "Brightspace":
        return f"{origin.prefix}/feedback.html", page.encode()
    # Canvas shows the file under the name of the one handed in, so it must be of the same kind.
    path = PurePosixPath(row.file)
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("feedback.html", page)
        return path.name, packed.getvalue()
    body = " ".join(page.partition("</style>")[2].replace("</html>", "").split())
    return path.name, nbformat.writes(new_notebook([v4.new_markdown_cell(body)])).encode()
