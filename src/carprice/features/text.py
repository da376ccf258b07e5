"""The parts of a cleaned text cell that can carry a price: tags, words and quantities."""

import re
from functools import lru_cache

import numpy as np

from carprice.base.columns import Array
from carprice.cells.text import split_tags

MAX_WORDS = 40
LEADING = "#"

_WORD = re.compile(r"\d+[.,]\d+[^\W_]*|[^\W_]+")
_LEADING_NUMBER = re.compile(r"(\d{1,12}(?:,\d{3})?(?:\.\d+)?)(?:_|$)")
_QUANTITY = re.compile(r"(?<![^\W_])(?<![.,])(\d+(?:,\d{3})*(?:\.\d+)?)[_-]?([^\W\d_]+|[\"%@])")


def tags(text: str) -> list[str]:
    """The distinct tags of a list."""
    return list(dict.fromkeys(split_tags(text)))[:MAX_WORDS]


def words(text: str) -> list[str]:
    """The distinct words of a text, where `3.7l` is one."""
    return list(dict.fromkeys(_WORD.findall(text)))[:MAX_WORDS]


def leading_words(text: str, count: int) -> str:
    """`maruti_swift_dzire` starts with its make, then its model. A count of 0 is the whole text."""
    return "_".join(text.split("_", count)[:count]) if count else text


@lru_cache(maxsize=4096)
def quantities(text: str) -> dict[str, float]:
    """`8gb/512gb_ssd` gives {'gb': 8, 'gb2': 512}: a repeated unit is numbered.

    A number that stands first and apart, as in `2.0_turbo`, also has the unit LEADING.
    """
    first = _LEADING_NUMBER.match(text)
    found = {LEADING: float(first[1].replace(",", ""))} if first else {}
    for digits, unit in _QUANTITY.findall(text)[:MAX_WORDS]:
        if len(digits) < 20:
            found.setdefault(f"{unit}2" if unit in found else unit, float(digits.replace(",", "")))
    return found


def quantity(texts: list[str], unit: str) -> Array:
    """Each text's number in this unit, or NaN."""
    return np.array([quantities(text).get(unit, np.nan) for text in texts], float)
