"""Cells that mean more than their value, because of how a spreadsheet shows them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import time, timedelta
from functools import lru_cache, partial
from typing import Any
from unicodedata import category

from carprice.base.columns import REMEMBERED_CELLS
from carprice.cells.numbers import parse_number, write_number

DURATION_FORMAT = "[h]:mm:ss"
# Quoted text, an escape, a currency, other brackets, padding, or one character.
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|(\[[^\]]*\]|[_*].)|(.)')
_SHOWS_THOUSANDS = re.compile(r"[0#?],+(?![,0#?])")


@dataclass(frozen=True, slots=True)
class Shown:
    """A cell as `text`, such as `35%`, with the `value` and number `format` that write it again.

    It is no `str`, because its decimal mark is always a point and says nothing about how the
    text cells around it are spelt.
    """

    text: str
    value: float | time | timedelta
    format: str

    def __str__(self) -> str:
        return self.text


def show_duration(span: timedelta, code: str = DURATION_FORMAT) -> Shown:
    """A length of time, in hours."""
    return Shown(f"{write_number(span / timedelta(hours=1))} h", span, code)


def shower(code: str) -> Callable[[Any], Any] | None:
    """What a number format makes of a cell, or None if it adds no meaning."""
    layout, words = "", ["", ""]  # the format's own symbols; the text before and after the digits
    for quoted, escaped, currency, _, symbol in _FORMAT_PART.findall(code):
        if symbol == ";":  # the other sections are for negative numbers, zero and text
            break
        is_word = symbol and (symbol == "%" or category(symbol) == "Sc" or not symbol.isascii())
        layout += symbol
        is_after = bool(re.search("[0#?]|General", layout))
        words[is_after] += quoted + escaped + currency + (symbol if is_word else "")
    if ":" in code and re.search("[hms]", layout, re.IGNORECASE):
        return partial(_show_time, code)
    if _SHOWS_THOUSANDS.search(layout) or re.search(r"\[[<>=]", code):
        # 850000 may show as 850K, but the cell holds all of it.
        words = ["".join(sign for sign in word if category(sign) == "Sc") for word in words]
    before, after = (word.strip(" \xa0()+-") for word in words)
    before += " " * before[-1:].isalpha()
    after = " " * (after not in ("", "%")) + after
    if not (before or after) or parse_number(f"{before}1{after}", "point") is None:
        return None
    show = partial(_show_number, before, after, 2 * ("%" in layout), code)
    return lru_cache(REMEMBERED_CELLS, typed=True)(show)


def _show_number(before: str, after: str, shift: int, code: str, cell: Any) -> Any:
    if type(cell) not in (int, float):
        return cell
    return Shown(f"{'-' * (cell < 0)}{before}{write_number(abs(cell), shift)}{after}", cell, code)


def _show_time(code: str, cell: Any) -> Any:
    if isinstance(cell, timedelta):
        return show_duration(cell, code)
    if not isinstance(cell, time):
        return cell
    has_half, has_seconds = "am/pm" in code.lower(), cell.second or ":s" in code.lower()
    hour = (cell.hour % 12 or 12) if has_half else cell.hour
    text = f"{hour:0{1 + ('hh' in code.lower())}}:{cell.minute:02}"
    text += f":{cell.second:02}" if has_seconds else ""
    return Shown(text + (" AM", " PM")[cell.hour >= 12] * has_half, cell, code)
