"""What is written before and after a number: a currency, a scale, a unit, a rate and remarks."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from carprice.cells.text import word_key
from carprice.cells.units import conversion
from carprice.cells.vocabulary import CURRENCIES, PER, REMARKS, SCALES, UNITS, is_doubtful

MAX_WORDS = 5
LONGEST_NAME = 3  # in words: `square feet`, `mil millones`
# Words, strokes and plus signs. p/m is a rate, and S/ and B/. are currencies.
_TOKEN = re.compile(r"(?:p|s|b)/\.?(?:[mwa](?![^_]))?(?![^\W_])|[/+~]|[^_/+~(),*]+")
# A word has no digits or marks, but for the 2 of m2.
_NAME = re.compile(r"[^\d!#&:;<=>?@\[\\\]^`{|}-](?:[^\d:;<=>@\\|]*[23]?)")
_CODE = re.compile(r".*[a-z]0[a-z]")  # the last letter of RX450h is no unit
_COUNT = re.compile(r"10{1,3}(?=\D|$)")


class Label(NamedTuple):
    """All of a cell but its number.

    `unit` is a unit's symbol, a currency as it was spelt, or a rate such as `£/month`. `power` is
    the scale's power of ten. `doubt` is a word that only the column can explain, such as `m`, and
    `words` are those that mean nothing here: `turbo`, `seats`. `leads` says that a word came
    first, with no unit or scale to show that a quantity is meant: `Floor 3`, `R8`, `RX450h`.
    """

    unit: str = ""
    power: int = 0
    doubt: str = ""
    words: str = ""
    leads: bool = False


BARE = Label()


@lru_cache(4096)
def parse_label(before: str, after: str) -> Label | None:
    """The label in the folded text on each side of a number. None if that makes it no quantity."""
    ahead = [word for word in _tokens(before.rstrip(":_")) if word not in REMARKS]
    behind = [word for word in _tokens(after) if word not in REMARKS]
    if len(ahead) + len(behind) > MAX_WORDS:
        return None
    unit = _take(ahead, CURRENCIES, from_end=True)
    # Q3 and Euro 5 name things more often than they count money.
    is_weak = unit.isascii() and unit.isalpha() and not 2 <= len(unit) <= 3
    if ahead and ahead[-1] in CURRENCIES and unit:  # US $, AUD $
        unit = ahead.pop()

    behind[:1] = _unglued(behind[0]) if behind else []
    power, doubt = 0, ""
    if not (name := _take(behind, UNITS, shortest=2) or _take(behind, CURRENCIES, shortest=2)):
        scale = _take(behind, SCALES)
        if not scale and behind and is_doubtful(behind[0]):
            scale = behind.pop(0)
        power, doubt = (0, scale) if not scale or is_doubtful(scale) else (SCALES[scale][0], "")
        if behind[:1] == ["de"]:  # 2 millones de euros
            del behind[0]
        name = _take(behind, UNITS) or _take(behind, CURRENCIES)
    named = UNITS.get(name, name)
    if unit and named and not named.startswith("/"):
        if not conversion(unit, named):  # $500 CAD is one currency, and $500 km is none
            return None
        unit = ""
    unit += named
    if (rate := _rate(behind)) is None:
        return None
    words = ahead + behind
    if words[-1:] == ["+"] or not all(word == "+" or _NAME.fullmatch(word) for word in words):
        return None
    is_named = bool(ahead and not unit)
    is_code = is_named and _CODE.fullmatch(f"{before}0{after}") is not None
    leads = is_code or (not (power or doubt or name or rate) and (is_weak or is_named))
    return Label(unit + rate, power, doubt, "_".join(words), leads)


def _tokens(text: str) -> list[str]:
    return list(filter(None, map(word_key, _TOKEN.findall(text))))


def _take(
    tokens: list[str], table: Container[str], from_end: bool = False, shortest: int = 1
) -> str:
    """Remove the longest run of tokens that the table has, and give its key, or ""."""
    for count in range(min(len(tokens), LONGEST_NAME), shortest - 1, -1):
        part = slice(-count, None) if from_end else slice(count)
        if (key := "".join(tokens[part])) in table and "/" not in tokens[part]:
            del tokens[part]
            return key
    return ""


def _unglued(word: str) -> list[str]:
    """A scale may touch what it counts: `万円`, `k€`, `Tkm`."""
    if not any(word in table for table in (UNITS, CURRENCIES, SCALES)):
        for end in range(len(word) - 1, 0, -1):
            scale, rest = word[:end], word[end:]
            is_long = len(rest) >= 3 or not rest.isalpha() or not rest.isascii() or rest == "km"
            is_known = rest in UNITS or rest in CURRENCIES
            if scale in SCALES and ((is_long and is_known) or _is_cjk(scale)):
                return [scale, rest]
    return [word]


def _is_cjk(word: str) -> bool:
    return all("\u3400" <= letter <= "\ud7ff" for letter in word)


def _rate(tokens: list[str]) -> str | None:
    """Remove `/ 100 km` or `per month`, and give it as `/100km` or `/month`."""
    if not tokens or (tokens[0] != "/" and tokens[0] not in PER):
        return UNITS[tokens.pop(0)] if tokens and UNITS.get(tokens[0], "")[:1] == "/" else ""
    if len(tokens) == 1:
        return None if tokens[0] == "/" else ""
    count = match[0] if (match := _COUNT.match(tokens[1])) else ""
    tokens[:2] = filter(None, [tokens[1].removeprefix(count)])
    name = _take(tokens, UNITS) or (tokens.pop(0) if tokens else "")
    return f"/{count}{UNITS.get(name, name)}" if _NAME.fullmatch(name) else None
