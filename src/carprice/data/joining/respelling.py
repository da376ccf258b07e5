"""Rewrite one column of several files in one spelling and one unit, so that it is read as one.

The first file that shows a decimal mark, a date order or a unit sets it. So a file that is added
later cannot change what an older row means.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, object_array
from carprice.cells.dates import parse_date
from carprice.cells.numbers import write_number
from carprice.cells.units import conversion, header_unit, is_money
from carprice.cells.vocabulary import SIZES
from carprice.data.joining.renames import sampled
from carprice.data.schema import Field
from carprice.data.values.spelling import examine, spelt_with
from carprice.data.values.units import Learned, learn_unit
from carprice.files.raw_cells import ErrorCell

OTHER_SCALE = 10  # times the first file's median
MIN_ROWS = 10  # to judge that on


class Part(NamedTuple):
    """One file's cells of a column, and the name that the column has there."""

    name: str
    cells: Column


# A file's position, its cells as they are to be read, and what to tell the user, if anything.
Respelt = Iterator[tuple[int, Column, str]]


def respell_dates(parts: Sequence[Part], chosen: str | None) -> Respelt:
    """Where files differ in their order of day and month, every date becomes year-month-day."""
    votes = [examine("date", part.cells) for part in parts]
    shown: list[Any] = [order for order in (chosen, *(vote.verdict for vote in votes)) if order]
    if len(set(shown)) < 2:
        return
    order, field = shown[0], Field("", "", "date")
    for place, (part, vote) in enumerate(zip(parts, votes, strict=True)):
        order = vote.verdict or (shown[0] if chosen else order)  # else like the file before
        if vote.verdict or vote.doubtful:
            cells = part.cells.values.tolist()
            days = [parse_date(cell, order) for cell in cells]
            texts = [field.show(d) if d and d == d else c for c, d in zip(cells, days, strict=True)]
            note = f"{part.name} is read {order.replace('_', ' ')}" * (order != shown[0])
            yield place, Column(object_array(texts), part.cells.codes), note


def respell_numbers(
    parts: Sequence[Part], field: Field, chosen: str | None, currency: str
) -> Respelt:
    """The files' cells of a column of numbers, in one decimal mark and one unit.

    Another currency cannot be converted, so its cells become unreadable. `chosen` is the user's
    decimal mark, and `currency` is that of the first file, if that names none.
    """
    samples = [sampled(part.cells) for part in parts]
    votes = [examine("number", part.cells) for part in parts]
    marks = [vote.verdict for vote in votes]
    unsure = [place for place, vote in enumerate(votes) if vote.doubtful and not vote.verdict]
    if chosen and 0 in unsure:
        marks[unsure.pop(0)] = chosen
    # 12.500 is a thousand times more or less, so the size of any other file's numbers settles it.
    sizes = [_size(_read(c, field, mark)) for c, mark in zip(samples, marks, strict=True)]
    sure = [size for place, size in enumerate(sizes) if place not in unsure and size > 0]
    usual = next(iter(sure or filter(None, sizes)), 1.0)
    for place in unsure:
        other = _size(_read(samples[place], field, "comma"))
        marks[place] = "comma" if _apart(other, usual) < _apart(sizes[place], usual) else "point"
    mark = chosen or next(filter(None, marks), "point")
    is_shown = any(vote.verdict == mark for vote in votes) or chosen or not sure

    read = [_read(c, field, own) for c, own in zip(samples, marks, strict=True)]
    written = [learned.field.unit if _is_measure(learned.field.unit) else "" for learned in read]
    label = next(filter(None, written), "")
    units = [own or header_unit(part.name, label) for part, own in zip(parts, written, strict=True)]
    units[0] = units[0] or currency
    unit, first = next(filter(None, units), ""), _size(read[0])
    for place, part in enumerate(parts):
        own, size = units[place], _size(read[place])
        factor = conversion(own, unit) if own else 1.0
        if factor is None:
            unread = [ErrorCell(c) if c else c for c in part.cells.values.tolist()]
            note = f"{part.name} is in {own}, not {unit}, and is not converted, so it is not used"
            yield place, Column(object_array(unread), part.cells.codes), note
            continue
        cells, note = part.cells, f"{part.name} is converted from {own} to {unit}" * (factor != 1)
        is_foreign = marks[place] not in (None, mark) or (place in unsure and not is_shown)
        if is_foreign or factor != 1 or bool(written[place]) != bool(label):
            learned = _read(cells, field, marks[place])
            suffix = unit if label else "" if own else learned.field.unit
            cells = _rewritten(cells, learned.values * factor, mark, suffix)
        is_judged = size and first and len(cells.codes) >= MIN_ROWS
        if is_judged and _apart(size * factor, first) > OTHER_SCALE:
            note = (
                f"{part.name} is typically {size * factor:,.6g}, against {first:,.6g} in the "
                "first file; check its unit or currency"
            )
        yield place, cells, note


def _read(cells: Column, field: Field, mark: Any) -> Learned:
    return learn_unit(cells, spelt_with(field, mark))


def _size(learned: Learned) -> float:
    """The median, without signs and zeros. 0 if there is no number."""
    sizes = np.abs(learned.cells())
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 0.0


def _apart(one: float, other: float) -> float:
    return max(one / other, other / one) if one else np.inf


def _is_measure(unit: str) -> bool:
    """Unlike a mere word, such as the `seats` of `5 seats`."""
    return unit in SIZES or is_money(unit) or "/" in unit


def _rewritten(cells: Column, numbers: Array, mark: str, unit: str) -> Column:
    """`numbers` stand for the cells' values. A cell that has none stays as it is."""
    texts = cells.values.astype(object)
    for at in np.flatnonzero(np.isfinite(numbers)).tolist():
        digits = write_number(float(f"{numbers[at]:.14g}"))
        texts[at] = f"{digits.replace('.', ',') if mark == 'comma' else digits} {unit}".strip()
    return Column(texts, cells.codes)
