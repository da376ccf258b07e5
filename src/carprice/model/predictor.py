"""A saved model's arithmetic: log prices, their spread, and each column's share of them."""

from collections.abc import Iterator

import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.data.table import Table
from carprice.features.encoder import CACHED_ROWS, EncodedRows, Encoder
from carprice.features.feature import total
from carprice.members.member import Attribution
from carprice.model.ranges import Novelty
from carprice.model.results import Prices
from carprice.model.saved import SavedModel


class Predictor:
    """Works on typed rows. `fields` are the inputs that some feature reads."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved, self._members, ranges = saved, saved.members, saved.ranges
        noise = np.array(ranges.noise) if ranges else None
        self.encoder = Encoder(saved.spec, saved.ridge.weights, noise)
        self._novelty = Novelty(self.encoder.layout, ranges.block_variances if ranges else {})
        self.fields = saved.spec.fields(saved.schema)

    def logs(self, table: Table) -> Array:
        """Log prices, (rows,)."""
        logs = np.empty(len(table))
        for rows in self._encode(table):
            logs[rows.positions] = self._logs(rows)
        return logs

    def spread(self, table: Table) -> tuple[Array, Array]:
        """Log prices, and their variance up to the ranges' `multiple` or NaN. Both are (rows,)."""
        if not (ranges := self.saved.ranges):
            return self.logs(table), np.full(len(table), np.nan)
        logs, variance = np.empty((2, len(table)))
        for rows in self._encode(table):
            noise = (total(rows.noises) + ranges.noise[0]).clip(*ranges.noise_limits)
            logs[rows.positions] = self._logs(rows)
            variance[rows.positions] = np.exp(2 * noise) + self._novelty.of(rows)
        for name, extra in ranges.gap_variances.items():
            column = table.columns[name]
            variance += (is_gap(column.values) * extra).take(column.codes)
        return logs, variance

    def prices(self, table: Table) -> Prices:
        """Each row's price and range."""
        logs, variance = self.spread(table)
        half = np.sqrt(variance) * (self.saved.ranges.multiple if self.saved.ranges else 1)
        to_price = self.saved.spec.to_price
        return Prices(to_price(logs), np.maximum(to_price(logs - half), 0), to_price(logs + half))

    def attribute(self, table: Table) -> Attribution:
        """The blend of the members' reasons, for a few rows, before the price limits."""
        (rows,) = self.encoder.encode(table)
        found = {name: member.attribute(rows) for name, member in self._members.items()}
        mix, is_unseen = self.saved.blend.mix, self.saved.blend.is_unseen(rows)
        effects = {
            field.name: mix(
                {n: a.effects.get(field.name, 0.0) for n, a in found.items()}, is_unseen
            )
            for field in self.fields
        }
        return Attribution(mix({name: a.typical for name, a in found.items()}, is_unseen), effects)

    def _logs(self, rows: EncodedRows) -> Array:
        blend, (low, high) = self.saved.blend, self.saved.log_limits
        predicted = {name: member.predict(rows) for name, member in self._members.items()}
        logs: Array = np.minimum(np.maximum(blend.mix(predicted, blend.is_unseen(rows)), low), high)
        return logs

    def _encode(self, table: Table) -> Iterator[EncodedRows]:
        """Like rows take like branches, so sorting them by the key halves the trees' time."""
        layout, key = self.encoder.layout, self.saved.blend.key
        if len(table) <= CACHED_ROWS or not self.saved.boosters or key is None:
            return self.encoder.encode(table)
        column = table.columns[layout.variables[layout.variable_rows[key]].column]
        return self.encoder.encode(table, np.argsort(column.codes, kind="stable"))
