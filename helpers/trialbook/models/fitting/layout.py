"""Order the deviations so that the mixed-model equations are cheap to solve.

Deviations of different levels of one group never meet in a row. So that group, with any nested in it, makes
many small systems, one for each level: the *head*. The other deviations make one dense system: the *corner*.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from trialbook.columns import listed
from trialbook.models.formula.design import Block

MOST_IN_CORNER = 6_000
MOST_ENTRIES = 100_000_000


class Layout:
    """Deviations are numbered through the head, `width` for each of its `levels`, and then the `corner`.

    A symmetric matrix over them is kept as one flat array of its three `parts`.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        choices = (_owners(blocks, owner, nested) for owner in blocks for nested in (False, True))
        owners = min(choices, key=lambda choice: _cost(*_sizes(blocks, choice)), default={})
        self.levels, self.width, self.corner = _sizes(blocks, owners)
        self.head = self.levels * self.width
        self.size = self.head + self.corner
        self.stored = self.head * (self.width + self.corner) + self.corner**2
        entries = len(blocks[0].codes) * sum(len(block.terms) for block in blocks) ** 2 if blocks else 0
        if self.corner > MOST_IN_CORNER or max(self.stored, entries) > MOST_ENTRIES:
            raise ValueError(
                f"The model is too large: {listed(dict.fromkeys(block.group for block in blocks))} have "
                f"{self.head:,} effects crossed with {self.corner:,}. The limits are "
                f"{MOST_IN_CORNER:,} for the second, and {MOST_ENTRIES:,} for their product and for rows "
                "times random terms squared."
            )
        # For each block: the number of each level's deviation in each term, and its places within one system.
        self.numbers: list[NDArray] = []
        self.places: list[NDArray] = []
        self.in_head = [k in owners for k in range(len(blocks))]
        used = {True: 0, False: 0}
        for k, block in enumerate(blocks):
            slot = _slots(owners[k]) if k in owners else np.arange(len(block.levels))
            places = used[k in owners] + np.arange((slot.max() + 1) * len(block.terms))
            used[k in owners] += len(places)
            self.places.append(places.reshape(-1, len(block.terms)))
            self.numbers.append(
                self.places[k][slot] + (owners[k][:, None] * self.width if k in owners else self.head)
            )

    def parts(self, flat: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The head's small matrices, the head by the corner, and the corner."""
        first, second = self.head * self.width, self.head * (self.width + self.corner)
        return (
            flat[:first].reshape(self.levels, self.width, self.width),
            flat[first:second].reshape(self.head, self.corner),
            flat[second:].reshape(self.corner, self.corner),
        )

    def spread(self, matrices: Sequence[NDArray], in_head: bool) -> NDArray:
        """Each block's matrix, repeated down the diagonal of one of the head's systems or of the corner."""
        whole = np.zeros((self.width if in_head else self.corner,) * 2)
        for places, own, matrix in zip(self.places, self.in_head, matrices, strict=True):
            if own == in_head:
                whole[places[:, :, None], places[:, None, :]] = matrix
        return whole

    def gather(self, head: NDArray, corner: NDArray) -> list[NDArray]:
        """The reverse of `spread`: for each block, the sum of its pieces of the two diagonals."""
        return [
            (head if own else corner)[places[:, :, None], places[:, None, :]].sum(axis=0)
            for places, own in zip(self.places, self.in_head, strict=True)
        ]


class Rows:
    """The random terms of some rows, in a layout's order.

    `Z` multiplies the deviations. `pairs` has each row's products of two entries of Z, at their places in a
    flat symmetric matrix: so it both sums Z'WZ, and finds each row's z'Mz.
    """

    def __init__(self, layout: Layout, blocks: Sequence[Block], count: int) -> None:
        self.layout, self.count = layout, count
        self.head: list[tuple[NDArray, NDArray]] = []
        corner: list[tuple[NDArray, NDArray]] = []
        for block, numbers, in_head in zip(blocks, layout.numbers, layout.in_head, strict=False):
            entries = numbers[block.codes.clip(0)].T, block.values.T * (block.codes >= 0)
            (self.head if in_head else corner).extend(zip(*entries, strict=True))
        self.Z = self._sparse(self.head + corner, layout.size)
        width, size, start = layout.width, layout.corner, layout.head * layout.width - layout.head
        pairs = [
            (a * width + b % width, x * y * (a // width == b // width))
            for (a, x), (b, y) in product(self.head, self.head)
        ]
        pairs += [(start + a * size + b, x * y) for (a, x), (b, y) in product(self.head, corner)]
        pairs += [(start + a * size + b, x * y) for (a, x), (b, y) in product(corner, corner)]
        self.pairs = self._sparse(pairs, layout.stored)
        self.Zt, self.pairs_t = self.Z.T, self.pairs.T

    def _sparse(self, entries: list[tuple[NDArray, NDArray]], columns: int) -> sparse.csr_array:
        if not entries:
            return sparse.csr_array((self.count, columns))
        places, values = (np.column_stack(part).ravel() for part in zip(*entries, strict=True))
        starts = np.arange(self.count + 1) * len(entries)
        return sparse.csr_array((values, places, starts), shape=(self.count, columns))


def _owners(blocks: Sequence[Block], owner: Block, nested: bool) -> dict[int, NDArray]:
    """For each block with the owner's levels, or `nested` in them, the owner's level for each of its own."""
    found = {}
    for k, block in enumerate(blocks):
        within = np.zeros(len(block.levels), dtype=int)
        within[block.codes] = owner.codes
        if (nested or len(block.levels) == len(owner.levels)) and (within[block.codes] == owner.codes).all():
            found[k] = within
    return found


def _slots(owners: NDArray) -> NDArray:
    """Each level's place among those with the same owner."""
    return pd.Series(owners).groupby(owners).cumcount().to_numpy()


def _sizes(blocks: Sequence[Block], owners: dict[int, NDArray]) -> tuple[int, int, int]:
    levels = max((int(each.max()) + 1 for each in owners.values()), default=0)
    width = sum(int(np.bincount(each).max()) * len(blocks[k].terms) for k, each in owners.items())
    return levels, width, sum(len(b.levels) * len(b.terms) for k, b in enumerate(blocks) if k not in owners)


def _cost(levels: int, width: int, corner: int) -> int:
    return levels * width * (width + corner) ** 2 + corner**3
