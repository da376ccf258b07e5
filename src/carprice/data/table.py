"""Typed rows with their prices, and ways to pick and join them."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from carprice.base.columns import (
    Array,
    Column,
    compact,
    join_columns,
    object_array,
)


class Table(msgspec.Struct, frozen=True):
    """Input columns by cleaned name, each row's number in its file, and its price (or NaN).

    Where things are listed more than once, `listings` has a key that each one's rows share.
    Where rows come from several `files`, `files.raw.part_of` turns a number into a file and a row.
    `weights` say how much each row counts in a fit, if not all alike. They are 1 on average.
    """

    columns: dict[str, Column]
    row_numbers: Array
    prices: Array
    listings: Array | None = None
    files: dict[str, int] = {}
    weights: Array | None = None

    def __len__(self) -> int:
        return len(self.row_numbers)

    def record(self, row: int = 0) -> dict[str, float | str]:
        """One row's typed values, by name."""
        return {name: c.values.item(c.codes[row]) for name, c in self.columns.items()}

    def file_places(self) -> Array:
        """The position of each row's file among `files`, (rows,)."""
        return np.searchsorted(list(self.files.values())[1:], self.row_numbers)

    def blanked(self, names: Iterable[str]) -> "Table":
        """The same rows with a gap in every cell of these columns."""
        columns, codes = dict(self.columns), np.zeros(len(self), np.uint8)
        for name in names:
            is_text = columns[name].values.dtype == object
            columns[name] = Column(object_array([""]) if is_text else np.array([np.nan]), codes)
        return Table(columns, self.row_numbers, self.prices)

    def take(self, rows: Array | slice) -> "Table":
        """These rows, over the same distinct values."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        listings, weights = (a if a is None else a[rows] for a in (self.listings, self.weights))
        numbers, prices = self.row_numbers[rows], self.prices[rows]
        return Table(columns, numbers, prices, listings, self.files, weights)

    def row_weights(self) -> Array:
        """`weights`, or else ones, (rows,)."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def without(self, rows: Sequence[int]) -> "Table":
        """All but the rows at these positions."""
        return self.take(np.delete(np.arange(len(self)), rows)) if rows else self


def concat(tables: Sequence[Table]) -> Table:
    """The rows of all the tables, in order, over compact columns."""
    listings = [table.listings for table in tables if table.listings is not None]
    is_weighted = any(table.weights is not None for table in tables)
    return Table(
        {n: compact(join_columns([t.columns[n] for t in tables])) for n in tables[0].columns},
        np.concatenate([table.row_numbers for table in tables]),
        np.concatenate([table.prices for table in tables]),
        np.concatenate(listings) if len(listings) == len(tables) else None,
        tables[0].files,
        np.concatenate([table.row_weights() for table in tables]) if is_weighted else None,
    )


def sample_rows(height: int, limit: int) -> Array:
    """At most `limit` positions, the same in every run."""
    if height <= limit:
        return np.arange(height)
    return np.sort(np.random.default_rng(0).choice(height, limit, replace=False))


def sample(table: Table, limit: int) -> Table:
    """At most `limit` rows, the same in every run."""
    return table.take(sample_rows(len(table), limit))
