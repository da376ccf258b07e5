"""The words that stand around a number, by their `word_key`.

Currencies, scales and units come from the Unicode CLDR (see scripts/cldr_words.py). The words
added here are those of the market, which no standard has.
"""

# ruff: noqa: RUF001
import json
from pathlib import Path

from carprice.cells.text import word_key

_CLDR = json.loads(Path(__file__).with_name("cldr.json").read_bytes())
_INCH, _POUND, _DAY = 0.0254, 0.45359237, 1 / 365.25

# By dimension: each unit's symbol, its size, and its name in the CLDR or its other spellings.
_UNITS: dict[str, dict[str, tuple[float, str]]] = {
    "length": {
        "km": (1e3, "kilometer kms"),
        "m": (1, "meter mtr mtrs"),
        "cm": (1e-2, "centimeter"),
        "mm": (1e-3, "millimeter"),
        "mi": (63_360 * _INCH, "mile mls"),
        "yd": (36 * _INCH, "yard"),
        "ft": (12 * _INCH, "foot"),
        "in": (_INCH, 'inch " ”'),
    },
    "area": {
        "m2": (1, "square-meter sqm qm mq sqmt sqmtr квм 平米 平方 平"),
        "km2": (1e6, "square-kilometer"),
        "sqft": ((12 * _INCH) ** 2, "square-foot sf sft"),
        "sqyd": ((36 * _INCH) ** 2, "square-yard sqyrd sqyds sqyards"),
        "ha": (1e4, "hectare"),
        "acre": (43_560 * (12 * _INCH) ** 2, "acre"),
        "坪": (400 / 121, "평 tsubo"),
        "marla": (1 / 20, "marlas"),
        "kanal": (1, "kanals"),
    },
    "volume": {
        "l": (1, "liter ltr ltrs"),
        "cc": (1e-3, "cubic-centimeter ccm"),
        "ml": (1e-3, "milliliter"),
        "m3": (1e3, "cubic-meter"),
    },
    "mass": {
        "kg": (1, "kilogram kgs"),
        "g": (1e-3, "gram gm gms gr"),
        "t": (1e3, "tonne"),
        "lb": (_POUND, "pound"),
        "oz": (_POUND / 16, "ounce"),
        "ct": (2e-4, "carat"),
    },
    "power": {
        "kw": (1e3, "kilowatt"),
        "w": (1, "watt"),
        "hp": (745.69987158, "horsepower bhp"),
        "ps": (735.49875, "cv ch pk hk лс"),
    },
    "energy": {"kwh": (1e3, "kilowatt-hour"), "wh": (1, "")},
    "torque": {
        "nm": (1, "newton-meter"),
        "lbft": (1.3558179483, "pound-force-foot lb-ft ftlb ft-lb"),
        "kgm": (9.80665, ""),
    },
    "storage": {
        "tb": (1e3, "terabyte"),
        "gb": (1, "gigabyte go"),
        "mb": (1e-3, "megabyte"),
    },
    "frequency": {"ghz": (1e9, "gigahertz"), "mhz": (1e6, "megahertz"), "hz": (1, "hertz")},
    "time": {
        "year": (1, "year annum"),
        "month": (1 / 12, "month mo mos ヶ月 ヵ月 カ月"),
        "week": (7 * _DAY, "week"),
        "day": (_DAY, "day night"),
        "h": (_DAY / 24, "hour hrs"),
        "min": (_DAY / 1440, "minute"),
    },
    "share": {"%": (1, "percent pct")},
}
# A marla's size differs from place to place, but a kanal is twenty of them everywhere.
_UNITS["plot"] = {symbol: _UNITS["area"].pop(symbol) for symbol in ("marla", "kanal")}
_RATES = {
    "km/l": "kmpl",
    "km/h": "kmph kph kmh",
    "mi/h": "mph",
    "/month": "pcm pm p/m monthly mtl monatlich mensual mensal",
    "/week": "pw p/w weekly",
    "/year": "pa p/a yearly annually",
    "/sqft": "psf",
}
_SCALES = {
    3: "tsd thous 千 mille",
    5: "lac lacs lakhs lks",
    6: "mill millions 百万 百萬 백만",
    7: "crs crores 千万 千萬 천만",
    9: "arab billions",
}
_STREET_SIGNS = {
    "rub": "руб", "uah": "грн", "try": "tl", "chf": "fr", "krw": "원", "vnd": "đ", "thb": "บาท",
    "dirham": "dh", "cny": "rmb",
}  # fmt: skip
_REMARKS = """ono ovno obo vb vhb neg negotiable nego firm fixed only approx approximately about
    around circa ca est from ab desde от торг 約 约 약 ~ ≈"""

SIZES = {s: (dimension, size) for dimension, of in _UNITS.items() for s, (size, _) in of.items()}
_SPELT = {w: s for of in _UNITS.values() for s, (_, ws) in of.items() for w in (s, *ws.split())}
_SPELT |= {word: rate for rate, words in _RATES.items() for word in words.split()}
UNITS: dict[str, str] = {word: _SPELT[name] for word, name in _CLDR["units"].items()} | _SPELT
# In a price list these are roubles and the pound sign, not Ukrainian years and pounds of weight.
del UNITS["р"], UNITS["#"]

CURRENCIES = {word: frozenset(codes.split()) for word, codes in _CLDR["currencies"].items()}
CURRENCIES |= {sign: CURRENCIES[same] for same, sign in _STREET_SIGNS.items()}

SCALES: dict[str, list[int]] = _CLDR["scales"] | {
    word: [power] for power, words in _SCALES.items() for word in words.split()
}
REMARKS = frozenset(map(word_key, _REMARKS.split()))
PER = frozenset({"per", "pro", "par", "por", "al", "a", "в", "за"})


def is_doubtful(word: str) -> bool:
    """Whether only its column can say what it means: `L` is lakh or litres, `T` tonnes or turbo."""
    if word in SCALES:
        is_short = word.isascii() and len(word) <= 2 and word not in ("k", "cr", "mn", "bn", "jt")
        return is_short or word in UNITS or len(SCALES[word]) > 1
    return len(word) == 1 and word.isascii() and word.isalpha()
