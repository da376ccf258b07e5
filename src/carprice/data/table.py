"""Typed rows, held as distinct values and codes so that work is done once for each value."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Column:
    """Row i holds `values[codes[i]]`.

    Numbers and dates are float64 with NaN for a gap. Everything else is an object array of
    cleaned text with "" for a gap. `values` may hold unused or repeated entries.
    """

    values: Array
    codes: Array

    def cells(self) -> Array:
        return self.values[self.codes]


@dataclass(frozen=True)
class Table:
    """Input columns by cleaned name, each row's number in its file, and its price (or NaN)."""

    columns: dict[str, Column]
    row_numbers: Array
    prices: Array

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: Array | slice) -> "Table":
        columns = {name: Column(c.values, c.codes[rows]) for name, c in self.columns.items()}
        return Table(columns, self.row_numbers[rows], self.prices[rows])
