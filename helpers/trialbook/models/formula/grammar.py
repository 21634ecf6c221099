"""Read a formula in lme4's syntax, and refuse what the book's grammar does not hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulae.parser import ParseError, Parser
from formulae.scanner import ScanError, Scanner
from formulae.token import Token
from formulae.transforms import register_stateful_transform
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from trialbook.columns import factor


@register_stateful_transform
class NaturalSpline:
    """`ns(x, df)`: a cubic spline with knots at the quantiles of x, straight beyond the outer two."""

    __transform_name__ = "ns"
    basis: CubicSpline | None = None

    def __call__(self, x: pd.Series, df: int = 3) -> NDArray:
        if self.basis is None:
            knots = np.quantile(x, np.linspace(0, 1, df + 1))
            if df < 1 or len(np.unique(knots)) <= df:
                raise ValueError(f"ns() needs a df of at least 1, and df + 1 distinct quantiles (df is {df})")
            self.basis = CubicSpline(knots, np.eye(df + 1)[:, 1:], bc_type="natural")
        inside = np.clip(np.asarray(x), self.basis.x[0], self.basis.x[-1])
        return self.basis(inside) + self.basis(inside, 1) * (np.asarray(x) - inside)[:, None]


OUR_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "factor": factor,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
}
FUNCTIONS = sorted([*OUR_FUNCTIONS, "I", "bs", "center", "ns", "poly", "scale"])
SYMBOLS = ("+", "-", "*", ":", "0", "1")


@dataclass(frozen=True)
class RandomTerm:
    """One `(terms | group)`. A group of several columns has a level for each combination of them."""

    terms: str
    group: tuple[str, ...]


@dataclass(frozen=True)
class Formula:
    text: str
    response: str
    fixed: str
    random: tuple[RandomTerm, ...]

    @property
    def predictors(self) -> list[str]:
        return columns_in(" + ".join([self.fixed, *(term.terms for term in self.random)]))

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(column for term in self.random for column in term.group))

    @property
    def columns(self) -> list[str]:
        return columns_in(self.response) + self.predictors + self.groups


def parse(text: str) -> Formula:
    """Split a formula into its response, its fixed terms and its random terms.

    >>> from trialbook.models.formula.grammar import parse
    >>> parse("rt ~ inc + (1 | team/id)").random
    (RandomTerm(terms='1', group=('team',)), RandomTerm(terms='1', group=('team', 'id')))
    """
    if not isinstance(text, str):
        raise TypeError(f'The formula comes first, as text such as "y ~ x". Got a {type(text).__name__}.')
    try:
        if "||" in text:
            raise ValueError("for uncorrelated effects write (1 | g) + (0 + x | g), not ||")
        if re.search(r"[(,*/+-]\s*-\s*[\w.]+\s*(\^|\*\*)", text):
            raise ValueError("write a negated power as -1 * x^2")  # formulae would square the minus too
        sides = _split(_scan(text), "TILDE")
        if len(sides) != 2 or not all(sides):
            raise ValueError("it needs a response, one ~ and then the terms")
        fixed, random = [], []
        for part in _split(sides[1], "PLUS"):
            if any(token.kind == "PIPE" for token in part):
                random += _random_terms(part)
            else:
                fixed.append(_checked(part))
        return Formula(text, _checked(sides[0]), " + ".join(fixed) or "1", tuple(random))
    except (ValueError, ScanError, ParseError) as error:
        raise ValueError(f'Cannot read the formula "{text}": {str(error).rstrip(".")}.') from None


def columns_in(terms: str) -> list[str]:
    """The names in some terms that are neither functions nor their keywords."""
    tokens = _scan(terms)
    following = [token.kind for token in tokens[1:]] + ["EOF"]
    names = (
        token.lexeme.strip("`")
        for token, after in zip(tokens, following, strict=True)
        if token.kind in ("IDENTIFIER", "BQNAME") and after not in ("LEFT_PAREN", "EQUAL")
    )
    return list(dict.fromkeys(names))


def _scan(text: str) -> list[Token]:
    if text.count("`") % 2 or not text.strip():
        raise ValueError("it is empty, or has an unclosed `")
    powers = re.sub(r"`[^`]*`|\^", lambda found: "**" if found[0] == "^" else found[0], text)
    return Scanner(powers).scan(add_intercept=False)[:-1]


def _split(tokens: list[Token], separator: str) -> list[list[Token]]:
    """Split at each separator that is outside all brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.kind == "LEFT_PAREN") - (token.kind == "RIGHT_PAREN")
        if token.kind == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    if depth:
        raise ValueError("its brackets do not match")
    return parts


def _random_terms(tokens: list[Token]) -> list[RandomTerm]:
    bracketed = tokens[0].kind == "LEFT_PAREN" and tokens[-1].kind == "RIGHT_PAREN"
    sides = _split(tokens[1:-1], "PIPE") if bracketed else []
    if len(sides) != 2:
        raise ValueError("a random term stands alone in brackets, as in + (1 + x | g)")
    terms, group, found = _checked(sides[0]), [], []
    for nested in _split(sides[1], "SLASH"):
        for name in _split(nested, "COLON"):
            if len(name) != 1 or name[0].kind not in ("IDENTIFIER", "BQNAME"):
                raise ValueError("a group is a column, or columns joined by : or /")
            group.append(name[0].lexeme.strip("`"))
        found.append(RandomTerm(terms, tuple(group)))
    return found


def _checked(tokens: list[Token]) -> str:
    """The tokens as text again, once they are known to mean the same to formulae as to lme4."""
    if not tokens:
        raise ValueError("a term is missing")
    in_call = [False]
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.kind == "LEFT_PAREN":
            called = before.lexeme if before and before.kind == "IDENTIFIER" else None
            if called and called not in FUNCTIONS:
                raise ValueError(f"{called}() is not one of its functions, which are {', '.join(FUNCTIONS)}")
            in_call.append(in_call[-1] or bool(called))
        elif token.kind == "RIGHT_PAREN" and len(in_call) > 1:
            in_call.pop()
        elif not (in_call[-1] or token.kind in ("IDENTIFIER", "BQNAME") or token.lexeme in SYMBOLS):
            symbol = token.lexeme.replace("**", "^")
            raise ValueError(f"{symbol} has no meaning there; arithmetic goes inside I(), as in I(x^2)")
    parser = Parser([*tokens, Token("EOF", "")])
    parser.parse()
    if not parser.at_end():
        raise ValueError(f"an operator is missing before {parser.peek().lexeme}")
    return " ".join(token.lexeme for token in tokens)
