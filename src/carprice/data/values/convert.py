"""From raw cells to a field's values. Training, files, frames and single records all come here."""

import numpy as np

from carprice.base.columns import ONE_CELL, Array, Column, compact, object_array
from carprice.cells.dates import parse_date
from carprice.cells.numbers import LARGEST, parse_number
from carprice.cells.private import scrub
from carprice.cells.text import clean_text, shorten
from carprice.cells.vocabulary import SCALES
from carprice.data.schema import Field
from carprice.data.values.quantities import Quantities
from carprice.files.raw_cells import MAX_CELL_CHARACTERS, ErrorCell, Nested


def convert_cell(cell: object, field: Field) -> float | str | None:
    """A raw cell as the field's typed value, or None if it is unreadable."""
    if _misfit(cell, field.kind):
        return None
    if field.kind == "number":
        column = Column(object_array([cell]), ONE_CELL)
        number = float(Quantities.read(column, field.decimal_mark).into(field)[0])
        return None if np.isinf(number) else number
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
    if isinstance(cell, ErrorCell):
        return f"the error {shorten(cell)}; mend its formula or leave it blank"
    if isinstance(cell, Nested) and kind not in ("tags", "text"):
        return "a list or an object; give one value"
    is_long = isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS
    return f"over {MAX_CELL_CHARACTERS:,} characters; shorten it" if is_long else ""


def describe(cell: object, field: Field) -> str:
    """What is wrong with an unreadable cell, and the remedy."""
    if misfit := _misfit(cell, field.kind):
        return f"{field.name} is {misfit}"
    wanted, doubt = "a number" if field.kind == "number" else "a date such as 2024-01-31", ""
    if field.kind == "number" and (number := parse_number(cell, field.decimal_mark)):
        doubt = ", which may have a scale or a unit" * (number.label.doubt in SCALES)
        wanted += f" in {field.unit}" if field.unit else " with no unit"
    return f"{field.name} is '{shorten(cell)}'{doubt}; give {wanted} or leave it blank"


def convert_column(raw: Column, field: Field) -> tuple[Column, Array]:
    """The typed column, and the positions of the rows whose cell was unreadable."""
    if field.kind == "number":
        return numbers_with_gaps(Quantities.read(raw, field.decimal_mark).into(field), raw.codes)
    if raw.values.dtype != object:  # numbers that come a value a row
        distinct = np.unique(raw.values)
        raw = Column(distinct, np.searchsorted(distinct, raw.values).take(raw.codes))
    values = [convert_cell(cell, field) for cell in raw.values.tolist()]
    unreadable = np.array([value is None for value in values], bool)
    typed = np.array(values, float) if field.is_numeric else object_array([v or "" for v in values])
    return Column(typed, raw.codes), _rows_with(raw.codes, unreadable)


def as_text(raw: Column) -> Column:
    """A raw column of any kind as compact, cleaned text."""
    return compact(convert_column(raw, Field("", "", "text"))[0])


def numbers_with_gaps(values: Array, codes: Array) -> tuple[Column, Array]:
    """As `convert_column`, from distinct numbers that are infinite where they were unreadable."""
    unreadable = np.isinf(values)
    values = np.where(unreadable, np.nan, values) if unreadable.any() else values
    return Column(values, codes), _rows_with(codes, unreadable)


def _rows_with(codes: Array, marked_values: Array) -> Array:
    return np.flatnonzero(marked_values[codes]) if marked_values.any() else np.arange(0)
