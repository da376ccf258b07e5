"""From raw cells to a field's values. Training, files, frames and single records all come here."""

from collections import Counter
from math import nan
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, object_array, value_counts
from carprice.cells.dates import parse_date
from carprice.cells.numbers import CURRENCY, LARGEST, UNITS, DecimalMark, parse_number
from carprice.cells.private import scrub
from carprice.cells.text import clean_text, shorten
from carprice.data.schema import Field
from carprice.files.raw import MAX_CELL_CHARACTERS, Nested

UNIT_SHARE = 0.05  # rarer words after a number are junk, not the column's unit


def convert_cell(cell: object, field: Field) -> float | str | None:
    """The typed value, or None if the cell is unreadable."""
    if _misfit(cell, field.kind):
        return None
    if field.kind == "number":
        number = parse_number(cell, field.decimal_mark)
        return number[0] if number and _unit_fits(number[1], field) else None
    if field.kind == "date":
        if field.date_order:
            return parse_date(cell, field.date_order)
        days = {parse_date(cell, "day_first"), parse_date(cell, "month_first")} - {None}
        return days.pop() if len(days) == 1 else None
    return clean_text(scrub(cell) if field.scrubs and isinstance(cell, str) else cell)


def _misfit(cell: object, kind: str) -> str:
    """Why the cell cannot be of this kind, however it is spelt, or ""."""
    if isinstance(cell, float) and abs(cell) > LARGEST:
        return "not a finite number, or too large; correct it or leave it blank"
    if isinstance(cell, Nested) and kind not in ("tags", "text"):
        return "a list or an object; give one value"
    is_long = isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS
    return f"over {MAX_CELL_CHARACTERS:,} characters; shorten it" if is_long else ""


def _unit_fits(unit: str, field: Field) -> bool:
    if unit in ("", field.unit):
        return True
    if field.unit:
        return False
    # The training cells were bare, so only the column's name can vouch for a unit.
    words = [word.strip("()[],") for word in field.name.split("_")]
    named = {UNITS.get(word, word) for word in words}
    if CURRENCY.fullmatch(unit):
        return unit in named or not any(map(CURRENCY.fullmatch, named))
    return unit in named


def describe(cell: object, field: Field) -> str:
    """What is wrong with an unreadable cell, and the remedy."""
    if misfit := _misfit(cell, field.kind):
        return f"{field.name} is {misfit}"
    wanted = "a number" if field.kind == "number" else "a date such as 2024-01-31"
    if field.kind == "number" and parse_number(cell, field.decimal_mark):
        wanted += f" in {field.unit}" if field.unit else " with no unit"
    return f"{field.name} is '{shorten(cell)}'; give {wanted} or leave it blank"


def convert_column(raw: Column, field: Field) -> tuple[Column, Array]:
    """The typed column, and the positions of the rows whose cell was unreadable."""
    if field.kind == "number":
        return Numbers.read(raw, field.decimal_mark).keep(field)
    if raw.values.dtype != object:  # numbers that come a value a row
        distinct = np.unique(raw.values)
        raw = Column(distinct, np.searchsorted(distinct, raw.values).take(raw.codes))
    values = [convert_cell(cell, field) for cell in raw.values.tolist()]
    unreadable = np.array([value is None for value in values], bool)
    typed = np.array(values, float) if field.is_numeric else object_array([v or "" for v in values])
    return Column(typed, raw.codes), _rows_with(raw, unreadable)


class Numbers(NamedTuple):
    """A raw column's `values` as numbers, infinite if unreadable, and their positions by unit."""

    raw: Column
    values: Array
    units: dict[str, list[int]]

    @classmethod
    def read(cls, raw: Column, mark: DecimalMark) -> "Numbers":
        """In whatever unit each cell has."""
        if raw.values.dtype != object:
            return cls(raw, raw.values.astype(float, copy=False), {})
        point, cells = "." if mark == "point" else "", raw.values.tolist()
        # The fast path takes plain digits, and leaves NaN for the full parser.
        plain = [
            float(cell)
            if type(cell) is float
            or (type(cell) is str and cell.removeprefix("-").replace(point, "", 1).isdecimal())
            else nan
            for cell in cells
        ]
        found = cls(raw, np.array(plain, float), {})
        for at in np.flatnonzero(np.isnan(found.values)).tolist():
            number = None if _misfit(cells[at], "number") else parse_number(cells[at], mark)
            found.values[at], unit = number or (np.inf, "")
            if unit:
                found.units.setdefault(unit, []).append(at)
        return found

    def cells(self) -> Array:
        """Each row's number, or NaN, (rows,)."""
        return np.where(np.isfinite(self.values), self.values, nan)[self.raw.codes]

    def count_units(self) -> tuple[str, Counter[str]]:
        """The column's own unit, which is the commonest unless that is rare, and rows by unit."""
        if not self.units:
            return "", Counter()
        counts = value_counts(self.raw)
        rows = +Counter({unit: int(counts[self.units[unit]].sum()) for unit in sorted(self.units)})
        unit, most = max(rows.items(), key=lambda item: item[1], default=("", 0))
        return unit if most >= UNIT_SHARE * counts[np.isfinite(self.values)].sum() else "", rows

    def keep(self, field: Field) -> tuple[Column, Array]:
        """As `convert_column`: values that are unreadable or in another unit become gaps."""
        unreadable = np.abs(self.values) > LARGEST
        for unit, positions in self.units.items():
            unreadable[positions] |= not _unit_fits(unit, field)
        values = np.where(unreadable, nan, self.values) if unreadable.any() else self.values
        return Column(values, self.raw.codes), _rows_with(self.raw, unreadable)


def _rows_with(column: Column, marked_values: Array) -> Array:
    return np.flatnonzero(marked_values[column.codes]) if marked_values.any() else np.arange(0)
