"""What model.json keeps of the training rows in order to average over unknown fields.

It is sums over all the rows, and means over *pools* of at least three similar ones: never a row.
Each row is described by its *basis* x, centred, and by its *effects* e: what the ridge credits to
each studied field, and last what is left of its log price, so that they add up to it less `centre`.
"""

import msgspec
import numpy as np

from carprice.base.columns import Array, Column, object_array
from carprice.base.packed import Packed
from carprice.data.table import Table
from carprice.model.unknown.basis import LevelVectors, Ramps
from carprice.model.unknown.blanks import CommonBlank


class TypicalValues(msgspec.Struct, frozen=True):
    """A column with a row for each pool: its mean number, or its commonest level."""

    values: list[str | float | None]
    codes: Packed

    def column(self) -> Column:
        """As a typed column."""
        is_text = isinstance(self.values[0], str)
        values = object_array(self.values) if is_text else np.array(self.values, float)
        return Column(values, self.codes.array.astype(np.intp))


class Pools(msgspec.Struct, frozen=True):
    """Arrays of pools have one column for each, cheapest first."""

    shares: dict[str, float]  # of each studied field, in the spread of the effects
    bases: list[Ramps | LevelVectors]
    widths: list[int]  # of the bases
    centre: float
    basis_means: Packed
    moments: Packed  # the sum over rows of [x, e]'[x, e]
    precisions: Packed  # the weight of each part of x in the squared distance to a pool
    prior: float  # the rows' worth of weight that the regression keeps against the pools
    counts: Packed  # of rows, by pool
    means: Packed  # of [x, e], by pool
    spreads: Packed  # the standard deviations of e inside each pool
    typical: dict[str, TypicalValues] = {}
    typical_effects: Packed | None = None  # e of the whole model's price for those values
    common_blanks: dict[str, CommonBlank] = {}
    settles: dict[str, list[str]] = {}  # by category, the fields that its level fixes

    def typical_rows(self) -> Table:
        """One row for each pool."""
        columns = {name: typical.column() for name, typical in self.typical.items()}
        return Table(columns, self.counts.array, self.counts.array)

    def owners(self) -> Array:
        """The place of each part of x among the studied fields."""
        fields = list(self.shares)
        return np.repeat([fields.index(basis.column) for basis in self.bases], self.widths)

    def is_directed(self) -> Array:
        """Which parts of x belong to a directed number."""
        return np.repeat([bool(basis.direction) for basis in self.bases], self.widths)
