"""What the training rows were like, from the best account of them that is at hand."""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.data.schema import Field
from carprice.data.table import Table, sample
from carprice.evaluation.drift.tally import is_new
from carprice.model import PriceModel

COMPARED_ROWS = 20_000
# The share of rows that is allowed for where the account cannot tell.
UNTOLD_RARE, UNTOLD_COMMON = 0.05, 0.3
FEW_LEVELS = 20


class Usual(NamedTuple):
    """Rows that stand for `weights` training rows each, out of `total`.

    They are the comparables, or else the typical rows of the pools in model.json. A model that
    has neither, such as the course's on its own, has no `rows`.
    """

    model: PriceModel
    rows: Table | None
    weights: Array
    total: int

    @classmethod
    def of(cls, model: PriceModel, fitted: Table | None) -> "Usual":
        """`fitted` are the comparables, if they have travelled with the model."""
        if fitted is not None:
            rows = sample(fitted, COMPARED_ROWS)
            return cls(model, rows, np.ones(len(rows)), len(fitted))
        if pools := model.saved.pools:
            counts = pools.counts.array.astype(float)
            return cls(model, pools.typical_rows(), counts, int(counts.sum()))
        return cls(model, None, np.empty(0), 0)

    def gap_share(self, field: Field) -> float:
        """The most rows that a normal file leaves blank in this column."""
        if self.rows is None:
            return UNTOLD_COMMON
        pools, column = self.model.saved.pools, self.rows.columns[field.name]
        share = self._share(is_gap(column.values)[column.codes])
        # A pool shows its commonest value, and so hides scattered blanks.
        if pools and self.weights.max() > 1:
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
        if self.rows is None:
            is_open = levels > FEW_LEVELS or any(feature.describe_unseen() for feature in own)
            return 1.0 if is_open else UNTOLD_RARE
        column = self.rows.columns[field.name]
        cut_off = self._share(is_new(self.model, field, column.values)[column.codes])
        return min(cut_off + levels / self.total, 1)

    def effects(self, table: Table, name: str) -> Array:
        """A column's effect on each row's log price, (rows,). In training its mean was 0."""
        market = self.model.saved.market
        return self.model.predictor.whole.ridge_effects(
            market.for_members(table) if market else table
        )[name]

    def _share(self, rows: Array) -> float:
        return float(np.average(rows, weights=self.weights))
