"""Decide the id under which each submission is graded: from the roster, or else from its file's name."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tools.grading.submissions import Submission
from trialbook.commands.project import Refusal
from trialbook.options import OptionError
from trialbook.problems import plain_id
from trialbook.reading import delimited
from trialbook.reading.files import Export
from trialbook.reading.header import pick

# Ours, then those of Canvas's gradebook and of Moodle's grading worksheet.
NAME_COLUMNS = ("name", "student", "fullname")
NUMBER_COLUMNS = ("platformid", "id", "identifier")


@dataclass(frozen=True)
class Student:
    name: str
    student_id: str
    number: str

    def goes_by(self, name: str) -> bool:
        """Platforms write a name with its parts in either order."""
        words = re.findall(r"[^\s,]+", self.name)
        orders = {plain_id("".join(words[i:] + words[:i])) for i in range(len(words))}
        return plain_id(name) in orders | {plain_id(self.student_id)}


def read_roster(path: Path, id_column: str = "student_id") -> list[Student]:
    table = _table(path)
    columns = {plain_id(column): table[column].str.strip() for column in table.columns}
    names = next((columns[each] for each in NAME_COLUMNS if each in columns), None)
    if names is None or plain_id(id_column) not in columns:
        raise Refusal(
            f"{path} needs a first line with the columns `name` and `{id_column}`, and has: "
            f"{', '.join(table.columns)}. To take the ids from another column, give --id-column."
        )
    numbers = next((columns[each] for each in NUMBER_COLUMNS if each in columns), [""] * len(table))
    students: dict[str, Student] = {}
    for name, student_id, number in zip(names, columns[plain_id(id_column)], numbers, strict=True):
        if re.fullmatch(r"\d[.,]\d+[eE]\+\d+|\d+[.,]0+", student_id):
            raise Refusal(f"{path}: a spreadsheet has turned the id of {name} into {student_id}.")
        digits = re.sub(r"[.,]00?$|\D", "", number)  # from `Participant 101`, or a spreadsheet's `101.0`
        student = Student(" ".join(name.split()) or student_id, student_id, digits)
        if plain_id(student_id) and students.setdefault(plain_id(student_id), student) != student:
            raise Refusal(f"{path} gives the id {student_id} to two students.")
    if not students:
        raise Refusal(f"{path} has no ids in its column `{id_column}`.")
    return list(students.values())


def _table(path: Path) -> pd.DataFrame:
    try:
        lines = delimited.read_lines(Export(path, path.name, named=True))
        header = [cell.strip() for cell in next(delimited.top_rows(lines), []) if cell.strip()]
        if not header:
            raise ValueError(f"{path} needs the names of its columns in its first line.")
        return pick(path.name, header, delimited.rows_from(path.name, lines, 0))
    except OptionError:
        raise Refusal(f"{path} could not be read. Save it as CSV UTF-8.") from None
    except ValueError as error:
        raise Refusal(str(error)) from None


def identify(submission: Submission, set_name: str, roster: list[Student]) -> None:
    """Set a submission's id. What the notebook says counts only if its file's name says nothing else."""
    from_file = _id_in_file_name(submission, set_name)
    by_number = [each for each in roster if submission.number and each.number == submission.number]
    by_name = [each for each in roster if each.goes_by(submission.name)]
    by_file = [each for each in roster if not submission.number and each.goes_by(from_file)]
    found = by_number or by_name or by_file
    if len(found) == 1:
        submission.name, submission.student_id = found[0].name, found[0].student_id
    else:
        submission.student_id = from_file
        if roster:
            submission.flags.append(
                f"Matches {len(found)} rows of the roster, so the id is from the file's name."
            )
    if submission.notebook:
        submission.notes += id_notes(submission.typed_id, submission.student_id)


def id_notes(typed: str, used: str) -> list[str]:
    if plain_id(typed) == plain_id(used):
        return []
    return [
        f"The notebook gives {f'the id {typed!r}' if typed else 'no id'}, and was run under '{used}'. "
        "That changes nothing for computed answers, but typed ones may have come from other data."
    ]


def _id_in_file_name(submission: Submission, set_name: str) -> str:
    words = re.findall(r"[^\W_]+", f"{submission.name} {submission.upload}")
    runs = {plain_id("".join(words[i:j])) for j in range(len(words) + 1) for i in range(j)}
    if plain_id(submission.typed_id) in runs - {""}:
        return submission.typed_id
    name = submission.upload if submission.number else submission.name
    bare = re.sub(rf"(?i){re.escape(set_name)}(-problems)?|\.ipynb$|(-\d| ?\(\d+\))$", "", name).strip(" _-")
    return bare or submission.typed_id or submission.name
