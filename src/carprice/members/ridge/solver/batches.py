"""Cut X into small dense batches, and tell a batch's own columns from shared ones."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.features.design import Design, chunks
from carprice.members.ridge.solver.grouping import NARROW_COLUMNS, grouped_rows

BATCH_ROWS, MAX_BATCH_ROWS = 128, 8192
MAX_SHARED_COLUMNS = 4000
COMMON_SHARE = 0.7  # of the batches
SORTED_LEVELS, SAMPLED_TOUCHES = 20, 2
KEPT_ROWS, READ_ROWS = 30_000, 2048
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

    `shared` starts with the `common` columns, which most batches touch, and which start every
    batch's `z` too. Past `max_shared`, the rarest are left out of the exact solve. `place` is each
    column's position there, or -1. The batches of few rows are kept, and others built at each use.
    """

    def __init__(
        self, design: Design, grouping: Sequence[str], max_shared: int | None = MAX_SHARED_COLUMNS
    ) -> None:
        self.design, self.width = design, design.layout.width
        self.is_narrow = self.width <= NARROW_COLUMNS
        self.rows = _cut_narrow(design) if self.is_narrow else _cut(design, grouping)
        # Each mask has one more entry, for the padding.
        self.is_own, self.is_shared = np.zeros(self.width + 1, bool), np.ones(self.width + 1, bool)
        self._used: list[Array] = []
        is_common = np.zeros_like(self.is_own) if self.is_narrow else self._sort_columns(max_shared)
        self.is_own[-1] = self.is_shared[-1] = False
        self.common = np.flatnonzero(self.is_shared & is_common)
        self._is_rare = self.is_shared & ~is_common
        self.shared = np.append(self.common, np.flatnonzero(self._is_rare))
        self.place = np.full(self.width, -1)
        self.place[self.shared] = np.arange(len(self.shared))
        self.is_kept = design.height <= KEPT_ROWS
        self._kept = [*self._build(range(len(self.rows)))] if self.is_kept else []

    def sample(self, rows: int) -> Sequence[int] | None:
        """The numbers of batches with about this many rows, and more if a level would be missed.

        None if all of them are about as quick.
        """
        step = self.design.height // rows
        if step <= 1 or self.is_narrow:
            return None
        wanted, numbers = SAMPLED_TOUCHES * self.is_shared, []
        wanted[self.design.layout.first_cross :] = 0
        for number, used in enumerate(self._used):
            if number % step == 0 or (wanted[used] > 0).any():
                wanted[used] -= 1
                numbers.append(number)
        return numbers

    def lanes(self, numbers: Sequence[int] | None = None) -> list[Iterator[Batch]]:
        """These batches, or else all, dealt out for the threads."""
        numbers = numbers or range(len(self.rows))
        lanes = [numbers[first::LANES] for first in range(min(LANES, len(numbers)))]
        return [map(self._kept.__getitem__, n) if self.is_kept else self._build(n) for n in lanes]

    def products(self, weights: Array) -> Iterator[tuple[Array, Array]]:
        """Each batch's rows, and X @ weights for them. `weights` has a column for each model."""
        for batch in chain(*self.lanes()):
            product = batch.z @ weights[batch.shared]
            yield batch.rows, product + batch.u @ weights[batch.own] if len(batch.own) else product

    def _entries(self, numbers: Sequence[int]) -> Iterator[tuple[Array, Array]]:
        """Each batch's matrix columns and values. Reading several at once makes fewer calls."""
        at_once = max(1, READ_ROWS * len(self.rows) // max(self.design.height, 1))
        for run in chunks(len(numbers), at_once):
            rows = [self.rows[number] for number in numbers[run]]
            index, value = self.design.entries(np.concatenate(rows))
            ends = np.cumsum([len(part) for part in rows[:-1]], dtype=np.intp)
            yield from zip(np.split(index, ends), np.split(value, ends), strict=True)

    def _sort_columns(self, max_shared: int | None) -> Array:
        """Mark the own and the shared columns. Gives a mask of the common ones."""
        touches, uses = np.zeros((2, self.width + 1))
        for index, _ in self._entries(range(len(self.rows))):
            used, counts = np.unique(index, return_counts=True)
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
        self.is_shared[np.argsort(-priority, kind="stable")[max_shared or self.width :]] = False
        return np.asarray(touches >= COMMON_SHARE * len(self.rows))

    def _build(self, numbers: Sequence[int]) -> Iterator[Batch]:
        place = np.empty(self.width + 1, np.intp)
        for number, (entries, value) in zip(numbers, self._entries(numbers), strict=True):
            rows, used = self.rows[number], self._columns(number, entries)
            own, shared = used[self.is_own[used]], np.append(self.common, used[self._is_rare[used]])
            place[used] = -1
            place[np.append(own, shared)] = np.arange(len(own) + len(shared))
            # The last column takes the padding.
            index, dense = place.take(entries), np.zeros((len(rows), len(own) + len(shared) + 1))
            dense.ravel()[index + dense.shape[1] * np.arange(len(rows))[:, None]] = value
            yield Batch(rows, own, shared, dense[:, : len(own)], dense[:, len(own) : -1])

    def _columns(self, number: int, entries: Array) -> Array:
        """Those that a batch touches."""
        if not self.is_narrow:
            return self._used[number]
        is_used = np.zeros(self.width + 1, bool)
        is_used[entries] = True
        return np.flatnonzero(is_used)


def _cut_narrow(design: Design) -> list[Array]:
    """Sorted by the two largest categories, a batch touches few of their columns."""
    factors = [v for v in design.layout.variables if v.is_factor and v.levels >= SORTED_LEVELS]
    keys = np.zeros(design.height, np.uint16)  # which NumPy sorts in one pass
    for factor in nlargest(2, factors, key=lambda variable: variable.levels):
        keys = keys * np.uint16(factor.levels + 1) + design.variable(factor.name).astype(np.uint16)
    rows = np.argsort(keys, kind="stable")
    return [rows[chunk] for chunk in chunks(design.height)]


def _cut(design: Design, grouping: Sequence[str]) -> list[Array]:
    rows = grouped_rows(design, grouping)
    if not grouping:
        return [rows[chunk] for chunk in chunks(design.height)]
    keys = design.variable(grouping[-1])[rows]
    may_start = (np.diff(keys) != 0) | (keys[1:] == 0)
    starts = np.flatnonzero(may_start) + 1
    parts = np.split(rows, starts[np.diff(starts // BATCH_ROWS, prepend=0) > 0])
    return [part[chunk] for part in parts for chunk in chunks(len(part), MAX_BATCH_ROWS)]
