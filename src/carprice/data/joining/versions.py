"""Rows that a later file brings again. Repeats inside one file are never touched.

Rows are matched by their id where that can be believed, and otherwise by their inputs and price.
The latest version is the one with the latest date, and among those the one in the last file.
"""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, is_gap
from carprice.base.ordered import is_among
from carprice.data.keys import occurrences, row_keys, scramble
from carprice.data.table import Table
from carprice.data.twins import is_coarse

AGREEMENT = 0.4  # Cohen's kappa, between the rows that share an id
RUN = 8  # rows
CHANCE_REPEATS = 0.002


class Versions(NamedTuple):
    """For each row, the position of the row that replaces it, or else its own, (rows,).

    `reused` are the files, by position, that give earlier files' ids to other things.
    """

    latest: Array
    reused: list[int]


def find_versions(table: Table, ids: Column | None, date: str) -> Versions:
    """Which rows came again in a table of several files, whose columns repeat no value.

    `ids` name its rows, if anything does, and `date` is the input that dates them, or "".
    """
    rows, files = np.arange(len(table)), table.file_places()
    latest, is_named, reused = rows.copy(), np.zeros(len(table), bool), np.arange(0)
    if ids is not None:
        latest, reused = _by_id(table, files, ids, date)
        is_named = ~is_gap(ids.values)[ids.codes] & ~np.isin(files, reused)
    is_left, inputs = latest == rows, row_keys(table)
    keys = inputs + scramble(table.prices.view(np.uint64))
    # With few inputs and round prices, two sales are often equal, and only a run is evidence.
    repeats = np.mean(occurrences(keys + scramble(files.astype(np.uint64))) > 0)
    if not (repeats > CHANCE_REPEATS and is_coarse(table, inputs)):
        left = np.flatnonzero(is_left & is_among(keys, np.sort(keys[~is_named])))
        latest[left] = left[_last_copies(keys[left], files[left])]
    in_runs = _by_runs(table, files)
    latest = np.where((latest == rows) & is_left[in_runs], in_runs, latest)
    return Versions(latest, reused.tolist())


def _last_copies(keys: Array, files: Array) -> Array:
    """Each row's last copy. The second of two equal rows in a file is a copy of a second only."""
    keys = keys + scramble(occurrences(keys + scramble(files.astype(np.uint64))))
    _, last, members = np.unique(keys[::-1], return_index=True, return_inverse=True)
    copies: Array = (len(keys) - 1 - last[members])[::-1]
    return copies


def _by_runs(table: Table, files: Array) -> Array:
    """Rows sent again in their old order, even under new ids or with a column less."""
    latest = np.arange(len(table))
    if len(table) <= RUN:
        return latest
    present = np.bincount(files) > 0
    names = [
        name
        for name, column in table.columns.items()
        if np.bincount(files, ~is_gap(column.values)[column.codes])[present].all()
    ]
    keys = row_keys(table, names) + scramble(table.prices.view(np.uint64))
    count = len(keys) - RUN + 1
    runs, changes = keys[:count].copy(), np.zeros(count, np.uint8)
    for step in range(1, RUN):
        runs = scramble(runs) + keys[step : step + count]
        changes += keys[step : step + count] != keys[step - 1 : step - 1 + count]
    starts = np.flatnonzero((files[:count] == files[RUN - 1 :]) & (changes >= RUN // 2))
    copies = starts[_last_copies(runs[starts], files[starts])]
    for step in range(RUN):
        latest[starts + step] = np.maximum(latest[starts + step], copies + step)
    return latest


def _by_id(table: Table, files: Array, ids: Column, date: str) -> tuple[Array, Array]:
    """An id counts only between rows that are alike, in a file where most such rows are."""
    latest = np.arange(len(table))
    named = np.flatnonzero(~is_gap(ids.values)[ids.codes])
    order = named[np.argsort(ids.codes[named], kind="stable")]
    pairs = np.flatnonzero(np.diff(ids.codes[order].astype(np.int64)) == 0)
    old, new = order[pairs], order[pairs + 1]
    if not len(pairs):
        return latest, pairs
    agreement = _agreement(table, old, new, date)
    # In sorted files, row 14 is much like any other row 14. So is its neighbour.
    chance = _agreement(table, np.abs(old - 1), new, date)
    is_across = files[old] != files[new]
    found, expected, most = (
        np.bincount(files[new], share * is_across, files[-1] + 1)
        for share in (agreement, chance, 1)
    )
    is_reused = found - expected < AGREEMENT * (most - expected)
    is_first = np.ones(len(order), bool)
    is_first[pairs + 1] = (agreement < 0.5) | is_across & is_reused[files[new]]
    things = np.cumsum(is_first) - 1
    days = np.zeros(len(order))
    if date:  # a version without a date is as new as the one before it
        days = np.nan_to_num(table.columns[date].cells()[order])
        days = days[np.maximum.accumulate(np.arange(len(order)) * (is_first | (days > 0)))]
    ends = np.append(np.flatnonzero(is_first)[1:], len(order)) - 1
    winners = order[np.lexsort([order, days, things])[ends]][things]
    latest[order] = np.where(files[winners] == files[order], order, winners)
    return latest, np.flatnonzero(is_reused)


def _agreement(table: Table, old: Array, new: Array, date: str) -> Array:
    """The share of inputs in which each pair of rows agrees, of those that both rows have."""
    same, known = np.zeros((2, len(old)))
    for column in (column for name, column in table.columns.items() if name != date):
        one, other, is_known = column.codes[old], column.codes[new], ~is_gap(column.values)
        known += is_known[one] & is_known[other]
        same += is_known[one] & (one == other)
    return same / np.maximum(known, 1)
