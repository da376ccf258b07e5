"""Working out each column's kind from its cells."""

import re
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, value_counts
from carprice.base.params import Kind
from carprice.base.ranks import rank_correlation
from carprice.cells.dates import any_date
from carprice.cells.private import scrub
from carprice.cells.text import NO_VALUE, clean_text, shorten, split_tags
from carprice.cells.vocabulary import CURRENCIES, SIZES
from carprice.data.values.convert import as_text
from carprice.data.values.ids import are_id_numbers, are_id_texts
from carprice.data.values.units import LENDING_SHARE, MIN_REPEATS, Learned, any_numbers
from carprice.files.raw import RawTable
from carprice.files.raw_cells import Nested

SAMPLE_ROWS = 10_000
MOSTLY = 0.8
NEARLY_ALL = 0.95
MANY_VALUES = 30
MAX_TAGS = 300
FEW_NUMBERS = 10
ORDERED = 3.5  # standard errors
_CODE_NAME = re.compile(r"(^|_)(id|zip|zipcode|postcode|code)$")
_DATE_NAME = re.compile(
    r"(^|_)(date|datum|fecha)|(date|datum)$|^(sold|listed|posted|month)(_on|_at)?$"
)
_GLUED_LETTER = re.compile(r"[\d.,]+[a-z]?")
_URL = re.compile(r"https?://|www\.")


class Decision(NamedTuple):
    """A column's kind, and the reason as users read it."""

    name: str
    label: str
    kind: Kind
    reason: str


def sample_cells(raw: RawTable) -> tuple[Array, dict[str, Column]]:
    """The positions of a seeded sample of whole rows, and each column's cells in them."""
    rows = np.delete(np.arange(len(raw)), list(raw.faults))
    if len(rows) > SAMPLE_ROWS:
        rows = np.sort(np.random.RandomState(0).choice(rows, SAMPLE_ROWS, replace=False))
    return rows, {name: raw.column(name).excerpt(rows) for name in raw.names}


def decide(raw: RawTable, name: str, cells: Column, prices: Array) -> tuple[Decision, Array]:
    """A column's kind, from a sample of its raw `cells` and their `prices`, (rows,) or NaN.

    Also gives each of those rows' number or level code, (rows,), with NaN for a gap.
    """
    read = any_numbers(cells, name)
    numbers = read.cells()
    if _are_measurements(read):  # which spares a wide table the cleaning of a million texts
        return Decision(name, raw.label(name), "number", "numbers"), numbers
    texts = as_text(cells)
    kind, reason = _decide(raw, name, cells, texts, read, prices)
    if kind != "ignore" and any(isinstance(cell, Nested) for cell in cells.values):
        kind, reason = "tags", "lists"
    if kind in ("category", "text"):
        numbers = np.where((texts.values == "")[texts.codes], np.nan, texts.codes)
        if len(cells.values) < len(raw.column(name).values):
            reason = f"at least {reason}"  # the sample missed some
    return Decision(name, raw.label(name), kind, reason), numbers


def kind_of(raw: RawTable, name: str, cells: Column) -> Kind:
    """As `decide`, where no prices are at hand."""
    return decide(raw, name, cells, np.full(len(cells.codes), np.nan))[0].kind


def _are_measurements(read: Learned) -> bool:
    """Many different numbers, some with a fraction, and no unit, word or unreadable cell."""
    field, known = read.field, read.values[~np.isnan(read.values)]
    if field.unit or field.gap_word or read.telling_rows or read.led_rows or np.isinf(known).any():
        return False
    return len(np.unique(known)) >= MANY_VALUES and bool((known % 1).any())


def _decide(
    raw: RawTable, name: str, cells: Column, texts: Column, read: Learned, prices: Array
) -> tuple[Kind, str]:
    counts = dict(zip(texts.values.tolist(), value_counts(texts).tolist(), strict=True))
    if set(counts) <= {""}:
        return "ignore", "empty"
    if len(counts) == 1:
        return "ignore", "the same in every row"
    counts.pop("", 0)
    filled = sum(rows for text, rows in counts.items() if text not in NO_VALUE)
    # camelCase hides the last word of a name such as listingId.
    name = re.sub(r"id$", "_id", name) if re.search(r"[a-z]I[dD]$", raw.label(name)) else name

    numbers, unit = read.cells(), read.field.unit
    known = numbers[~np.isnan(numbers)]
    if read.telling_rows:
        # 307C is a name, and `307 Turbo` a number with a word.
        worded = sum(not _GLUED_LETTER.fullmatch(text) for text in counts)
        is_worded = len(counts) >= MANY_VALUES and worded >= MIN_REPEATS
        is_plain = len(known) >= LENDING_SHARE * filled and read.led_rows < filled / 2
        if is_worded and is_plain and read.number_rows >= MOSTLY * filled:
            return "text", f"{len(counts):,} values: numbers, some with a word that sets them apart"
    elif _holds_numbers(read, counts, filled, prices):
        if not unit and (known % 1 == 0).all():
            is_unique = len(counts) >= NEARLY_ALL * filled
            if is_unique and are_id_numbers(name, numbers, prices, len(raw)):
                return "ignore", "an id or row number"
            padded = sum(bool(re.fullmatch(r"0\d\d+", str(cell).strip())) for cell in cells.values)
            if _CODE_NAME.search(name) or padded > (1 - MOSTLY) * len(counts):
                return "category", f"{len(counts):,} codes"
            if _DATE_NAME.search(name) and known.min() > 3000 and _dates(counts) == filled:
                return "date", "dates written as numbers"
        return "number", _describe_numbers(read, cells, filled)
    if filled and _dates(counts) >= MOSTLY * filled:
        return "date", "dates"
    return _decide_text(name, counts)


def _holds_numbers(read: Learned, counts: dict[str, int], filled: int, prices: Array) -> bool:
    field, numbers = read.field, read.cells()
    if read.led_rows >= filled / 2 and not _orders_prices(numbers, counts, prices):
        return False
    is_few = len(counts) < MANY_VALUES
    # A few labels such as 1Story, 2Story and Split only look like numbers with a unit.
    is_word = field.unit and field.unit.partition("/")[0] not in SIZES.keys() | CURRENCIES.keys()
    if is_few and is_word and np.isfinite(numbers).sum() < filled:
        return False
    if is_few and any(":" in text for text in counts):  # 1:18 and 16:10 are no times
        return False
    gaps = 0 if len(counts) < FEW_NUMBERS else counts.get(clean_text(field.gap_word), 0)
    return bool(np.isfinite(numbers).sum() >= MOSTLY * (filled - gaps) > 0)


def _orders_prices(numbers: Array, counts: dict[str, int], prices: Array) -> bool:
    """Whether the numbers in `Floor 3` measure something, unlike those in `Dealer 17`."""
    if all(re.match(r"[a-z]+\d+$", text) for text in counts):
        return False
    known = ~np.isnan(numbers + prices)
    values, codes = np.unique(numbers[known], return_inverse=True)
    means = np.bincount(codes, np.log(prices[known])) / np.bincount(codes)
    return bool(abs(rank_correlation(values, means)) * len(values) ** 0.5 > ORDERED)


def _describe_numbers(read: Learned, cells: Column, filled: int) -> str:
    words = [f"numbers in {read.field.unit}" if read.field.unit else "numbers"]
    if read.field.gap_word:
        words.append(f"'{shorten(read.field.gap_word)}' is a gap")
    unread = cells.codes[np.isinf(read.values)[cells.codes]]
    if len(unread):
        share, example = max(len(unread) / filled, 0.001), str(cells.values[unread[0]])
        such_as = f", such as '{shorten(example)}'" if scrub(example) == example else ""
        words.append(f"{share:.1%} unreadable{such_as}")
    return "; ".join(words)


def _dates(counts: dict[str, int]) -> int:
    return sum(rows for text, rows in counts.items() if text not in NO_VALUE and any_date(text))


def _decide_text(name: str, counts: dict[str, int]) -> tuple[Kind, str]:
    filled, distinct = sum(counts.values()), len(counts)
    if sum(rows for text, rows in counts.items() if _URL.match(text)) >= MOSTLY * filled:
        return "ignore", "web addresses"
    lists = [split_tags(text) for text in counts]
    tags = {tag for found in lists for tag in found}
    if sum(len(found) > 1 for found in lists) >= distinct / 3 and len(tags) <= MAX_TAGS:
        # A tag turns up first in some lists and later in others, unlike the TX of "Austin, TX".
        leading = {found[0] for found in lists if found}
        later = {tag for found in lists for tag in found[1:]}
        if len(leading & later) >= len(tags) / 4:
            return "tags", f"lists drawn from {len(tags)} tags"
    wordy = sum("_" in text for text in counts) >= 0.4 * distinct
    if distinct >= NEARLY_ALL * filled and are_id_texts(name, counts, wordy):
        return "ignore", "an id: a different value in nearly every row"
    if wordy and distinct >= min(MANY_VALUES, max(filled / 2, 10)):
        return "text", f"{distinct:,} values, often of several words"
    return "category", f"{distinct:,} value{'s' * (distinct > 1)}"
