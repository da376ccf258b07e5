"""Columns about people: their names, e-mail addresses and phone numbers.

Makers and dealers have people's names, and part numbers have a phone's digits. The header decides
where it is clear. Elsewhere such a column is kept only if it explains the price.
"""

import re
from enum import Enum
from functools import cache
from pathlib import Path
from tomllib import loads
from unicodedata import combining, normalize

import numpy as np

from carprice.audit.rough import explain, spread
from carprice.base.columns import Array, Column
from carprice.cells.contacts import EMAIL, PHONE
from carprice.cells.private import scrub
from carprice.data.values.kinds import Decision

READ_VALUES = 300
MIN_ROWS = 20
MOST = 0.6
SOME_GIVEN, MANY_GIVEN = 0.1, 0.3  # shares of values with a given name that we know
EXPLAINS, NAMES_THE_THING = 0.85, 0.6  # the held-out error with a column, over that without
_NAME = re.compile(r"[^\W\d_]+(?:[ _.,'\u2019-]+[^\W\d_]+){0,4}\.?")
_INITIAL = re.compile(r"(?:[A-Z]\. ?){1,2}[^\W\d_]{3,}|[^\W\d_]{3,},? (?:[A-Z]\. ?){1,2}")
_DIGITS = re.compile(r"\+?(?:[ ()./-]{0,3}\d){7,15}")
_WORD = re.compile(r"[^\W\d_]+")


class Privacy(Enum):
    """What a column holds, in the words of its reason."""

    NAMES = "people's names"
    EMAILS = "e-mail addresses"
    PHONES = "phone numbers"
    SOME = "e-mail addresses and phone numbers are taken out"
    CODES = "codes that only look like phone numbers"

    @property
    def is_left_out(self) -> bool:
        """Whether the whole column goes."""
        return self not in (Privacy.SOME, Privacy.CODES)


def judge_privacy(
    decision: Decision, cells: Column, typed: Column, prices: Array
) -> Privacy | None:
    """What a column holds of people, or None, from a sample of its raw `cells`.

    `typed` are the column's values on the rows that have `prices`.
    """
    values = cells.values[:: len(cells.values) // READ_VALUES + 1].tolist()
    texts = [t for v in values if v == v and v and (t := str(v).strip().removesuffix(".0"))]
    if not texts:
        return None

    def share(pattern: re.Pattern[str]) -> float:
        return sum(bool(pattern.fullmatch(text)) for text in texts) / len(texts)

    if share(EMAIL) >= MOST:
        return Privacy.EMAILS
    label, is_number = decision.label, decision.kind == "number"
    is_code = _says(label, "code_headers")
    if share(_DIGITS) >= MOST:
        if _says(label, "phone_headers") and not (is_number and _are_amounts(texts)):
            return Privacy.PHONES
        is_code |= _says(label, "thing_headers")
        is_code |= not _says(label, "person_headers") and _explains(typed, prices, NAMES_THE_THING)
        is_code &= sum(text[0] in "+(" for text in texts) < MOST * len(texts)
        if not is_code and share(PHONE) >= MOST and not (is_number and _are_amounts(texts)):
            return Privacy.PHONES
    if is_number:
        return None
    if share(_NAME) >= MOST and _are_names(label, texts, typed, prices):
        return Privacy.NAMES
    if all(scrub(text) == text for text in texts):
        return None
    return Privacy.CODES if is_code and not any(map(EMAIL.search, texts)) else Privacy.SOME


def _are_amounts(texts: list[str]) -> bool:
    """Phone numbers of one country have about one length. Amounts have several, or decimals."""
    return len(set(map(len, texts))) > 3 or 10 * sum("." in text for text in texts) > len(texts)


def _are_names(label: str, texts: list[str], typed: Column, prices: Array) -> bool:
    names = [_words(text) for text in texts]
    people = [
        text
        for text, words in zip(texts, names, strict=True)
        if _vocabulary("businesses").isdisjoint(words)
    ]
    given = sum(map(_has_given_name, people)) / len(texts)
    if _says(label, "name_headers"):
        return len(people) >= MOST * len(texts) or given >= SOME_GIVEN
    if _says(label, "person_headers") and not _says(label, "dealer_headers"):
        is_named = _says(label, "name_words") and len(people) >= max(MIN_ROWS, 0.9 * len(texts))
        return given >= MANY_GIVEN or (
            (is_named or given >= SOME_GIVEN) and not _explains(typed, prices)
        )
    if _says(label, "thing_headers") or _says(label, "dealer_headers"):
        return False
    return given >= MANY_GIVEN and len(texts) >= 5 and not _explains(typed, prices)


def _has_given_name(text: str) -> bool:
    if 2 <= len(text.replace(" ", "")) <= 5 and text[0] >= "\u2e80":  # the family name comes first
        return not _vocabulary("family_names").isdisjoint((text[0], text[:2]))
    words = _words(text)
    ends = words[:1] + words[-1:]
    return bool(_INITIAL.fullmatch(text)) or not _vocabulary("given_names").isdisjoint(ends)


def _explains(typed: Column, prices: Array, share: float = EXPLAINS) -> bool:
    """Whether the column's levels alone lower the held-out error to this share."""
    if len(prices) < MIN_ROWS:
        return False
    values, codes = np.unique(typed.cells(), return_inverse=True)
    logs = np.log(prices)
    errors = explain({"": Column(values.astype(object), codes)}, logs).errors
    return spread(errors) < share * spread(logs - np.median(logs))


def _says(label: str, list_name: str) -> bool:
    """Whether the header has one of the words, or for long and unspaced words, contains it."""
    words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))
    joined, known = "".join(words), _vocabulary(list_name)
    return not known.isdisjoint(words) or any(
        word in joined for word in known if len(word) >= 7 or word[0] >= "\u1100"
    )


def _words(text: str) -> list[str]:
    """In lower case and without accents."""
    letters = (letter for letter in normalize("NFKD", text.casefold()) if not combining(letter))
    return _WORD.findall(normalize("NFC", "".join(letters)))


@cache
def _vocabulary(list_name: str) -> frozenset[str]:
    lists = loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return frozenset(_words(lists[list_name]))
