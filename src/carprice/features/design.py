"""Replay a spec on rows. This is the only way from typed rows to the feature matrix X."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from carprice.base.columns import Array, Column
from carprice.data.table import Table
from carprice.features.feature import NO_ENTRY, Encoded
from carprice.features.spec import Spec

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_LOOKUP_CELLS = 1 << 24
CHUNK_ROWS = 4096


def chunks(height: int, size: int = CHUNK_ROWS) -> list[slice]:
    """Runs of rows that cover `height`. No rows still make one run."""
    return [slice(start, start + size) for start in range(0, max(height, 1), size)]


class Layout:
    """Where each feature's and each cross's columns lie. The intercept is column 0.

    NO_ENTRY indexes the last element, so weight vectors here carry one trailing zero.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec, self.variables = spec, spec.variables()
        widths = [sum(block.size for block in feature.blocks()) for feature in spec.features]
        *self.starts, first_cross = np.cumsum([1, *widths]).tolist()
        self.width: int = first_cross + sum(len(cross.keys) for cross in spec.crosses)
        self.first_cross: int = first_cross
        spans_of_features = zip(self.starts, widths, strict=True)
        self._places = [np.append(np.arange(at, at + n), NO_ENTRY) for at, n in spans_of_features]
        counts = [len(feature.variables()) for feature in spec.features]
        self.features = np.repeat(np.arange(len(counts)), counts)  # of each variable
        self.variable_rows = {variable.name: row for row, variable in enumerate(self.variables)}

        # All crosses are looked up at once, with their ranges of keys laid end to end.
        pairs = [(self.variable_rows[c.left], self.variable_rows[c.right]) for c in spec.crosses]
        self.sides = np.array(pairs, np.intp).reshape(-1, 2).T
        levels = np.array([variable.levels for variable in self.variables], np.intp)[self.sides]
        spans = (levels + 1).prod(axis=0)
        offsets = np.cumsum(spans) - spans
        keys = [np.add(c.keys, offset) for c, offset in zip(spec.crosses, offsets, strict=True)]
        self._keys = np.concatenate([*keys, [spans.sum()]]).astype(np.intp)
        self._offsets = offsets[:, None] * 1.0
        strides = (levels[1] + 1) * (levels[0] > 0), levels[1] > 0
        self._strides = np.array(strides, float)[..., None]
        self._is_number = (levels == 0)[..., None]

    @cached_property
    def _lookup(self) -> Array:
        lookup = np.full(self._keys[-1], NO_ENTRY, np.int32)
        lookup[self._keys[:-1]] = np.arange(self.first_cross, self.width)
        return lookup

    def cross_entries(self, variables: Array) -> tuple[Array, Array]:
        """Matrix column and value, each (crosses, rows), from (variables, rows)."""
        sides = variables.take(self.sides, axis=0)
        scales = np.where(self._is_number, sides, 1.0)
        sides *= self._strides
        key, value = (sides[0] + sides[1] + self._offsets).astype(np.intp), scales[0] * scales[1]
        if self._keys[-1] <= MAX_LOOKUP_CELLS:
            return self._lookup.take(key), value
        found = self._keys.searchsorted(key)
        return np.where(self._keys[found] == key, found + self.first_cross, NO_ENTRY), value

    def encode(self, which: int, *inputs: Column) -> Encoded:
        """Feature number `which` on its inputs, with its places counted in the whole matrix."""
        index, *rest = self.spec.features[which].encode(*inputs)
        # `take` copies the whole of an array that is not contiguous, on every call.
        return Encoded(self._places[which].take(index), *map(np.ascontiguousarray, rest))


class Design:
    """X for a table, never held whole: each distinct value is encoded once and rows gather it."""

    def __init__(self, spec: Spec, table: Table) -> None:
        self.spec, self.table, self.layout, self.height = spec, table, Layout(spec), len(table)
        self.parts = [self.layout.encode(n, *f.inputs(table)) for n, f in enumerate(spec.features)]

    @property
    def logs(self) -> Array:
        """The target y, (rows,)."""
        return self.spec.to_log(self.table.prices)

    def take(self, rows: Array | slice) -> Self:
        """The same for some of the rows, without encoding them again."""
        taken = copy(self)
        taken.table = self.table.take(rows)
        taken.parts = [part._replace(codes=part.codes[rows]) for part in self.parts]
        taken.height = len(taken.table)
        return taken

    def variables(self, rows: Array | slice = slice(None)) -> Array:
        """(variables, rows), in the order of the layout's."""
        found = [part.variables.take(part.codes[rows], axis=0).T for part in self.parts]
        return np.ascontiguousarray(np.concatenate([np.empty((0, self._count(rows))), *found]))

    def variable(self, name: str) -> Array:
        """One variable for every row."""
        row = self.layout.variable_rows[name]
        for part in self.parts:
            if row < part.variables.shape[1]:
                return part.variables[:, row].take(part.codes)
            row -= part.variables.shape[1]
        raise KeyError(name)

    def own_sums(self, weights: Array) -> Iterator[Array]:
        """Each feature's share of X @ weights, crosses aside."""
        padded = np.append(weights, 0.0)
        return (part.dot(padded).take(part.codes) for part in self.parts)

    def entries(self, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Matrix columns and values of some rows, each (rows, entries), padded with NO_ENTRY."""
        count = self._count(rows)
        index, value = [np.zeros((count, 1), np.intp)], [np.ones((count, 1))]
        for part in self.parts:
            chosen = part.codes[rows].astype(np.intp)
            index.append(part.places.take(chosen, axis=0))
            value.append(part.value.take(chosen, axis=0))
        if self.spec.crosses:
            cross_index, cross_value = self.layout.cross_entries(self.variables(rows))
            index.append(cross_index.T)
            value.append(cross_value.T)
        return np.concatenate(index, axis=1), np.concatenate(value, axis=1)

    def matrix(self, rows: Array | slice = slice(None)) -> "csr_array":
        """X as a sparse matrix, with the intercept's column first."""
        from scipy.sparse import csr_array

        index, value = self.entries(rows)
        present = index != NO_ENTRY
        ends = np.concatenate([[0], present.sum(axis=1).cumsum()])
        return csr_array((value[present], index[present], ends), (len(index), self.layout.width))

    def _count(self, rows: Array | slice) -> int:
        return len(range(self.height)[rows] if isinstance(rows, slice) else rows)
