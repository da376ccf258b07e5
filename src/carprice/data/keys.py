"""Hashes of rows, which tell equal inputs, repeats and the rows of one listing."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap, same_bits
from carprice.data.table import Table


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
    """The table with `listings`: rows that agree in the `same` columns, and not just in gaps."""
    if not same:
        return table
    keys = row_keys(Table(same, table.row_numbers, table.prices))
    blank = np.flatnonzero(np.all([is_gap(c.values)[c.codes] for c in same.values()], axis=0))
    if len(blank):
        keys[blank] = row_keys(table.take(blank))
    return replace(table, listings=keys)


def listing_keys(table: Table) -> Array:
    """A hash, (rows,), that is equal for the rows of one listing, and for equal inputs."""
    return row_keys(table) if table.listings is None else table.listings


def first_rows(keys: Array) -> Array:
    """The position of each key's first row, in rising order, (distinct keys,)."""
    order = np.argsort(keys)  # several times faster than the stable sort of `np.unique`
    starts = np.flatnonzero(np.diff(keys[order], prepend=~keys[order[:1]]))
    return np.sort(np.minimum.reduceat(order, starts))


def first_by(values: Array, keys: Array) -> Array:
    """The position of each key's row with the least value, in rising order. NaN comes last."""
    order = np.argsort(values, kind="stable")
    return np.sort(order[first_rows(keys[order])])


def latest_of_listings(table: Table) -> Table:
    """Of each listing, the row that comes last in the file. Without relistings, every row."""
    if table.listings is None:
        return table
    return table.take(first_by(-table.row_numbers, table.listings))


def priced_keys(table: Table) -> Array:
    """A hash, (rows,), that is equal for rows that repeat each other, price included."""
    keys: Array = row_keys(table) + table.prices.view(np.uint64)
    return keys


def unrepeated(table: Table) -> Array:
    """The positions, in order, of the rows that repeat no earlier one, price included."""
    return first_rows(priced_keys(table))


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
    """A quick hash, (rows,), of a row's listing or inputs, and its price, within one table."""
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
