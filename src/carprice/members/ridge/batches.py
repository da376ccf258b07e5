"""Cut X into small dense batches, and tell a batch's own columns from shared ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.features.design import Design, chunks
from carprice.members.ridge.grouping import NARROW_COLUMNS, grouped_rows

BATCH_ROWS = 128
MAX_BATCH_ROWS = 8192
MAX_SHARED_COLUMNS = 4000
KEPT_ROWS = 30_000
LANES = 2  # on any number of cores, so that sums are added in one order


class Batch(NamedTuple):
    """`u` holds the columns that no other batch touches, and `z` the shared ones."""

    rows: Array
    own: Array
    shared: Array
    u: Array
    z: Array


class Batches:
    """Rows are sorted by the variables in `grouping`, and a level of the last one is kept together.

    Past `max_shared`, the rarest shared columns are left out of the exact solve. The batches are
    dealt into `lanes`, one for each thread. Few rows' batches are kept, and others built anew.
    """

    def __init__(
        self, design: Design, grouping: Sequence[str], max_shared: int | None = MAX_SHARED_COLUMNS
    ) -> None:
        self.design, self.width = design, design.layout.width
        self.is_narrow = self.width <= NARROW_COLUMNS
        self.rows = _cut(design, () if self.is_narrow else grouping)
        count = len(self.rows)
        self.lanes = [range(first, count, LANES) for first in range(min(LANES, count))]
        self.is_own, self.is_shared = np.zeros(self.width + 1, bool), np.ones(self.width + 1, bool)
        self._used: list[Array] = []
        if not self.is_narrow:
            self._sort_columns(max_shared or self.width)
        self.is_own[-1] = self.is_shared[-1] = False
        self.shared = np.flatnonzero(self.is_shared)
        self.place = np.cumsum(self.is_shared) - 1
        self.is_kept = design.height <= KEPT_ROWS
        self._kept = [self._build(number) for number in range(count * self.is_kept)]

    def of(self, lane: range) -> Iterator[Batch]:
        """The batches with these numbers."""
        return map(self._kept.__getitem__ if self.is_kept else self._build, lane)

    def products(self, weights: Array) -> Iterator[tuple[Array, Array]]:
        """Each batch's rows, and X @ weights for them. `weights` has a column for each model."""
        for batch in self.of(range(len(self.rows))):
            product = batch.z @ weights[batch.shared]
            yield batch.rows, product + batch.u @ weights[batch.own] if len(batch.own) else product

    def _sort_columns(self, max_shared: int) -> None:
        touches, uses = np.zeros((2, self.width + 1))
        for rows in self.rows:
            used, counts = np.unique(self.design.entries(rows)[0], return_counts=True)
            self._used.append(used)
            touches[used] += 1
            uses[used] += counts
        blocks = self.design.spec.blocks()
        # A curve's knots are tied to each other, so they must be solved together.
        tied = [True, *(block.family == "curve" for block in blocks), False]
        is_tied = np.repeat(tied, [1, *(block.size for block in blocks), 1])
        self.is_own = (touches <= 1) & ~is_tied
        priority = np.where(is_tied, np.inf, uses * ~self.is_own)
        self.is_shared = ~self.is_own
        self.is_shared[np.argsort(-priority, kind="stable")[max_shared:]] = False

    def _build(self, number: int) -> Batch:
        rows = self.rows[number]
        index, value = self.design.entries(rows)
        own, shared = self.shared[:0], self.shared
        if not self.is_narrow:
            used = self._used[number]
            own, shared = used[self.is_own[used]], used[self.is_shared[used]]
            place = np.empty(self.width + 1, np.intp)
            place[used] = -1
            place[np.concatenate([own, shared])] = np.arange(len(own) + len(shared))
            index = place[index]
        # The last column takes the padding.
        dense = np.zeros((len(rows), len(own) + len(shared) + 1))
        dense.ravel()[index + dense.shape[1] * np.arange(len(rows))[:, None]] = value
        return Batch(rows, own, shared, dense[:, : len(own)], dense[:, len(own) : -1])


def _cut(design: Design, grouping: Sequence[str]) -> list[Array]:
    rows = grouped_rows(design, grouping)
    if not grouping:
        return [rows[chunk] for chunk in chunks(design.height)]
    keys = design.variable(grouping[-1])[rows]
    may_start = (np.diff(keys) != 0) | (keys[1:] == 0)
    starts = np.flatnonzero(may_start) + 1
    parts = np.split(rows, starts[np.diff(starts // BATCH_ROWS, prepend=0) > 0])
    return [part[chunk] for part in parts for chunk in chunks(len(part), MAX_BATCH_ROWS)]
