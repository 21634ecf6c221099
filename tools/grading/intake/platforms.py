"""What a learning platform says in the path that it gives a student's file."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from dateutil import parser

PATTERNS = {
    "Moodle": r"(?:.*/)?(?P<name>[^/]+?)_(?P<number>\d+)_assignsubmission_[a-z]+[_/]*(?P<file>.*)",
    "Brightspace": r"(?:.*/)?(?P<prefix>(?P<token>\d+)-\d+ - (?P<name>[^/]+?) - "
    r"(?P<time>[^/]*?\d{4}[^/]*?))(?:/| - )(?P<file>.+)",
    "Blackboard": r"(?:.*/)?[^/]*?_(?P<token>[^_/]+)_attempt_"
    r"(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
    # With a shorter number, it is more likely a student's own `set_4_1234567_ng.ipynb`.
    "Canvas": r"(?:.*/)?(?:(?P<early>LATE_)?anon_(?P<token>[^\W_]+)|"
    r"(?P<name>[^_/]+)_(?P<late>(?i:late)_)?(?P<number>[1-9]\d\d+))_(?P<upload>\d+)_(?P<file>[^/]+)",
}


@dataclass(frozen=True)
class Origin:
    path: str
    file: str  # what the student called it; empty for the platform's own receipt
    platform: str = ""
    name: str = ""
    number: str = ""  # the platform's number for the student, as its roster has it
    token: str = ""  # what else stands for the student: a username, or an anonymous id
    prefix: str = ""  # Brightspace's name for the attempt
    time: datetime | None = None
    upload: int = 0  # Canvas numbers files in the order of their arrival
    late: bool = False

    @property
    def sender(self) -> str:
        """The same for all the files of one student, where the platform says whose they are."""
        return f"{self.platform} {self.number or self.token} {self.name}" if self.platform else ""

    @property
    def folder(self) -> str:
        return str(PurePosixPath(self.path).parent)


def origin_of(path: str) -> Origin:
    for platform, pattern in PATTERNS.items():
        if found := re.fullmatch(pattern, path):
            parts = found.groupdict("")
            texts = {each: parts.get(each, "") for each in ("name", "number", "token", "prefix")}
            late = bool(parts.get("early") or parts.get("late"))
            upload = int(parts.get("upload") or 0)
            time = _time(parts.get("time", ""))
            return Origin(path, parts["file"], platform, **texts, time=time, upload=upload, late=late)
    return Origin(path, PurePosixPath(path).name)


def _time(text: str) -> datetime | None:
    """Blackboard's `2026-10-01-12-00-00`, or Brightspace's `Oct 1, 2026 1230 PM`."""
    text = re.sub(r"-(\d\d)-(\d\d)-(\d\d)$", r" \1:\2:\3", text)
    try:
        return parser.parse(re.sub(r"(\d{4}\D+\d\d?)(\d\d)\b", r"\1:\2", text), ignoretz=True)
    except (ValueError, OverflowError):
        return None
