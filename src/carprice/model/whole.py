"""The blend of the members, for rows that are taken as they are, gaps and all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.data.table import Table
from carprice.features.encoder import CACHED_ROWS, EncodedRows, Encoder
from carprice.features.feature import total
from carprice.members.member import Attribution
from carprice.model.ranges import Novelty, disagreement
from carprice.model.saved import SavedModel


class Estimate(NamedTuple):
    """Log prices, and the square of half their range in log space, or NaN. Both are (rows,)."""

    logs: Array
    squared_half: Array


class WholeModel:
    """`fields` are the inputs that some feature reads."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved, self._members, ranges = saved, saved.members, saved.ranges
        noise = np.array(ranges.noise) if ranges else None
        self.encoder = Encoder(saved.spec, saved.ridge.weights, noise)
        self._novelty = Novelty(self.encoder.layout, ranges.block_variances if ranges else {})
        self.fields = saved.spec.fields(saved.schema)

    def estimate(self, table: Table, with_range: bool = False) -> Estimate:
        """For typed rows."""
        logs, squares, ranges = np.empty(len(table)), np.empty(len(table)), self.saved.ranges
        for rows in self.encode(table):
            logs[rows.positions], squares[rows.positions] = self.estimate_rows(rows, with_range)
        if ranges and with_range:
            for name, variance in ranges.gap_variances.items():
                column = table.columns[name]
                squares += (is_gap(column.values) * variance * ranges.multiple**2)[column.codes]
        return Estimate(logs, squares)

    def estimate_rows(self, rows: EncodedRows, with_range: bool) -> Estimate:
        """For encoded rows, with nothing added for their gaps."""
        blend, ranges, (low, high) = self.saved.blend, self.saved.ranges, self.saved.log_limits
        predicted = {name: member.predict(rows) for name, member in self._members.items()}
        logs = np.minimum(np.maximum(blend.mix(predicted, blend.is_unseen(rows)), low), high)
        if not (ranges and with_range):
            return Estimate(logs, logs * np.nan)
        noise = (total(rows.noises) + ranges.noise[0]).clip(*ranges.noise_limits)
        variance = np.exp(2 * noise) + self._novelty.of(rows)
        variance += ranges.disagreement * disagreement(predicted, logs)
        return Estimate(logs, variance * ranges.multiple**2)

    def attribute(self, table: Table) -> Attribution:
        """The blend of the members' reasons, for a few rows, before the price limits."""
        (rows,) = self.encoder.encode(table)
        found = {name: member.attribute(rows) for name, member in self._members.items()}
        mix, is_unseen = self.saved.blend.mix, self.saved.blend.is_unseen(rows)
        effects = {
            f.name: mix({n: a.effects.get(f.name, 0.0) for n, a in found.items()}, is_unseen)
            for f in self.fields
        }
        return Attribution(mix({name: a.typical for name, a in found.items()}, is_unseen), effects)

    def ridge_effects(self, table: Table) -> dict[str, Array]:
        """Each field's effect in the ridge alone, (rows,)."""
        runs = [self.saved.ridge.attribute(rows).effects for rows in self.encoder.encode(table)]
        found = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        return {field.name: found.get(field.name, np.zeros(len(table))) for field in self.fields}

    def encode(self, table: Table) -> Iterator[EncodedRows]:
        """Like rows take like branches, so sorting them by the key halves the trees' time."""
        layout, key = self.encoder.layout, self.saved.blend.key
        if len(table) <= CACHED_ROWS or not self.saved.boosters or key is None:
            return self.encoder.encode(table)
        column = table.columns[layout.variables[layout.variable_rows[key]].column]
        return self.encoder.encode(table, np.argsort(column.codes, kind="stable"))
