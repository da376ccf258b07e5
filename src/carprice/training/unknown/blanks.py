"""Learn in which columns a blank is a value, and beside which levels it never is."""

from collections.abc import Collection

import numpy as np

from carprice.base.columns import Array, Column, is_gap, value_counts
from carprice.data.table import Table
from carprice.model.unknown.blanks import CommonBlank

COMMON_SHARE = 0.05
MAX_TELLERS = 20
BY_CHANCE = 0.01


def learn_common_blanks(table: Table, filled: Collection[str]) -> dict[str, CommonBlank]:
    """By column. The `filled` ones count as common, because the user has said what a gap is."""
    tellers = [name for name, c in table.columns.items() if c.values.dtype == object][:MAX_TELLERS]
    found = {name: CommonBlank() for name in table.columns if name in filled}
    for name, column in table.columns.items():
        is_blank = is_gap(column.values).take(column.codes)
        if name not in filled and is_blank.mean() >= COMMON_SHARE:
            never = {n: _never_blank(table.columns[n], is_blank) for n in tellers if n != name}
            rows = {n: value_counts(table.columns[n]) @ never[n] for n in never}
            best = max(filter(rows.get, rows), key=rows.__getitem__, default=None)
            levels = table.columns[best].values[never[best]].tolist() if best else []
            found[name] = CommonBlank(best, levels)
    return found


def _never_blank(teller: Column, is_blank: Array) -> Array:
    """Which levels had so many rows, and so few blanks, that a blank beside them is no value."""
    rows, blanks = value_counts(teller), np.bincount(teller.codes, is_blank, len(teller.values))
    never: Array = (blanks <= BY_CHANCE * rows) & ((1 - is_blank.mean()) ** rows < BY_CHANCE)
    return never & ~is_gap(teller.values)
