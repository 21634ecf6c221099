"""What a problem set's notebook imports: data of your own, and checks of your answers."""

import hashlib
import inspect
import os
import unicodedata
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

PASSED, FAILED, WAITING = "✓", "✗", "…"


class Unanswered(Exception):
    """An answer is still `...`, or a function still returns that."""


class AnswerFailed(Exception):
    """A student's function raised an error."""


def plain_id(student_id: object) -> str:
    """An id without what people type in different ways: case, accents, punctuation and an email's domain.

    >>> from trialbook.problems import plain_id
    >>> plain_id(" Zoë.Ng@example.edu")
    'zoeng'
    """
    letters = unicodedata.normalize("NFKD", str(student_id).partition("@")[0].casefold())
    return "".join(filter(str.isalnum, letters)).lstrip("0")


def student_rng(student_id: object, label: str) -> np.random.Generator:
    """Random numbers that are the same for one student and one label every time, and differ for any other.

    When work is graded, the id under which it was handed in takes the place of the one given here.

    >>> from trialbook.problems import student_rng
    >>> student_rng("S1234", "pilot").random() == student_rng("s1234", "pilot").random()
    True
    """
    student = plain_id(os.environ.get("TRIALBOOK_STUDENT", student_id))
    if not student:
        print("These are not yet your own data: fill in STUDENT_ID at the top, and run the cells again.")
    return np.random.default_rng(list(hashlib.sha256(f"{student}/{label}".encode()).digest()))


def check(
    name: str,
    test: Callable[[Any], Any] | None = None,
    *,
    between: tuple[float, float] | None = None,
    among: Sequence[object] | None = None,
    hint: str = "",
) -> None:
    """Say whether the variable called `name` looks like an answer. One that does can still be wrong.

    It must be a number `between` two bounds, or `among` some choices, or make `test` true.
    """
    names = inspect.stack(0)[1].frame.f_globals
    # A test may compare the answer with another one.
    read = test.__code__.co_names if inspect.isfunction(test) else ()
    needed = [each for each in read if names.get(each) is ...]
    try:
        if names.get(name, ...) is ...:
            raise Unanswered
        if needed:
            print(f"{WAITING} {name} can be checked once {needed[0]} is answered.")
        elif fault := _fault(watched(name, names[name]), test, between, among, hint):
            print(f"{FAILED} {name} {fault}".strip())
        else:
            print(f"{PASSED} {name} passes this check. Grading looks closer.")
    except Unanswered:
        print(f"{WAITING} {name} is not answered yet.")
    except AnswerFailed as error:
        print(f"{FAILED} {error}.")
    except Exception as error:
        print(f"{FAILED} {name} does not have the form that the question asks for: {described(error)}.")


def watched(name: str, answer: Any) -> Any:
    """An answer as a test should get it: a function tells its own failures from those of the test."""
    if not inspect.isroutine(answer):
        return answer

    def call(*given: Any, **named: Any) -> Any:
        try:
            result = answer(*given, **named)
        except Exception as error:
            raise AnswerFailed(f"Calling {name} gave {described(error)}") from error
        if result is ...:
            raise Unanswered
        return result

    return call


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".rstrip(".: ")


def plain_choice(choice: object) -> object:
    return " ".join(choice.casefold().split()) if isinstance(choice, str) else choice


def _fault(
    answer: Any,
    test: Callable[[Any], Any] | None,
    between: tuple[float, float] | None,
    among: Sequence[object] | None,
    hint: str,
) -> str | None:
    if between:
        if np.size(answer) != 1 or not isinstance(number := np.asarray(answer).item(), Real):
            return f"should be one number, and is of type {type(answer).__name__}."
        if np.isnan(float(number)):
            return "is not a number (NaN). Look for missing values in what it was computed from."
        if not between[0] <= float(number) <= between[1]:
            return f"should lie between {between[0]:g} and {between[1]:g}. {hint}"
    if among and plain_choice(answer) not in map(plain_choice, among):
        return f"should be one of {', '.join(map(repr, among))}. {hint}"
    if test and not np.all(test(answer)):
        return f"is not right yet. {hint}"
    return None
