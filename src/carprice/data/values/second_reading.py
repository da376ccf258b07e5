"""In rows to be priced, a cell with two readings takes the one that fits the training values."""

import re

import numpy as np

from carprice.base.columns import Array
from carprice.cells.text import shorten
from carprice.data.schema import Field
from carprice.data.values.convert import convert_cell
from carprice.data.values.spelling import Spelling, other_spelling, spelt_with

TOO_SMALL_FOR_A_FRACTION = 30  # times below the middle one of whole numbers
_THREE_DECIMALS = re.compile(r"(\d{4}|^0)[.,]\d{3}")


def reconsider(
    field: Field, spelling: Spelling, cells: Array, values: Array, unread: Array
) -> dict[int, str]:
    """Mend `values`, which are the distinct `cells` by `spelling`. Those at `unread` had none.

    A cell with one reading has it whatever its neighbours. Cells whose readings all misfit become
    gaps, and the result has a question for each, by position.
    """
    is_small = (np.abs(values) < 1000) & field.thousands
    doubtful = np.flatnonzero(is_small | ~(field.fits(values) | np.isnan(values)))
    if not len(doubtful) + len(unread):
        return {}
    # Among thousands, 120.000 is whole unless others show that the file writes three decimals.
    prefers_large = field.thousands and not any(_THREE_DECIMALS.search(str(c)) for c in cells)
    other, questions = other_spelling(spelt_with(field, spelling.name)), {}
    for at in np.union1d(unread, doubtful).astype(np.intp).tolist():
        cell, first = cells[at], float(values[at])
        if not isinstance(cell, str) or cell.isdecimal():
            continue
        second = convert_cell(cell, other)
        readings = [first] if first == first else []
        if isinstance(second, float) and second != first:
            if prefers_large:
                readings = sorted([*readings, second], key=abs, reverse=True)
            elif not (readings and spelling.is_shown):
                readings.append(second)
        if not readings:
            continue
        fitting = [value for value in readings if _fits(value, field)]
        is_foreign = field.thousands and convert_cell(cell, field) is None
        if fitting or not (len(readings) > 1 or is_foreign):
            values[at] = (fitting or readings)[0]
        else:
            values[at], questions[at] = np.nan, _question(cell, readings, field)
    return questions


def _fits(value: float, field: Field) -> bool:
    if not (field.thousands and field.sizes):
        return bool(field.fits(np.array(value)))
    _, middle, _ = field.sizes
    if value % 1 and abs(value) < middle / TOO_SMALL_FOR_A_FRACTION:
        return False
    return bool(abs(value) < middle or field.fits(np.array(value)))


def _question(cell: str, readings: list[float], field: Field) -> str:
    shown, usual = " or ".join(map(field.show, readings)), field.show(field.sizes[1])
    return (
        f"{field.name} is '{shorten(cell)}', which reads as {shown} where about {usual} is usual; "
        "check it, and write it without separators of thousands"
    )
