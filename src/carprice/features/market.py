"""The market's level over time. Members learn prices without it, and each answer gets it back."""

from functools import cached_property

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column
from carprice.data.table import Table

NEXT_QUARTER = (1 / 12, 2 / 12, 3 / 12)


class Market(msgspec.Struct, frozen=True, dict=True):
    """The log of the price level at some `dates`, which are decimal years, and how sure that is.

    The level is 0 on average over the rows that it was learned from, whose dates in `column` run
    from `first` to `latest`. The other dates are a forecast. Between them the level is linear, and
    beyond them flat.
    """

    column: str
    first: float
    latest: float
    dates: list[float]
    levels: list[float]
    variances: list[float]

    @cached_property
    def _arrays(self) -> Array:
        return np.array([self.dates, self.levels, self.variances])

    def days(self, table: Table) -> Column:
        """The date that each row is priced for: its own, or else the latest."""
        column = table.columns[self.column]
        return Column(np.where(np.isnan(column.values), self.latest, column.values), column.codes)

    def for_members(self, table: Table) -> Table:
        """With each date inside the training dates, as only the level is carried beyond them."""
        days = self.days(table)
        known = Column(days.values.clip(self.first, self.latest), days.codes)
        return replace(table, columns=table.columns | {self.column: known})

    def at(self, table: Table) -> tuple[Array, Array]:
        """Each row's log level and its variance, both (rows,).

        A row with no date has the latest level. But it is asked about after that date, so its
        variance allows for where the market may be over the next quarter.
        """
        column, (dates, levels, variances) = table.columns[self.column], self._arrays
        level = np.interp(self.days(table).values, dates, levels)
        variance = np.where(
            np.isnan(column.values), self._undated, np.interp(column.values, dates, variances)
        )
        return level.take(column.codes), variance.take(column.codes)

    @cached_property
    def _undated(self) -> float:
        dates, levels, variances = self._arrays
        days = self.latest + np.array(NEXT_QUARTER)
        moves = np.interp(days, dates, levels) - np.interp(self.latest, dates, levels)
        return float(np.mean(moves**2 + np.interp(days, dates, variances)))

    def of_training_rows(self, table: Table) -> Array:
        """Each row's log level, (rows,). One without a believable date has the average."""
        column = table.columns[self.column]
        is_dated = (column.values >= self.first) & (column.values <= self.latest)
        return np.where(is_dated.take(column.codes), self.at(table)[0], 0.0)
