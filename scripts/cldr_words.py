"""Print the words of the Unicode CLDR, as Babel ships it, that can stand around a number.

    python -m scripts.cldr_words > src/carprice/cells/cldr.json

Reading every locale takes Babel about a second, which each stage and each price would pay.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from babel import core, localedata

from carprice.cells.text import word_key

# Where languages disagree about a word, the earlier one comes first.
LANGUAGES = """en en_001 en_GB en_IN es pt de fr it nl ru uk pl cs sk hu ro bg sr hr sl el tr sv
    da nb fi et lv lt ar fa he ur hi bn ta th vi id ms fil zh zh_Hant ja ko sw az ka kk uz"""
UNITS = {
    "length": "kilometer meter centimeter millimeter mile yard foot inch",
    "area": "square-meter square-kilometer square-foot square-yard hectare acre",
    "volume": "liter milliliter cubic-centimeter cubic-meter",
    "mass": "kilogram gram tonne pound ounce carat",
    "power": "kilowatt watt horsepower",
    "energy": "kilowatt-hour",
    "torque": "newton-meter pound-force-foot",
    "digital": "terabyte gigabyte megabyte",
    "frequency": "gigahertz megahertz hertz",
    "duration": "year month week day hour minute",
}
SHORTEST_FOREIGN_WORD = 3  # in Latin letters. Shorter ones are mostly something else in a table


def collect() -> dict[str, Any]:
    """Each word's ISO currency codes, its powers of ten, or its unit."""
    currencies = defaultdict(set)
    for word, code in _currencies():
        currencies[word_key(word)].add(code)
    scales: dict[str, dict[int, None]] = defaultdict(dict)
    units: dict[str, str] = {}
    for language in LANGUAGES.split():
        for word, power in _scales(language):
            scales[word_key(word)][power] = None
        for word, unit in _units(language):
            key = word_key(word)
            if language == "en" or len(key) >= SHORTEST_FOREIGN_WORD or not key.isascii():
                units.setdefault(key, unit)
    tables: dict[str, dict[str, Any]] = {
        "currencies": {word: " ".join(sorted(codes)) for word, codes in currencies.items()},
        "scales": {word: list(powers) for word, powers in scales.items()},
        "units": units,
    }
    credit = "From the Unicode CLDR. Copyright Unicode, Inc., under the Unicode License v3."
    kept = {name: {w: t[w] for w in sorted(t) if w} for name, t in tables.items()}
    return {"credit": credit} | kept


def _currencies() -> Iterator[tuple[str, str]]:
    """Codes, signs in any locale, and what each country calls its money: `рублей`, `euros`."""
    yield from ((code, code) for code in core.get_global("all_currencies"))
    for name in localedata.locale_identifiers():
        yield from ((sign, code) for code, sign in _own(name, "currency_symbols").items())
    for territory, history in core.get_global("territory_currencies").items():
        likely = core.get_global("likely_subtags").get(f"und_{territory}", "en").split("_")[0]
        for code in (code for code, _, end, is_tender in history if is_tender and not end):
            for language in {"en", likely} & {*LANGUAGES.split()}:
                plurals = _own(language, "currency_names_plural", code).values()
                for words in (name.split() for name in plurals):
                    is_noun_first = language in ("es", "pt", "fr", "it", "ro", "id", "ms", "ar")
                    yield words[0 if is_noun_first else -1], code


def _scales(language: str) -> Iterator[tuple[str, int]]:
    for length in ("short", "long"):
        for patterns in _own(language, "compact_decimal_formats", length).values():
            for size, pattern in patterns.items():
                text = word_key(pattern.pattern.replace("'", ""))
                if text.startswith("0") and text.count("0") == 1 and int(size) <= 10**9:
                    yield text[1:], len(size) - 1


def _units(language: str) -> Iterator[tuple[str, str]]:
    for dimension, names in UNITS.items():
        for name, length in product(names.split(), ("long", "short", "narrow")):
            patterns = _own(language, "unit_patterns", f"{dimension}-{name}", length)
            for form, pattern in patterns.items():
                if pattern.startswith("{0}") and form != "per":
                    yield pattern[3:], name


def _own(locale: str, *keys: str) -> dict[str, Any]:
    """A part of the locale's own data, without what it inherits."""
    part: Any = localedata.load(locale, merge_inherited=False)
    for key in keys:
        part = part.get(key) if isinstance(part, dict) else None
    return part if isinstance(part, dict) else {}


if __name__ == "__main__":
    print(json.dumps(collect(), ensure_ascii=False, indent=0))
