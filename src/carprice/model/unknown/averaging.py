"""Average the price over what a row's unknown fields could be.

    log price = the mean over a few lenders of (w × the whole model - what was lent)
                + shift + slopes·x

Pools are weighted by a Gaussian kernel on the known fields. A few lend their values to the gaps,
and the effects of those values are taken out again. In their place come the regression and the
weighted mean of its residuals over all pools, as in local linear regression. Directed numbers have
no say in the weights and enter only through slopes that are never negative, so the price runs the
same way along them as the whole model's does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, Remembered, compact
from carprice.base.threads import in_threads
from carprice.data.keys import code_keys
from carprice.data.table import Table
from carprice.features.design import chunks
from carprice.model.unknown.kernel import Kernel
from carprice.model.unknown.local import Curves, Local, LocalFit, row_by_row
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.regression import Regression

REMEMBERED_PATTERNS, REMEMBERED_QUESTIONS = 128, 2048
RUN_ROWS = 2048


class Average(NamedTuple):
    """The terms above for some rows. `lenders` and `lent` are (rows, LENDERS), the others (rows,).

    `shift` includes slopes·x, and `variance` is what the unknown fields add to the log price's.
    """

    lenders: Array
    lent: Array
    weight: Array
    shift: Array
    variance: Array


class Masks(NamedTuple):
    """Which studied fields are unknown, and which parts of the basis are given, as bytes.

    A new level is not unknown to the whole model, but it says nothing of the other fields.
    """

    unknown: bytes
    given: bytes

    def arrays(self) -> tuple[Array, Array]:
        """Both, as booleans."""
        return np.frombuffer(self.unknown, bool), np.frombuffer(self.given, bool)


class Question(NamedTuple):
    """One row: its masks, and its centred basis where that is given."""

    masks: Masks
    x: Array


class Distinct(NamedTuple):
    """The different rows with an unknown field, their unknown cells, and each row's twin there."""

    table: Table
    unknown: Array
    twins: Array


class _Asked(NamedTuple):
    """Some rows' masks, their basis, (rows, basis), and each basis's doubt, (rows, bases)."""

    masks: list[Masks]
    x: Array
    doubts: Array


class Averager:
    """`names` are the model's fields, in the order of the masks of unknown cells."""

    def __init__(self, pools: Pools, names: list[str]) -> None:
        self.pools, self.regression, self.names = pools, Regression(pools), names
        self._studied = np.array([names.index(name) for name in pools.shares], np.intp)
        self._bases = np.repeat(np.arange(len(pools.bases)), pools.widths)  # of each part of x
        self.kernel, self._curves = Kernel(pools, self.regression), Curves(pools, self.regression)
        self._read = Remembered(self._read_basis)
        self.prepared = lru_cache(REMEMBERED_PATTERNS)(self._prepare)
        self._local_of_one = lru_cache(REMEMBERED_QUESTIONS)(self._fit_one)

    def distinct(self, table: Table, unknown: Array) -> Distinct:
        """Rows that can share a pattern, and then a kernel's weights, come together."""
        rows = np.flatnonzero(unknown.any(axis=1))
        table, unknown = table.take(rows), unknown[rows]
        columns = {name: compact(column) for name, column in table.columns.items()}
        directed = {basis.column for basis in self.pools.bases if basis.direction}
        patterns = code_keys(np.packbits(unknown, axis=1).T, len(rows))
        varied = [name for name in self.names if len(columns[name].values) > 1]
        names = sorted(varied, key=lambda n: (n not in directed, len(columns[n].values)))
        sorted_by = [*(columns[name].codes for name in names), patterns]  # the last comes first
        keys = code_keys(sorted_by, len(rows))
        _, first, twins = np.unique(keys, return_index=True, return_inverse=True)
        order = np.lexsort([codes[first] for codes in sorted_by])
        kept, table = first[order], Table(columns, table.row_numbers, table.prices)
        return Distinct(table.take(kept), unknown[kept], np.argsort(order)[twins])

    def questions(self, table: Table, unknown: Array) -> Iterator[Question]:
        """One for each row. `unknown` is (rows, fields)."""
        for masks, x, _ in map(self._reader(table, unknown), chunks(len(table))):
            yield from map(Question, masks, x)

    def average(self, table: Table, unknown: Array) -> Average:
        """A row has the same bits alone as in a table."""
        read, runs = self._reader(table, unknown), chunks(len(table), RUN_ROWS)
        return _joined(in_threads(lambda rows: self._average_run(read(rows)), runs))

    def undirected(self, x: Array) -> Array:
        """The basis with zeros for the directed numbers, which is what decides the weights."""
        return np.where(self.regression.is_directed, 0, x)

    def _reader(self, table: Table, unknown: Array) -> Callable[[slice], _Asked]:
        parts = [self._read[n, table.columns[b.column]] for n, b in enumerate(self.pools.bases)]

        def read(rows: slice) -> _Asked:
            x = np.concatenate([vectors.take(codes[rows], 0) for vectors, _, codes in parts], 1)
            doubts = np.array([doubts.take(codes[rows]) for _, doubts, codes in parts]).T
            fields = unknown[rows].take(self._studied, 1)
            is_new = (doubts >= 1).take(self._bases, 1)
            given = ~(fields.take(self.regression.owners, 1) | is_new)
            masks = [Masks(fields[row].tobytes(), given[row].tobytes()) for row in range(len(x))]
            return _Asked(masks, (x - self.pools.basis_means.array) * given, doubts)

        return read

    def _average_run(self, asked: _Asked) -> Average:
        groups = defaultdict(list)
        for row, masks in enumerate(asked.masks):
            groups[masks].append(row)
        if len(groups) == 1:
            return self._average_alike(asked.masks[0], asked.x, asked.doubts)
        parts = [self._average_alike(m, asked.x[at], asked.doubts[at]) for m, at in groups.items()]
        places = np.argsort(np.concatenate(list(groups.values())))
        return Average(*(terms[places] for terms in _joined(parts)))

    def _average_alike(self, masks: Masks, x: Array, doubts: Array) -> Average:
        pattern, local = self.prepared(masks).pattern, self._local(masks, self.undirected(x))
        shift = local.shift + np.vecdot(local.slopes, x.compress(self.regression.is_directed, 1))
        variance = local.variance + row_by_row(doubts, pattern.spreads)
        return Average(local.lenders, local.lent, np.full(len(x), pattern.weight), shift, variance)

    def _local(self, masks: Masks, x: Array) -> Local:
        """A row that repeats the one before is not fitted again."""
        if len(x) == 1:
            return self._local_of_one(masks, x.tobytes())
        is_new = np.append(True, (x[1:] != x[:-1]).any(axis=1))
        twins = is_new.cumsum() - 1
        return Local(*(terms[twins] for terms in self.prepared(masks).at(x[is_new])))

    def _fit_one(self, masks: Masks, basis: bytes) -> Local:
        return self.prepared(masks).at(np.frombuffer(basis)[None])

    def _read_basis(self, which: int, column: Column) -> tuple[Array, Array, Array]:
        basis = self.pools.bases[which]
        return basis.read(column.values), basis.doubts(column.values), column.codes

    def _prepare(self, masks: Masks) -> LocalFit:
        return LocalFit(self.pools, self.regression, self.kernel, self._curves, *masks.arrays())


def _joined(parts: list[Average]) -> Average:
    return parts[0] if len(parts) == 1 else Average(*map(np.concatenate, zip(*parts, strict=True)))
