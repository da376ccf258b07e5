"""Which cells of a row are unknown: most blanks, and numbers far outside the training range."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array, Column, is_gap, remembered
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
    rows: Array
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
        self._is_rare = np.array([name not in common for name in limits])
        self._gaps, self._rules_out = remembered(self._find_gaps), remembered(self._find_levels)

    def find(self, table: Table) -> Blanks:
        """A row that lacks many of the fields that whole rows have is a question, not a listing.

        None of its blanks is a value.
        """
        found = {n: gaps for n in self._limits if (gaps := self._gaps(n, table.columns[n]))}
        suspect = {n: self._is_suspect(n, table, gaps) for n, gaps in found.items()}
        if not any(map(np.count_nonzero, suspect.values())):
            return Blanks(table, None)
        blank, unknown = np.zeros((2, len(self._limits), len(table)), bool)
        for place, name in enumerate(self._limits):
            if name in found:
                blank[place], unknown[place] = found[name].rows, suspect[name]
        lacking = blank[self._is_rare].sum(axis=0)
        unknown |= blank & (lacking > MAX_BLANK_SHARE * self._is_rare.sum())
        columns = table.columns | {name: gaps.column for name, gaps in found.items()}
        return Blanks(Table(columns, table.row_numbers, table.prices), unknown.T)

    def _is_suspect(self, name: str, table: Table, gaps: _Gaps) -> Array:
        """The rows whose gap in this column is unknown, however whole they are."""
        if not (rule := self._common.get(name)):
            return gaps.rows
        if rule.told_by is None:
            return gaps.far_rows
        return gaps.far_rows | gaps.rows & self._rules_out(name, table.columns[rule.told_by])

    def _find_gaps(self, name: str, column: Column) -> _Gaps | None:
        limits = self._limits[name]
        far = is_far(column.values, limits) if limits else np.zeros(len(column.values), bool)
        if far.any():
            column = Column(np.where(far, np.nan, column.values), column.codes)
        if not (gaps := is_gap(column.values)).any():
            return None
        return _Gaps(column, gaps.take(column.codes), far.take(column.codes))

    def _find_levels(self, name: str, teller: Column) -> Array:
        levels = set(self._common[name].never_with)
        return np.array([level in levels for level in teller.values], bool).take(teller.codes)
