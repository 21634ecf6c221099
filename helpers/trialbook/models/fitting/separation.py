"""Separation: when some terms predict a 0/1 response perfectly, the likelihood has no maximum."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from trialbook.columns import listed
from trialbook.models.formula.design import Design


class Separation(ValueError):
    def __init__(self, terms: list[str], cells: NDArray, trials: int) -> None:
        super().__init__(
            f"Separation: {listed(terms)} can predict the response without error in {trials:,} of the rows, "
            "so the best estimate is infinite. Merge or drop those levels, or use a prior with tb.sample."
        )
        self.cells = cells


def require_overlap(design: Design, share: NDArray, counts: NDArray) -> None:
    """Raise Separation if the coefficients can move so as to fit some cells better and none worse."""
    X = design.X / np.abs(design.X).max(axis=0)
    pure = (share == 0) | (share == 1)
    toward = X[pure] * (2 * share[pure, None] - 1)
    best = optimize.linprog(
        -toward.sum(axis=0),
        A_ub=sparse.csr_array(-toward),
        b_ub=np.zeros(pure.sum()),
        A_eq=sparse.csr_array(X[~pure]),
        b_eq=np.zeros((~pure).sum()),
        bounds=(-1, 1),
    )
    cells = np.abs(X @ best.x) > 1e-6
    if cells.any():
        terms = [term for term, step in zip(design.terms, best.x, strict=True) if abs(step) > 1e-6]
        raise Separation([t for t in terms if t != "Intercept"] or terms, cells, int(counts[cells].sum()))
