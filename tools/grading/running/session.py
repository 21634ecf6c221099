"""One run of a notebook's kernel, watched from outside. All that comes back from it is taken as data."""

import json
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil

from tools.grading.running import sandbox
from tools.grading.running.limits import Limits

CELLS_WORTH = 3  # a whole notebook may take this many times a cell's limit
GRACE = 5  # seconds: for a stopped cell to end, and for each cell once the notebook's time is spent
START = 120  # seconds for Python to start
PROCESSES = 64
REPLY_BYTES = 50 * 10**6


@dataclass(frozen=True)
class Room:
    """What the notebooks of a batch have in common."""

    sandbox: str | None
    limits: Limits
    compiled: Path  # a home folder in which the keys leave compiled code, of which each notebook gets a copy
    data: Path | None

    def variables(self, home: Path) -> dict[str, str]:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        caches = {"NUMBA_CACHE_DIR": "numba", "MPLCONFIGDIR": "matplotlib", "XDG_CACHE_HOME": "cache"}
        places = {"HOME": home, **{name: home / folder for name, folder in caches.items()}}
        places |= {"TRIALBOOK_DATA": self.data} if self.data else {}
        return {"MPLBACKEND": "agg", "PYTENSOR_FLAGS": "cxx=", **threads} | {
            n: str(p) for n, p in places.items()
        }


class Ended(BaseException):
    """The kernel is gone, for the reason given. No handler of a test's errors may catch this."""


class Session:
    def __init__(self, process: subprocess.Popen[bytes], own: Path, limits: Limits) -> None:
        self._process, self._own, self._limits = process, own, limits
        self._root = psutil.Process(process.pid)
        self._family: set[psutil.Process] = set()
        self._due, self._spent, self._cause = time.monotonic() + START, 0.0, "crashed Python"
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, *request: Any) -> Any:
        """Raises what the student's code raised, TimeoutError if it was stopped, or Ended."""
        seconds = min(self._limits.seconds, max(CELLS_WORTH * self._limits.seconds - self._spent, GRACE))
        started = time.monotonic()
        self._due = started + seconds + GRACE
        assert self._process.stdin
        with suppress(OSError):  # a dead kernel shows in the reply
            self._process.stdin.write(pickle.dumps((seconds, *request)))
            self._process.stdin.flush()
        reply = self.reply()
        self._spent += time.monotonic() - started
        match reply:
            case ["value", value]:
                return self._decode(value)
            case ["error", str(kind), str(message)]:
                raise type(kind, (Exception,), {})(message)
        raise TimeoutError("it ran out of time, and was stopped")

    def reply(self) -> Any:
        assert self._process.stdout
        try:
            return json.loads(self._process.stdout.readline(REPLY_BYTES))
        except (ValueError, RecursionError):
            raise Ended(self._cause) from None
        finally:
            self._due = np.inf

    def end(self) -> None:
        for each in {self._root, *self._family}:
            with suppress(psutil.Error):
                each.kill()

    def _watch(self) -> None:
        while self._process.poll() is None:
            with suppress(psutil.Error, OSError):
                self._family = {self._root, *self._root.children(recursive=True)}
                if cause := self._excess():
                    self._cause = cause
                    break
            time.sleep(0.2)
        self.end()

    def _excess(self) -> str | None:
        if time.monotonic() > self._due:
            return "ran out of time, and could not be stopped"
        if len(self._family) > PROCESSES:
            return f"started over {PROCESSES} processes"
        if sum(each.memory_info().rss for each in self._family) > self._limits.megabytes * 2**20:
            return f"took over {self._limits.megabytes} MB of memory"
        # Under bubblewrap the folder is of a fixed size, and looks empty from here.
        if sum(file.lstat().st_size for file in self._own.rglob("*")) > sandbox.DISK_MEGABYTES * 2**20:
            return f"wrote over {sandbox.DISK_MEGABYTES} MB"
        return None

    def _decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        kind, parts = value[0], [self._decode(part) for part in value[1:]]
        if kind != "held":
            return KINDS[kind](*parts)
        place, is_function = parts
        return (
            (lambda *given, **named: self.ask("call", place, given, named))
            if is_function
            else Held(partial(self.ask, "attribute", place))
        )


class Held:
    """An answer that is not data, such as a fitted model. A test may read its public attributes."""

    def __init__(self, attribute: Callable[[str], Any]) -> None:
        self._attribute = attribute

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # NumPy would believe an address in `__array_interface__`
            raise AttributeError(name)
        return self._attribute(name)

    def __getitem__(self, item: str) -> Any:
        return self._attribute("__getitem__")(item)

    __iter__ = None  # or Python would ask for item after item, for ever


def _array(values: Any) -> np.ndarray:
    mixed = np.array(values, dtype=object)
    return mixed if any(isinstance(each, str | tuple | list) for each in mixed.flat) else np.array(values)


def _index(labels: list[Any], names: list[Any]) -> pd.Index:
    return (
        pd.MultiIndex.from_tuples(labels, names=names)
        if len(names) > 1
        else pd.Index(labels, name=names[0], tupleize_cols=False)
    )


KINDS: dict[str, Callable[..., Any]] = {
    "blank": lambda: ...,
    "list": lambda *items: list(items),
    "tuple": lambda *items: items,
    "set": lambda *items: set(items),
    "dict": lambda *items: dict(items),
    "array": _array,
    "index": _index,
    "interval": pd.Interval,
    "time": pd.Timestamp,
    "series": lambda values, index, name: pd.Series(values, index, name=name),
    "table": lambda columns, index, values: pd.DataFrame(dict(enumerate(values)), index).set_axis(
        columns, axis=1
    ),
}


@contextmanager
def session(room: Room, files: Mapping[str, bytes], settings: Mapping[str, str]) -> Iterator[Session]:
    """A new kernel, in a folder with some files, and with some more variables in its environment."""
    with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as name:
        own, given = Path(name).resolve() / "own", Path(name).resolve() / "given"
        for folder in (own, given):
            folder.mkdir()
        for file, content in files.items():
            with suppress(OSError):  # a name that this system does not allow
                (given / file).parent.mkdir(parents=True, exist_ok=True)
                (given / file).write_bytes(content)
        places = [own, given, room.compiled]
        command = [sys.executable, "-P", "-X", "utf8", sandbox.KERNEL, *places, str(room.limits.megabytes)]
        inherited = dict(os.environ)
        if room.sandbox:
            command[:0] = sandbox.command(
                room.sandbox, own, [given, room.compiled, *filter(None, [room.data])]
            )
            inherited = {
                "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"
            }  # the instructor's may hold secrets
        variables = inherited | room.variables(own / "home") | {"TMPDIR": str(own), **settings}
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            list(map(str, command)), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=variables
        )
        with suppress(BrokenPipeError), process:
            kernel = Session(process, own, room.limits)
            try:
                kernel.reply()
                yield kernel
            finally:
                kernel.end()
