"""What a hidden test runs, inside the kernel that has just run a student's notebook.

The right values are never stored. The master's own answer is run on the same data, and is the `key`.
"""

import ast
import builtins
import io
import os
from contextlib import redirect_stdout
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from tools.sets.supervision import deadline, note
from trialbook.problems import check, plain_choice, student_rng

type Names = dict[str, Any]

KEY_LIMIT = 900  # seconds


def close(answer: Any, right: Any, within: float = 0, *, share: float = 0) -> bool:
    """Whether numbers agree, to `within` plus a `share` of the right value. Labels are matched."""
    if isinstance(right, dict):
        right = pd.Series(right)
    if isinstance(right, pd.Series) and isinstance(answer, dict | pd.Series):
        answer = pd.Series(answer).loc[right.index]
    if isinstance(right, pd.DataFrame) and isinstance(answer, pd.DataFrame):
        answer = answer.loc[right.index, right.columns]
    got, wanted = (np.asarray(values, dtype=float).squeeze() for values in (answer, right))
    return got.shape == wanted.shape and np.allclose(got, wanted, rtol=share, atol=within + 1e-9)


def same(answer: Any, right: Any) -> bool:
    """Whether a choice is the right one, whatever its case and spacing. A set is matched in any order."""
    if isinstance(right, set):
        return set(map(plain_choice, answer)) == set(map(plain_choice, right))
    return bool(plain_choice(answer) == plain_choice(right))


class Key:
    """The variables of the master's answer to one problem, computed when first asked for."""

    def __init__(self, opening: str, answer: str) -> None:
        self._code = opening, answer

    def __getattr__(self, name: str) -> Any:
        return self.variables()[name]

    def variables(self) -> Names:
        opening, answer = self._code
        student = os.environ.get("TRIALBOOK_STUDENT") if "student_rng(" in answer else None
        return _run(opening, answer, student, os.environ.get("TRIALBOOK_STAND_INS"))


def judge(names: Names, key: Key, helpers: str, condition: str) -> None:
    """Raise unless an award's condition holds of a notebook's final variables."""
    read = [node.id for node in ast.walk(ast.parse(condition)) if isinstance(node, ast.Name)]
    if any(names.get(name) is ... for name in read):
        raise AssertionError("not answered")
    try:
        with deadline(KEY_LIMIT):
            modules = {name: each for name, each in key.variables().items() if isinstance(each, ModuleType)}
    except (Exception, KeyboardInterrupt) as error:
        note(key_failed=f"{type(error).__name__}: {error}")  # never the student's fault
        raise AssertionError("not marked") from error
    # A student's `max = 3` must not break a test that calls max.
    own = {name: value for name, value in names.items() if not hasattr(builtins, name)}
    scope = {**own, **modules, "np": np, "key": key, "close": close, "same": same}
    try:
        with deadline():
            exec(helpers, scope)
            holds = np.all(eval(condition, scope))
    except (KeyboardInterrupt, SystemExit):
        raise AssertionError("stopped for taking too long") from None
    if not holds:
        raise AssertionError("not right")


@cache
def _run(opening: str, answer: str, student: str | None, stand_ins: str | None) -> Names:
    """The last two arguments only tell the cache when the data differ."""
    start = {"STUDENT_ID": "", "check": check, "student_rng": student_rng, "__name__": "__main__"}
    names = dict(_run("", opening, None, stand_ins)) if opening else start
    with redirect_stdout(io.StringIO()):
        exec(answer, names)
    return names
