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
        self._places = {name: place for place, name in enumerate(limits)}
        self._is_rare = np.array([name not in common for name in limits], bool)[:, None]
        self._most_blanks = int(MAX_BLANK_SHARE * self._is_rare.sum())
        self._gaps, self._rules_out = Remembered(self._find_gaps), Remembered(self._find_levels)

    def find(self, table: Table) -> Blanks:
        """A row that lacks many of the fields that whole rows have is a question, not a listing.

        None of its blanks is a value.
        """
        found = {n: gaps for n in self._limits if (gaps := self._gaps[n, table.columns[n]])}
        suspect = {n: self._is_suspect(n, table, found[n]) for n in self._common if n in found}
        if len(found) == len(suspect) and not any(map(np.count_nonzero, suspect.values())):
            return Blanks(table, None)
        blank = np.zeros((len(self._limits), len(table)), bool)
        for name, gaps in found.items():
            blank[self._places[name]] = gaps.rows
        unknown = blank & self._is_rare
        unknown |= blank & (np.add.reduce(unknown) > self._most_blanks)
        for name, rows in suspect.items():
            unknown[self._places[name]] |= rows
        if not np.count_nonzero(unknown):
            return Blanks(table, None)
        columns = table.columns | {name: gaps.column for name, gaps in found.items()}
        return Blanks(Table(columns, table.row_numbers, table.prices), unknown.T)

    def _is_suspect(self, name: str, table: Table, gaps: _Gaps) -> Array:
        """The rows whose gap in a commonly blank column is unknown, however whole they are."""
        if (teller := self._common[name].told_by) is None:
            return gaps.far_rows
        return gaps.far_rows | gaps.rows & self._rules_out[name, table.columns[teller]]

    def _find_gaps(self, name: str, column: Column) -> _Gaps | None:
        limits, values = self._limits[name], column.values
        far = is_far(values, limits) if limits else np.zeros(len(values), bool)
        if not np.count_nonzero(gaps := is_gap(values) | far):
            return None
        if far.any():
            column = Column(np.where(far, np.nan, values), column.codes)
        return _Gaps(column, gaps.take(column.codes), far.take(column.codes))

    def _find_levels(self, name: str, teller: Column) -> Array:
        levels = set(self._common[name].never_with)
        return np.array([level in levels for level in teller.values], bool).take(teller.codes)
