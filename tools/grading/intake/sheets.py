"""Read a roster or a gradebook, as a platform or a spreadsheet saved it."""

import csv
import io
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from charset_normalizer import from_path

from trialbook.commands.project import Refusal

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEADER_WITHIN = 20


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], needs: str) -> dict[int, dict[str, str]]:
    """The rows under the first that `is_header`, by line. Without one, the refusal says what it `needs`."""
    decoded = from_path(path, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    text = min(decoded, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if text is None or "\0" in str(text):
        raise Refusal(f"{path} could not be read. Save it as CSV UTF-8.")
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(str(text), newline=""), delimiter=delimiter, skipinitialspace=True)
        rows = ([" ".join(cell.replace("\ufeff", "").split()) for cell in row] for row in reader)
        if header := next(filter(is_header, islice(rows, HEADER_WITHIN)), None):
            sheet = {}
            for row in filter(any, rows):
                if any(row[len(header) :]):
                    raise Refusal(f"{path}, line {reader.line_num} has more values than there are columns.")
                sheet[reader.line_num] = dict(zip(header, row + [""] * len(header), strict=False))
            return sheet
    start = str(text).strip().partition("\n")[0][:200].strip()
    raise Refusal(f"{path} needs {needs} It starts: {start or 'with nothing'}")
