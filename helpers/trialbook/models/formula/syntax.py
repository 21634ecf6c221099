"""Read text into a tree, by the precedence of R's operators. As in R, one grammar serves terms and sums."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

GRAMMAR = r"""
!?formula: either | either "~" either -> operator
!?either: both | either ("|" | "||") both -> operator
!?both: negation | both "&" negation -> operator
!?negation: comparison | "!" negation -> prefix
!?comparison: sum | sum ("==" | "!=" | "<" | "<=" | ">" | ">=") sum -> operator
!?sum: product | sum ("+" | "-") product -> operator
!?product: within | product ("*" | "/") within -> operator
!?within: pair | within ("%in%" | "%%") pair -> operator
!?pair: signed | pair ":" signed -> operator
!?signed: power | ("+" | "-") signed -> prefix
!?power: atom | atom ("^" | "**") signed -> operator
?atom: NAME -> name
     | QUOTED -> quoted
     | NUMBER -> number
     | TEXT -> text
     | NAME "(" argument ("," argument)* ")" -> call
     | "(" either ")" -> brackets
?argument: either | NAME "=" either -> keyword

NAME: /[^\W\d][\w.]*/
QUOTED: /`[^`]+`/
TEXT: /"[^"]*"|'[^']*'/
%import common.NUMBER
%ignore /\s+/
"""
TRUTHS = {"TRUE": True, "FALSE": False, "True": True, "False": False}


@dataclass(frozen=True)
class Node:
    """A part of a formula. Its `value` is a column's or a function's name, a constant, or a symbol."""

    kind: Literal["column", "constant", "call", "keyword", "operator", "prefix", "brackets"]
    value: Any = None
    parts: tuple["Node", ...] = ()

    def __str__(self) -> str:
        match self.kind:
            case "constant":
                return repr(self.value)
            case "call":
                return f"{self.value}({', '.join(map(str, self.parts))})"
            case "keyword":
                return f"{self.value}={self.parts[0]}"
            case "operator":
                return ("^" if self.value == "^" else f" {self.value} ").join(map(str, self.parts))
            case "prefix":
                return f"{self.value}{self.parts[0]}"
            case "brackets":
                return f"({self.parts[0]})"
        return "`Intercept`" if self.value == "Intercept" else self.value

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def columns(self) -> list[str]:
        """The columns that it reads. The second argument of C() names a coding, and is none."""
        if self.kind == "column":
            return [self.value]
        parts = self.parts[:1] if self.is_call("C") else self.parts
        return list(dict.fromkeys(column for part in parts for column in part.columns))

    def is_call(self, name: str) -> bool:
        return self.kind == "call" and self.value == name

    def is_operator(self, *symbols: str) -> bool:
        return self.kind == "operator" and self.value in symbols


def read(text: str) -> Node:
    try:
        tree: Any = _parser().parse(text)
    except UnexpectedInput as error:
        raise ValueError(_fault(text, getattr(error, "token", None), error.pos_in_stream or 0)) from None
    return tree


def _fault(text: str, token: Token | None, place: int) -> str:
    if text.count("(") != text.count(")"):
        return "its brackets do not match"
    if token is None or token.type in ("EQUAL", "COMMA", "TILDE"):
        return f"'{text[place]}' has no meaning there"
    if token.type in ("NAME", "QUOTED", "NUMBER", "TEXT", "LPAR"):
        return f"an operator is missing before {token}. A name with spaces goes in `backticks`"
    return "a term is missing"


@v_args(inline=True)
class _Nodes(Transformer):
    def name(self, name: Token) -> Node:
        return Node("constant", TRUTHS[name]) if name in TRUTHS else Node("column", str(name))

    def quoted(self, name: Token) -> Node:
        return Node("column", name[1:-1])

    def number(self, digits: Token) -> Node:
        return Node("constant", int(digits) if digits.isdigit() else float(digits))

    def text(self, text: Token) -> Node:
        return Node("constant", text[1:-1])

    def call(self, name: Token, *arguments: Node) -> Node:
        return Node("call", str(name), arguments)

    def keyword(self, name: Token, value: Node) -> Node:
        return Node("keyword", str(name), (value,))

    def operator(self, left: Node, symbol: Token, right: Node) -> Node:
        return Node("operator", symbol.replace("**", "^"), (left, right))

    def prefix(self, symbol: Token, operand: Node) -> Node:
        return Node("prefix", str(symbol), (operand,))

    def brackets(self, inside: Node) -> Node:
        return Node("brackets", None, (inside,))


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="formula", parser="lalr", transformer=_Nodes())
