"""Typed rows, held as distinct values and codes so that work is done once for each value."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Column:
    """Row i holds `values[codes[i]]`.

    Numbers and dates are float64 with NaN for a gap. Everything else is an object array of
    cleaned text with "" for a gap. `values` may hold unused or repeated entries.
    """

    values: Array
    codes: Array

    def cells(self) -> Array:
        return self.values[self.codes]


@dataclass(frozen=True)
class Table:
    """Input columns by cleaned name, each row's number in its file, and its price (or NaN)."""

    columns: dict[str, Column]
    row_numbers: Array
    prices: Array

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: Array | slice) -> "Table":
        columns = {name: Column(c.values, c.codes[rows]) for name, c in self.columns.items()}
        return Table(columns, self.row_numbers[rows], self.prices[rows])


def code_type(count: int) -> np.dtype[Any]:
    """The smallest integer type that can index `count` values."""
    return np.min_scalar_type(max(count - 1, 0))


def object_array(items: Collection[Any]) -> Array:
    return np.fromiter(items, object, len(items))


def encode(cells: Sequence[Any]) -> Column:
    """Hashable cells as a column, with values in order of first appearance."""
    index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(index.__getitem__, cells), code_type(len(index)), len(cells))
    return Column(object_array(index), codes)


def value_counts(column: Column) -> Array:
    """The number of rows that hold each entry of `column.values`."""
    return np.bincount(column.codes, minlength=len(column.values))


def is_gap(values: Array) -> Array:
    gaps: Array = values == "" if values.dtype == object else np.isnan(values)
    return gaps


def compact(column: Column) -> Column:
    """The same typed cells over sorted, distinct, used values, with the smallest codes."""
    used = np.flatnonzero(value_counts(column))
    values = column.values[used]
    if values.dtype == object:
        # Python's sort is several times faster than NumPy's on text, and free on sorted text.
        texts = values.tolist()
        order = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.intp)
        used, values = used[order], values[order]
        is_new = np.ones(len(values), bool)
        is_new[1:] = values[1:] != values[:-1]
        values, places = values[is_new], np.cumsum(is_new) - 1
    else:
        values, places = np.unique(_one_spelling(values), return_inverse=True)
    recode = np.zeros(len(column.values), code_type(len(values)))
    recode[used] = places
    if (used == places).all():
        return Column(values, column.codes.astype(recode.dtype, copy=False))
    return Column(values, recode.take(column.codes))


def _one_spelling(numbers: Array) -> Array:
    """Equal numbers get equal bits: there are two zeros and many NaNs."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0)


def join_columns(parts: Sequence[Column]) -> Column:
    """End to end. Values that the parts share are repeated."""
    if all(part.values is parts[0].values for part in parts):
        return Column(parts[0].values, np.concatenate([part.codes for part in parts]))
    mixed = len({part.values.dtype for part in parts}) > 1
    values = np.concatenate([part.values for part in parts], dtype=object if mixed else None)
    dtype = code_type(len(values) + 1)
    starts = accumulate((len(part.values) for part in parts), initial=0)
    codes = [part.codes.astype(dtype) + start for part, start in zip(parts, starts, strict=False)]
    return Column(values, np.concatenate(codes))


def concat(tables: Sequence[Table]) -> Table:
    """The rows of all the tables, in order, over compact columns."""
    return Table(
        {n: compact(join_columns([t.columns[n] for t in tables])) for n in tables[0].columns},
        np.concatenate([table.row_numbers for table in tables]),
        np.concatenate([table.prices for table in tables]),
    )


def row_keys(table: Table, names: Iterable[str] | None = None) -> Array:
    """A 64-bit hash of each row's values in these columns, the same in any table or process."""
    keys = np.zeros(len(table), np.uint64)
    for name in table.columns if names is None else names:
        column = table.columns[name]
        values = column.values
        bits = _hash(values) if values.dtype == object else _one_spelling(values).view(np.uint64)
        keys += scramble(bits ^ _hash([name])).take(column.codes)
    return keys


def priced_keys(table: Table) -> Array:
    """Equal for rows that are repeats of each other, price included."""
    keys: Array = row_keys(table) + table.prices.view(np.uint64)
    return keys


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
    return table.take(sample_rows(len(table), limit))
