"""A master's hidden tests, tried on a student's answers.

The right values are never stored. The master's own answer is run on the same data, and is the `key`.
"""

import builtins
import dis
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from tools.sets.masters import Award, Master, Problem, assigned
from trialbook.problems import AnswerFailed, Unanswered, check, plain_choice, student_rng, watched

type Names = dict[str, Any]

UNANSWERED = "Not answered yet."


@dataclass(frozen=True)
class Answers:
    value: Callable[[str], Any]  # of one of the student's names, or `...` if it has none
    code: str  # that the student wrote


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


def rounded(answer: Any, right: float, places: int) -> bool:
    """Whether a number is the right one, in full or rounded to at least so many decimal places."""
    return any(close(answer, round(right, kept), share=1e-4) for kept in range(places, 10))


def same(answer: Any, right: Any) -> bool:
    """Whether a choice is the right one, whatever its case and spacing. A set is matched in any order."""
    if isinstance(right, set):
        return set(map(plain_choice, answer)) == set(map(plain_choice, right))
    return bool(plain_choice(answer) == plain_choice(right))


def key_of(master: Master, problem: Problem) -> Names:
    """The variables of the master's answer to a problem, for the student that the environment names."""
    answer = problem.source("given", "answer")
    student = os.environ.get("TRIALBOOK_STUDENT") if "student_rng(" in answer else None
    return dict(_run(master.opening.source("given"), answer, student, os.environ.get("TRIALBOOK_STAND_INS")))


def judge(problem: Problem, award: Award, key: Names, answers: Answers) -> str | None:
    """What to tell a student who does not earn an award, or None if they do. It never quotes the test."""

    def calls(*functions: str) -> bool:
        return bool(re.search(rf"(?m)^[^#\n]*\b({'|'.join(functions)})\b", answers.code))

    scope: Names = {name: each for name, each in key.items() if isinstance(each, ModuleType)}
    scope |= {"np": np, "key": SimpleNamespace(**key), "calls": calls}
    scope |= {helper.__name__: helper for helper in (close, rounded, same)}
    try:
        # A student's `max = 3` must not break a test that calls max.
        wanted = names_read(f"{problem.test_helpers}\n{award.condition}") - {*scope, *dir(builtins)}
        for name in sorted(wanted - assigned(problem.test_helpers)):
            scope[name] = watched(name, answers.value(name))
        if any(scope.get(name) is ... for name in names_read(award.condition)):
            return UNANSWERED
        exec(problem.test_helpers, scope)
        return None if np.all(eval(award.condition, scope)) else award.hint
    except Unanswered:
        return UNANSWERED
    except AnswerFailed as error:
        return f"{error}."
    except Exception:
        return f"An answer does not have the form that the question asks for. {award.hint}"


def names_read(code: str) -> set[str]:
    return set(_read(compile(code, "<test>", "exec")))


def _read(code: CodeType) -> Iterator[str]:
    yield from (s.argval for s in dis.get_instructions(code) if s.opname in ("LOAD_NAME", "LOAD_GLOBAL"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _read(inner)


@lru_cache(maxsize=32)
def _run(opening: str, answer: str, student: str | None, stand_ins: str | None) -> Names:
    """The last two arguments only tell the cache when the data differ."""
    start = {"STUDENT_ID": "", "check": check, "student_rng": student_rng, "__name__": "__main__"}
    names = dict(_run("", opening, None, stand_ins)) if opening else start
    with redirect_stdout(io.StringIO()):
        exec(answer, names)
    return names
