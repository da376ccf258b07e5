"""Which rows describe one and the same thing, so that holding out one must hold out all.

With many columns, rows with equal inputs are a repeat or a trim, and a new row will be unlike them.
With few, equal inputs are what a new row will have too. To keep those together would make every
held-out level unseen, and so teach the model to ignore its levels. Relistings that the
audit has found are twins in either case.
"""

import numpy as np

from carprice.base.columns import Array, value_counts
from carprice.data.keys import listing_keys, occurrences, scramble, unrepeated
from carprice.data.table import Table

FEW_COLUMNS, FEW_INPUTS = 2, 20
RARELY_NEW, NEARLY_ALWAYS_NEW = 0.15, 0.9


def twin_keys(table: Table) -> Array:
    """A hash for each row, (rows,), that twins share. In a coarse table no row has a twin."""
    keys = listing_keys(table)
    return keys if has_twins(table, keys) else keys + scramble(occurrences(keys))


def has_twins(table: Table, keys: Array) -> bool:
    """Whether rows with equal `keys`, which are `listing_keys`, are one thing."""
    return table.listings is not None or not is_coarse(table, keys)


def is_coarse(table: Table, keys: Array) -> bool:
    """Whether a new row is likely to have the inputs of an old one. `keys` are `row_keys`."""
    _, prices = np.unique(keys[unrepeated(table)], return_counts=True)
    # Good and Turing's estimate of the chance that a new row has inputs never seen before.
    new = (prices == 1).sum() / max(prices.sum(), 1)
    named = (column for column in table.columns.values() if column.values.dtype == object)
    levels = max((np.count_nonzero(value_counts(column)) for column in named), default=0)
    is_one_name = 2 * levels > len(prices) and new < NEARLY_ALWAYS_NEW
    is_small = len(table.columns) <= FEW_COLUMNS or len(prices) < FEW_INPUTS
    return bool(is_small or is_one_name or new < RARELY_NEW)
