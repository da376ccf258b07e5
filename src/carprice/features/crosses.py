"""Give a spec its crosses: the pairs of levels that occur together in some rows."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.features.feature import Variable
from carprice.features.spec import Cross, Spec

MAX_CELLS = 1_000_000


def pair(left: Variable, right: Variable, left_row: Array, right_row: Array) -> tuple[Array, Array]:
    """Each row's key and value in the cross of two variables. A row lacking a level has value 0."""
    key, value = np.zeros(len(left_row), np.intp), np.ones(len(left_row))
    for variable, row in (left, left_row), (right, right_row):
        if variable.levels:
            key = key * (variable.levels + 1) + row.astype(np.intp)
        value = value * (row > 0 if variable.levels else row)
    return key, value


def with_crosses(spec: Spec, table: Table, pairs: Sequence[tuple[str, str]]) -> Spec:
    """Past MAX_CELLS in all, the rarest cells are left out, which bounds the model's size."""
    spec = replace(spec, crosses=[])
    if not pairs:
        return spec
    design = Design(spec, table)
    known = {variable.name: variable for variable in design.layout.variables}
    cells = {}
    for left, right in pairs:
        for name in {left, right} - known.keys():
            raise InputError(f"features.crosses: '{name}' is not a feature; {suggest(name, known)}")
        key, value = pair(known[left], known[right], design.variable(left), design.variable(right))
        cells[left, right] = np.unique(key[value != 0], return_counts=True)
    counts = np.sort(np.concatenate([count for _, count in cells.values()]))
    too_rare = counts[-MAX_CELLS - 1] if len(counts) > MAX_CELLS else 0
    crosses = [Cross(*names, keys[n > too_rare].tolist()) for names, (keys, n) in cells.items()]
    return replace(spec, crosses=[cross for cross in crosses if cross.keys])
