"""Run rows through many trees without a branch, after QuickScorer (Lucchese et al., 2015).

Give each leaf of a tree one bit. A split rules out the leaves on the side that a row does not take,
whether or not the row would have reached that split. Every leaf but the row's own is ruled out
where their paths part, so

    the bit of the row's leaf = AND over all splits of (the leaves that the split leaves open)

AND may be taken in any order, so take the splits on one input together. Their thresholds cut it
into a few *bins*, and within a bin they all decide alike. That gives each input a table, with a row
for each bin and a mask for each tree. All the trees then cost a row a lookup for each input, ANDs
over contiguous memory, and one gather of leaf values. Those are added in LightGBM's order, so the
sum has the same bits.

A tree with more leaves than a word has bits takes several words.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from carprice.base.columns import Array, code_type, encode
from carprice.features.design import chunks
from carprice.features.feature import total
from carprice.members.trees.splits import WORD_BITS, Splits

MANY_ROWS = 64
TABLE_BYTES = 1 << 21  # the most that inputs may share
RUN_BYTES = 400_000  # of masks at a time, which stay in the processor's cache
# Past any of these, too little is gained over walking the trees.
MAX_LEAVES, MAX_INPUTS, MAX_BYTES = 128, 256, 1 << 27


class _Input(NamedTuple):
    """Column `which` of the inputs, with the `offsets` of its bins among a table's rows."""

    which: int
    edges: Array
    offsets: Array

    def read(self, x: Array) -> Array:
        return self.offsets.take(self.edges.searchsorted(x[:, self.which]))  # NaN sorts last


class _Table(NamedTuple):
    """`masks` is (combinations of the inputs' bins, words, trees)."""

    inputs: list[_Input]
    masks: Array

    def joined(self, other: "_Table") -> "_Table":
        spaced = [entry._replace(offsets=entry.offsets * len(other.masks)) for entry in self.inputs]
        masks = self.masks[:, None] & other.masks
        return _Table([*spaced, *other.inputs], masks.reshape(-1, *masks.shape[2:]))


class LeafMasks:
    """Made by `of`, and safe to share between threads. `edges` are those of each input in use."""

    def __init__(self, splits: Splits, edges: dict[int, Array]) -> None:
        self._edges, self._used = edges, np.array(list(edges))
        owners = np.repeat(self._used, [len(ends) for ends in edges.values()])
        ends = _pairs(owners, np.concatenate(list(edges.values())))
        self._bins = np.append(ends, _pairs(self._used, np.full(len(edges), np.nan)))
        tables = [splits.open_leaves(which, ends) for which, ends in edges.items()]
        self._masks = np.concatenate([*(t[:-1] for t in tables), *(t[-1:] for t in tables)])
        self._values = values = splits.leaf_values
        self._starts = np.arange(0, values.size, values.shape[1], dtype=code_type(values.size))

    @classmethod
    def of(cls, splits: Splits) -> Self | None:
        """The tables for these trees, unless they have too many leaves or inputs to gain."""
        trees, leaves = splits.leaf_values.shape
        if leaves > MAX_LEAVES or not 0 < len(splits.used) <= MAX_INPUTS:
            return None
        edges = {which: splits.edges(which) for which in splits.used}
        size = sum(map(len, edges.values())) * trees * splits.words * WORD_BITS // 8
        return cls(splits, edges) if size <= MAX_BYTES else None

    def sums(self, x: Array) -> Array:
        """The sum of all the trees, (rows,), from (rows, inputs)."""
        if len(x) < MANY_ROWS:  # the fewest calls
            bins = self._bins.searchsorted(_pairs(self._used, x.take(self._used, axis=1)))
            return self._add_up(np.bitwise_and.reduce(self._masks.take(bins.T, axis=0)))
        (first, first_keys), *others = [
            (table.masks, np.sum([entry.read(x) for entry in table.inputs], axis=0))
            for table in self._shared_tables
        ]
        sums = np.empty(len(x))
        for run in chunks(len(x), max(1, RUN_BYTES // first[0].nbytes)):
            left_open = first.take(first_keys[run], axis=0)
            for masks, keys in others:
                left_open &= masks.take(keys[run], axis=0)
            sums[run] = self._add_up(left_open)
        return sums

    def _add_up(self, left_open: Array) -> Array:
        left_open -= 1  # bit n becomes n ones, and an empty word all ones
        counts = np.bitwise_count(left_open)
        leaves = counts[:, 0]
        for word in range(1, counts.shape[1]):
            leaves = leaves + (leaves == word * WORD_BITS) * counts[:, word]
        return total(self._values.take((leaves + self._starts).T, mode="wrap"))  # the quickest mode

    @cached_property
    def _shared_tables(self) -> list[_Table]:
        """For many rows, inputs with few bins share a table, with a row for each combination."""
        tables: list[_Table] = []
        for which, edges in sorted(self._edges.items(), key=lambda item: -len(item[1])):
            rows = encode([row.tobytes() for row in self._masks[self._bins.real == which]])
            distinct = np.frombuffer(b"".join(rows.values), self._masks.dtype)
            entry = _Input(which, edges, rows.codes.astype(np.intp))
            _add(tables, _Table([entry], distinct.reshape(-1, *self._masks.shape[1:])))
        return tables


def _pairs(inputs: Array, values: Array) -> Array:
    """Complex numbers sort by input and then by value, with all gaps last: one search finds all."""
    pairs = np.empty(values.shape, complex)
    pairs.real, pairs.imag = inputs, values
    return pairs


def _add(tables: list[_Table], new: _Table) -> None:
    """Into the first table that has room, or else at the end."""
    for place, table in enumerate(tables):
        if table.masks.nbytes * len(new.masks) <= TABLE_BYTES:
            tables[place] = table.joined(new)
            return
    tables.append(new)
