"""Expand a formula in lme4's syntax into its response, its fixed terms and its random terms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from formulaic.parser import DefaultOperatorResolver
from formulaic.parser.types import Factor, OrderedSet, Term

from trialbook.models.formula.functions import FUNCTIONS
from trialbook.models.formula.syntax import Node, read

_OPERATORS = {each.symbol: each.to_terms for each in DefaultOperatorResolver().operators if each.arity == 2}
ALGEBRA = {symbol: _OPERATORS[symbol.strip("%")] for symbol in ("+", "-", "*", "/", ":", "%in%")}


@dataclass(frozen=True)
class Terms:
    """Products of variables in R's order: the simplest first, and their variables as first named."""

    intercept: bool
    products: tuple[tuple[Node, ...], ...]

    @property
    def variables(self) -> list[Node]:
        return list(dict.fromkeys(variable for product in self.products for variable in product))


@dataclass(frozen=True)
class RandomTerm:
    """One `(terms | group)`. A group of several columns has a level for each combination of them."""

    terms: Terms
    group: tuple[str, ...]
    correlated: bool


@dataclass(frozen=True)
class Formula:
    text: str
    response: Node
    fixed: Terms
    offsets: tuple[Node, ...]
    random: tuple[RandomTerm, ...]

    @property
    def fixed_columns(self) -> list[str]:
        return _columns([*self.fixed.variables, *self.offsets])

    @property
    def predictors(self) -> list[str]:
        varying = [variable for term in self.random for variable in term.terms.variables]
        return _columns([*self.fixed.variables, *self.offsets, *varying])

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(column for term in self.random for column in term.group))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.response.columns + self.predictors + self.groups))


def parse(text: str) -> Formula:
    """Read a formula, or say why it cannot be read.

    >>> from trialbook.models.formula.terms import parse
    >>> [term.group for term in parse("rt ~ inc + (1 | team/id)").random]
    [('team',), ('team', 'id')]
    """
    if not isinstance(text, str):
        raise TypeError(f'The formula comes first, as text such as "y ~ x". Got a {type(text).__name__}.')
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(f'Cannot read the formula "{text}": {error}.') from None


@lru_cache(maxsize=256)
def _parse(text: str) -> Formula:
    if not text.partition("~")[0].strip() or "~" not in text or not (tree := read(text)).is_operator("~"):
        raise ValueError("it needs a response, one ~ and then the terms")
    for node in tree.walk():
        if node.kind == "call" and node.value not in FUNCTIONS:
            raise ValueError(f"{node.value}() is not one of its functions, which are {', '.join(FUNCTIONS)}")
    response, right = tree.parts
    added = list(_added(right))
    bars = [node for node in added if node.kind == "brackets" and node.parts[0].is_operator("|", "||")]
    offsets = [node for node in added if node.is_call("offset")]
    fixed = _Expansion(apart=bars + offsets).terms(right)
    if response in fixed.variables:
        raise ValueError(f"{response} is the response, and cannot be a term too")
    random = [
        RandomTerm(_Expansion().terms(bar.parts[0]), group, bar.value == "|")
        for bar in (node.parts[0] for node in bars)
        for group in _groups(bar.parts[1])
    ]
    return Formula(text, response, fixed, tuple(dict.fromkeys(offsets)), tuple(random))


def _added(node: Node) -> Iterator[Node]:
    """Whatever is simply added to the model, as a random term and an offset must be."""
    yield node
    if node.kind == "brackets" or node.is_operator("+", "-"):
        for part in node.parts[:1] if node.value == "-" else node.parts:
            yield from _added(part)


def _groups(node: Node) -> list[tuple[str, ...]]:
    if not all(part.kind in ("column", "brackets") or part.is_operator(":", "/") for part in node.walk()):
        raise ValueError("a group is a column, or columns joined by : or /")
    return [tuple(column.value for column in product) for product in _Expansion().terms(node).products]


def _columns(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(column for node in nodes for column in node.columns))


class _Expansion:
    """formulaic's algebra of terms. As in R, a 0 or a 1 is no term, but sets the intercept."""

    def __init__(self, apart: Iterable[Node] = ()) -> None:
        self.apart, self.intercept = set(map(id, apart)), True
        self.variables: dict[Node, int] = {}

    def terms(self, node: Node) -> Terms:
        products = [sorted(int(factor.expr) for factor in term.factors) for term in self._expand(node)]
        named = list(self.variables)
        return Terms(self.intercept, tuple(tuple(named[i] for i in p) for p in sorted(products, key=len)))

    def _expand(self, node: Node, adding: bool = True) -> OrderedSet[Term]:
        if id(node) in self.apart:
            return OrderedSet()
        if node.is_operator("|", "||") or node.is_call("offset"):
            raise ValueError("a random term stands alone in brackets, as in + (1 + x | g), as does offset(x)")
        match node.kind, node.value, node.parts:
            case "column" | "call", _, _:
                number = self.variables.setdefault(node, len(self.variables))
                return OrderedSet([Term([Factor(str(number), eval_method="lookup")])])
            case "constant", 0 | 1, _:
                self.intercept = adding == (node.value == 1)
                return OrderedSet()
            case ("brackets", _, [inside]) | ("prefix", "+", [inside]):
                return self._expand(inside, adding)
            case "prefix", "-", [removed]:
                self._expand(removed, not adding)
                return OrderedSet()
            case "operator", "^", [base, Node("constant", int(power))] if power > 0:
                found = single = self._expand(base, adding)
                if len(single) > 1:  # x^2 is only x to R, which is never what was meant
                    for _ in range(min(power, len(single)) - 1):
                        found = ALGEBRA[":"](single, found)
                    return found
            case "operator", symbol, [left, right] if symbol in ALGEBRA:
                sides = self._expand(left, adding), self._expand(right, adding != (symbol == "-"))
                if symbol in "+-" or all(sides):
                    return ALGEBRA[symbol](*sides)
        raise ValueError(f"{node} is no term; arithmetic goes inside I(), as in I(x^2)")
