"""A cell as a number, with its unit or currency."""

import re
from math import nan
from typing import Literal

from carprice.cells.text import NO_VALUE, fold

DecimalMark = Literal["point", "comma"]

LARGEST = 1e100  # squares and sums of anything smaller stay finite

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
_NOT_DIGIT = re.compile(r"\D")


def parse_number(cell: object, mark: DecimalMark = "point") -> tuple[float, str] | None:
    """The value (NaN for a gap) and its unit or currency ("" for none); None if unreadable."""
    text = fold(cell)
    if text in NO_VALUE:
        return nan, ""
    if text.endswith((")", "-")):
        text = _ACCOUNTING.sub(r"-\1\2", text)
    match = _NUMBER.fullmatch(text.replace("\u2212", "-"))
    # The mark is a matter of spelling, and a cell that is a number already has none.
    spelling = _DIGITS[mark if isinstance(cell, str) else "point"]
    if not match or not (digits := spelling.fullmatch(match["digits"])):
        return None
    exponent = int(match["exponent"] or 0) + _SCALES.get(match["scale"], 0)
    value = float(f"{_NOT_DIGIT.sub('', digits[1])}.{digits[2] or 0}e{exponent}")
    if value > LARGEST:
        return None
    words = (word.replace(".", "") for word in match.group("currency", "unit") if word)
    unit = "_".join(dict.fromkeys(UNITS.get(word, word) for word in words))
    return -value if "-" in match.group("sign", "late_sign") else value, unit
