"""A column of quantities as numbers in its field's unit. Training and pricing both come here."""

from collections.abc import Iterator
from functools import lru_cache
from math import inf, nan
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column
from carprice.base.params import DecimalMark
from carprice.cells.labels import BARE, Label, parse_label
from carprice.cells.numbers import LARGEST, parse_number
from carprice.cells.text import fold
from carprice.cells.units import conversion, header_unit, is_money
from carprice.cells.vocabulary import SCALES, UNITS
from carprice.data.schema import Field
from carprice.files.raw_cells import ErrorCell, Nested

SAME_STEM = 4  # letters: `owner` and `owners` are one word
_NO_NUMBERS = (Nested, ErrorCell)


class Quantities(NamedTuple):
    """A raw column's `values` as numbers, infinite if unreadable, and their positions by label."""

    raw: Column
    values: Array
    labels: dict[Label, list[int]]

    @classmethod
    def read(cls, raw: Column, mark: DecimalMark) -> "Quantities":
        """A raw column's numbers by this decimal mark, in whatever unit each cell has."""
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
            cell = cells[at]
            number = None if isinstance(cell, _NO_NUMBERS) else parse_number(cell, mark)
            found.values[at], label = number or (inf, BARE)
            if label != BARE:
                found.labels.setdefault(label, []).append(at)
        return found

    def into(self, field: Field) -> Array:
        """The distinct values in the field's unit: NaN for a gap, and infinite if unreadable."""
        values = self.values
        if self.labels or (np.abs(values) > LARGEST).any():
            values = np.where(np.abs(values) > LARGEST, inf, values)
            for label, at in self.labels.items():
                values[at] = _convert(values[at], label, field)
            if field.gap_word:
                unread = np.flatnonzero(np.isinf(values))
                values[unread[[fold(c) == field.gap_word for c in self.raw.values[unread]]]] = nan
        return values


class _Reading(NamedTuple):
    factor: float
    must_fit: bool = False


def _convert(values: Array, label: Label, field: Field) -> Array:
    """A label's one sure reading, or else the one that is nearest to the training values."""
    readings = _readings(label, field)
    if not readings:
        return np.full(len(values), inf)
    each = np.array([_times(values, reading.factor) for reading in readings])
    if len(readings) == 1 and not readings[0].must_fit:
        return np.asarray(each[0])
    fits = field.fits(each)
    fits[-1] &= ~fits[:-1].any(axis=0)  # the last is a last resort
    distance = np.where(fits, field.distance(each), inf)
    best = np.take_along_axis(each, distance.argmin(axis=0)[None], axis=0)[0]
    return np.where(fits.any(axis=0), best, inf if readings[0].must_fit else each[0])


def _times(values: Array, factor: float) -> Array:
    """To 14 digits, so that 0.57 lakh is a whole number."""
    if factor == 1:
        return values
    return np.array([float(f"{value:.14g}") for value in (values * factor).tolist()])


@lru_cache(4096)
def _readings(label: Label, field: Field) -> list[_Reading]:
    """The likeliest first."""
    readings = []
    for power, meant in meanings(label, field.is_price):
        factor = _factor(meant.unit, field)
        is_remark = bool(meant.words) and not _knows_word(meant.words, field)
        if factor and (field.is_price or not is_remark):
            is_guess = bool(power) and not (meant.unit or field.is_price)
            readings.append(_Reading(factor * 10**power, is_remark or is_guess))
            unscaled = _Reading(factor / 10**label.power, True)
    # The training cells may themselves count lakhs or 万, and say so only in their header.
    if readings and (label.power or (field.is_price and label.doubt)):
        readings.append(unscaled)
    return readings


def meanings(label: Label, is_price: bool) -> Iterator[tuple[int, Label]]:
    """What a label with a doubtful word can mean: a further power of ten, and a label without."""
    word, sure = label.doubt, label._replace(doubt="")
    if not word:
        yield 0, label
        return
    counts_something = label.unit.partition("/")[0]
    if word in UNITS and not counts_something and not (is_price and word in SCALES):
        yield 0, sure._replace(unit=UNITS[word] + label.unit)
    yield from ((power, sure) for power in SCALES.get(word, []))
    if not (is_price and word in SCALES):
        yield 0, sure._replace(words="_".join(filter(None, [word, label.words])))


def _factor(unit: str, field: Field) -> float | None:
    """Into the field's unit. If the training cells were bare, its name may vouch for one."""
    if not unit:
        return 1.0
    if own := _own_label(field.unit).unit or header_unit(field.name, unit):
        return conversion(unit, own)
    return 1.0 if is_money(unit) and not field.unit else None


def _own_label(unit: str) -> Label:
    """A saved unit by today's grammar, which may find a scale in it or spell it otherwise."""
    label = parse_label("", unit) or Label(unit)
    return label._replace(unit=UNITS.get(label.doubt, "") + label.unit) if label.doubt else label


def _knows_word(words: str, field: Field) -> bool:
    known = [field.unit, field.words, *field.name.split("_")]
    return any(stem(words) == stem(word) for word in known if word)


@lru_cache(2**14)
def stem(words: str) -> str:
    """What singular and plural share."""
    return "_".join(word.removesuffix("s")[:SAME_STEM] for word in words.split("_"))
