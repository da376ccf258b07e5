"""How trees read a spec's variables."""

from collections.abc import Sequence

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.features.design import Design, Layout, chunks
from carprice.features.strength import strongest

BROAD_LEVELS = 64
MIN_LEVEL_ROWS = 5
MAX_INPUTS = 200  # each one slows every round


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    """A variable as it is, or looked up by its code. A code past the lookup's end is a gap."""

    variable: str
    lookup: list[float | None] | None = None


def learn_inputs(design: Design, y: Array, is_broad: bool) -> list[Input]:
    """Numbers and flags as they are. A level is its code if `is_broad`, or else its mean `y`."""
    inputs = []
    for variable in design.layout.variables:
        size = variable.levels + 1
        if variable.role in ("number", "flag"):
            inputs.append(Input(variable.name))
        elif variable.is_factor and not is_broad:
            codes = design.variable(variable.name).astype(np.intp)
            counts = np.bincount(codes, minlength=size)
            means = np.round(np.bincount(codes, y, size) / (counts + 2), 6)
            lookup = np.where(counts >= MIN_LEVEL_ROWS, means, np.nan)
            inputs.append(Input(variable.name, [None, *lookup[1:].tolist()]))
        elif variable.is_factor and variable.levels <= BROAD_LEVELS:
            inputs.append(Input(variable.name, [None, *map(float, range(variable.levels))]))
    kept = {
        e.variable for e in strongest(inputs, lambda e: design.variable(e.variable), y, MAX_INPUTS)
    }
    return [entry for entry in inputs if entry.variable in kept]


class InputReader:
    """Makes LightGBM's matrix. `rows` are the inputs' places among the layout's variables."""

    def __init__(self, inputs: Sequence[Input], layout: Layout) -> None:
        self.rows = np.array([layout.variable_rows[entry.variable] for entry in inputs], np.intp)
        lookups = {place: entry.lookup for place, entry in enumerate(inputs) if entry.lookup}
        self.looked_up = np.array(list(lookups), np.intp)
        self._ends = np.array([len(lookup) for lookup in lookups.values()], np.intp)[:, None]
        self._starts = np.cumsum(self._ends + 1, axis=0) - self._ends - 1
        self._lookups = np.array([v for found in lookups.values() for v in (*found, None)], float)

    def read(self, variables: Array) -> Array:
        """(rows, inputs), from (variables, rows)."""
        values = variables.take(self.rows, axis=0)
        codes = np.minimum(values.take(self.looked_up, axis=0).astype(np.intp), self._ends)
        values[self.looked_up] = self._lookups.take(codes + self._starts)
        return np.ascontiguousarray(values.T, np.float32)

    def matrix(self, design: Design) -> Array:
        """(rows, inputs) for all of a design's rows."""
        x = np.empty((design.height, len(self.rows)), np.float32)
        for rows in chunks(design.height):
            x[rows] = self.read(design.variables(rows))
        return x
