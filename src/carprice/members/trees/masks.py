"""Run many rows through many trees without a branch, after QuickScorer (Lucchese et al., 2015).

Give each leaf of a tree one bit. A split rules out the leaves on the side that a row does not take,
whether or not the row would have reached that split. Every leaf but the row's own is ruled out
where their paths part, so

    the bit of the row's leaf = AND over all splits of (the leaves that the split leaves open)

AND may be taken in any order, so take the splits on one input together. Their thresholds cut it
into a few *bins*, and within a bin they all decide alike. That gives each input a table, with a row
for each bin and a mask for each tree. Inputs with few bins share a table, with a row for each
combination. All the trees then cost a row a few lookups, a few ANDs over contiguous memory, and one
gather of leaf values. Those are added in LightGBM's order, so the sum has the same bits.

A tree with more leaves than a word has bits takes several words. Those left empty add zero.
"""

from typing import NamedTuple, Self

import numpy as np

from carprice.base.columns import Array, code_type, encode
from carprice.features.design import chunks
from carprice.features.feature import total
from carprice.members.trees.splits import Splits

WORD, WORD_BITS = "<u4", 32
TABLE_BYTES = 1 << 21  # the most that inputs may share
RUN_BYTES = 400_000  # of masks at a time, which stay in the processor's cache
MAX_LEAVES, MAX_TABLES = 128, 32  # past either, too little is gained over walking the trees


class _Input(NamedTuple):
    """Column `which` of the inputs, with the `offsets` of its bins among a table's rows."""

    which: int
    edges: Array
    offsets: Array

    def read(self, x: Array) -> Array:
        return self.offsets.take(self.edges.searchsorted(x[:, self.which]))  # NaN sorts last


class _Table(NamedTuple):
    """`masks` is (combinations of the inputs' bins, words of all the trees)."""

    inputs: list[_Input]
    masks: Array

    def joined(self, other: "_Table") -> "_Table":
        spaced = [entry._replace(offsets=entry.offsets * len(other.masks)) for entry in self.inputs]
        masks = self.masks[:, None] & other.masks
        return _Table([*spaced, *other.inputs], masks.reshape(-1, masks.shape[2]))


class LeafMasks:
    """Made by `of`, and safe to share between threads. `leaf_values` is (trees, leaves)."""

    def __init__(self, tables: list[_Table], leaf_values: Array) -> None:
        self._tables, self._run_rows = tables, max(1, RUN_BYTES // tables[0].masks[0].nbytes)
        by_word = _whole_words(leaf_values).reshape(-1, WORD_BITS)
        self._values = np.pad(by_word, [(0, 0), (0, 1)]).ravel()  # the zero is for an empty word
        starts = np.arange(0, len(self._values), WORD_BITS + 1)
        self._starts = starts.astype(code_type(len(self._values)))

    @classmethod
    def of(cls, splits: Splits) -> Self | None:
        """The tables for these trees, unless they have too many leaves or inputs to gain."""
        leaves, used = splits.leaf_values.shape[1], np.setdiff1d(splits.inputs, -1).tolist()
        if not used or leaves > MAX_LEAVES:
            return None
        alone = _whole_words(np.eye(leaves, dtype=bool))
        sides = splits.sides(np.packbits(alone, axis=1, bitorder="little").view(WORD))
        tables: list[_Table] = []
        for which in sorted(used, key=lambda which: -len(splits.edges(which))):
            _add(tables, _tabulate(splits, sides, which))
            if len(tables) > MAX_TABLES:
                return None
        return cls(tables, splits.leaf_values)

    def sums(self, x: Array) -> Array:
        """The sum of all the trees, (rows,), from (rows, inputs)."""
        (first, first_keys), *others = [
            (table.masks, np.sum([entry.read(x) for entry in table.inputs], axis=0))
            for table in self._tables
        ]
        sums = np.empty(len(x))
        for run in chunks(len(x), self._run_rows):
            left_open = first.take(first_keys[run], axis=0)
            for masks, keys in others:
                left_open &= masks.take(keys[run], axis=0)
            left_open -= 1  # bit n becomes n ones, and an empty word all ones
            leaves = np.bitwise_count(left_open) + self._starts
            sums[run] = total(self._values.take(leaves.T, mode="wrap"))  # the quickest mode
        return sums


def _whole_words(by_leaf: Array) -> Array:
    """With zeros after the last leaf, up to the end of its word."""
    return np.pad(by_leaf, [(0, 0), (0, -by_leaf.shape[1] % WORD_BITS)])


def _tabulate(splits: Splits, sides: Array, which: int) -> _Table:
    """The table of one input, in which bins that no tree tells apart share a row."""
    edges, own = splits.edges(which), splits.inputs == which
    (left, right), go_left = sides[:, own], splits.go_left(which, np.append(edges, np.nan))
    ruled_out = np.where(go_left[..., None], right, left)
    every_leaf = sides[0, :, 0] | sides[1, :, 0]
    masks = np.tile(every_leaf, (len(go_left), 1, 1))
    trees, starts = np.unique(own.nonzero()[0], return_index=True)
    masks[:, trees] &= ~np.bitwise_or.reduceat(ruled_out, starts, axis=1)
    rows = encode([row.tobytes() for row in masks])
    distinct = np.frombuffer(b"".join(rows.values), masks.dtype).reshape(len(rows.values), -1)
    return _Table([_Input(which, edges, rows.codes.astype(np.intp))], distinct)


def _add(tables: list[_Table], new: _Table) -> None:
    """Into the first table that has room, or else at the end."""
    for place, table in enumerate(tables):
        if table.masks.nbytes * len(new.masks) <= TABLE_BYTES:
            tables[place] = table.joined(new)
            return
    tables.append(new)
