"""What one cell means: as a name, a text, a number or a date. Pure Python."""

import re
from datetime import date
from decimal import Decimal
from math import nan
from typing import Literal
from unicodedata import normalize

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day_first", "month_first"]

LARGEST = 1e100  # squares and sums of anything smaller stay finite
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "\\n", "not_available"}
    | {"-", "--", "---", "\u2013", "\u2014", "\u2212", "?"}
)
# These can be real categories, but never numbers or dates.
NO_VALUE = MISSING | {"none", "unknown", "missing", "nil", "nat", "tbd", "."}

_SPELLINGS = {
    "$": "usd us$ dollar dollars",
    "€": "eur euro euros",
    "£": "gbp",
    "₹": "rs inr rupees",
    "¥": "jpy cny 円 元",
    "₽": "rub",
    "km": "kms kilometers kilometres км",
    "mi": "mile miles",
    "hp": "bhp",
    "l": "liter liters litre litres",
    "cc": "cm3",
    "kg": "kgs",
    "lb": "lbs",
    "in": 'inch inches "',
    "m2": "sqm sq_m",
    "sqft": "sq_ft ft2",
    "year": "years yr yrs",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}
_SCALES = {"k": 3, "thousand": 3, "lakh": 5, "lac": 5, "million": 6, "mn": 6, "crore": 7, "cr": 7}
CURRENCY = re.compile(
    r"[a-z]{0,2}[$€£¥₹₽₩₺₪₫₱฿]|usd|eur|gbp|inr|jpy|cny|rub|chf|cad|aud|nzd|pln|sek|nok|dkk|czk"
    r"|aed|sar|pkr|zar|brl|mxn|rs|rp|rm|kr|zł"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<currency>{CURRENCY.pattern})\.?_?(?P<late_sign>-?))?"
    r"(?P<digits>[.,]?\d+(?:[.,_'\u2019]\d+)*)(?:e(?P<exponent>[-+]?\d{1,3}))?(?:[.,/]-|\.)?"
    rf"(?:_?(?P<scale>{'|'.join(_SCALES)})(?:(?<=lakh)s|(?<=crore)s)?(?![^\W_]|/))?"
    r"_?(?P<unit>l/100_?km|(?:[^\W\d_]|[%°\"$€£¥₹₽₩₺₪₫₱฿])(?:[^\W\d]|[./$]){0,14}[23]?)?"
)
# (12) and 12.50- are negative. A bare 2015- is more likely an open span, so it stays unreadable.
_ACCOUNTING = re.compile(r"^\(([^-+]+)\)$|^([\d.,]+[.,]\d+)-$")
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}_'\u2019]\d{{2,3}})*[{group}_'\u2019]\d{{3}})"
        rf"(?:[{decimal}](\d+))?"
    )
    for mark, decimal, group in (("point", ".", ","), ("comma", ",", "."))
}
_NUMERAL = re.compile(r"-?\d+(?:\.\d+|,\d\d?)?(?:e[-+]\d\d)?", re.ASCII)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\ufeff\ud800-\udfff]")
_NOT_DIGIT = re.compile(r"\D")
_TAG_SEPARATOR = re.compile(r"_?[,;|]_?")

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


def clean_name(label: object) -> str:
    """Case-folded and trimmed, with one underscore for each run of white space."""
    text = str(label)
    if not (text.isascii() and text.isprintable()):
        text = normalize("NFKC", normalize("NFKC", _INVISIBLE.sub("", text)).casefold())
    return "_".join(text.casefold().split())


def _fold(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00").replace(" ", "_") if cell == cell else ""
    return clean_name(str(cell).replace("_", " ").replace("\uff3f", " "))


def clean_text(cell: object) -> str:
    """The one spelling of a level, or "" for a gap. 4, 4.0 and "4.0" are all "4"."""
    text = _fold(cell)
    if text.endswith(".") and text[-2:-1].isalpha():  # "Manual." is "Manual"
        text = text[:-1]
    if text in MISSING:
        return ""
    if _NUMERAL.fullmatch(text):
        text = f"{Decimal(text.replace(',', '.')):f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    return text


def split_tags(text: str) -> list[str]:
    """The tags in a cleaned cell."""
    return [tag for tag in _TAG_SEPARATOR.split(text) if tag]


def parse_number(cell: object, mark: DecimalMark = "point") -> tuple[float, str] | None:
    """The value (NaN for a gap) and its unit or currency ("" for none); None if unreadable."""
    text = _fold(cell)
    if text in NO_VALUE:
        return nan, ""
    if text.endswith((")", "-")):
        text = _ACCOUNTING.sub(r"-\1\2", text)
    match = _NUMBER.fullmatch(text.replace("\u2212", "-"))
    # The mark is a matter of spelling, and a cell that is a number already has none.
    digits = match and _DIGITS[mark if isinstance(cell, str) else "point"].fullmatch(
        match["digits"]
    )
    if not match or not digits:
        return None
    exponent = int(match["exponent"] or 0) + _SCALES.get(match["scale"], 0)
    value = float(f"{_NOT_DIGIT.sub('', digits[1])}.{digits[2] or 0}e{exponent}")
    if value > LARGEST:
        return None
    words = (word.replace(".", "") for word in match.group("currency", "unit") if word)
    unit = "_".join(dict.fromkeys(UNITS.get(word, word) for word in words))
    return -value if "-" in match.group("sign", "late_sign") else value, unit


def parse_date(cell: object, order: DateOrder = "day_first") -> float | None:
    """A decimal year (NaN for a gap), or None if unreadable. The time of day is dropped."""
    text = clean_text(cell)
    if text in NO_VALUE:
        return nan
    try:
        if _NUMERAL.fullmatch(text) and float(text) >= 1000:
            number = float(text)
            if number < 3000:
                return number
            if 10_000 <= number < 80_000:
                return _decimal_year(date.fromordinal(_SPREADSHEET_EPOCH + int(number)))
            return _decimal_year(date.fromisoformat(text)) if len(text) == 8 else None
        parts = _DATE_PART.findall(_NOT_THE_DAY.sub("_", _fold(cell)))
        return _decimal_year(_calendar_day(parts, order))
    except (ValueError, OverflowError):
        return None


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
