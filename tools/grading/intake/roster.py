"""The class, from a roster of one's own or from a platform's export."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tools.grading.intake.sheets import read_sheet
from trialbook.commands.project import Refusal
from trialbook.problems import plain_id

# Names of columns, as `plain_id` leaves them. Ours come first, then the platforms'.
NAMES = ("name", "student", "fullname", "studentname")
FIRST_NAMES, LAST_NAMES = ("firstname", "givenname"), ("lastname", "surname", "familyname")
NUMBERS = ("platformid", "id", "identifier")
EMAILS = ("emailaddress", "email")
IDS = (
    "studentid",
    "studentnumber",
    "sisuserid",
    "idnumber",
    "orgdefinedid",
    "sisloginid",
    "username",
    *EMAILS,
)
SIGNS = {
    "Canvas": {"id", "section"},
    "Moodle": {"identifier"},
    "Brightspace": {"endoflineindicator"},
    "Blackboard": {"username", "lastaccess"},
}
NOT_STUDENTS = ("Points Possible", "Student, Test", "Test Student")  # in Canvas's export


@dataclass(frozen=True)
class Student:
    name: str
    ids: dict[str, str] = field(default_factory=dict)  # by column, with the usual one first
    number: str = ""  # the platform's

    @property
    def student_id(self) -> str:
        return next(iter(self.ids.values()), "")

    @cached_property
    def plain_ids(self) -> set[str]:
        return {plain_id(each) for each in self.ids.values()} - {""}

    def has_id(self, text: str) -> bool:
        return plain_id(text) in self.plain_ids

    @cached_property
    def spellings(self) -> set[str]:
        """Platforms write a name with its parts in either order, and may drop letters with accents."""
        words = re.findall(r"[^\s,]+", self.name)
        orders = {"".join(words[i:] + words[:i]) for i in range(len(words))}
        return {
            plain_id(each) for name in orders for each in (name, name.encode("ascii", "ignore").decode())
        } - {""}


@dataclass(frozen=True)
class Roster:
    rows: list[dict[str, str]] = field(default_factory=list)  # as they were read
    id_column: str = ""  # if the instructor named one

    @property
    def header(self) -> list[str]:
        return list(self.rows[0]) if self.rows else []

    @cached_property
    def platform(self) -> str:
        return next((name for name, signs in SIGNS.items() if signs <= set(map(plain_id, self.header))), "")

    @cached_property
    def listed(self) -> list[tuple[Student, dict[str, str]]]:
        """Each student, with their row."""
        return [(student, row) for row in self.rows if (student := self._student_in(row))]

    @property
    def students(self) -> list[Student]:
        return [student for student, _ in self.listed]

    def _student_in(self, row: dict[str, str]) -> Student | None:
        cells = {plain_id(column): text.removeprefix("#") for column, text in row.items()}

        def first(columns: tuple[str, ...]) -> str:
            return next(filter(None, map(cells.get, columns)), "")

        ids = {
            each: cells[each]
            for each in ([plain_id(self.id_column)] if self.id_column else IDS)
            if cells.get(each)
        }
        name = first(NAMES) or f"{first(FIRST_NAMES)} {first(LAST_NAMES)}".strip()
        number = first(NUMBERS)
        if number and not (self.platform or ids or self.id_column):
            ids, number = {"id": number}, ""  # in a roster of one's own, `id` is the student's
        number = re.sub(r"[.,]00?$|\D", "", number)  # from `Participant 101`, or a spreadsheet's `101.0`
        if name in NOT_STUDENTS or not (ids or number):
            return None
        return Student(name or next(iter(ids.values()), f"Participant {number}"), ids, number)


def read_roster(path: Path, id_column: str = "") -> Roster:
    def is_header(row: list[str]) -> bool:
        columns = set(map(plain_id, row))
        named = columns & {*NAMES, *LAST_NAMES, "identifier", "endoflineindicator"}
        return bool(named and columns & ({plain_id(id_column)} if id_column else {*IDS, *NUMBERS}))

    needs = f"a line with the columns `name` and `{id_column or 'student_id'}`, or a platform's own."
    sheet = read_sheet(path, is_header, f"{needs} To take the ids from another column, give --id-column.")
    roster = Roster(list(sheet.values()), id_column)
    seen: dict[str, Student] = {}
    for student in roster.students:
        for each in student.ids.values():
            if re.fullmatch(r"\d[.,]\d+[eE]\+\d+|\d+[.,]0+", each):
                raise Refusal(f"{path}: a spreadsheet has turned the id of {student.name} into {each}.")
        if seen.setdefault(plain_id(student.student_id) or f"#{student.number}", student) != student:
            raise Refusal(f"{path} gives the id {student.student_id or student.number} to two students.")
    if not seen:
        raise Refusal(f"{path} has no ids in its column `{id_column or 'student_id'}`.")
    return roster
