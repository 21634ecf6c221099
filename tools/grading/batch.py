"""The `grade` command: take files into a folder of grades, and mark the code of those that need it."""

import re
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from tools.grading.assignment import require_empty
from tools.grading.editions import as_assigned
from tools.grading.grades.folder import holds_grades, opened
from tools.grading.grades.pages import write_answers, write_feedback
from tools.grading.grades.record import JOURNAL, Event, Question, Record
from tools.grading.grades.rows import update_rows
from tools.grading.grades.typesetting import typeset
from tools.grading.grades.work import digest, keep_upload, kept_uploads
from tools.grading.intake.notebooks import altered, is_of
from tools.grading.intake.roster import Roster
from tools.grading.intake.submissions import Upload, gather
from tools.grading.running import sandbox
from tools.grading.running.limits import Limits
from tools.grading.running.pool import mark_all
from tools.sets.masters import RUBRIC_LINE, Master
from tools.sets.notebooks import with_rubric_values
from trialbook.commands.project import Refusal
from trialbook.problems import plain_id


@dataclass(frozen=True)
class Options:
    roster: Roster | None = None
    due: datetime | None = None
    limits: Limits = field(default_factory=Limits)
    jobs: int = 2
    sandboxed: bool = True
    again: bool = False  # run even the notebooks whose marks are up to date
    private: tuple[Path, ...] = ()  # the instructor's files, should they lie among the submissions


def grade(master: Master, source: Path, to: Path, options: Options) -> None:
    _require_sound(master, source, to, options)
    program = sandbox.find() if options.sandboxed else None
    private = [path.read_bytes() for path in (master.path, *options.private)]
    uploads = _with_earlier([each for each in gather(source) if each.content not in private], to)
    master = _edition(master, uploads)
    version = digest(master.path.read_bytes())
    about = [] if Record.read(to).digest == version else [_about(master, version)]
    if not holds_grades(to):
        to.mkdir(parents=True, exist_ok=True)
        (to / JOURNAL).touch()
    with opened(to) as record:
        _require_same_course(record, master, options.roster)
        for upload in uploads:
            keep_upload(to, upload)
        record.add(*about)
        record.add(*[{"roster": asdict(options.roster)}] if options.roster else [])
        record.add(*[{"due": options.due.isoformat()}] if options.due else [])
        jobs = update_rows(record, master, uploads)
        inputs = {key: digest(version, options.limits, job) for key, job in jobs.items()}
        stale = [key for key in jobs if options.again or record.rows[key].run.get("inputs") != inputs[key]]
        record.add(*({"row": key, "facts": {"run": {}}} for key in stale))
    print(
        f"Running {len(stale)} of {len(jobs)} notebooks"
        + (": the rest are as they were" * (len(stale) < len(jobs))),
        flush=True,
    )
    outcomes = mark_all(master, {key: jobs[key] for key in stale}, program, options.limits, options.jobs)
    for count, (key, outcome) in enumerate(outcomes, 1):
        with opened(to) as record:
            record.add(
                {
                    "row": key,
                    "facts": {"run": asdict(outcome) | {"inputs": outcome.marks is not None and inputs[key]}},
                }
            )
        points = record.subtotal(row := record.rows[key], "code")
        print(
            f"{count}/{len(stale)} {row.name!r}: {'not marked' if points is None else f'{points:g} points'}",
            flush=True,
        )
    with opened(to) as record:
        write_feedback(record)
        write_answers(record)
    noted = sum(bool(row.all_notes or row.all_flags) for row in record.rows.values())
    print(f"The gradebook is in {to}. Rows with notes: {noted} of {len(record.rows)}.")
    print(f"Next: python course.py {'mark' if master.written else 'finish'} {to}")


def _require_sound(master: Master, source: Path, to: Path, options: Options) -> None:
    if not holds_grades(to):
        require_empty(to)
    if min(options.limits.seconds, options.jobs) <= 0 or options.limits.megabytes < 500:
        raise Refusal("--limit and --jobs must be above 0, and --memory at least 500.")
    if to.resolve().is_relative_to(source.resolve()):
        raise Refusal(
            f"{to} is inside the submissions, which are never changed. Give another folder with --to."
        )
    for path in (master.path, source, to):
        if any(path.resolve().is_relative_to(seen.resolve()) for seen in sandbox.environment()):
            raise Refusal(f"{path} is inside the Python environment, which every notebook can read. Move it.")


def _require_same_course(record: Record, master: Master, roster: Roster | None) -> None:
    advice = "Give another folder with --to."
    if record.title and (record.name != master.name if record.name else record.title != master.title):
        raise Refusal(f"{record.folder} holds the grades of {record.title}. {advice}")
    rows = record.rows.values()
    if (
        roster
        and rows
        and not any(
            row.is_of(each) or plain_id(row.name) in each.spellings
            for each in roster.students
            for row in rows
        )
    ):
        raise Refusal(f"{record.folder} holds the grades of another class than the roster's. {advice}")


def _with_earlier(uploads: list[Upload], folder: Path) -> list[Upload]:
    earlier = kept_uploads(folder)
    for upload in uploads:
        upload.batch = max((each.batch for each in earlier), default=0) + 1
    known = {each.digest for each in earlier}
    return earlier + [each for each in uploads if each.digest not in known]


def _edition(master: Master, uploads: list[Upload]) -> Master:
    notebooks = [each.cells for each in uploads if is_of(master, each.cells)]
    edition = as_assigned(master, notebooks)
    if edition is not master:
        print(f"{master.path.name} has been edited since `assign`. Marking by it as it was: {edition.path}")
    for part in (edition.opening, *edition.problems):
        if 2 * sum(bool(altered(part, cells)) for cells in notebooks) > len(notebooks):
            place = f"problem {part.number}" if part.number else "the opening"
            print(f"In most notebooks, {place} is not as in {master.path.name}. Has that been edited?")
    return edition


def _about(master: Master, version: str) -> Event:
    questions = []
    for problem in with_rubric_values(master).problems:
        before, *pieces = RUBRIC_LINE.split(problem.source("rubric"))
        lines = [re.split(r"\n\n(?=\S)", text, maxsplit=1) for text in pieces[1::2]]
        rubric = [
            (float(points), str(typeset(line[0]))) for points, line in zip(pieces[::2], lines, strict=True)
        ]
        note = typeset("\n\n".join([before, *(rest for line in lines for rest in line[1:])]))
        worth = problem.code_points, problem.written_points
        questions.append(
            Question(problem.number, problem.title, *worth, typeset(problem.source("text")), rubric, note)
        )
    return {
        "set": master.name,
        "title": master.title,
        "digest": version,
        "questions": list(map(asdict, questions)),
    }
