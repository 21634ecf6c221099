"""The `where` of `read_trials`: which rows of a column are wanted."""

import operator
import re

import pandas as pd

from trialbook.columns import listed
from trialbook.reading import values

NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def unwanted(column: pd.Series, given: object, decimal: str | None) -> dict[str, pd.Series]:
    """The rows to drop, by reason. A row needs one of the values or ranges, and must pass every other test.

    A test is written as "test", "2..5", "> 10" or "not practice". Text that the column holds is a value.
    """
    if isinstance(given, range) and given.step == 1:
        given = f"{given.start}..{given.stop - 1}"
    tests = [str(each) for each in (given if pd.api.types.is_list_like(given) else [given])]  # type: ignore[attr-defined]
    keys = values.each_distinct(column, values.key)
    held = set(keys.unique())
    refusal = f"It holds {listed(column.unique(), most=12)}."

    def equal(text: str) -> pd.Series:
        if _key(text) not in held:
            raise ValueError(f"'{column.name}' never holds '{text}'. {refusal}")
        return keys == _key(text)

    def amounts() -> pd.Series:
        if not (numeric := values.each_distinct(column, values.is_number)).any():
            raise ValueError(f"'{column.name}' holds no numbers to compare. {refusal}")
        return values.numbers(column.where(numeric, ""), decimal)

    reasons, choices = {}, {}
    for test in tests:
        if _key(test) in held:
            choices[test] = equal(test)
        elif found := re.fullmatch(r"(?:not |!=)\s*(.*)", test):
            reasons[f"where '{column.name}' is '{found[1]}'"] = equal(found[1])
        elif found := re.fullmatch(f"([<>]=?){NUMBER}", test):
            passes = COMPARISONS[found[1]](amounts(), float(found[2]))
            reasons[f"where '{column.name}' is not {found[1]} {found[2]}"] = ~passes
        elif found := re.fullmatch(rf"{NUMBER}\.\.{NUMBER}", test):
            choices[test] = amounts().between(float(found[1]), float(found[2]))
        else:
            choices[test] = equal(test)
    if choices or not tests:
        chosen = pd.DataFrame(choices, column.index).any(axis=1)
        reasons[f"where '{column.name}' is not {listed(choices, 'or')}"] = ~chosen
    return reasons


def _key(text: str) -> str:
    return values.key(pd.Series([text], dtype=str))[0]
