"""Rows that show one thing again, although its date, its views or its price have changed.

Rows are sorted by their columns, from the one that moves the price most, which brings copies side
by side. Neighbours are then grouped by the columns in which they differ. Such a group is made of
relistings if those columns are mere bookkeeping, the other columns are too specific to coincide,
and the prices stay, fall, or move far less than two things' prices would.
"""

from collections.abc import Collection

import numpy as np

from carprice.audit.placeholders import is_filler
from carprice.audit.rough import explain, spread
from carprice.base.columns import Array, Column
from carprice.data.keys import code_keys
from carprice.data.table import Table
from carprice.data.twins import is_coarse

STUDIED_ROWS = 20_000
MIN_LISTINGS, MIN_PAIRS, MIN_SHARE = 40, 8, 0.005
MIN_COLUMNS = 3
PATTERNS, RARE = 12, 0.02
SLIGHT = 0.2  # of the spread of log prices: the most that bookkeeping moves them
FREE = 0.12  # Cohen's kappa between neighbours, under which a column changes at will
COMMON_PRICE = 0.05  # of rows
OWN = 0.8  # values for each listing, in a column that nearly names it
CROWDED = 0.2  # the share of listings that may coincide by chance
SAME_PRICE, FALLING = 0.3, 0.9  # shares of pairs
TINY_STEP, SMALL_STEP, LARGEST_CUT = 0.018, 0.05, 0.25  # in log price
TYING_GAP = 0.15  # between neighbouring log prices, at which any two similar things would tie
CLOSER = 0.55  # than the errors of two unrelated rows


def find_listing_columns(table: Table, dates: Collection[str]) -> list[str]:
    """The inputs that stay the same when a thing is listed again. Empty if nothing is."""
    if len(table) < MIN_LISTINGS or len(table.columns) < MIN_COLUMNS:
        return []
    table = _studied(table, dates)
    logs, names = np.log(table.prices), list(table.columns)
    explained = explain(table.columns, logs, ~is_filler(table.prices))
    ranked = sorted(names, key=lambda name: (name in dates, -explained.effect(name)))
    codes = np.array([table.columns[name].codes for name in names])
    order = np.lexsort([table.columns[name].codes for name in reversed(ranked)])
    pairs = np.sort([order[:-1], order[1:]], axis=0)
    differs = codes[:, pairs[0]] != codes[:, pairs[1]]
    is_new = differs.any(axis=0) | (logs[pairs[0]] != logs[pairs[1]])
    _, price, rows = np.unique(logs, return_inverse=True, return_counts=True)
    is_new &= rows[price[pairs[0]]] < max(COMMON_PRICE * len(logs), MIN_LISTINGS)  # ties by chance
    pairs, differs = pairs[:, is_new], differs[:, is_new]
    if len(differs.T) < MIN_PAIRS:
        return []

    chance = np.array([1 - np.sum((np.bincount(row) / len(row)) ** 2) for row in codes])
    is_date, scale = np.array([name in dates for name in names]), spread(logs - np.median(logs))
    is_slight = is_date | (np.array([*map(explained.effect, names)]) < SLIGHT * min(scale, 1))
    is_free = is_date | (differs.mean(axis=1) > (1 - FREE) * chance)
    is_text = np.array([column.values.dtype == object for column in table.columns.values()])
    unrelated = np.median(np.abs(explained.errors - np.roll(explained.errors, len(logs) // 3)))
    wander = min(SMALL_STEP, CLOSER * float(unrelated))
    patterns = np.where(differs[~is_slight].any(axis=0), 0, _keys(differs) | 1)
    found, first, counts = np.unique(patterns, return_index=True, return_counts=True)
    changing, relisted = np.zeros(len(names), bool), 0
    for at in np.argsort(-counts, kind="stable")[:PATTERNS]:
        pattern = differs[:, first[at]]
        if not found[at] or counts[at] < max(MIN_PAIRS, RARE * relisted):
            continue
        # Rows with equal inputs are twins already, unless the table looks coarse.
        is_possible = is_free[pattern].any() if pattern.any() else is_coarse(table, _keys(codes))
        stays = ~(changing | pattern)
        if not is_possible or stays.sum() < MIN_COLUMNS:
            continue
        listings = codes[stays][:, np.unique(_keys(codes[stays]), return_index=True)[1]]
        is_own = np.array([len(np.unique(row)) > OWN * len(row) for row in listings])
        # A name of its own proves nothing, as each line of a price list has one. A mileage does.
        is_name = is_own & is_text[stays]
        step = max(TINY_STEP, wander) if (is_own & ~is_name).any() else TINY_STEP
        times = [table.columns[names[place]] for place in np.flatnonzero(pattern & is_date)]
        if _are_specific(listings[~is_name], counts[at]) and _priced_as_one(
            logs, pairs[:, patterns == found[at]], times, step
        ):
            changing, relisted = ~stays, relisted + counts[at]
    if relisted < MIN_SHARE * len(table):
        return []
    return [name for name, changes in zip(names, changing, strict=True) if not changes]


def _studied(table: Table, dates: Collection[str]) -> Table:
    """A sample that holds all the copies of a listing or none, as they share its main inputs."""
    if len(table) <= STUDIED_ROWS:
        return table
    some = table.take(slice(None, None, len(table) // 2000))
    effects = explain(some.columns, np.log(some.prices), ~is_filler(some.prices)).effects
    main = [name for name in effects if name not in dates][:MIN_COLUMNS] or list(table.columns)
    keys = _keys(np.array([table.columns[name].codes for name in main]))
    rows = np.flatnonzero(keys <= np.partition(keys, STUDIED_ROWS)[STUDIED_ROWS])
    return table.take(rows[: 5 * STUDIED_ROWS])


def _keys(codes: Array) -> Array:
    return code_keys(codes, codes.shape[1])


def _are_specific(listings: Array, pairs: int) -> bool:
    """Whether `listings`, (inputs, listings), would seldom coincide if drawn column by column."""
    inputs, count = listings.shape
    shuffled = np.random.default_rng(0).permuted(listings, axis=1)
    by_chance = count - len(np.unique(_keys(shuffled)))
    return bool(
        inputs > 1 and count >= MIN_LISTINGS and by_chance < min(CROWDED * count, pairs / 3)
    )


def _priced_as_one(logs: Array, pairs: Array, times: list[Column], step: float) -> bool:
    """Prices stay, move by about `step` at most, or fall. `pairs` are positions, (2, pairs).

    The file's order tells the time if no date does.
    """
    steps = logs[pairs[1]] - logs[pairs[0]]
    moved, levels = steps != 0, np.unique(logs)
    # Two things' prices often tie as well, where prices are round.
    gaps = np.diff(levels, append=np.inf)[levels.searchsorted(logs[pairs[0]])]
    if 1 - moved.mean() >= min(SAME_PRICE + np.median(gaps) / TYING_GAP, FALLING):
        return True
    if (size := np.median(np.abs(steps[moved]))) <= step:
        return True
    waits = [np.diff(time.cells()[pairs], axis=0)[0] for time in times] or [1]
    falls = max((steps * wait < 0)[moved].mean() for wait in waits)
    return bool(size <= LARGEST_CUT and falls >= FALLING and moved.sum() >= MIN_PAIRS)
