"""The program that runs a student's code, inside the sandbox. It holds no test and no right answer.

It imports nothing from `tools`, which it cannot see. Requests come as pickles, from the grader. Replies go as
lines of JSON, so that nothing which a notebook sends back is ever run.
"""

import _thread
import ast
import json
import os
import pickle
import shutil
import sys
import threading
from collections.abc import KeysView, Mapping, Set, ValuesView
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from trialbook.problems import check, described, student_rng

HELD: list[Any] = []  # what is not data, such as a function, stays here, and the grader gets its place


def encode(value: Any) -> Any:
    """A value as JSON. Anything but a number, a text or None becomes a list that starts with its kind."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case np.generic():
            return encode(value.item())
        case _ if value is ...:
            return ["blank"]
        case _ if type(value).__module__.startswith("pandas") and (encoded := _encode_pandas(value)):
            return encoded
        case tuple():
            return ["tuple", *map(encode, value)]
        case list() | range() | KeysView() | ValuesView():
            return ["list", *map(encode, value)]
        case Set():
            return ["set", *map(encode, value)]
        case dict():
            return ["dict", *map(encode, value.items())]
        case type() | Mapping():
            pass
        case _ if hasattr(value, "__array__"):
            return ["array", encode(np.asarray(value).tolist())]
        case _ if hasattr(value, "__float__"):
            return float(value)
    HELD.append(value)
    return ["held", len(HELD) - 1, callable(value)]


def _encode_pandas(value: Any) -> Any:
    import pandas as pd

    match value:
        case _ if value is pd.NA or value is pd.NaT:
            return np.nan
        case pd.DataFrame():
            return ["table", *map(encode, (value.columns, value.index, [v.array for _, v in value.items()]))]
        case pd.Series():
            return ["series", *map(encode, (value.array, value.index, value.name))]
        case pd.Index():
            return ["index", encode(value.tolist()), encode(list(value.names))]
        case pd.Interval():
            return ["interval", *map(encode, (value.left, value.right, value.closed))]
        case pd.Timestamp():
            return ["time", value.isoformat()]
    return None


class Shell(InteractiveShell):
    """IPython, for its magics, with nothing to show on."""

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def showtraceback(self, *_: Any, **__: Any) -> None:
        pass


def run(shell: InteractiveShell, cell: str) -> list[list[str]]:
    """Run a cell, and return each line that failed with its error. The statements after such a line still
    run, since it may only have set up the student's own computer."""
    try:
        statements = ast.parse(shell.transform_cell(cell)).body
    except SyntaxError as error:
        return [[(error.text or "").strip(), f"{type(error).__name__}: {error.msg}"]]
    failed = []
    for code in map(ast.unparse, statements):
        if raised := shell.run_cell(code, silent=True).error_in_exec:
            if isinstance(raised, KeyboardInterrupt):
                raise raised
            failed.append([code.partition("\n")[0], described(raised)])
    if drawing := sys.modules.get("matplotlib.pyplot"):
        drawing.close("all")
    return failed


def answer(shell: InteractiveShell, verb: str, *given: Any) -> Any:
    match verb:
        case "run":
            return run(shell, *given)
        case "value":
            return shell.user_ns.get(given[0], ...)
        case "attribute":
            return getattr(HELD[given[0]], given[1])
        case _:
            return HELD[given[0]](*given[1], **given[2])


def main(own: Path, given: Path, compiled: Path, megabytes: int) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
    shutil.copytree(given, own / "desk")
    with suppress(shutil.Error):  # the grader may be adding to it
        shutil.copytree(compiled, own / "home", dirs_exist_ok=True)
    os.chdir(own / "desk")
    names = {"check": check, "student_rng": student_rng, "STUDENT_ID": ""}
    shell = Shell.instance(user_ns=names, config=Config({"HistoryManager": {"enabled": False}}))
    sys.path.append(str(Path.cwd()))  # last, so that a file handed in hides no library
    print("null", file=replies, flush=True)
    while True:
        seconds, *request = pickle.load(requests)
        alarm = threading.Timer(seconds, _thread.interrupt_main)
        alarm.start()
        try:
            reply = ["value", encode(answer(shell, *request))]
        except KeyboardInterrupt:
            reply = ["late"]
        except BaseException as error:
            reply = ["error", type(error).__name__, str(error)]
        alarm.cancel()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
