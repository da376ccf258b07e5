"""Prices that are no prices, such as the 1 of a seller who wants to be called.

A price is judged against what its row's inputs explain, never against the other prices, so a cheap
part among dear machines stays. The more it looks like a filler, the less it has to miss by.
"""

import re
from collections import Counter
from math import log

import numpy as np

from carprice.audit.rough import MEDIAN_TO_SPREAD, bins_of, explain
from carprice.base.columns import Array, Column
from carprice.data.keys import first_rows, repeat_keys
from carprice.data.table import Table, sample_rows

MIN_ROWS = 20
# How far off a price must be, as a factor and in spreads of the errors.
FILLER_MISS, REPEATED_MISS, ANY_MISS = (4, 6), (8, 6), (200, 8)
REPEATED_FILLER_MISS = (1.3, 3)
REPEATS, REPEATED_SHARE = 3, 0.0005
PEER_SHARE = 0.75
OTHER_GOODS = 30  # times cheaper or dearer
SAMPLE_ROWS = 10_000
_DIGITS = "1234567890"
FILLERS = np.array(
    [0.01, 0.1, 1]
    + [int(run[:size]) for run in (_DIGITS, "987654321") for size in range(3, 11)]
    + [int(digit * size) for digit in _DIGITS[:9] for size in range(3, 13)]
)
_WORD = re.compile(r"[^\W\d_]{2,}")


def is_filler(prices: Array) -> Array:
    """Which prices are typed to fill a box: 1, 1234, 99999. Many of these are honest too."""
    return np.isin(prices, FILLERS)


def find_placeholders(table: Table) -> Array:
    """The positions of the rows whose price is a placeholder."""
    keys = repeat_keys(table)  # a copy neither adds to a price's repeats nor vouches for it
    firsts = first_rows(keys)
    if len(firsts) < MIN_ROWS:
        return np.arange(0)
    return np.flatnonzero(np.isin(keys, keys[firsts[_judge(table.take(firsts))]]))


def _judge(table: Table) -> Array:
    """Whether each row's price is a placeholder."""
    fillers = is_filler(table.prices)
    logs = np.log(table.prices)
    errors = explain(table.columns, logs, ~fillers).errors
    misses = np.abs(errors)
    usual = _usual_miss(logs - errors, misses, ~fillers | (fillers.mean() > 0.5))

    def beyond(factor: float, spreads: float) -> Array:
        return (misses > log(factor)) & (misses > spreads * usual)

    found = beyond(*ANY_MISS) | (fillers & beyond(*FILLER_MISS))
    found |= _mostly(table.prices, beyond(*REPEATED_MISS))
    found |= _mostly(table.prices, fillers & beyond(*REPEATED_FILLER_MISS))
    for sign in (-1, 1):
        side = sign * errors > 0
        if len(rows := np.flatnonzero(found & side)):
            # Rows that miss the same way, and those that are as cheap or dear with good reason.
            outward = sign * logs
            start = min(np.median((outward - misses)[rows]), np.median(outward))
            halfway = max((np.median(outward[rows]) - start) / 2, log(OTHER_GOODS))
            alike = side & (found | beyond(*FILLER_MISS)) | (outward - start > halfway)
            found[rows[_have_a_cause(table, rows, alike, fillers[rows])]] = False
    return found


def _usual_miss(expected: Array, misses: Array, ordinary: Array) -> Array:
    """The errors' spread for each row. Parts may vary far more in price than machines do."""
    rows = np.flatnonzero(ordinary)
    rows = rows[sample_rows(len(rows), SAMPLE_ROWS)]
    bands = (expected - expected.min()).astype(np.intp)
    medians = np.full(bands.max() + 1, np.median(misses[rows]))
    for band in range(len(medians)):
        near = misses[rows[np.abs(bands[rows] - band) <= 1]]
        if len(near) >= REPEATS:
            medians[band] = max(medians[band], np.median(near))
    usual: Array = MEDIAN_TO_SPREAD * medians[bands]
    return usual


def _mostly(prices: Array, far: Array) -> Array:
    """The `far` rows whose price is repeated, and is far on most of the rows that have it."""
    values, counts = np.unique(prices[far], return_counts=True)
    is_repeated = counts >= max(REPEATS, REPEATED_SHARE * len(prices))
    values, counts = values[is_repeated], counts[is_repeated]
    everywhere = np.unique(prices[np.isin(prices, values)], return_counts=True)[1]
    found: Array = far & np.isin(prices, values[2 * counts > everywhere])
    return found


def _have_a_cause(table: Table, rows: Array, alike: Array, are_fillers: Array) -> Array:
    """For each of `rows`, whether it has a level, a range or a word that marks the `alike` rows.

    The rough fit takes a few parts among machines for wild prices. What they share clears them.
    """
    # So many rows that chance would hardly bring them together. An odd price needs fewer.
    least = 1 + np.ceil(log(0.002) / log(min(alike.mean(), 0.5)))
    needed = np.where(are_fillers, max(least, 3), max(least - 1, 2))
    cleared = np.zeros(len(rows), bool)
    for column in table.columns.values():
        bins = bins_of(column).cells()
        sizes = np.bincount(bins)
        witnesses = np.bincount(bins[alike], minlength=len(sizes))[bins[rows]]
        cleared |= witnesses >= np.maximum(needed, PEER_SHARE * sizes[bins[rows]])
        if column.values.dtype != object:
            cleared |= _lie_apart(column, rows, alike)
            continue
        if (sizes == 1).sum() < 0.02 * len(table):  # the only one of its kind, where few are
            cleared |= (sizes[bins[rows]] == 1) & ~are_fillers
        cleared |= _word_witnesses(column, rows, alike) >= needed
    return cleared


def _lie_apart(column: Column, rows: Array, alike: Array) -> Array:
    """Whether each row's number is well outside those of all ordinary rows."""
    others, own = column.values[column.codes[~alike]], column.values[column.codes[rows]]
    low, high = np.fmin.reduce(others, initial=np.nan), np.fmax.reduce(others, initial=np.nan)
    apart: Array = (own < low - abs(low) / 2) | (own > high + abs(high))
    return apart


def _word_witnesses(column: Column, rows: Array, alike: Array) -> Array:
    """For each of `rows`, the most `alike` rows that share a word which others seldom have."""

    def words(positions: Array) -> list[set[str]]:
        return [set(_WORD.findall(text)) for text in column.values[column.codes[positions]]]

    others = np.flatnonzero(~alike)
    drawn = others[sample_rows(len(others), SAMPLE_ROWS)]
    inside, outside = (Counter(w for found in words(p) for w in found) for p in (alike, drawn))
    scale = len(others) / max(len(drawn), 1)
    marks = {w: n for w, n in inside.items() if n >= PEER_SHARE * (n + scale * outside[w])}
    return np.array([max((marks.get(w, 0) for w in found), default=0) for found in words(rows)])
