"""Find a user's files, hold them to the size limit, and read what their names say."""

import glob
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from trialbook.columns import listed
from trialbook.options import Option, OptionError

type Files = str | os.PathLike | Iterable[str | os.PathLike]

TEXT, WORKBOOK, JSON = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm", ".xls"), (".json", ".jsonl")
MOST_MB = 500


@dataclass(frozen=True)
class Export:
    path: Path
    name: str  # as messages give it: from the folder that all the files share
    named: bool  # by the user, and not just found in a folder

    @property
    def kind(self) -> str:
        return _kind(self.path)

    def open(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb")


def find(files: Files, notes: list[str]) -> list[Export]:
    """The tables among some files, folders and patterns, each once, in natural order."""
    named: dict[Path, bool] = {}
    for given in [files] if isinstance(files, str | os.PathLike) else files:
        path = Path(given).expanduser()
        matches = [path] if path.exists() else [Path(match) for match in glob.glob(str(path))]  # noqa: PTH207
        if not matches:
            raise FileNotFoundError(f"There is no file or folder '{given}'.")
        for match in matches:
            for file in _visible(match) if match.is_dir() else [match]:
                place = file.parent.resolve() / file.name  # a link keeps its name, which may hold the id
                named[place] = file == path or named.get(place, False)
    others = [path for path in named if not named[path] and _kind(path) not in TEXT + WORKBOOK + JSON]
    if others:
        notes.append(f"Skipped, as not CSV, TSV, Excel or JSON: {listed(sorted(p.name for p in others))}.")
    if not (paths := named.keys() - set(others)):
        raise ValueError("There is no CSV, TSV, Excel or JSON file to read there.")
    shared = os.path.commonpath([path.parent for path in paths])
    found = [Export(path, path.relative_to(shared).as_posix(), named[path]) for path in paths]
    if any(size > MOST_MB * 10**6 for size in accumulate(map(_unpacked_size, found))):
        raise ValueError(
            f"The limit is {MOST_MB} MB in all, unpacked, and these files hold more. Read fewer."
        )
    return sorted(found, key=lambda export: natural(_stem(export.name)) + natural(export.name))


def natural(text: str) -> list[str | int]:
    """A sort key that puts p2 before p10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text.casefold()))]


def name_parts(export: Export, pattern: str) -> dict[str, str]:
    """What {id} and {session} stand for in a file's name, less its ending. A * stands for anything."""
    fields = re.findall(r"\{(.*?)\}", pattern)
    if sorted(fields) not in (["id"], ["session"], ["id", "session"]):
        raise OptionError(
            "The pattern needs {id}, {session} or both, as in ", Option(from_name="sub-{id}_*"), "."
        )
    wanted = re.escape(_stem(pattern)).replace(r"\*", "[^/]*?")
    wanted = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+?)", wanted)
    if not (found := re.search(f"(?:^|/){wanted}$", _stem(export.path.as_posix()), re.IGNORECASE)):
        raise OptionError(
            f"The name '{export.name}' does not fit ", Option(from_name=pattern), ". A * fits any text."
        )
    return found.groupdict()


def _visible(folder: Path) -> Iterator[Path]:
    """All that is in a folder or below it, but for hidden files and the lock files of open workbooks."""
    for place, folders, files in folder.walk():
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (place / name for name in files if not name.startswith((".", "~$")))


def _unpacked_size(export: Export) -> int:
    try:
        with export.open() as file:
            if isinstance(file, gzip.GzipFile):
                return file.seek(MOST_MB * 10**6 + 1)  # which stops at the end, or just past the limit
            if export.kind in WORKBOOK and zipfile.is_zipfile(file):
                return sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise ValueError(f"'{export.name}' is damaged: {error}.") from error
    return export.path.stat().st_size


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _stem(name: str) -> str:
    endings = "|".join(map(re.escape, TEXT + WORKBOOK + JSON))
    return re.sub(rf"(?i)({endings})(\.gz)?$", "", name)
