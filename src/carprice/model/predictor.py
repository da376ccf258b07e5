"""From typed rows to prices and reasons: by the whole model, or by averaging it over unknowns."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.encoder import EncodedRows
from carprice.features.feature import total
from carprice.members.member import Attribution
from carprice.model.results import Prices
from carprice.model.saved import SavedModel
from carprice.model.unknown.advice import Adviser
from carprice.model.unknown.averaging import Average, Averager
from carprice.model.unknown.blanks import BlankFinder
from carprice.model.unknown.local import LENDERS
from carprice.model.unknown.questions import Distinct, QuestionReader
from carprice.model.whole import MAX_RUN, Estimate, WholeModel


class Unknowns(NamedTuple):
    """Which `cells` are unknown, (rows, fields), and what the pools say of the distinct rows."""

    cells: Array
    distinct: Distinct
    average: Average


class Reading(NamedTuple):
    """What prices, notes and reasons all start from.

    `known` are the `given` rows as the members take them, with far numbers made gaps.
    """

    given: Table
    known: Table
    unknowns: Unknowns | None


class Predictor:
    """A model without pools, such as the course's, fills its gaps and has no unknown fields."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.whole = saved, WholeModel(saved)
        self.names = [field.name for field in self.whole.fields]
        self._sigmas = saved.ranges.sigmas if saved.ranges else 0
        if pools := saved.pools:
            limits = {name: saved.facts[name].limits for name in self.names}
            self._finder = BlankFinder(limits, pools.common_blanks)
            self._questions, self._averager = QuestionReader(pools, self.names), Averager(pools)
            typical = pools.typical_rows()
            self.adviser = Adviser(self._averager, typical)
            self._typical = self.whole.encoder.reader(typical)(slice(None))
            self._fields_read = np.array([self.names.index(f.column) for f in saved.spec.features])

    def read(self, table: Table) -> Reading:
        """Find the rows' unknown cells, and ask the pools about them."""
        known = self.saved.market.for_members(table) if self.saved.market else table
        known, cells = self._finder.find(known) if self.saved.pools else (known, None)
        if cells is None:
            return Reading(table, known, None)
        distinct = self._questions.distinct(known, cells)
        average = self._averager.average(self._questions.read(distinct.table, distinct.unknown))
        return Reading(table, known, Unknowns(cells, distinct, average))

    def logs(self, table: Table) -> Array:
        """Log prices, (rows,)."""
        return self._at_market(self.read(table), with_range=False).logs

    def prices(self, rows: Table | Reading) -> Prices:
        """Each row's price and range."""
        reading = self.read(rows) if isinstance(rows, Table) else rows
        logs, squared_half = self._at_market(reading, with_range=True)
        half, lean = np.sqrt(squared_half), self.saved.ranges.lean if self.saved.ranges else 0
        ends = logs, logs - (1 - lean) * half, logs + (1 + lean) * half
        return Prices(*np.maximum(self.saved.spec.to_price(np.array(ends)), 0))

    def attribute(self, car: Reading) -> Attribution:
        """One row's reasons. Unknown fields get none.

        If it has any, the others are made known one by one, broadest first, and each is credited
        with the step that the price then takes.
        """
        if not car.unknowns:
            return self.whole.attribute(car.known)
        order = [*self.saved.names(), *self.saved.ranked()]
        order += {self.saved.schema.date} & {*self.names}
        places = [self.names.index(name) for name in dict.fromkeys(order)]
        given = [place for place in places if not car.unknowns.cells[0, place]]
        unknown = np.ones((len(given) + 1, len(self.names)), bool)
        unknown[:, given] = ~np.tri(len(given) + 1, len(given), -1, bool)
        copies = car.known.take(np.zeros(len(unknown), np.intp))
        average = self._averager.average(self._questions.read(copies, unknown))
        logs = self._averaged(copies, unknown, average, with_range=False).logs
        steps = zip(given, np.diff(logs)[:, None], strict=True)
        return Attribution(logs[:1], {self.names[place]: step for place, step in steps})

    def likely_values(self, car: Reading) -> dict[str, float | str]:
        """What one row's unknown fields probably are, most important first."""
        if not car.unknowns:
            return {}
        (question,) = self._questions.read(car.known, car.unknowns.cells)
        lacking = list(compress(self.names, car.unknowns.cells[0]))
        likely = self.adviser.likely_values(car.known, question, lacking)
        return {name: likely[name] for name in self.saved.ranked() if name in likely}

    def _at_market(self, reading: Reading, with_range: bool) -> Estimate:
        logs, squared_half = estimate = self._estimate(reading.known, reading.unknowns, with_range)
        if not (market := self.saved.market):
            return estimate
        level, variance = market.at(reading.given)
        return Estimate(logs + level, squared_half + self._sigmas**2 * variance)

    def _estimate(self, table: Table, unknowns: Unknowns | None, with_range: bool) -> Estimate:
        if not unknowns:
            return self.whole.estimate(table, with_range)
        distinct, unknown, rows, twins = unknowns.distinct
        averaged = self._averaged(distinct, unknown, unknowns.average, with_range)
        if distinct is table:
            return averaged
        found, whole = np.empty((2, len(table))), np.delete(np.arange(len(table)), rows)
        found[:, rows] = np.take(averaged, twins, axis=1)
        if len(whole):
            found[:, whole] = self.whole.estimate(table.take(whole), with_range)
        return Estimate(*found)

    def _averaged(
        self, table: Table, unknown: Array, average: Average, with_range: bool
    ) -> Estimate:
        """By the formula in `unknown/averaging.py`."""
        is_borrowed, (low, high) = unknown.T.take(self._fields_read, 0), self.saved.log_limits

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

        is_always = np.logical_and.reduce(is_borrowed, axis=1).tolist()
        skipped = set(compress(range(len(is_always)), is_always))
        return self.whole.in_runs(table, estimate, skipped, MAX_RUN // 2)  # each row has copies
