"""Some parsed rows on their way through a model. Each part of the answer is worked out once."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np
from msgspec.structs import astuple

from carprice.base.columns import Array, object_array
from carprice.data.parse import Parsed
from carprice.model.field_notes import SEPARATOR
from carprice.model.notes import Notes
from carprice.model.predictor import Predictor
from carprice.model.results import Adjustment, Explanation, Prices, Quote

MARKET, LIMIT = "market level", "price limit"  # no column's name has a space


class Valuation:
    """`quotes` and `columns` are for any rows. The properties are for a single row."""

    def __init__(self, predictor: Predictor, notes: Notes, parsed: Parsed) -> None:
        self._predictor, self._saved, self._notes = predictor, predictor.saved, notes
        self._table, self._unreadable = parsed
        self.reading = predictor.read(self._table)
        self._prices = predictor.prices(self.reading)

    def quotes(self) -> list[Quote]:
        """One for each row."""
        asking, notes, rows = self._table.prices, self._row_notes(), len(self._table)
        columns = self._prices.listed(bool(self._saved.ranges))
        columns += [[notes.get(row, []) for row in range(rows)], self._dates().tolist()]
        if (asking > 0).any():
            verdicts, gaps = (column.tolist() for column in self._prices.verdicts(asking).values())
            columns += [[v or None for v in verdicts], [g if g == g else None for g in gaps]]
        return list(map(Quote, *columns))

    def columns(self, faults: Mapping[int, str], has_asking: bool) -> dict[str, Array]:
        """The same as columns, each (rows,). A row in `faults` has that note, and no price."""
        notes = self._row_notes() | {row: [reason] for row, reason in faults.items()}
        texts, numbers = np.full(len(self._table), "", object), np.array(self._prices)
        texts[list(notes)] = object_array(list(map(SEPARATOR.join, notes.values())))
        numbers[:, list(faults)] = np.nan
        prices = Prices(*numbers)
        added = prices._asdict() | {"notes": texts}
        if self._saved.market:
            added["as_of"] = self._dates()
        return added | (prices.verdicts(self._table.prices) if has_asking else {})

    @cached_property
    def quote(self) -> Quote:
        """Its price, range and notes."""
        (quote,) = self.quotes()
        return quote

    @cached_property
    def likely_values(self) -> dict[str, float | str]:
        """The typed values that the unknown fields probably have, most important first."""
        return self._predictor.likely_values(self.reading)

    @cached_property
    def explanation(self) -> Explanation:
        """The quote, with a typical price and what each column does to it, largest first."""
        quote, ranges, find = self.quote, self._saved.ranges, self._saved.schema.find
        (typical, steps), record = self._steps(), self._table.record()
        shown = {name: find(name).show(record[name]) for name in self._predictor.names}
        shown |= {MARKET: str(quote.as_of), LIMIT: "reached"}
        path = self._saved.spec.to_price(np.cumsum([typical, *steps.values()])).tolist()
        adjustments = [
            Adjustment(name, shown[name], step, 100 * math.expm1(min(step, 100)), after - before)
            for (name, step), (before, after) in zip(steps.items(), pairwise(path), strict=True)
        ]
        return Explanation(
            *astuple(quote),
            range_level=ranges.level if ranges else None,
            typical_price=path[0],
            typical_log=typical,
            adjustments=adjustments,
            assumed={name: find(name).show_roughly(v) for name, v in self.likely_values.items()},
        )

    def _steps(self) -> tuple[float, dict[str, float]]:
        """The typical log price, and each column's step from it."""
        saved, (typical, effects) = self._saved, self._predictor.attribute(self.reading)
        start, steps = np.asarray(typical).item(), {name: e.item() for name, e in effects.items()}
        log = start + sum(steps.values())
        if excess := float(np.clip(log, *saved.log_limits)) - log:
            steps[LIMIT] = excess
        if saved.market:
            level, _ = saved.market.at(self._table)
            # The members' share of the date is how this row's segment has moved.
            steps[MARKET] = level.item() + steps.pop(saved.market.column, 0.0)
        return start, dict(sorted(steps.items(), key=lambda step: -abs(step[1])))

    def _row_notes(self) -> dict[int, list[str]]:
        notes = self._notes.of(self.reading)
        for cell in reversed(self._unreadable):
            notes[cell.row].insert(0, cell.message)
        return notes

    def _dates(self) -> Array:
        """The date that each row is priced for, as text, or None without a market level."""
        if not (market := self._saved.market):
            return np.empty(len(self._table), object)
        days, show = market.days(self._table), self._saved.schema.find(market.column).show
        return object_array(list(map(show, days.values.tolist()))).take(days.codes)
