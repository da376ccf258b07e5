"""Replay a spec on rows. This is the only way from typed rows to the feature matrix X."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from carprice.base.columns import Array, Column
from carprice.data.table import Table
from carprice.features.spec import NO_ENTRY, Encoded, Feature, Number, Spec

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_LOOKUP_CELLS = 1 << 24
CHUNK_ROWS = 4096


def chunks(height: int, size: int = CHUNK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, max(height, 1), size)]


class Layout:
    """Where each feature's and each cross's columns lie. The intercept is column 0.

    NO_ENTRY indexes the last element, so weight vectors here carry one trailing zero.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec, self.atoms = spec, spec.atoms()
        widths = [sum(block.size for block in feature.blocks()) for feature in spec.features]
        *self.starts, first_cross = np.cumsum([1, *widths]).tolist()
        self.width: int = first_cross + sum(len(cross.keys) for cross in spec.crosses)
        self.first_cross: int = first_cross
        self.atom_rows = {atom.name: row for row, atom in enumerate(self.atoms)}

        # All crosses are looked up at once, with their ranges of keys laid end to end.
        pairs = [(self.atom_rows[c.left], self.atom_rows[c.right]) for c in spec.crosses]
        self.sides = np.array(pairs, np.intp).reshape(-1, 2).T
        levels = np.array([atom.levels for atom in self.atoms], np.intp)[self.sides]
        spans = (levels + 1).prod(axis=0)
        offsets = np.cumsum(spans) - spans
        keys = [np.add(c.keys, offset) for c, offset in zip(spec.crosses, offsets, strict=True)]
        self._keys = np.concatenate([*keys, [spans.sum()]]).astype(np.intp)
        self._offsets = offsets[:, None]
        self._strides = ((levels[1] + 1) * (levels[0] > 0))[:, None], (levels[1] > 0)[:, None] * 1
        self._slopes = [
            (np.flatnonzero(count == 0), rows[count == 0])
            for count, rows in zip(levels, self.sides, strict=True)
            if (count == 0).any()
        ]

    @cached_property
    def _lookup(self) -> Array:
        lookup = np.full(self._keys[-1], NO_ENTRY, np.int32)
        lookup[self._keys[:-1]] = np.arange(self.first_cross, self.width)
        return lookup

    def cross_entries(self, atoms: Array) -> tuple[Array, Array]:
        """Matrix column and value, each (crosses, rows), from atoms of shape (atoms, rows)."""
        key = atoms.take(self.sides[0], axis=0) * self._strides[0]
        key += atoms.take(self.sides[1], axis=0) * self._strides[1]
        key += self._offsets
        key = key.astype(np.intp)
        value = np.ones(key.shape)
        for crosses, numbers in self._slopes:
            value[crosses] *= atoms.take(numbers, axis=0)
        if self._keys[-1] <= MAX_LOOKUP_CELLS:
            return self._lookup.take(key), value
        found = self._keys.searchsorted(key)
        return np.where(self._keys[found] == key, found + self.first_cross, NO_ENTRY), value

    def encode(self, which: int, values: Array, *fills: Array) -> Encoded:
        """Feature number `which` on some values, with its index counted in the whole matrix."""
        index, value, atoms = self.spec.features[which].encode(values, *fills)
        index = np.where(index < 0, NO_ENTRY, index + self.starts[which])
        # `take` copies the whole of an array that is not contiguous, on every call.
        return Encoded(*map(np.ascontiguousarray, (index, value, atoms)))


class Design:
    """X for a table, never held whole: each distinct value is encoded once and rows gather it."""

    def __init__(self, layout: Layout, table: Table) -> None:
        self.layout, self.height = layout, len(table)
        self.parts: list[tuple[Encoded, Array]] = []
        for which, feature in enumerate(layout.spec.features):
            column, *fills = _with_group_fills(feature, table)
            self.parts.append((layout.encode(which, column.values, *fills), column.codes))

    def atoms(self, rows: Array | slice = slice(None)) -> Array:
        found = [part.atoms.take(codes[rows], axis=0).T for part, codes in self.parts]
        return np.ascontiguousarray(np.concatenate([np.empty((0, self._count(rows))), *found]))

    def atom(self, name: str) -> Array:
        """One atom for every row."""
        row = self.layout.atom_rows[name]
        for part, codes in self.parts:
            if row < part.atoms.shape[1]:
                return part.atoms[:, row].take(codes)
            row -= part.atoms.shape[1]
        raise KeyError(name)

    def own_sums(self, weights: Array) -> Iterator[Array]:
        """Each feature's share of X @ weights, crosses aside."""
        padded = np.append(weights, 0.0)
        return (part.dot(padded).take(codes) for part, codes in self.parts)

    def entries(self, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Matrix columns and values of some rows, each (rows, entries), padded with NO_ENTRY."""
        count = self._count(rows)
        index, value = [np.zeros((count, 1), np.intp)], [np.ones((count, 1))]
        for part, codes in self.parts:
            chosen = codes[rows].astype(np.intp)
            index.append(part.places.take(chosen, axis=0))
            value.append(part.value.take(chosen, axis=0))
        if self.layout.spec.crosses:
            cross_index, cross_value = self.layout.cross_entries(self.atoms(rows))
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


def _with_group_fills(feature: Feature, table: Table) -> tuple[Column] | tuple[Column, Array]:
    """The feature's column. With fills by group, each group's gap becomes a value of its own."""
    column = table.columns[feature.column]
    if not isinstance(feature, Number) or feature.fill_by is None:
        return (column,)
    gaps = np.isnan(column.values).take(column.codes)
    if not gaps.any():
        return (column,)
    groups = table.columns[feature.fill_by]
    codes = np.where(gaps, groups.codes.astype(np.intp) + len(column.values), column.codes)
    values = np.concatenate([column.values, np.full(len(groups.values), np.nan)])
    fills = [feature.group_fills.get(group, feature.fill) for group in groups.values.tolist()]
    return Column(values, codes), np.concatenate([np.full(len(column.values), feature.fill), fills])
