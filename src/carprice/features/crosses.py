"""Give a spec its crosses: the pairs of levels that occur together in some rows."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.data.table import Table
from carprice.features.design import Design, Layout
from carprice.features.spec import Atom, Cross, Spec

MAX_CELLS = 1_000_000


def pair(left: Atom, right: Atom, left_row: Array, right_row: Array) -> tuple[Array, Array]:
    """Each row's key and value in the cross of two atoms. A row lacking a level has value 0."""
    key, value = np.zeros(len(left_row), np.intp), np.ones(len(left_row))
    for atom, row in (left, left_row), (right, right_row):
        if atom.levels:
            key = key * (atom.levels + 1) + row.astype(np.intp)
        value = value * (row > 0 if atom.levels else row)
    return key, value


def with_crosses(spec: Spec, table: Table, pairs: Sequence[tuple[str, str]]) -> Spec:
    """Past MAX_CELLS in all, the rarest cells are left out, which bounds the model's size."""
    spec = replace(spec, crosses=[])
    if not pairs:
        return spec
    design = Design(Layout(spec), table)
    atoms = {atom.name: atom for atom in design.layout.atoms}
    cells = {}
    for left, right in pairs:
        for name in {left, right} - atoms.keys():
            raise InputError(f"features.crosses: '{name}' is not a feature; {suggest(name, atoms)}")
        key, value = pair(atoms[left], atoms[right], design.atom(left), design.atom(right))
        cells[left, right] = np.unique(key[value != 0], return_counts=True)
    counts = np.sort(np.concatenate([count for _, count in cells.values()]))
    too_rare = counts[-MAX_CELLS - 1] if len(counts) > MAX_CELLS else 0
    crosses = [Cross(*names, keys[n > too_rare].tolist()) for names, (keys, n) in cells.items()]
    return replace(spec, crosses=[cross for cross in crosses if cross.keys])
