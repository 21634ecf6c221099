"""Read the files in a folder or a zip, as learning platforms export them. Nothing there is changed."""

import hashlib
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from tools.grading.intake.notebooks import Cell, read_cells, typed_id
from tools.grading.intake.platforms import Origin, origin_of
from trialbook.commands.project import Refusal

MEGABYTES, FILES = 20, 2000  # the most for one file, and in one batch
CLUTTER = re.compile(r"(^|/)(\.|__MACOSX/|__pycache__/|Thumbs\.db$|desktop\.ini$)|^index\.html$")
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)
COPY = re.compile(r"(?: ?\((\d{1,3})\)|-(\d{1,2}))+(?=\.\w+$)")  # what a second download or upload adds

type Entry = tuple[str, int, str, Callable[[], bytes]]  # a file's path, size and time, and how to read it


@dataclass(eq=False)
class Upload:
    """A file that a student handed in. A zip that holds a notebook counts as that notebook."""

    path: str
    modified: str = ""
    content: bytes = b""
    fault: str = ""  # why it could not be read
    batch: int = 0  # which run of `grade` first saw it
    files: dict[str, bytes] = field(default_factory=dict)  # those that go with it, by name

    @cached_property
    def origin(self) -> Origin:
        return origin_of(self.path)

    @cached_property
    def cells(self) -> list[Cell]:
        return read_cells(self.content) or []

    @cached_property
    def typed_id(self) -> str:
        return typed_id(self.cells)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.path.encode() + self.content).hexdigest()[:16]

    @property
    def is_attempt(self) -> bool:
        return bool(self.cells) or self.path.lower().endswith(".ipynb")


def gather(source: Path) -> list[Upload]:
    if source.is_dir():
        return _uploads([_entry(path, source) for path in source.rglob("*") if path.is_file()], source)
    if source.suffix.lower() == ".ipynb" and source.exists():
        return _uploads([_entry(source, source.parent)], source)
    try:
        with zipfile.ZipFile(source, metadata_encoding="utf-8") as archive:
            return _uploads(list(_members(archive)), source)
    except zipfile.BadZipFile:
        raise Refusal(f"{source} is not a folder, a notebook or a whole zip file.") from None
    except UnicodeDecodeError:
        raise Refusal(f"The names in {source} are not UTF-8. Unzip it, and give the folder.") from None


def safe_name(name: str) -> str:
    """A relative path that stays inside its folder, on any system."""
    return "/".join(part for part in re.split(r"[/\\:]", name) if part.strip(". ")) or "file"


def _entry(path: Path, folder: Path) -> Entry:
    about = path.stat()
    modified = datetime.fromtimestamp(about.st_mtime).strftime("%Y%m%d%H%M")
    return path.relative_to(folder).as_posix(), about.st_size, modified, path.read_bytes


def _members(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        path = member.filename.removeprefix("./")
        if not member.is_dir() and not CLUTTER.search(path):
            modified = "".join(f"{part:02}" for part in member.date_time[:5])
            yield path, member.file_size, modified, partial(archive.read, member)


def _uploads(entries: list[Entry], source: Path) -> list[Upload]:
    entries = sorted((entry for entry in entries if not CLUTTER.search(entry[0])), key=lambda entry: entry[0])
    if not 0 < len(entries) <= FILES:
        raise Refusal(f"{source} holds {len(entries):,} files. A batch has from 1 to {FILES:,}.")
    uploads = []
    for path, size, modified, read in entries:
        upload = Upload(unicodedata.normalize("NFC", path), modified)
        try:
            _require_small(size)
            upload.content = read()
            uploads += (path.lower().endswith(".zip") and _unzipped(upload)) or [upload]
        except (Refusal, *DAMAGED) as fault:
            upload.fault = str(fault) if isinstance(fault, Refusal) else "it is damaged"
            uploads.append(upload)
    return [upload for upload in uploads if upload.origin.file]


def _unzipped(upload: Upload) -> list[Upload]:
    """Each notebook in a student's own zip, with the zip's other files."""
    with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
        members = list(_members(archive))
        _require_small(sum(size for _, size, _, _ in members))
        inside = {safe_name(path): read() for path, _, _, read in members}
    notebooks = [path for path in inside if path.endswith(".ipynb")]

    def beside(notebook: str) -> dict[str, bytes]:
        folder = f"{PurePosixPath(notebook).parent}/"
        return {path.removeprefix(folder): inside[path] for path in inside if path not in notebooks}

    return [Upload(upload.path, upload.modified, inside[path], files=beside(path)) for path in notebooks]


def _require_small(size: int) -> None:
    if size > MEGABYTES * 10**6:
        raise Refusal(f"it is over {MEGABYTES} MB. Clear its outputs, and hand it in again")
