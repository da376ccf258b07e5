"""Typed rows with their prices, and ways to pick, join and hash them."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import (
    Array,
    Column,
    compact,
    is_gap,
    join_columns,
    object_array,
    same_bits,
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
        columns = {name: Column(c.values, c.codes[rows]) for name, c in self.columns.items()}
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


def row_keys(table: Table, names: Iterable[str] | None = None) -> Array:
    """A 64-bit hash of each row's values in these columns, the same in any table or process."""
    keys = np.zeros(len(table), np.uint64)
    for name in table.columns if names is None else names:
        column = table.columns[name]
        values = column.values
        bits = _hash(values) if values.dtype == object else same_bits(values).view(np.uint64)
        keys += scramble(bits ^ _hash([name])).take(column.codes)
    return keys


def with_listings(table: Table, same: dict[str, Column]) -> Table:
    """Rows that agree in the `same` columns are one listing, unless they have only gaps there."""
    if not same:
        return table
    keys = row_keys(Table(same, table.row_numbers, table.prices))
    blank = np.flatnonzero(np.all([is_gap(c.values)[c.codes] for c in same.values()], axis=0))
    if len(blank):
        keys[blank] = row_keys(table.take(blank))
    return replace(table, listings=keys)


def listing_keys(table: Table) -> Array:
    """Equal for the rows of one listing, and for any rows with equal inputs."""
    return row_keys(table) if table.listings is None else table.listings


def latest_of_listings(table: Table) -> Table:
    """Of each listing, the row that comes last in the file. Without relistings, every row."""
    if table.listings is None:
        return table
    order = np.argsort(-table.row_numbers, kind="stable")
    return table.take(np.sort(order[np.unique(table.listings[order], return_index=True)[1]]))


def priced_keys(table: Table) -> Array:
    """Equal for rows that are repeats of each other, price included."""
    keys: Array = row_keys(table) + table.prices.view(np.uint64)
    return keys


def unrepeated(table: Table) -> Array:
    """The positions, in order, of the rows that repeat no earlier one, price included."""
    return np.sort(np.unique(priced_keys(table), return_index=True)[1])


def occurrences(keys: Array) -> Array:
    """How many earlier rows have each row's key, (rows,)."""
    order, earlier = np.argsort(keys, kind="stable"), np.empty(len(keys), np.uint64)
    earlier[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return earlier


def first_of_listings(values: Array, listings: Array) -> Array:
    """For each row, the value of its listing's first row, (rows,)."""
    _, first, members = np.unique(listings, return_index=True, return_inverse=True)
    firsts: Array = values[first][members]
    return firsts


def code_keys(codes: Iterable[Array], rows: int) -> Array:
    """A quick hash of each row's codes in some compact columns. It holds within one table only."""
    keys = np.ones(rows, np.uint64)
    for column in codes:
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys += column.astype(np.uint64)
    return scramble(keys)


def repeat_keys(table: Table) -> Array:
    """Equal for rows of this table that have one listing, or equal inputs, and one price."""
    codes = (column.codes for column in table.columns.values())
    keys = code_keys(codes, len(table)) if table.listings is None else table.listings
    priced: Array = keys + table.prices.view(np.uint64)
    return priced


def _hash(texts: Iterable[str]) -> Array:
    digests = b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts])
    return np.frombuffer(digests, "<u8")


def scramble(bits: Array) -> Array:
    """SplitMix64's finaliser: a one-to-one map that leaves no pattern."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed: Array = bits ^ (bits >> 31)
    return mixed


def sample_rows(height: int, limit: int) -> Array:
    """At most `limit` positions, the same in every run."""
    if height <= limit:
        return np.arange(height)
    return np.sort(np.random.default_rng(0).choice(height, limit, replace=False))


def sample(table: Table, limit: int) -> Table:
    """At most `limit` rows, the same in every run."""
    return table.take(sample_rows(len(table), limit))
