"""Find a user's files, and hold them to the size limit."""

import glob
import gzip
import io
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from trialbook.columns import listed

type Files = str | os.PathLike | Iterable[str | os.PathLike]

TEXT, WORKBOOK, JSON = (".csv", ".tsv", ".txt", ".iqdat"), (".xlsx", ".xlsm", ".xls"), (".json", ".jsonl")
FRAMES, ARCHIVE = (".sav", ".zsav", ".dta", ".rds", ".rda", ".rdata", ".parquet"), (".zip", ".jrzip")
TABLES = TEXT + WORKBOOK + JSON + FRAMES
UNREADABLE = {
    (
        ".edat",
        ".edat2",
        ".edat3",
        ".emrg",
        ".emrg2",
        ".emrg3",
    ): "E-Prime's own data. Export it from E-DataAid as text",
    (".psydat",): "PsychoPy's pickled session. Use the CSV file that was saved beside it",
    (".mat",): "a MATLAB file. Save its trials there with writetable",
    (".pkl", ".pickle", ".npy", ".npz"): "saved Python objects. Load them, and give read_trials a DataFrame",
    (".h5", ".hdf5", ".db", ".sqlite", ".feather"): "a data store. Load it, and give read_trials a DataFrame",
    (".ods", ".numbers", ".xlsb"): "a spreadsheet of another kind. Save it as .xlsx or CSV",
    (".jasp", ".omv"): "a JASP or jamovi project. Export its data as CSV",
    (".edf", ".bdf"): "a recording of gaze or EEG. Export a table with a row for each trial",
    (".7z", ".rar", ".tar", ".tgz"): "an archive other than a zip. Unpack it first",
    (".pdf", ".doc", ".docx", ".html"): "a document. Give the file that the experiment saved",
}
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


def find(files: Files, scratch: Path, notes: list[str]) -> list[Export]:
    """The tables among some files, folders, patterns and zips, each once, in natural order.

    A zip is unpacked into `scratch`. One that lies among tables is taken for a backup, and skipped.
    """
    named = _listing(files)
    alone = not any(_kind(path) in TABLES for path in named)
    unpacked: dict[Path, Path] = {}
    for archive in [path for path in named if _kind(path) in ARCHIVE and (alone or named[path])]:
        del named[archive]
        unpacked |= _unpack(archive, scratch)
    named |= dict.fromkeys(unpacked, False)
    others = sorted(path for path in named if not named[path] and _kind(path) not in TABLES)
    paths = named.keys() - set(others)
    for path in paths or others:
        for kinds, what in UNREADABLE.items():
            if _kind(path) in kinds:
                raise ValueError(f"'{path.name}' is {what}.")
    skipped = [f"Skipped, as not tables by their endings: {listed(p.name for p in others)}."] * bool(others)
    if not paths:
        advice = "There is no table to read there. A text file with another ending is read if you name it."
        raise ValueError(" ".join([advice, *skipped]))
    notes += skipped
    shared = os.path.commonpath([path.parent for path in paths])
    found = [Export(unpacked.get(p, p), p.relative_to(shared).as_posix(), named[p]) for p in paths]
    _require_small(map(_unpacked_size, found))
    return sorted(found, key=lambda export: natural(stem(export.name)) + natural(export.name))


def natural(text: str) -> list[str | int]:
    """A sort key that puts p2 before p10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text.casefold()))]


def stem(name: str) -> str:
    return re.sub(rf"(?i)({'|'.join(map(re.escape, TABLES))})(\.gz)?$", "", name)


def _listing(files: Files) -> dict[Path, bool]:
    """Every file that is meant, and whether the user named it."""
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
    return named


def _unpack(archive: Path, scratch: Path) -> dict[Path, Path]:
    """Where each table of a zip now is, by the path that it would have if the zip were a folder."""
    folder = Path(tempfile.mkdtemp(dir=scratch), archive.stem)
    try:
        with zipfile.ZipFile(archive) as packed:
            _require_small(part.file_size for part in packed.infolist())
            packed.extractall(folder)
    except (zipfile.BadZipFile, RuntimeError, zlib.error) as error:
        raise ValueError(f"'{archive.name}' does not open as a zip. Is it damaged or locked?") from error
    return {archive / file.relative_to(folder): file for file in _visible(folder)}


def _require_small(sizes: Iterable[int]) -> None:
    if any(size > MOST_MB * 10**6 for size in accumulate(sizes)):
        raise ValueError(
            f"The limit is {MOST_MB} MB in all, unpacked, and these files hold more. Read fewer."
        )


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
