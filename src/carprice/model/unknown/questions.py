"""Rows with unknown fields, in the pools' terms: which fields are given, and their basis."""

from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import ONE_CELL, Array, Column, Remembered, compact
from carprice.data.keys import code_keys
from carprice.data.table import Table
from carprice.model.unknown.pools import Pools

RUN_ROWS = 2048


class Distinct(NamedTuple):
    """The different rows that have an unknown field, and their unknown cells, (rows, fields).

    Row `rows[i]` of the table that they came from is row `twins[i]` here.
    """

    table: Table
    unknown: Array
    rows: Array
    twins: Array


class Masks(msgspec.Struct, frozen=True):
    """Which studied fields are unknown, and which bases are given, with a byte for each.

    A new level is not unknown to the whole model, but it says nothing of the other fields.
    """

    unknown: bytes
    given: bytes


class _Part(NamedTuple):
    """A column in one basis: centred vectors by value, and each row's code and doubt."""

    vectors: Array
    codes: Array
    doubts: Array


class Question(NamedTuple):
    """Some `rows` that share their masks. `doubts` is (rows, bases)."""

    masks: Masks
    rows: Array
    doubts: Array
    parts: list[_Part]

    def x(self) -> Array:
        """The given parts of the centred basis, (rows, parts)."""
        found = [vectors.take(codes[self.rows], 0) for vectors, codes, _ in self.parts]
        return np.concatenate(found, axis=1) if found else np.empty((len(self.rows), 0))


class QuestionReader:
    """`names` are the model's fields, in the order of the masks of unknown cells."""

    def __init__(self, pools: Pools, names: list[str]) -> None:
        self._bases, self._names = pools.bases, names
        self._means = np.split(pools.basis_means.array, np.cumsum(pools.widths))
        self._studied = len(pools.shares)
        read = [*pools.shares, *(basis.column for basis in pools.bases)]
        self._places = np.array([names.index(name) for name in read], np.intp)
        self._parts = Remembered(self._read_part)

    def distinct(self, table: Table, unknown: Array) -> Distinct:
        """From a table and its unknown cells, (rows, fields)."""
        if len(table) == 1:  # nothing to compare, and its cells stay remembered
            return Distinct(table, unknown, ONE_CELL, ONE_CELL)
        rows = np.flatnonzero(unknown.any(axis=1))
        table, unknown = table.take(rows), unknown[rows]
        columns = {name: compact(column) for name, column in table.columns.items()}
        codes = [*np.packbits(unknown, axis=1).T, *(columns[name].codes for name in self._names)]
        keys = code_keys(codes, len(rows))
        _, kept, twins = np.unique(keys, return_index=True, return_inverse=True)
        table = Table(columns, table.row_numbers, table.prices)
        return Distinct(table.take(kept), unknown[kept], rows, twins)

    def read(self, table: Table, unknown: Array) -> list[Question]:
        """All the rows, in runs. `unknown` is (rows, fields)."""
        flags, studied = unknown.take(self._places, axis=1), self._studied
        is_given = ~flags[:, studied:]
        parts, doubts = {}, np.zeros((len(table), len(self._bases)))
        for n in compress(range(len(self._bases)), np.logical_or.reduce(is_given).tolist()):
            parts[n] = self._parts[n, table.columns[self._bases[n].column]]
            doubts[:, n] = parts[n].doubts
        flags[:, studied:] = is_given & (doubts < 1)
        groups = defaultdict(list)
        for row, key in enumerate(flags.view(f"V{flags.shape[1]}").ravel().tolist()):
            groups[key].append(row)
        questions = []
        for key, rows in groups.items():
            masks = Masks(key[:studied], key[studied:])
            given = {n: part for n, part in parts.items() if masks.given[n]}
            ordered = self._alike_together(np.array(rows), given)
            for start in range(0, len(rows), RUN_ROWS):
                run = ordered[start : start + RUN_ROWS]
                questions.append(Question(masks, run, doubts.take(run, 0), [*given.values()]))
        return questions

    def _alike_together(self, rows: Array, given: dict[int, _Part]) -> Array:
        """Neighbours then share the kernel's weights, or at least its costliest part."""
        if len(rows) == 1:
            return rows
        deciding = (part for n, part in given.items() if not self._bases[n].direction)
        keys = [part.codes[rows] for part in sorted(deciding, key=lambda part: len(part.vectors))]
        return rows[np.lexsort(keys)] if keys else rows

    def _read_part(self, which: int, column: Column) -> _Part:
        vectors, doubts = self._bases[which].read_with_doubts(column.values)
        return _Part(vectors - self._means[which], column.codes, doubts.take(column.codes))
