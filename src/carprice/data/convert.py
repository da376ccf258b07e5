"""From raw cells to a field's values. Training, files, frames and single records all come here."""

from collections import Counter
from math import nan

import numpy as np

from carprice.base.columns import Array, Column, object_array, value_counts
from carprice.cells.dates import parse_date
from carprice.cells.numbers import CURRENCY, LARGEST, UNITS, parse_number
from carprice.cells.text import clean_text, shorten
from carprice.data.schema import Field

UNIT_SHARE = 0.05  # rarer words after a number are junk, not the column's unit


def convert_cell(cell: object, field: Field) -> float | str | None:
    """None if the cell is unreadable."""
    if field.kind == "number":
        number = parse_number(cell, field.decimal_mark)
        return number[0] if number and _unit_fits(number[1], field) else None
    if field.kind == "date":
        if field.date_order:
            return parse_date(cell, field.date_order)
        days = {parse_date(cell, "day_first"), parse_date(cell, "month_first")} - {None}
        return days.pop() if len(days) == 1 else None
    return clean_text(cell)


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
    wanted = "a number" if field.kind == "number" else "a date such as 2024-01-31"
    if field.kind == "number" and parse_number(cell, field.decimal_mark):
        wanted += f" in {field.unit}" if field.unit else " with no unit"
    return f"{field.name} is '{shorten(cell)}'; give {wanted} or leave it blank"


def convert_column(raw: Column, field: Field) -> tuple[Column, Array]:
    """The typed column, and the positions of the rows whose cell was unreadable."""
    if field.kind == "number":
        numbers, units = read_numbers(raw.values, field)
        return keep_unit(raw, numbers, units, field)
    if raw.values.dtype != object:  # numbers that come a value a row
        distinct = np.unique(raw.values)
        raw = Column(distinct, np.searchsorted(distinct, raw.values).take(raw.codes))
    values = [convert_cell(cell, field) for cell in raw.values.tolist()]
    if field.kind == "date":
        unreadable = np.array([value is None for value in values], bool)
        return Column(np.array(values, float), raw.codes), _rows_with(raw, unreadable)
    return Column(object_array(values), raw.codes), np.arange(0)


def read_numbers(values: Array, field: Field) -> tuple[Array, dict[str, list[int]]]:
    """Each value's number (infinity if unreadable), and the positions of the values by unit."""
    if values.dtype != object:
        return values.astype(float, copy=False), {}
    point = "." if field.decimal_mark == "point" else ""
    cells = values.tolist()
    # The fast path takes plain digits, and leaves NaN for the full parser.
    plain = [
        float(cell)
        if type(cell) is float
        or (type(cell) is str and cell.removeprefix("-").replace(point, "", 1).isdecimal())
        else nan
        for cell in cells
    ]
    numbers = np.array(plain, float)
    units: dict[str, list[int]] = {}
    for position in np.flatnonzero(np.isnan(numbers)).tolist():
        numbers[position], unit = parse_number(cells[position], field.decimal_mark) or (np.inf, "")
        if unit:
            units.setdefault(unit, []).append(position)
    return numbers, units


def count_units(raw: Column, units: dict[str, list[int]]) -> Counter[str]:
    """Rows by unit."""
    counts = value_counts(raw) if units else np.arange(0)
    return +Counter({unit: int(counts[units[unit]].sum()) for unit in sorted(units)})


def main_unit(rows_by_unit: Counter[str], rows_with_number: int) -> str:
    unit, rows = max(rows_by_unit.items(), key=lambda item: item[1], default=("", 0))
    return unit if rows >= UNIT_SHARE * rows_with_number else ""


def keep_unit(
    raw: Column, numbers: Array, units: dict[str, list[int]], field: Field
) -> tuple[Column, Array]:
    """Finish `read_numbers`: values that are unreadable or in another unit become gaps."""
    unreadable = np.abs(numbers) > LARGEST
    for unit, positions in units.items():
        if not _unit_fits(unit, field):
            unreadable[positions] = True
    values = np.where(unreadable, nan, numbers) if unreadable.any() else numbers
    return Column(values, raw.codes), _rows_with(raw, unreadable)


def _rows_with(column: Column, marked_values: Array) -> Array:
    return np.flatnonzero(marked_values[column.codes]) if marked_values.any() else np.arange(0)
