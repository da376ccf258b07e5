"""How the model did on each group of test rows, and which groups it should not be trusted on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, is_gap, value_counts
from carprice.data.keys import unrepeated
from carprice.data.table import Table
from carprice.evaluation.errors import is_covered
from carprice.evaluation.scores import relative_misses
from carprice.evaluation.segments import OTHERS, bands, segment_fields
from carprice.evaluation.study.keys import Key, kin_keys
from carprice.model import PriceModel
from carprice.model.results import Prices

LEAST_ROWS = 10
COMMONEST, WORST, MOST_WEAK = 6, 5, 10
SPOTS, SPOTS_A_TABLE = 6, 3
# A weak group is clearly worse, and by more than chance.
MISS_FACTOR, MISS_GAP, SHORTFALL, CHANCE = 1.5, 0.01, 0.05, 0.025


class Group(NamedTuple):
    """`rows` is a mask. `miss` is the median, and `held` the share of prices inside their range."""

    by: str
    label: str
    rows: Array
    miss: float
    held: float | None
    misses_more: bool
    holds_less: bool

    @property
    def size(self) -> int:
        """Its number of rows."""
        return int(self.rows.sum())

    @property
    def is_weak(self) -> bool:
        """Whether its prices or its ranges deserve less trust than the rest."""
        return self.misses_more or self.holds_less


class Grouper:
    """For test rows and the prices that the model gave them. A repeated row counts once."""

    def __init__(self, model: PriceModel, test: Table, prices: Prices) -> None:
        rows = unrepeated(test)
        test, prices = test.take(rows), Prices(*(column[rows] for column in prices))
        self._model, self._test, self._predicted = model, test, prices.predicted_price
        self._misses = relative_misses(prices.predicted_price, test.prices)
        self._held = is_covered(prices, test.prices)
        self._usual_miss = float(np.median(self._misses))

    def tables(self, fitted: Table, names: str | list[str]) -> list[list[Group]]:
        """By what things are called, whether that is new, `evaluate.segments`, and price."""
        kin = kin_keys(self._model)
        keys = [Key(field.name) for field in segment_fields(self._model, names)]
        tables = [self._by_key(key) for key in dict.fromkeys([*kin[:1], *keys])]
        tables[1:1] = [self._by_novelty(key, fitted) for key in kin[-1:]]
        return [table for table in (*tables, self._by_price()) if len(table) > 1]

    def _group(self, by: str, label: str, rows: Array) -> Group:
        miss, held, usual = float(np.median(self._misses[rows])), None, self._usual_miss
        misses_more = miss >= max(MISS_FACTOR * usual, usual + MISS_GAP)
        misses_more = misses_more and self._is_rare(self._misses <= usual, rows, 0.5)
        holds_less = False
        if ranges := self._model.saved.ranges:
            held, share = float(self._held[rows].mean()), min(ranges.level, self._held.mean())
            holds_less = held < share - SHORTFALL and self._is_rare(self._held, rows, share)
        return Group(by, label, rows, miss, held, misses_more, holds_less)

    def _is_rare(self, is_good: Array, rows: Array, share: float) -> bool:
        """Whether so few good rows would seldom come by chance, if their true share were this."""
        from scipy.special import bdtr

        good = is_good[rows]
        return len(good) >= LEAST_ROWS and bool(bdtr(good.sum(), len(good), share) < CHANCE)

    def _groups(self, by: str, masks: dict[str, Array]) -> list[Group]:
        return [self._group(by, label, rows) for label, rows in masks.items() if rows.any()]

    def _by_price(self) -> list[Group]:
        money = self._model.display.money
        masks = {_span(money(low), money(high)): rows for low, high, rows in bands(self._predicted)}
        return self._groups("Estimated price", masks)

    def _by_key(self, key: Key) -> list[Group]:
        column, by = key.of(self._test), key.label(self._model)

        def show(value: float | str) -> str:
            return self._model.display.value(key.column, value)

        if column.values.dtype != object:
            cells = column.cells()
            masks = {_span(show(low), show(high)): rows for low, high, rows in bands(cells)}
            return self._groups(by, masks | {show(np.nan): np.isnan(cells)})
        found = [self._group(by, show(value), rows) for value, rows in _levels(column)]
        worst = sorted(found, key=lambda group: -group.miss)
        shown = found[:COMMONEST] + worst[:WORST] + [g for g in worst if g.is_weak][:MOST_WEAK]
        named = [group for group in worst if any(group is other for other in shown)]
        rest = ~np.any([np.zeros(len(self._test), bool), *(g.rows for g in named)], axis=0)
        return named + self._groups(by, {OTHERS: rest})

    def _by_novelty(self, key: Key, fitted: Table) -> list[Group]:
        column, known = key.of(self._test), set(key.of(fitted).values.tolist())
        is_new = np.array([value not in known for value in column.values.tolist()])
        is_new = (is_new & ~is_gap(column.values))[column.codes]
        return self._groups(key.label(self._model), {"never seen before": is_new, "seen": ~is_new})


def _levels(column: Column) -> Iterator[tuple[str, Array]]:
    """Those with enough rows to judge, commonest first."""
    counts = value_counts(column)
    for code in np.argsort(-counts, kind="stable")[: (counts >= LEAST_ROWS).sum()]:
        yield column.values[code], column.codes == code


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def weak_spots(tables: list[list[Group]]) -> list[Group]:
    """The weakest groups of each table, but none that is mostly the rows of earlier ones."""
    chosen: list[Group] = []
    for table in tables:
        weak = [group for group in table if group.is_weak and group.label != OTHERS]
        weak.sort(key=lambda group: (not group.holds_less, -group.miss))
        for group in weak[:SPOTS_A_TABLE]:
            told = np.any([~group.rows, *(other.rows for other in chosen)], axis=0)
            if (~told).sum() > group.size / 3:
                chosen.append(group)
    return sorted(chosen[:SPOTS], key=lambda group: -group.miss)
