"""What a student might try on a problem without doing it."""

import ast
import re
from itertools import product
from typing import Any

from tools.sets.judging import Names, names_read
from tools.sets.masters import Award, Problem

ROUND = (0, 0.5, 1)
FEW = 16  # choices, of which each is worth a try


def guesses(problem: Problem, award: Award) -> list[Names]:
    """For the answers that an award reads: round numbers, the question's, the check's, and any choice."""
    printed = [
        float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", problem.source("text"))
    ]
    options: dict[str, set[Any]] = {}
    for name, limits in _checks(problem).items():
        if name not in names_read(award.condition):
            continue
        low, high = limits.get("between", (-1e9, 1e9))
        numbers = {*ROUND, low, high, (low + high) / 2, *printed, *(each / 100 for each in printed)}
        choices = set(limits.get("among", ()))
        options[name] = (
            choices
            if 0 < len(choices) <= FEW
            else {each for each in numbers if low <= each <= high and (not choices or each in choices)}
        )
    return [dict(zip(options, values, strict=True)) for values in product(*map(sorted, options.values()))]


def _checks(problem: Problem) -> dict[str, dict[str, Any]]:
    """Each checked name's `between` or `among`."""
    checks = {}
    for node in ast.walk(ast.parse(problem.source("check"))):
        match node:
            case ast.Call(ast.Name("check"), [ast.Constant(str(name)), *_], keywords):
                checks[name] = {
                    str(each.arg): eval(ast.unparse(each.value), {})
                    for each in keywords
                    if each.arg != "hint"
                }
    return checks
