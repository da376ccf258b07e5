"""Training, validation and test rows.

In a random split, a row's side follows from a hash of its own values, so it stays when rows are
added. No price is part of that hash, except in a coarse table, whose rows differ in nothing else.
"""

from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.base.params import SplitParams
from carprice.cells.text import clean_name
from carprice.data.history import believable
from carprice.data.keys import first_of_listings, listing_keys, occurrences, row_keys, scramble
from carprice.data.table import Table
from carprice.data.twins import has_twins, twin_keys

FAR_OFF = 2  # times more or fewer rows than a part's share
MAX_NUDGE = 0.05  # a tiny first table must not set the shares of all later ones


def split_rows(table: Table, params: SplitParams) -> tuple[Array, Array, Array]:
    """Positions of the training, validation and test rows."""
    rows, ends = len(table), _ends(len(table), params)
    if params.method == "shuffle":
        train, val, test = np.split(np.random.RandomState(params.seed).permutation(rows), ends)
    elif params.method == "distinct":
        train, val, test = _cut_at_shares(_thing_keys(table, params), params, ends, "rows")
    else:
        names = _by_columns(table, params)
        what = f"values of {', '.join(names)} (split.by)"
        what = what if table.listings is None else f"first {what} of listings"
        if params.method == "time":
            train, val, test = _cut(_first_times(table, names), ends, what)
        else:
            keys = row_keys(table, names)
            keys = keys if table.listings is None else first_of_listings(keys, table.listings)
            train, val, test = _cut_at_shares(keys, params, ends, what)
    return train, val, test


def with_exact_shares(table: Table, params: SplitParams) -> SplitParams:
    """With the `nudges` that cut a distinct split of this table at exactly its shares.

    They are written down once. To cut each later table exactly would move old rows.
    """
    keys, nudges = _shuffled(_thing_keys(table, params), params.seed), []
    parts = _cut(keys, _ends(len(table), params), "rows")
    for point, (below, above) in zip(_points(params), pairwise(parts), strict=True):
        low, high = keys[below].max() / 2.0**64 - point, keys[above].min() / 2.0**64 - point
        shortest = (round(float(low + high) / 2, digits) + 0.0 for digits in range(17))
        nudge = next((nudge for nudge in shortest if low < nudge < high), 0.0)
        nudges.append(nudge if abs(nudge) <= MAX_NUDGE else 0.0)
    return replace(params, nudges=nudges)


def hold_out(table: Table, share: float, seed: int) -> tuple[Array, Array]:
    """Positions of training and validation rows. Twins stay on one side."""
    end = len(table) - int(share * len(table))
    train, val = _cut(_shuffled(twin_keys(table), seed), [end], "rows")
    return train, val


def _ends(rows: int, params: SplitParams) -> list[int]:
    """How many rows lie before each of the two cuts."""
    val_size, test_size = int(params.val_share * rows), int(params.test_share * rows)
    if params.val_share + params.test_share >= 1:
        raise InputError("split.val_share and split.test_share leave no training rows; lower them")
    if not val_size or not test_size:
        name = "test_share" if val_size else "val_share"
        raise InputError(f"split.{name} is less than one of the {rows} rows; raise it")
    return [rows - val_size - test_size, rows - test_size]


def _points(params: SplitParams) -> Array:
    return np.array([1 - params.val_share - params.test_share, 1 - params.test_share])


def _by_columns(table: Table, params: SplitParams) -> list[str]:
    names = [clean_name(label) for label in params.by]
    if not names:
        raise InputError(f"split.method is {params.method}; name its column in split.by")
    for name in names:
        if name not in table.columns:
            remedy = f"set split.method to distinct, or {suggest(name, table.columns)}"
            raise InputError(f"split.by: '{name}' is not an input; {remedy}")
    return names


def _thing_keys(table: Table, params: SplitParams) -> Array:
    """A hash that twins share. Rows that are no twins are told apart by price, in any order."""
    keys = listing_keys(table)
    is_auto = params.twins == "auto" or table.listings is not None
    if has_twins(table, keys) if is_auto else params.twins == "together":
        return keys
    keys = keys + scramble(table.prices.view(np.uint64))
    apart: Array = keys + scramble(occurrences(keys))
    return apart


def _first_times(table: Table, names: list[str]) -> Array:
    """Each row's time, which for a relisting is the day that the thing first appeared."""
    column = table.columns[names[0]]
    if len(names) > 1 or column.values.dtype == object:
        raise InputError("split.method is time; name one date or number column in split.by")
    # A row without a time cannot be shown to be new, so it trains.
    times: Array = np.nan_to_num(believable(column.cells()), nan=-np.inf)
    if table.listings is not None:
        order = np.argsort(times)
        times[order] = first_of_listings(times[order], table.listings[order])
    return times


def _shuffled(keys: Array, seed: int) -> Array:
    return scramble(keys ^ scramble(np.array([seed + 1], np.uint64)))


def _cut_at_shares(keys: Array, params: SplitParams, ends: list[int], what: str) -> list[Array]:
    """Cut the range of the hash at fixed points, unless too few keys leave a part far off."""
    keys = _shuffled(keys, params.seed)
    points = _points(params) + np.multiply(params.nudges, params.method == "distinct")
    part = np.searchsorted(np.sort(points), keys / 2.0**64, side="right")
    sizes = np.bincount(part, minlength=3) / np.diff([0, *ends, len(keys)])
    if sizes.min() < 1 / FAR_OFF or sizes.max() > FAR_OFF:
        return _cut(keys, ends, what)
    return [np.flatnonzero(part == index) for index in range(3)]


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
