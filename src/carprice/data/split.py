"""Training, validation and test rows. No price decides its own row's side."""

import numpy as np

from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.base.params import SplitParams
from carprice.cells.text import clean_name
from carprice.data.history import believable
from carprice.data.table import Table, row_keys, scramble
from carprice.data.twins import twin_keys


def split_rows(table: Table, params: SplitParams) -> tuple[Array, Array, Array]:
    """Positions of the training, validation and test rows."""
    rows = len(table)
    val_size, test_size = int(params.val_share * rows), int(params.test_share * rows)
    train_size = rows - val_size - test_size
    if params.val_share + params.test_share >= 1:
        raise InputError("split.val_share and split.test_share leave no training rows; lower them")
    if not val_size or not test_size:
        name = "test_share" if val_size else "val_share"
        raise InputError(f"split.{name} is less than one of the {rows} rows; raise it")
    ends = [train_size, train_size + val_size]
    if params.method == "shuffle":
        train, val, test = np.split(np.random.RandomState(params.seed).permutation(rows), ends)
    elif params.method == "distinct":
        train, val, test = _cut(_shuffled(twin_keys(table), params.seed), ends, "rows")
    else:
        names = _by_columns(table, params)
        by_time = params.method == "time"
        keys = _times(table, names) if by_time else _shuffled(row_keys(table, names), params.seed)
        what = f"values of {', '.join(names)} (split.by)"
        if table.listings is not None:
            keys, what = _first_of_listing(keys, table.listings), f"first {what} of listings"
        train, val, test = _cut(keys, ends, what)
    return train, val, test


def hold_out(table: Table, share: float, seed: int) -> tuple[Array, Array]:
    """Positions of training and validation rows. Twins stay on one side."""
    end = len(table) - int(share * len(table))
    train, val = _cut(_shuffled(twin_keys(table), seed), [end], "rows")
    return train, val


def _by_columns(table: Table, params: SplitParams) -> list[str]:
    names = [clean_name(label) for label in params.by]
    if not names:
        raise InputError(f"split.method is {params.method}; name its column in split.by")
    for name in names:
        if name not in table.columns:
            raise InputError(f"split.by: '{name}' is not an input; {suggest(name, table.columns)}")
    return names


def _times(table: Table, names: list[str]) -> Array:
    column = table.columns[names[0]]
    if len(names) > 1 or column.values.dtype == object:
        raise InputError("split.method is time; name one date or number column in split.by")
    # A row without a time cannot be shown to be new, so it trains.
    times: Array = np.nan_to_num(believable(column.cells()), nan=-np.inf)
    return times


def _first_of_listing(keys: Array, listings: Array) -> Array:
    """Each row takes its listing's lowest key, which in time is the day it first appeared."""
    order = np.argsort(keys)
    _, first, members = np.unique(listings[order], return_index=True, return_inverse=True)
    lowest = np.empty_like(keys)
    lowest[order] = keys[order][first][members]
    return lowest


def _shuffled(keys: Array, seed: int) -> Array:
    return scramble(keys ^ scramble(np.array([seed + 1], np.uint64)))


def _cut(keys: Array, ends: list[int], what: str) -> list[Array]:
    """Parts in order of key, each ending as near its end as keeps equal keys together."""
    ordered = np.sort(keys)
    starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(starts) < len(ends):
        raise InputError(
            f"too few different {what} to split: found {len(starts) + bool(len(keys))}, "
            f"and {len(ends) + 1} parts need one each"
        )
    part = np.zeros(len(keys), np.uint8)
    for done, end in enumerate(ends, 1):
        choices = starts[: len(starts) - (len(ends) - done)]  # leave one for each later part
        best = int(np.abs(choices - end).argmin())
        part += keys >= ordered[choices[best]]
        starts = starts[best + 1 :]
    return [np.flatnonzero(part == index) for index in range(len(ends) + 1)]
