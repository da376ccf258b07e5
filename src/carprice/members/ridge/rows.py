"""Merge twins, so that leaving a row out leaves them out too."""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.data.keys import scramble
from carprice.data.table import Table
from carprice.data.twins import twin_keys


class Merged(NamedTuple):
    """For each merged row, the position of one of its rows, its mean log price and its weight.

    `members[i]` is the merged row that row i went into.
    """

    first: Array
    logs: Array
    weights: Array
    members: Array


def merge_rows(table: Table, logs: Array) -> Merged:
    """Twins share what the inputs leave out, so n different prices count as √n rows."""
    keys = twin_keys(table)
    _, first, members = np.unique(keys, return_index=True, return_inverse=True)
    if table.listings is not None:  # any copy speaks for its listing, or all would have one date
        drawn = np.argsort(scramble(table.row_numbers.astype(np.uint64)))
        first = drawn[np.unique(members[drawn], return_index=True)[1]]
    _, distinct = np.unique(keys + table.prices.view(np.uint64), return_index=True)
    weights = table.row_weights()
    sums = np.bincount(members, weights)
    counted = np.sqrt(np.bincount(members[distinct])) * (sums / np.bincount(members))
    return Merged(first, np.bincount(members, weights * logs) / sums, counted, members)
