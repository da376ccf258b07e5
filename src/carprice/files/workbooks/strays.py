"""Cells far from a sheet's table, for which calamine would allocate all the cells in between."""

import numpy as np

from carprice.base.columns import Array
from carprice.base.errors import InputError

MAX_EMPTY_CELLS, MAX_EMPTY_RATIO = 10_000_000, 20
FAR_ROWS, FAR_COLUMNS = 1_000, 20  # so many empty ones lie between a table and a stray cell


def stray_cells(source: str, rows: Array, columns: Array) -> dict[int, str]:
    """The address of each stray, by its position among a sheet's filled cells, (cells,).

    The sheet is refused if it would still reach too far without them.
    """
    if not len(rows):
        return {}
    is_stray = _are_far(rows, FAR_ROWS, 0.5) | _are_far(columns, FAR_COLUMNS, 0.01)
    last_row, last_column = (int(places[~is_stray].max(initial=0)) for places in (rows, columns))
    check_extent(source, last_row, last_column, int((~is_stray).sum()))
    return {at: _address(rows[at], columns[at]) for at in np.flatnonzero(is_stray).tolist()}


def check_extent(source: str, last_row: int, last_column: int, filled: int) -> None:
    """Refuse a sheet that reaches far beyond what its `filled` cells need."""
    if (last_row + 1) * (last_column + 1) > max(MAX_EMPTY_CELLS, MAX_EMPTY_RATIO * filled):
        raise InputError(
            f"{source}: a few cells are spread as far as {_address(last_row, last_column)}, over "
            f"the limit of {MAX_EMPTY_CELLS:,} mostly empty cells; remove the far ones"
        )


def _address(row: int, column: int) -> str:
    """A cell's name, such as AB12, from its row and column counted from 0."""
    letters, rest = "", int(column) + 1
    while rest:
        rest, letter = divmod(rest - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"


def _are_far(places: Array, gap: int, share: float) -> Array:
    """Which cells lie beyond a gap, in rows (or columns) under `share` as full as the table's."""
    used, counts = np.unique(places, return_counts=True)
    islands = np.cumsum(np.diff(used, prepend=used[0]) > gap)
    fullest = np.zeros(islands[-1] + 1)
    np.maximum.at(fullest, islands, counts)
    table = np.bincount(islands, counts).argmax()
    is_thin = fullest <= max(share * np.median(counts[islands == table]), 1)
    return np.isin(places, used[is_thin[islands] & (islands != table)])
