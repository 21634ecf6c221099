"""Have formulae expand some terms as R would."""

import operator
from copy import deepcopy
from typing import Any

from formulae.parser import Parser
from formulae.resolver import Resolver
from formulae.scanner import Scanner
from formulae.terms import Call, Intercept, Model, Term
from formulae.terms.call_resolver import CallResolver, LazyOperator


def expanded(terms: str) -> Model:
    """Terms with each `*` multiplied out, in R's order: simplest first, and their parts as first named.

    formulae codes factors rightly only in that order.
    """
    resolved = _Terms(Parser(Scanner(terms).scan()).parse()).resolve()
    model = resolved if isinstance(resolved, Model) else Model(resolved)
    products = [term.components for term in model.common_terms if isinstance(term, Term)]
    named = list(dict.fromkeys(part.name for parts in products for part in parts))
    ordered = [sorted(parts, key=lambda part: named.index(part.name)) for parts in sorted(products, key=len)]
    distinct = {term.name: term for term in (Term(*deepcopy(parts)) for parts in ordered)}
    model.common_terms = [term for term in model.common_terms if isinstance(term, Intercept)] + [
        *distinct.values()
    ]
    return model


class _Bracketed(LazyOperator):
    """Keeps brackets in a term's name. formulae drops them, and so takes I((a + b) * c) for I(a + b * c)."""

    def __str__(self) -> str:
        return f"({self.args[0]})"


class _Calls(CallResolver):
    def visitGroupingExpr(self, expr: Any) -> LazyOperator:
        return _Bracketed(operator.pos, expr.expression.accept(self))


class _Terms(Resolver):
    def visitCallExpr(self, expr: Any) -> Term:
        return Term(Call(_Calls(expr).resolve()))
