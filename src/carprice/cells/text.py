"""A cell as a name, a level or a list of tags, and how it is quoted in a message."""

import re
from datetime import date
from decimal import Decimal
from unicodedata import normalize

SHOWN_CHARACTERS = 60
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "\\n", "not_available"}
    | {"-", "--", "---", "\u2013", "\u2014", "\u2212", "?"}
)
# These can be real categories, but never numbers or dates.
NO_VALUE = MISSING | {"none", "unknown", "missing", "nil", "nat", "tbd", "."}

NUMERAL = re.compile(r"-?\d+(?:\.\d+|,\d\d?)?(?:e[-+]\d\d)?", re.ASCII)
WORD = re.compile(r"[^\W_]+")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\ufeff\ud800-\udfff]")
_TAG_SEPARATOR = re.compile(r"_?[,;|]_?")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def clean_name(label: object) -> str:
    """A header as a name: case-folded, trimmed, and with an underscore for each run of spaces."""
    text = str(label)
    if not (text.isascii() and text.isprintable()):
        text = normalize("NFKC", normalize("NFKC", _INVISIBLE.sub("", text)).casefold())
    return "_".join(text.casefold().split())


def name_key(label: object) -> str:
    """What two spellings of one header share: `fuelType` and `Fuel Type` are both `fueltype`."""
    return clean_name(label).replace("_", "")


def word_key(word: str) -> str:
    """What the spellings of a unit or a sign share: `Sq. Ft.` and `sqft` are both `sqft`."""
    return name_key(word).replace(".", "")


def fold(cell: object) -> str:
    """Any cell as text in the spelling of a name."""
    if cell is None:
        return ""
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00").replace(" ", "_") if cell == cell else ""
    return clean_name(str(cell).replace("_", " ").replace("\uff3f", " "))


def clean_text(cell: object) -> str:
    """The one spelling of a level, or "" for a gap. 4, 4.0 and "4.0" are all "4"."""
    text = fold(cell)
    if text.endswith(".") and text[-2:-1].isalpha():  # "Manual." is "Manual"
        text = text[:-1]
    if text in MISSING:
        return ""
    if NUMERAL.fullmatch(text):
        text = f"{Decimal(text.replace(',', '.')):f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    return text


def split_tags(text: str) -> list[str]:
    """The tags in a cleaned cell."""
    return [tag for tag in _TAG_SEPARATOR.split(text) if tag]


def printable(text: str) -> str:
    """The text with control characters escaped, because a terminal would obey them."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shorten(cell: object) -> str:
    """One short, printable line for a message."""
    text = printable(" ".join(str(cell).split()).encode(errors="replace").decode())
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."
