"""A column is its distinct values and a code for each row, so work is done once for each value."""

from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")

REMEMBERED_CELLS = 10_000
ONE_CELL = np.zeros(1, np.intp)  # the codes of a column that is worth remembering


class Column(msgspec.Struct, frozen=True, eq=False):
    """Row i holds `values[codes[i]]`.

    Numbers and dates are float64 with NaN for a gap. Everything else is an object array of
    cleaned text with "" for a gap. `values` may hold unused or repeated entries.
    """

    values: Array
    codes: Array

    def cells(self) -> Array:
        """Each row's value, (rows,)."""
        return self.values[self.codes]

    def take(self, rows: Array | slice) -> "Column":
        """The rows at these positions, over the same values."""
        return Column(self.values, self.codes[rows])

    def excerpt(self, rows: Array) -> "Column":
        """The rows at these positions, over only the values that they use."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Column(self.values[used], codes)


def code_type(count: int) -> np.dtype[Any]:
    """The smallest integer type that can index `count` values."""
    return np.min_scalar_type(max(count - 1, 0))


def object_array(items: Collection[Any]) -> Array:
    """The items as they are, (items,), even where they are sequences themselves."""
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
    """Which typed values are missing."""
    gaps: Array = values == "" if values.dtype == object else np.isnan(values)
    return gaps


def is_given(value: float | str) -> bool:
    """Whether one typed value is no gap."""
    return value == value and value != ""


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
        values, places = np.unique(same_bits(values), return_inverse=True)
    recode = np.zeros(len(column.values), code_type(len(values)))
    recode[used] = places
    if (used == places).all():
        return Column(values, column.codes.astype(recode.dtype, copy=False))
    return Column(values, recode.take(column.codes))


def same_bits(numbers: Array) -> Array:
    """The numbers, with equal bits wherever they are equal: there are two zeros and many NaNs."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0)


def join_columns(parts: Sequence[Column]) -> Column:
    """The rows of these columns, end to end. Values that they share are repeated."""
    if all(part.values is parts[0].values for part in parts):
        return Column(parts[0].values, np.concatenate([part.codes for part in parts]))
    mixed = len({part.values.dtype for part in parts}) > 1
    values = np.concatenate([part.values for part in parts], dtype=object if mixed else None)
    dtype = code_type(len(values) + 1)
    starts = accumulate((len(part.values) for part in parts), initial=0)
    codes = [part.codes.astype(dtype) + start for part, start in zip(parts, starts, strict=False)]
    return Column(values, np.concatenate(codes))


class Remembered(dict[tuple[Any, ...], T]):
    """`Remembered(work)[a, b]` is `work(a, b)`, kept where the last is a column of one small cell.

    One car is made of those. The same cell gives the same column, and so the same result at each
    step from text to features, for the cost of a lookup. Callers must not change a result.
    """

    def __init__(self, work: Callable[..., T]) -> None:
        self._work = work

    def __missing__(self, given: tuple[Any, ...]) -> T:
        found = self._work(*given)
        if given[-1].codes is ONE_CELL:
            if len(self) >= REMEMBERED_CELLS:
                self.clear()
            self[given] = found
        return found
