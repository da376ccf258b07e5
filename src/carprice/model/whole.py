"""The blend of the members, for rows that are taken as they are, gaps and all."""

from collections.abc import Callable, Container
from functools import partial
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, code_type
from carprice.base.threads import WORKERS, in_threads
from carprice.data.table import Table
from carprice.features.design import chunks
from carprice.features.encoder import EncodedRows, Encoder
from carprice.members.member import Attribution
from carprice.model.ranges import Novelty, disagreement
from carprice.model.saved import SavedModel

MIN_RUN, MAX_RUN = 256, 4096  # rows: enough to be worth a thread, and few enough for the cache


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
        """For typed rows. The ranges are NaN unless they are asked for."""
        logs, squares = self.in_runs(table, lambda rows, _: self.estimate_rows(rows, with_range))
        if with_range and self.saved.ranges:
            squares += self.saved.ranges.of_gaps(table)
        return Estimate(logs, squares)

    def estimate_rows(self, rows: EncodedRows, with_range: bool) -> Estimate:
        """For encoded rows, with nothing added for their gaps."""
        blend, ranges, (low, high) = self.saved.blend, self.saved.ranges, self.saved.log_limits
        predicted = {name: member.predict(rows) for name, member in self._members.items()}
        logs = np.minimum(np.maximum(blend.mix(predicted, blend.is_unseen(rows)), low), high)
        if not (ranges and with_range):
            return Estimate(logs, logs * np.nan)
        novelty, apart = self._novelty.of(rows), disagreement(predicted, logs)
        return Estimate(logs, ranges.squared_half(rows, novelty, apart))

    def attribute(self, table: Table) -> Attribution:
        """The blend of the members' reasons, for a few rows, before the price limits."""
        (rows,) = self.encoder.encode(table)
        found = {name: member.attribute(rows) for name, member in self._members.items()}
        blend, zeros = self.saved.blend, np.zeros(len(table))
        mix = partial(blend.mix, is_unseen=blend.is_unseen(rows))
        effects = {
            field.name: mix({name: a.effects.get(field.name, zeros) for name, a in found.items()})
            for field in self.fields
        }
        return Attribution(mix({name: a.typical + zeros for name, a in found.items()}), effects)

    def ridge_effects(self, table: Table) -> dict[str, Array]:
        """Each field's effect in the ridge alone, (rows,)."""
        runs = [self.saved.ridge.attribute(rows).effects for rows in self.encoder.encode(table)]
        found = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        return {field.name: found.get(field.name, np.zeros(len(table))) for field in self.fields}

    def in_runs(
        self,
        table: Table,
        estimate: Callable[[EncodedRows, Array | slice], Estimate],
        skipped: Container[int] = (),
        most_rows: int = MAX_RUN,
    ) -> Estimate:
        """`estimate` gets the table a run at a time, with its positions, on all the cores.

        The features numbered in `skipped` are not encoded.
        """
        read = self.encoder.reader(table, skipped)
        if len(table) <= MIN_RUN:
            return estimate(read(slice(None)), slice(None))
        order, found = self._order(table), np.empty((2, len(table)))

        def fill(run: slice) -> None:
            found[:, order[run]] = estimate(read(order[run]), order[run])

        size = min(max(MIN_RUN, -(-len(table) // WORKERS)), most_rows)
        in_threads(fill, chunks(len(table), size))
        return Estimate(*found)

    def _order(self, table: Table) -> Array:
        """Like rows take like branches and like masks, so the trees are faster sorted by key."""
        layout, key = self.encoder.layout, self.saved.blend.key
        if not self.saved.boosters or key is None:
            return np.arange(len(table))
        column = table.columns[layout.variables[layout.variable_rows[key]].column]
        return np.argsort(column.codes.astype(code_type(len(column.values))), kind="stable")
