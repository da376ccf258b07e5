"""Whether a file is an earlier one corrected, or another month's that only has the same name."""

import numpy as np

from carprice.base.columns import Array
from carprice.base.ordered import is_among
from carprice.base.params import DataParams
from carprice.cells.text import clean_name
from carprice.data.joining.join import join_files
from carprice.data.keys import row_keys
from carprice.data.table import Table
from carprice.data.twins import is_coarse
from carprice.data.values.convert import as_text
from carprice.files.raw import RawTable

MOSTLY = 0.8


def is_correction(old: RawTable, new: RawTable, params: DataParams) -> bool:
    """Whether nothing is lost with the old file, but for what its sender meant to take back.

    That is so if its rows are all there again, if they mostly are and no other is, or if the two
    files mostly agree line by line. One cell of a row may differ, unless it is the date.
    """
    raw = join_files({old.source: old, f"the new {old.source}": new}, params).raw
    inputs = [clean_name(name) for name, kind in params.columns.items() if kind != "ignore"]
    inputs = [name for name in inputs if name in raw.positions]
    columns = {
        name: as_text(raw.column(name))
        for name in [*inputs, raw.find(params.target, "data.target")]
    }
    table, end = Table(columns, raw.row_numbers, np.zeros(len(raw))), len(old)
    keys = row_keys(table)
    if end == len(new) and np.mean(keys[:end] == keys[end:]) >= MOSTLY:
        return True
    if is_coarse(table.take(slice(end)), row_keys(table, inputs)[:end]):  # equal rows prove nothing
        return np.array_equal(keys[:end], keys[end : 2 * end])
    found: Array = np.zeros(len(table), bool)
    for name in columns.keys() - {clean_name(params.date)}:
        rest = keys - row_keys(table, [name])
        found[:end] |= is_among(rest[:end], np.sort(rest[end:]))
        found[end:] |= is_among(rest[end:], np.sort(rest[:end]))
    return bool(found[:end].all() or (found[end:].all() and found[:end].mean() >= MOSTLY))
