"""From typed rows to prices and reasons: by the whole model, or by averaging it over unknowns."""

from statistics import NormalDist

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.feature import total
from carprice.members.member import Attribution
from carprice.model.results import Prices
from carprice.model.saved import SavedModel
from carprice.model.unknown.advice import Adviser
from carprice.model.unknown.averaging import LENDERS, Averager
from carprice.model.unknown.blanks import BlankFinder, Blanks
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
            self._typical = next(self.whole.encoder.encode(typical, size=len(typical)))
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
        found[:, is_whole] = self.whole.estimate(table.take(is_whole), with_range)
        rows, twins = self.averager.distinct(table, unknown)
        averaged = self._average(table.take(rows), unknown[rows], with_range)
        found[:, ~is_whole] = np.take(averaged, twins, axis=1)
        return Estimate(*found)

    def _average(self, table: Table, unknown: Array, with_range: bool) -> Estimate:
        average, found = self.averager.average(table, unknown), np.empty((2, LENDERS, len(table)))
        for rows in self.whole.encode(table):
            lenders, gaps = average.lenders[rows.positions], unknown[rows.positions].T
            filled = rows.borrowing(self._typical, lenders, gaps.take(self._fields_read, axis=0))
            each = self.whole.estimate_rows(filled, with_range)
            found[..., rows.positions] = np.reshape(each, (2, LENDERS, -1))
        own = average.weight * found[0] - average.lent.T
        mean = total(own) / LENDERS
        # `own` still holds the known half of each cross with an unknown field. The whole cross
        # varies four times as much as a half, and the pools have counted one.
        variance = average.variance + 3 * total((own - mean) ** 2) / (LENDERS - 1)
        squared_half = average.weight * total(found[1]) / LENDERS + self._sigmas**2 * variance
        return Estimate((mean + average.shift).clip(*self.saved.log_limits), squared_half)
