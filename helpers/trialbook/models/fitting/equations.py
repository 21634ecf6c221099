"""Henderson's mixed-model equations, solved by eliminating the head of a `Layout` and then its corner.

Rows have weights W, and deviations have covariance G, which is given by each block's root. The rows then have
covariance V = 1/W + ZGZ', and given the rows the deviations have covariance S = (1/G + Z'WZ)⁻¹.
Nothing here inverts G, so a singular one needs no care.
"""

from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from trialbook.models.fitting.layout import Rows


class Products:
    """Z'WZ, in a layout's three parts."""

    def __init__(self, rows: Rows, weights: NDArray) -> None:
        self.layout = rows.layout
        self.head, self.across, self.corner = self.layout.parts(rows.pairs_t @ weights)
        thin = self.across.size > 50_000 and np.count_nonzero(self.across) < self.across.size / 20
        self.quick_across = sparse.csr_array(self.across) if thin else self.across

    def times(self, columns: NDArray) -> NDArray:
        top, bottom = columns[: self.layout.head], columns[self.layout.head :]
        top_part = _by_level(self.head, top) + self.quick_across @ bottom
        return np.concatenate([top_part, self.quick_across.T @ top + self.corner @ bottom])


class Equations:
    """The equations for the deviations alone. `log_det` is that of WV."""

    def __init__(self, products: Products, roots: list[NDArray]) -> None:
        self.products, self.layout = products, products.layout
        self.head, self.log_det = _head_inverses(products.head, self.layout.spread(roots, in_head=True))
        self.eliminated = _by_level(self.head, products.across)
        self.left = products.corner - products.quick_across.T @ self.eliminated
        root = self.layout.spread(roots, in_head=False)
        self.root = sparse.csr_array(root) if len(root) > 200 else root
        self.factor, log_det = _cholesky(np.eye(len(root)) + self.root.T @ self.left @ self.root)
        self.log_det += log_det

    def solve(self, columns: NDArray) -> NDArray:
        """S times some columns. By the factor, since an inverse loses digits where SDs dwarf the noise."""
        top, bottom = columns[: self.layout.head], columns[self.layout.head :]
        if not len(bottom):
            return _by_level(self.head, top)
        bottom = self.root.T @ (bottom - self.eliminated.T @ top)
        bottom = self.root @ lapack.dpotrs(self.factor, bottom, lower=True)[0]
        return np.concatenate([_by_level(self.head, top) - self.eliminated @ bottom, bottom])

    def log_det_slopes(self) -> list[NDArray]:
        """The slope of `log_det` in each block's covariance: the sum over its levels of Z'V⁻¹Z."""
        own = self.products.head
        kept = np.eye(self.layout.width) - _times(own, self.head)
        head = _times(kept, own - _times(self._through_corner[1], kept.mT)).sum(axis=0)
        corner = np.linalg.solve(np.eye(len(self.left)) + self.left @ self.root @ self.root.T, self.left)
        return self.layout.gather(head, corner)

    @cached_property
    def corner(self) -> NDArray:
        """The corner of S."""
        return self.root @ _inverse(self.factor) @ self.root.T

    def variances(self, rows: Rows) -> NDArray:
        """z'Sz for each row: how uncertain its sum of deviations is."""
        across = -_by_level(self.head, self._through_corner[0])
        head = self.head + _times(_times(self.head, self._through_corner[1]), self.head)
        found = rows.pairs @ np.concatenate([head.ravel(), 2 * across.ravel(), self.corner.ravel()])
        for (a, x), (b, y) in product(rows.head, rows.head):  # a new row may pair levels that never met
            apart = np.flatnonzero((a // self.layout.width != b // self.layout.width) & (x * y != 0))
            found[apart] -= (x * y)[apart] * np.vecdot(across[a[apart]], self.eliminated[b[apart]])
        return found

    @cached_property
    def _through_corner(self) -> tuple[NDArray, NDArray]:
        """With B for the head by the corner, and C for S's corner: BC, and each level's piece of BCB'."""
        shape = (self.layout.levels, self.layout.width, self.layout.corner)
        half = self.products.quick_across @ self.corner
        return half, half.reshape(shape) @ self.products.across.reshape(shape).mT


class WithFixed:
    """The equations with the fixed effects added. Their `covariance` is (X'V⁻¹X)⁻¹."""

    def __init__(self, equations: Equations, ZWX: NDArray, XWX: NDArray) -> None:
        self.equations, self.ZWX = equations, ZWX
        self.mimicked = equations.solve(ZWX)  # the deviations that would stand in for each fixed effect
        factor, self.log_det = _cholesky(XWX - ZWX.T @ self.mimicked)
        self.covariance = _inverse(factor)

    def solve(self, by_Z: NDArray, by_X: NDArray) -> tuple[NDArray, NDArray]:
        """The deviations and the fixed effects, given Z'Wy and X'Wy."""
        beta = self.covariance @ (by_X - self.mimicked.T @ by_Z)
        return self.equations.solve(by_Z) - self.mimicked @ beta, beta

    def log_det_slopes(self) -> list[NDArray]:
        """The slope of log det(X'V⁻¹X) in each block's covariance, which is what REML adds."""
        ZVX = self.ZWX - self.equations.products.times(self.mimicked)
        pulled = ZVX @ self.covariance
        return [-np.tensordot(ZVX[n], pulled[n], ([0, 2], [0, 2])) for n in self.equations.layout.numbers]


def _cholesky(matrix: NDArray) -> tuple[NDArray, float]:
    """A positive definite matrix's lower factor, and the log of its determinant."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError("The model's SDs differ too much for its equations to be solved.")
    return factor, 2 * float(np.log(factor.diagonal()).sum())


def _inverse(factor: NDArray) -> NDArray:
    half = lapack.dpotri(factor, lower=True)[0] if factor.size else factor
    return half + half.T - np.diag(half.diagonal())


def _head_inverses(products: NDArray, root: NDArray) -> tuple[NDArray, float]:
    """R (I + R'PR)⁻¹ R' for each level's P, and the sum of the log determinants of the middle."""
    if len(root) == 1:
        middle = 1 + products * root**2
        return root**2 / middle, float(np.log(middle).sum())
    middle = np.eye(len(root)) + root.T @ products @ root
    return root @ np.linalg.inv(middle) @ root.T, float(np.linalg.slogdet(middle).logabsdet.sum())


def _times(matrices: NDArray, others: NDArray) -> NDArray:
    return matrices * others if matrices.shape[-1] == 1 else matrices @ others


def _by_level(matrices: NDArray, columns: NDArray) -> NDArray:
    """Each level's matrix times that level's rows of some columns."""
    stacked = columns.reshape(*matrices.shape[:2], columns.shape[1] if columns.ndim == 2 else 1)
    return _times(matrices, stacked).reshape(columns.shape)
