"""A cell as a quantity: sign, currency, number, scale, unit and remark."""

import re
from decimal import Decimal
from math import isclose, nan
from typing import NamedTuple

from carprice.base.params import DecimalMark
from carprice.cells.labels import BARE, Label, parse_label
from carprice.cells.text import NO_VALUE, fold
from carprice.cells.units import conversion
from carprice.cells.vocabulary import UNITS

LARGEST = 1e100  # squares and sums of anything smaller stay finite
LONGEST = 200  # characters

_SIGNS = str.maketrans("\u2212\u2013\u2014\u2019\u066b\u066c", "---'._")
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?P<before>\D*?)(?P<late_sign>-?)"
    r"(?P<digits>(?:(?<![^\W\d_])[.,])?\d+(?:[.,_']\d+)*)(?:e(?P<exponent>[-+]?\d{1,3}))?"
    r"(?:[.,:/]_?[-=]{1,2}(?!\d)|\.)?(?P<after>.*)"
)
# (12) and 12.50- are negative. A bare 2015- is more likely an open span, so it stays unreadable.
_ACCOUNTING = re.compile(r"^\(([^-+]+)\)$|^([\d.,]+[.,]\d+)-$")
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[^\D0]\d{{0,2}}(?:[{group}_']\d{{2,3}})*[{group}_']\d{{3}})(?:[{decimal}](\d+))?"
    )
    for mark, decimal, group in (("point", ".", ","), ("comma", ",", "."))
}
_HOURS = re.compile(r"(\d{1,9}):([0-5]\d)(?::([0-5]\d))?")
_ASIDE = re.compile(r"(?<=.)\([^()]*\d[^()]*\)")
_NOT_DIGIT = re.compile(r"\D")
_SECOND_PART = re.compile(r"(\D+?)_?(?:,_|and_|[(/]_?)?(\d.*?)\)?")


class Quantity(NamedTuple):
    """`value` has its label's `power` in it already, and is NaN for a gap."""

    value: float
    label: Label = BARE


def parse_number(cell: object, mark: DecimalMark = "point") -> Quantity | None:
    """A raw cell as a quantity, by this decimal mark and nothing else. None if it is unreadable."""
    text = fold(cell)
    if text in NO_VALUE:
        return Quantity(nan)
    if len(text) > LONGEST:
        return None
    if ":" in text and (clock := _HOURS.fullmatch(text)):
        hours, minutes, seconds = map(int, clock.groups("0"))
        return Quantity(hours + minutes / 60 + seconds / 3600, Label("h"))
    if not text.isascii():
        text = text.translate(_SIGNS)
    if text.endswith((")", "-")):
        text = _ACCOUNTING.sub(r"-\1\2", text)
    # The mark is a matter of spelling, and a cell that is a number already has none.
    mark = mark if isinstance(cell, str) else "point"
    return _parse(text, mark) or _parse_without_asides(text, mark)


def is_number(cell: object) -> bool:
    """Whether a cell is surely a number. A header can have one in it: `1st Floor`, `Q1`."""
    number = parse_number(cell, "point") or parse_number(cell, "comma")
    if number is None or number.value != number.value:
        return False
    words = number.label.words
    return not number.label.leads and "_" not in words and (not words or fold(cell)[0].isdigit())


def write_number(number: float, shift: int = 0) -> str:
    """All the digits of number × 10**shift. 1.234 gets a zero, or it might pass for thousands."""
    text = f"{Decimal(repr(number)).scaleb(shift).normalize():f}"
    return text + "0" * (text[-4:-3] == ".")


def _parse(text: str, mark: DecimalMark) -> Quantity | None:
    match = _QUANTITY.fullmatch(text)
    if not match or not (digits := _DIGITS[mark].fullmatch(match["digits"])):
        return None
    sign, before, late_sign, _, exponent, after = match.groups()
    label, rest = parse_label(before, after), None
    if label is None and (parts := _SECOND_PART.fullmatch(after)):
        label, rest = parse_label(before, parts[1]), _parse(parts[2], mark)
        if rest is None:
            return None
    if label is None or (late_sign and (label.leads or not label.unit)):  # F-150
        return None
    power = int(exponent or 0) + label.power
    number: Quantity | None = Quantity(
        float(f"{_NOT_DIGIT.sub('', digits[1])}.{digits[2] or 0}e{power}"), label
    )
    if number and rest:
        number = _compound(number, rest)
    if number is None or number.value > LARGEST:
        return None
    return Quantity(-number.value, number.label) if "-" in (sign, late_sign) else number


def _parse_without_asides(text: str, mark: DecimalMark) -> Quantity | None:
    """After a unit, figures in brackets are an aside: `65 m2 (19.7坪) (登記)`."""
    number = _parse(_ASIDE.sub("", text), mark) if "(" in text else None
    return number if number and number.label.unit else None


def _compound(first: Quantity, rest: Quantity) -> Quantity | None:
    """`61 years 4 months` and `1億2000万円` add up, and `110 kW (150 PS)` says one thing twice."""
    if first.label.words.isascii() and (first.label.words or rest.label.words):
        return None
    if power := first.label.power:
        # In 1억 2,000 the second scale is left unsaid.
        is_smaller = rest.value < 10**power and (rest.label.power or power <= 5)
        label = first.label._replace(unit=first.label.unit or rest.label.unit)
        return Quantity(first.value + rest.value, label) if is_smaller else None
    own, other = (q.label.unit or UNITS.get(q.label.doubt, "") for q in (first, rest))
    if not own or own == other or not (factor := conversion(other, own)):
        return None
    label = first.label._replace(unit=own, doubt="")
    if isclose(rest.value * factor, first.value, rel_tol=0.03):
        return Quantity(first.value, label)
    is_part = factor < 1 and rest.value * factor <= 1
    return Quantity(first.value + rest.value * factor, label) if is_part else None
