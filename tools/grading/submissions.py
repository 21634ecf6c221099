"""Find the submissions in a folder or a zip, as learning platforms export them. Nothing there is changed."""

import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from nbformat import NotebookNode, from_dict, v4

from trialbook.commands.project import Refusal

MEGABYTES, FILES = 20, 2000  # the most for one file, and in one batch
CANVAS = re.compile(r"(?P<name>[^_/]+)_(?:(?i:late)_)?(?P<number>\d+)_\d+_(?P<file>.+)")
MOODLE = re.compile(r"(?P<name>[^/]+?)_(?P<number>\d+)_assignsubmission_[a-z]+[_/]*(?P<file>.*)")
CLUTTER = re.compile(r"(^|/)(\.|__MACOSX/|__pycache__/|Thumbs\.db$|desktop\.ini$)")
PASTED = re.compile(r"(?<=\]\()data:(image/(?:png|jpeg);base64,[\w+/=]+)")  # as Colab keeps a picture
# IPython takes `pip install` without its % too.
INSTALLS = re.compile(
    r"(?m)^([ \t]*)(?:[%!].*)?\b(?:pip3?|conda|(?:micro)?mamba|apt(?:-get)?) .*install\b.*$"
)
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError)

type Entry = tuple[str, int, Callable[[], bytes]]  # a file's path, its size, and how to read it


@dataclass
class Submission:
    path: str
    name: str  # whose it is, by the platform, its folder or its own name
    number: str = ""  # the platform's number for that person
    upload: str = ""  # what the student called the file
    notebook: NotebookNode | None = None
    student_id: str = ""
    notes: list[str] = field(default_factory=list)  # for the student and the instructor
    flags: list[str] = field(default_factory=list)  # for the instructor alone

    @property
    def typed_id(self) -> str:
        code = "\n".join(cell.source for cell in self.notebook.cells) if self.notebook else ""
        typed = re.findall(r"""(?m)^STUDENT_ID\s*=\s*(?:"(.*?)"|'(.*?)'|(\d+))""", code)
        return "".join(typed[-1]) if typed else ""


def gather(source: Path) -> list[Submission]:
    if source.is_dir():
        return _submissions([_entry(path, source) for path in source.rglob("*") if path.is_file()], source)
    if source.suffix.lower() == ".ipynb" and source.exists():
        return _submissions([_entry(source, source.parent)], source)
    try:
        with zipfile.ZipFile(source, metadata_encoding="utf-8") as archive:
            return _submissions(list(_members(archive)), source)
    except zipfile.BadZipFile:
        raise Refusal(f"{source} is not a folder, a notebook or a whole zip file.") from None
    except UnicodeDecodeError:
        raise Refusal(f"The names in {source} are not UTF-8. Unzip it, and give the folder.") from None


def portable(code: str) -> str:
    """Code without what set up the student's own computer: installs, and the place of their data folder."""
    return INSTALLS.sub(r"\1pass", code).replace("TRIALBOOK_DATA", "STUDENTS_DATA")


def _entry(path: Path, folder: Path) -> Entry:
    return path.relative_to(folder).as_posix(), path.stat().st_size, path.read_bytes


def _members(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        if not member.is_dir():
            yield member.filename.removeprefix("./"), member.file_size, partial(archive.read, member)


def _submissions(entries: list[Entry], source: Path) -> list[Submission]:
    entries = sorted((entry for entry in entries if not CLUTTER.search(entry[0])), key=lambda entry: entry[0])
    if not 0 < len(entries) <= FILES:
        raise Refusal(f"{source} holds {len(entries):,} files. A batch has from 1 to {FILES:,}.")
    folders = zip(*(PurePosixPath(path).parts[:-1] for path, _, _ in entries), strict=False)
    wrapper = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    found = []
    for path, size, read in entries:
        submission = _named(unicodedata.normalize("NFC", path), wrapper)
        try:
            submission.notebook = _notebook((path, size, read))
        except Refusal as fault:
            submission.notes.append(str(fault))
        found.append(submission)
    return found


def _named(path: str, wrapper: int) -> Submission:
    """`wrapper` counts the folders that hold the whole batch."""
    file = PurePosixPath(path)
    if platform := MOODLE.search(path) or CANVAS.fullmatch(file.name):
        return Submission(path, platform["name"], platform["number"], PurePosixPath(platform["file"]).stem)
    own_folder = file.parts[wrapper:-1]
    return Submission(path, own_folder[0] if own_folder else file.stem, upload=file.stem)


def _notebook(entry: Entry, unzip: bool = True) -> NotebookNode:
    """A file's cells, whatever its kernel, its metadata and the ending of its name."""
    path, size, read = entry
    if size > MEGABYTES * 10**6:
        raise Refusal(f"Not read: the file is over {MEGABYTES} MB. Clear its outputs, and hand it in again.")
    try:
        if unzip and path.lower().endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(read())) as archive:
                inside = [
                    e for e in _members(archive) if e[0].endswith(".ipynb") and not CLUTTER.search(e[0])
                ]
                if len(inside) != 1:
                    raise Refusal(
                        f"Not read: the zip file holds {len(inside)} notebooks, and should hold one."
                    )
                return _notebook(inside[0], unzip=False)
        notebook = v4.new_notebook()
        notebook.cells = [_cell(cell) for cell in json.loads(read())["cells"]]
        return notebook
    except (ValueError, KeyError, TypeError, AttributeError, *DAMAGED):
        raise Refusal("Not read: the file is not a Jupyter notebook, or is damaged.") from None


def _cell(cell: dict) -> NotebookNode:
    """What grading uses of a cell: its source, the text that it printed, and its pictures."""
    outputs = cell.get("outputs") or []
    bundles = [*(cell.get("attachments") or {}).values(), *(output.get("data", {}) for output in outputs)]
    printed = [output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs]
    kinds = ("image/png", "image/jpeg")
    pictures = [f"{k};base64,{_text(each[k])}" for each in bundles for k in kinds if k in each]
    source = _text(cell["source"])
    if cell["cell_type"] == "markdown":
        pictures, source = pictures + PASTED.findall(source), PASTED.sub("pasted", source)
    return from_dict(
        {
            "cell_type": cell["cell_type"],
            "source": source,
            "outputs": [_text(text) for text in printed],
            "pictures": pictures,
        }
    )


def _text(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n").encode(errors="replace").decode()
