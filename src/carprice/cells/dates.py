"""A cell as a date, which the model holds as a decimal year."""

import re
from datetime import date
from math import nan

from carprice.base.params import DateOrder
from carprice.cells.text import NO_VALUE, NUMERAL, clean_text, fold

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: month
    for month, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_NOT_THE_DAY = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[t_]\d\d?:\d\d.*|(?<=\d)(?:st|nd|rd|th)|[年月日]"
)
_DATE_PART = re.compile(r"\d+|[^-\d/.,_]+")
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()


def parse_date(cell: object, order: DateOrder = "day_first") -> float | None:
    """A decimal year (NaN for a gap), or None if unreadable. The time of day is dropped."""
    text = clean_text(cell)
    if text in NO_VALUE:
        return nan
    try:
        if NUMERAL.fullmatch(text) and float(text) >= 1000:
            number = float(text)
            if number < 3000:
                return number
            if 10_000 <= number < 80_000:
                return _decimal_year(date.fromordinal(_SPREADSHEET_EPOCH + int(number)))
            return _decimal_year(date.fromisoformat(text)) if len(text) == 8 else None
        parts = _DATE_PART.findall(_NOT_THE_DAY.sub("_", fold(cell)))
        return _decimal_year(_calendar_day(parts, order))
    except (ValueError, OverflowError):
        return None


def any_date(cell: object) -> float | None:
    """As `parse_date`, with the day first or else the month."""
    return parse_date(cell) or parse_date(cell, "month_first")


def _calendar_day(parts: list[str], order: DateOrder) -> date:
    if len(parts) == 2:
        month, year = parts if len(parts[0]) != 4 or parts[0] in _MONTHS else parts[::-1]
        day = "1"
        if len(year) != 4 and month not in _MONTHS:
            raise ValueError("a month needs a name or a full year")
    else:
        day, month, year = parts
        if len(day) == 4 and day.isdecimal():
            year, day = day, year
        elif day in _MONTHS or (order == "month_first" and month not in _MONTHS):
            day, month = month, day
    if len(year) not in (2, 4):
        raise ValueError("not a year")
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    return date(century + int(year), _MONTHS.get(month) or int(month), int(day))


def _decimal_year(day: date) -> float:
    start = date(day.year, 1, 1)
    return day.year + (day - start).days / ((date(day.year, 12, 31) - start).days + 1)
