"""What the training rows were like, from the best account of them that is at hand."""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.data.schema import Field
from carprice.data.table import Table, sample
from carprice.features.curves import RUN_ON
from carprice.model import PriceModel

COMPARED_ROWS = 20_000
# The share of rows that is allowed for where the account cannot tell.
UNTOLD_RARE, UNTOLD_COMMON, UNTOLD_MOST = 0.05, 0.3, 0.9
FEW_LEVELS = 20
MOVED_EFFECT = 0.25  # of its spread in training


def is_new(model: PriceModel, of: Field, values: Array) -> Array:
    """Which typed values are new to the model. Later dates are to be expected, so they are not."""
    if limits := model.saved.facts[of.name].limits:
        margin = RUN_ON * (limits[1] - limits[0])
        outside: Array = (values < limits[0] - margin) | (values > limits[1] + margin)
        return outside & (values < limits[0]) if of.kind == "date" else outside
    listed = [f for f in model.saved.spec.features if f.column == of.name and f.choices()]
    if not listed:
        return np.zeros(len(values), bool)
    return np.array([bool(value and listed[-1].unseen(value)) for value in values.tolist()], bool)


class Usual(NamedTuple):
    """Rows that stand for `weights` training rows each, out of `total`.

    They are the comparables, which `are_real`, or else the typical rows of the pools in model.json.
    A model that has neither, such as the course's on its own, has no `rows`.
    """

    model: PriceModel
    rows: Table | None
    weights: Array
    total: int
    are_real: bool = False

    @classmethod
    def of(cls, model: PriceModel, fitted: Table | None) -> "Usual":
        """`fitted` are the comparables, if they have travelled with the model."""
        if fitted is not None:
            rows = sample(fitted, COMPARED_ROWS)
            return cls(model, rows, np.ones(len(rows)), len(fitted), are_real=True)
        if pools := model.saved.pools:
            counts = pools.counts.array.astype(float)
            return cls(model, pools.typical_rows(), counts, int(counts.sum()))
        return cls(model, None, np.empty(0), 0)

    def numbers(self, name: str) -> Array:
        """A column's numbers in order, without its gaps. There are none but those of real rows."""
        cells = self.rows.columns[name].cells() if self.rows and self.are_real else np.empty(0)
        return np.sort(cells[~np.isnan(cells)])

    def gap_share(self, field: Field, seen: Table) -> float:
        """The most rows that a normal file leaves blank in this column. `seen` are some of its."""
        if self.rows is None:
            # Most may have been blank in training. Then the column's mean effect is still 0.
            spread = self.model.saved.facts[field.name].importance
            move = abs(self.effects(seen, field.name).mean())
            is_moved = move > spread * max(MOVED_EFFECT, 4 / len(seen) ** 0.5)
            return UNTOLD_COMMON if is_moved else UNTOLD_MOST
        pools, column = self.model.saved.pools, self.rows.columns[field.name]
        share = self._share(is_gap(column.values)[column.codes])
        # A pool shows its commonest value, and so hides scattered blanks.
        if pools and not self.are_real:
            share += UNTOLD_COMMON if field.name in pools.common_blanks else UNTOLD_RARE
        return min(share, 1)

    def new_share(self, field: Field) -> float:
        """The most rows of a normal file that have a new value in this column.

        A new row is about as likely to bring a new level as an old row was to be alone in its own
        (Good and Turing), and those rows are no more than the levels.
        """
        own = [
            feature for feature in self.model.saved.spec.features if feature.column == field.name
        ]
        levels = max((len(feature.choices()) for feature in own), default=0)
        is_cut = any(feature.describe_unseen() for feature in own)
        if self.rows is None:
            return 1.0 if is_cut or levels > FEW_LEVELS else UNTOLD_RARE
        column = self.rows.columns[field.name]
        cut_off = self._share(is_new(self.model, field, column.values)[column.codes])
        if is_cut and not self.are_real:  # levels beyond the top K are seldom a pool's commonest
            cut_off += UNTOLD_COMMON
        return min(cut_off + levels / self.total, 1)

    def effects(self, table: Table, name: str) -> Array:
        """A column's effect on each row's log price, (rows,). In training its mean was 0."""
        market = self.model.saved.market
        return self.model.predictor.whole.ridge_effects(
            market.for_members(table) if market else table
        )[name]

    def _share(self, rows: Array) -> float:
        return float(np.average(rows, weights=self.weights))
