"""Converting between units of one dimension, and the unit that a header states.

Currencies are only ever the same or not.
"""

import re
from functools import lru_cache

from carprice.cells.text import word_key
from carprice.cells.vocabulary import CURRENCIES, SIZES, UNITS, is_doubtful

# Many countries write these signs for their own money, but abroad each means one currency.
_ABROAD = {"$": "usd", "£": "gbp"}
_COUNTED = re.compile(r"(\d*)(.*)")


@lru_cache(4096)
def conversion(unit: str, into: str) -> float | None:
    """What turns a number in `unit` into one in `into`, or None. Either may be a rate: `km/l`."""
    (top, _, bottom), (top_into, _, bottom_into) = unit.partition("/"), into.partition("/")
    # 299 pcm is in the money of the column's £1,200 pcm.
    is_own_money = bottom and not (top and top_into) and (top or top_into) in CURRENCIES
    factor, divisor = 1.0 if is_own_money else _ratio(top, top_into), _ratio(bottom, bottom_into)
    return factor / divisor if factor and divisor else None


def _ratio(unit: str, into: str) -> float | None:
    if unit == into:
        return 1.0
    (dimension, size), (dimension_into, size_into) = _size(unit), _size(into)
    if dimension and dimension == dimension_into:
        return size / size_into
    own = CURRENCIES.get(_ABROAD.get(into, into), frozenset())
    return 1.0 if own & CURRENCIES.get(unit, frozenset()) else None


def _size(unit: str) -> tuple[str, float]:
    """Of a unit that may have a count before it, as under a rate's stroke: `100km`."""
    count, name = _COUNTED.findall(unit)[0]
    dimension, size = SIZES.get(name, ("", 0.0))
    return dimension, size * int(count or 1)


def is_money(unit: str) -> bool:
    """Whether it is a currency and nothing else. `Ft` and `KM` are mostly lengths."""
    return unit in CURRENCIES and unit not in SIZES


def header_unit(name: str, like: str = "") -> str:
    """The last unit or currency in a cleaned name, as in `mileage_(km)` or `price_eur`, or "".

    With `like`, only a unit of the same dimension counts, or for a currency only a currency.
    """
    for place, part in enumerate(reversed(name.split("_"))):
        word = word_key(part.strip("()[],"))
        unit = "" if is_money(like) else UNITS.get(word, "")
        is_clear = not (place and is_doubtful(word))  # price_in_eur is not in inches
        if unit and (conversion(like, unit) if like else is_clear):
            return unit
        if is_money(word) and not is_doubtful(word) and (is_money(like) or not like):
            return word
    return ""


def has_same_unit(one: str, other: str) -> bool:
    """Whether two cleaned names can stand for one column, as they state no different units."""
    units = header_unit(one), header_unit(other)
    return not all(units) or conversion(*units) == 1
