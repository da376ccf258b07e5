"""Cells of any type, as they were saved, coded as a raw column."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np

from carprice.base.columns import ONE_CELL, REMEMBERED_CELLS, Array, Column, encode, object_array
from carprice.cells.numbers import LARGEST

MAX_CELL_CHARACTERS = 100_000
SMALL_CHARACTERS = 200
_PLAIN = (int, float, np.number, type(None))


class Nested(str):
    """A cell that held a list or a mapping, as text. Only tags and text can take one."""


class ErrorCell(str):
    """A formula's error, such as #DIV/0!. It is unreadable in a column of any kind."""


def encode_cells(cells: Sequence[Any]) -> Column:
    """Cells of any type as a column."""
    if len(cells) == 1:
        cell = cells[0]
        is_small = len(cell) <= SMALL_CHARACTERS if type(cell) is str else isinstance(cell, _PLAIN)
        if is_small:
            return _one_cell(cell if cell == cell else None)  # no NaN is ever found again
    if set(map(type, cells)) <= {str, float, type(None)}:
        return encode(cells)
    # The type is part of the key because True == 1.
    typed = encode([(type(cell), cell) for cell in map(_flat, cells)])
    return Column(object_array([cell for _, cell in typed.values]), typed.codes)


def as_written(numbers: Array) -> Array:
    """Narrow floats as the decimals that they stand for: 1.6, and not 1.600000023."""
    is_narrow = numbers.dtype.kind == "f" and numbers.itemsize < 8
    return numbers.astype(str).astype(float) if is_narrow else numbers


def blank(rows: int) -> Column:
    """A column with no cell filled in."""
    return _one_cell(None) if rows == 1 else Column(np.array([None]), np.zeros(rows, np.uint8))


@lru_cache(REMEMBERED_CELLS, typed=True)
def _one_cell(cell: object) -> Column:
    cell = _flat(cell)
    return Column(np.array([cell], None if type(cell) in (int, float) else object), ONE_CELL)


def _flat(cell: Any) -> Any:
    if isinstance(cell, int):  # Python refuses to print a very long one
        return cell if abs(cell) <= LARGEST else inf
    if isinstance(cell, (str, float, bytes)) or not isinstance(cell, Collection):
        return cell
    return Nested(cell if isinstance(cell, Mapping) else ", ".join(map(str, cell)))
