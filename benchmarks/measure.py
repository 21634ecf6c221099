"""Time a program, and print a table of such times."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from trialbook.commands.project import ROOT

# A small process stands between, since a child's peak memory starts at its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print("", time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float  # the peak of its largest process
    output: str


def measure(command: Sequence[str | Path], variables: Mapping[str, str] = {}) -> Measured:
    run = subprocess.run(
        [sys.executable, "-c", STOPWATCH, *command],
        cwd=ROOT,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        text=True,
    )
    if run.returncode:
        raise SystemExit(f"{command} failed:\n{run.stdout}")
    output, seconds, kilobytes = run.stdout.rsplit(" ", 2)
    return Measured(float(seconds), int(kilobytes) / 1024, output)


def cold_and_warm(command: Sequence[str]) -> tuple[Measured, Measured]:
    """Run a command with an empty compile cache, and again. The word SCRATCH becomes a new folder."""
    with empty_cache() as cache, TemporaryDirectory() as one, TemporaryDirectory() as other:
        cold, warm = (
            measure([word.replace("SCRATCH", new) for word in command], cache) for new in (one, other)
        )
    return cold, warm


@contextmanager
def empty_cache() -> Iterator[dict[str, str]]:
    """The variables that send all compiled code to a new folder."""
    with TemporaryDirectory() as folder:
        yield {"NUMBA_CACHE_DIR": f"{folder}/numba", "PYTENSOR_FLAGS": f"base_compiledir={folder}/pytensor"}


def print_table(rows: Iterable[dict[str, object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    for number, row in enumerate(rows):
        if number == 0:
            print("|", " | ".join(row), "|\n|---" + "|--:" * (len(row) - 1) + "|")
        cells = (f"{v:.{2 if v < 10 else 0}f}" if isinstance(v, float) else str(v) for v in row.values())
        print("|", " | ".join(cells), "|", flush=True)
