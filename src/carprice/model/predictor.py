"""From typed rows to prices and reasons: by the whole model, or by averaging it over unknowns."""

from statistics import NormalDist

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.encoder import EncodedRows
from carprice.features.feature import total
from carprice.members.member import Attribution
from carprice.model.results import Prices
from carprice.model.saved import SavedModel
from carprice.model.unknown.advice import Adviser
from carprice.model.unknown.averaging import Averager
from carprice.model.unknown.blanks import BlankFinder, Blanks
from carprice.model.unknown.local import LENDERS
from carprice.model.whole import Estimate, WholeModel


class Predictor:
    """A model without pools, such as the course's, fills its gaps and has no unknown fields."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.whole = saved, WholeModel(saved)
        self.names = [field.name for field in self.whole.fields]
        self._sigmas = NormalDist().inv_cdf((1 + saved.ranges.level) / 2) if saved.ranges else 0
        if pools := saved.pools:
            limits = {name: saved.facts[name].limits for name in self.names}
            self._finder = BlankFinder(limits, pools.common_blanks)
            self.averager, typical = Averager(pools, self.names), pools.typical_rows()
            self.adviser = Adviser(self.averager, typical)
            self._typical = self.whole.encoder.reader(typical)(slice(None))
            self._fields_read = np.array([self.names.index(f.column) for f in saved.spec.features])

    def blanks(self, table: Table) -> Blanks:
        """The rows as the members take them, and which cells count as unknown."""
        if self.saved.market:
            table = self.saved.market.for_members(table)
        return self._finder.find(table) if self.saved.pools else Blanks(table, None)

    def logs(self, table: Table) -> Array:
        """Log prices, (rows,)."""
        return self._at_market(table, with_range=False).logs

    def prices(self, table: Table) -> Prices:
        """Each row's price and range."""
        logs, squared_half = self._at_market(table, with_range=True)
        half, lean = np.sqrt(squared_half), self.saved.ranges.lean if self.saved.ranges else 0
        ends = logs, logs - (1 - lean) * half, logs + (1 + lean) * half
        return Prices(*np.maximum(self.saved.spec.to_price(np.array(ends)), 0))

    def attribute(self, car: Table) -> Attribution:
        """One row's reasons. Unknown fields get none.

        If it has any, the others are made known one by one, broadest first, and each is credited
        with the step that the price then takes.
        """
        car, unknown = self.blanks(car)
        if unknown is None:
            return self.whole.attribute(car)
        order = [*self.saved.names(), *self.saved.ranked()]
        order += {self.saved.schema.date} & {*self.names}
        places = [self.names.index(name) for name in dict.fromkeys(order)]
        given = [place for place in places if not unknown[0, place]]
        masks = np.ones((len(given) + 1, len(self.names)), bool)
        masks[:, given] = ~np.tri(len(given) + 1, len(given), -1, bool)
        logs = self._average(car.take(np.zeros(len(masks), np.intp)), masks, False).logs
        steps = zip(given, np.diff(logs)[:, None], strict=True)
        return Attribution(logs[:1], {self.names[place]: step for place, step in steps})

    def likely_values(self, car: Table) -> dict[str, float | str]:
        """What one row's unknown fields probably are, most important first."""
        car, unknown = self.blanks(car)
        likely = {} if unknown is None else self.adviser.likely_values(car, unknown)
        return {name: likely[name] for name in self.saved.ranked() if name in likely}

    def _at_market(self, table: Table, with_range: bool) -> Estimate:
        logs, squared_half = estimate = self._estimate(*self.blanks(table), with_range)
        if not (market := self.saved.market):
            return estimate
        level, variance = market.at(table)
        return Estimate(logs + level, squared_half + self._sigmas**2 * variance)

    def _estimate(self, table: Table, unknown: Array | None, with_range: bool) -> Estimate:
        if unknown is None:
            return self.whole.estimate(table, with_range)
        if len(table) == 1:  # nothing to sort, and its cells stay remembered
            return self._average(table, unknown, with_range)
        found, is_whole = np.empty((2, len(table))), ~np.asarray(unknown.any(axis=1))
        if is_whole.any():
            found[:, is_whole] = self.whole.estimate(table.take(is_whole), with_range)
        table, unknown, twins = self.averager.distinct(table, unknown)
        found[:, ~is_whole] = np.take(self._average(table, unknown, with_range), twins, axis=1)
        return Estimate(*found)

    def _average(self, table: Table, unknown: Array, with_range: bool) -> Estimate:
        average, (low, high) = self.averager.average(table, unknown), self.saved.log_limits
        is_borrowed = unknown.T.take(self._fields_read, axis=0)

        def estimate(rows: EncodedRows, at: Array | slice) -> Estimate:
            filled = rows.borrowing(self._typical, average.lenders[at], is_borrowed[:, at])
            logs, squares = self.whole.estimate_rows(filled, with_range)
            own = average.weight[at] * logs.reshape(LENDERS, -1) - average.lent[at].T
            mean = total(own) / LENDERS
            logs = np.minimum(np.maximum(mean + average.shift[at], low), high)
            if not with_range:
                return Estimate(logs, logs * np.nan)
            # `own` still holds the known half of each cross with an unknown field. The whole cross
            # varies four times as much as a half, and the pools have counted one.
            variance = average.variance[at] + 3 * total((own - mean) ** 2) / (LENDERS - 1)
            squares = average.weight[at] * total(squares.reshape(LENDERS, -1)) / LENDERS
            return Estimate(logs, squares + self._sigmas**2 * variance)

        always_borrowed = set(np.flatnonzero(is_borrowed.all(axis=1)).tolist())
        return self.whole.in_runs(table, estimate, always_borrowed)
