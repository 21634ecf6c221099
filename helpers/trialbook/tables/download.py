"""Get the original files of a table: from the classroom folder, the cache or the network."""

import os
from pathlib import Path

import pooch
import requests

from trialbook.lesson.progress import progress

PATIENCE = (4, 30)  # seconds to wait for a connection, and for the next bytes


class DataUnavailable(OSError):
    """A table's file could not be had whole."""


def local_copy(file: dict[str, str]) -> Path | None:
    """The path of a catalogued file whose checksum is right, in the classroom folder or else the cache."""
    if folder := os.environ.get("TRIALBOOK_DATA"):
        handed = Path(folder).expanduser() / file["name"]
        if not handed.parent.is_dir():
            raise DataUnavailable(f"TRIALBOOK_DATA names {handed.parent.resolve()}, which is not a folder.")
        if _intact(handed, file):
            return handed
        if handed.exists():
            raise DataUnavailable(f"{handed} is damaged or altered: its checksum is wrong. Copy it again.")
    cached = _cache() / file["name"]
    if _intact(cached, file):
        return cached
    cached.unlink(missing_ok=True)
    return None


def fetch(file: dict[str, str], table: str) -> Path:
    """The path of a catalogued file, downloaded if there is no sound copy at hand."""
    if at_hand := local_copy(file):
        return at_hand
    pooch.get_logger().setLevel("WARNING")
    try:
        with progress(total=1, desc=file["name"], unit="B", unit_scale=True) as bar:
            download = pooch.HTTPDownloader(progressbar=bar, timeout=PATIENCE)
            return Path(pooch.retrieve(file["url"], file["sha256"], file["name"], _cache(), None, download))
    except (OSError, ValueError) as error:
        cause = "it arrived with the wrong checksum" if isinstance(error, ValueError) else _cause(error)
        raise DataUnavailable(
            f"Could not download {file['name']} for the table '{table}': {cause}. There are three ways on:\n"
            "  1. Connect to the internet and try again.\n"
            "  2. Set TRIALBOOK_DATA to a folder that someone filled with `python course.py data --to DIR`.\n"
            f'  3. Work on simulated data with tb.load("{table}", stand_in=True), or TRIALBOOK_STAND_INS=1.'
        ) from None


def _cache() -> Path:
    return Path(os.environ.get("TRIALBOOK_CACHE") or pooch.os_cache("trialbook"))


def _intact(path: Path, file: dict[str, str]) -> bool:
    return path.is_file() and pooch.file_hash(str(path)) == file["sha256"]


def _cause(error: OSError) -> str:
    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "there is no connection, or it broke off"
    return str(error)
