"""Which cells of a row are unknown: most blanks, and numbers far outside the training range."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array, Column, Remembered, is_gap
from carprice.data.table import Table

FAR_SPANS = 2.0  # beyond either end of the training range
MAX_BLANK_SHARE = 0.25


class CommonBlank(msgspec.Struct, frozen=True):
    """A column that was often blank in training, so that a blank in a whole row is a value.

    It is not one beside the levels in `never_with` of the column `told_by`: a petrol engine has
    litres, even if the electric cars in the table have none.
    """

    told_by: str | None = None
    never_with: list[str] = []


class Blanks(NamedTuple):
    """The rows with far numbers made gaps, and which cells are unknown, (rows, fields).

    `unknown` is None if no cell is.
    """

    table: Table
    unknown: Array | None


class _Gaps(NamedTuple):
    column: Column  # with its far numbers made gaps
    is_gap: Column
    far_rows: Array


def is_far(values: Array, limits: tuple[float, float]) -> Array:
    """Which numbers are so far from the training range that they are more likely a slip."""
    low, high = limits
    reach = FAR_SPANS * (high - low) or np.inf
    far: Array = (values < low - reach) | (values > high + reach)
    return far


class BlankFinder:
    """`limits` has every field, in order, with a number's training range."""

    def __init__(
        self, limits: Mapping[str, tuple[float, float] | None], common: Mapping[str, CommonBlank]
    ) -> None:
        self._limits, self._common = limits, common
        self._places = {name: place for place, name in enumerate(limits)}
        self._is_rare = np.array([name not in common for name in limits], bool)[:, None]
        self._never_with = {name: set(rule.never_with) for name, rule in common.items()}
        self._gaps, self._rules_out = Remembered(self._find_gaps), Remembered(self._find_levels)
        self._by_count = Remembered(self._count_blanks)

    def find(self, table: Table) -> Blanks:
        """The typed rows' unknown cells."""
        found = {n: gaps for n in self._limits if (gaps := self._gaps[n, table.columns[n]])}
        if not found:
            return Blanks(table, None)
        unknown = self._by_count[tuple(found), *[gaps.is_gap for gaps in found.values()]].copy()
        for name in self._common.keys() & found:  # these may be unknown however whole the row is
            unknown[self._places[name]] |= self._suspects(name, table, found[name])
        if not np.count_nonzero(unknown):
            return Blanks(table, None)
        columns = table.columns | {name: gaps.column for name, gaps in found.items()}
        return Blanks(Table(columns, table.row_numbers, table.prices), unknown.T)

    def _count_blanks(self, names: tuple[str, ...], *are_gaps: Column) -> Array:
        """Rare blanks are unknown, and so are all those of a row with many, (fields, rows).

        Such a row is a question, not a listing.
        """
        blank = np.zeros((len(self._limits), len(are_gaps[0].codes)), bool)
        blank[[self._places[name] for name in names]] = [column.cells() for column in are_gaps]
        lacking = (blank & self._is_rare).sum(axis=0)
        unknown: Array = blank & (self._is_rare | (lacking > MAX_BLANK_SHARE * self._is_rare.sum()))
        return unknown

    def _suspects(self, name: str, table: Table, gaps: _Gaps) -> Array:
        if (teller := self._common[name].told_by) is None:
            return gaps.far_rows
        return gaps.far_rows | gaps.is_gap.cells() & self._rules_out[name, table.columns[teller]]

    def _find_gaps(self, name: str, column: Column) -> _Gaps | None:
        limits, values = self._limits[name], column.values
        far = is_far(values, limits) if limits else np.zeros(len(values), bool)
        if not np.count_nonzero(gaps := is_gap(values) | far):
            return None
        known = Column(np.where(far, np.nan, values), column.codes) if far.any() else column
        return _Gaps(known, Column(gaps, column.codes), far.take(column.codes))

    def _find_levels(self, name: str, teller: Column) -> Array:
        levels = self._never_with[name]
        return np.array([v in levels for v in teller.values.tolist()], bool).take(teller.codes)
