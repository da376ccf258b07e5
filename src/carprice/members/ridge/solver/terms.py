"""The terms of the ridge's equation: the penalty D, the weights W, and what solving it gives."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.features.feature import Block

MIN_SHARED_PENALTY = 1e-11  # relative to the column's size. It keeps λ = 0 solvable


class Penalty(NamedTuple):
    """D is tridiagonal: `link[j]` ties column j to column j + 1, which keeps curves smooth."""

    diagonal: Array
    link: Array

    @classmethod
    def of(
        cls, blocks: list[Block], by_block: Mapping[str, float], intercept: float = 0.0
    ) -> "Penalty":
        """A curve pays for its steps from knot to knot, not for its height."""
        diagonal, link = [np.array([intercept])], [np.zeros(1)]
        for block in blocks:
            ties = np.zeros(block.size)
            if block.family == "curve":
                ties[:-1] = by_block[block.name]
            diagonal.append(by_block[block.name] + ties)
            link.append(ties)
        return cls(np.concatenate(diagonal), np.concatenate(link))

    def times(self, factor: float) -> "Penalty":
        """λD, for λ = `factor`."""
        return Penalty(self.diagonal * factor, self.link * factor)

    def add_to(self, gram: Array, columns: Array, place: Array, sizes: Array) -> None:
        """`gram` has these `columns`, with sums of squares `sizes`. Column j is at place[j]."""
        floor = MIN_SHARED_PENALTY * np.where(sizes > 0, sizes, 1)
        gram.flat[:: len(gram) + 1] += self.diagonal[columns] + floor
        tied = np.flatnonzero(self.link)
        tied = tied[(place[tied] >= 0) & (place[tied + 1] >= 0)]
        gram[place[tied], place[tied + 1]] -= self.link[tied]
        gram[place[tied + 1], place[tied]] -= self.link[tied]


class Weighting(NamedTuple):
    """A weight for each row, and a factor on the penalty of each column that a batch owns."""

    rows: Array
    columns: Array


class Solution(NamedTuple):
    """`weights` is (columns, targets), `residuals` (rows, targets) and `leverage` (rows,)."""

    weights: Array
    residuals: Array
    leverage: Array

    def left_out_errors(self) -> Array:
        """Each row's error on the first target had it been left out, (rows,)."""
        errors: Array = self.residuals[:, 0] / (1 - self.leverage)
        return errors

    def scaled_errors(self) -> Array:
        """The first target's residuals, each scaled to the variance of the noise alone."""
        errors: Array = self.residuals[:, 0] / np.sqrt(1 - self.leverage)
        return errors
