"""Learn which fields a category fixes, as a make does its popularity."""

from collections.abc import Collection

import numpy as np

from carprice.base.columns import Column
from carprice.data.keys import first_rows, row_keys
from carprice.data.table import Table

MAX_TELLERS = 8
MIN_REPEATS = 50  # rows after each level's first
MAX_EXCEPTIONS = 0.05  # further values, as a share of the levels or of those rows


def learn_settled(table: Table, names: Collection[str]) -> dict[str, list[str]]:
    """By category among these compact columns, the others that have one value in each level."""
    table = table.take(first_rows(row_keys(table)))
    tellers = [name for name in names if table.columns[name].values.dtype == object]
    found = {
        teller: [
            n for n in names if n != teller and _fixes(table.columns[teller], table.columns[n])
        ]
        for teller in tellers[:MAX_TELLERS]
    }
    return {teller: settled for teller, settled in found.items() if settled}


def _fixes(teller: Column, other: Column) -> bool:
    levels = np.count_nonzero(np.bincount(teller.codes))
    pairs = teller.codes.astype(np.intp) * len(other.values) + other.codes
    repeats, exceptions = len(pairs) - levels, len(first_rows(pairs)) - levels
    return bool(repeats >= MIN_REPEATS and exceptions <= MAX_EXCEPTIONS * min(repeats, levels))
