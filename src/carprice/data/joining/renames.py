"""Which new column of a file is an old one under another name, by its header and its cells."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column
from carprice.base.params import Kind
from carprice.cells.dates import any_date
from carprice.cells.text import clean_name, clean_text, name_key
from carprice.cells.units import conversion, header_unit
from carprice.data.table import sample_rows
from carprice.data.values.kinds import MOSTLY
from carprice.data.values.units import any_numbers
from carprice.files.raw import RawTable

SAMPLE_ROWS = 500
LIKE_NAMES = 0.8  # difflib's ratio
SOME_CELLS, MOST_CELLS = 0.3, 0.85
MIN_NUMBERS = 4
NEAR_FACTOR, NEAR_YEARS = 4, 2
FLAGS = {"yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"}


class _Profile(NamedTuple):
    """A column's filled cells in a sample: as text, and as sorted `numbers` if they are such."""

    name: str
    kind: Kind
    texts: list[str]
    numbers: Array


def sampled(cells: Column) -> Column:
    """A few of a raw column's rows, over their own values."""
    return cells.excerpt(sample_rows(len(cells.codes), SAMPLE_ROWS))


def with_names(raw: RawTable, renamed: Mapping[str, str]) -> RawTable:
    """The table with the old header for each new one in `renamed`, unless it has both."""
    old = {name_key(new): name for new, name in renamed.items()}
    taken, headers = set(map(name_key, raw.names)), []
    for name, header in zip(raw.names, raw.headers, strict=True):
        wanted = old.get(name_key(name), name)
        headers.append(header if name_key(wanted) in taken else wanted)
        taken.add(name_key(wanted))
    return replace(raw, headers=headers)


def find_renames(gone: Mapping[str, Column], new: Mapping[str, Column]) -> dict[str, str]:
    """Of raw columns that are `gone` and `new`, the old name by the new one.

    Each of the two must be the other's one best match.
    """
    if not (gone and new):
        return {}
    olds, news = ([_profile(*item) for item in side.items()] for side in (gone, new))
    scores = np.array([[_likeness(old, other) for old in olds] for other in news])
    is_best = (scores == scores.max(axis=0)) & (scores == scores.max(axis=1)[:, None])
    is_best &= scores > 0
    is_clear = is_best & (is_best.sum(axis=0) == 1) & (is_best.sum(axis=1) == 1)[:, None]
    return {news[row].name: olds[place].name for row, place in np.argwhere(is_clear)}


def _profile(name: str, cells: Column) -> _Profile:
    cells = sampled(cells)
    texts = list(filter(None, map(clean_text, cells.cells().tolist())))
    numbers = any_numbers(cells, name).cells()
    days = np.array([any_date(text) for text in texts], float)
    readings: dict[Kind, Array] = {"number": numbers, "date": days}
    for kind, values in readings.items():
        if np.isfinite(values).sum() >= MOSTLY * len(texts) > 0:
            return _Profile(name, kind, texts, np.sort(values[np.isfinite(values)]))
    return _Profile(name, "category", texts, np.empty(0))


def _likeness(old: _Profile, new: _Profile) -> int:
    """3 if names and cells agree, 2 for like names over plausible cells, 1 for the cells alone."""
    if old.kind != new.kind or not (old.texts and new.texts):
        return 0
    if old.kind == "category":
        is_same, is_plausible = _compare_texts(old.texts, new.texts)
    elif old.kind == "date":
        is_same, is_plausible = abs(np.median(new.numbers) - old.numbers[-1]) < NEAR_YEARS, True
    else:
        is_same, is_plausible = _compare_numbers(old, new)
    return 2 * (is_plausible and _are_like(old.name, new.name)) + int(is_same)


def _compare_texts(old: list[str], new: list[str]) -> tuple[bool, bool]:
    counts = Counter(old)
    known = sum(text in counts for text in new) / len(new)
    fresh = sum(rows == 1 for rows in counts.values()) / len(old)  # as in any further sample
    is_telling = len(counts) > 1 and not counts.keys() <= FLAGS and fresh < 1 - SOME_CELLS
    return is_telling and known >= MOST_CELLS * (1 - fresh), known >= SOME_CELLS - fresh


def _compare_numbers(old: _Profile, new: _Profile) -> tuple[bool, bool]:
    units = header_unit(new.name), header_unit(old.name)
    before, after = old.numbers, new.numbers * ((all(units) and conversion(*units)) or 1)
    points = np.concatenate([before, after])
    below = [numbers.searchsorted(points, "right") / len(numbers) for numbers in (before, after)]
    is_same = np.abs(below[0] - below[1]).max() < 1 - MOST_CELLS  # Kolmogorov and Smirnov's
    small, large = sorted(float(np.abs(numbers).mean()) for numbers in (before, after))
    is_counter = all(len(set(n)) == len(n) and not (n % 1).any() for n in (before, after))
    is_plausible = large <= NEAR_FACTOR * small or all(units) or is_counter
    return bool(is_same) and len(set(before)) >= MIN_NUMBERS, is_plausible


def _are_like(one: str, other: str) -> bool:
    """`fuel` is like `fuel_type`, and `mileage_km` like `Mileage (miles)`. `image_2` is its own."""
    first, second = (_words(name) for name in (one, other))
    if first and second and (first <= second or second <= first):
        return True
    is_numbered = re.findall(r"\d+", one) != re.findall(r"\d+", other)
    ratio = SequenceMatcher(None, name_key(one), name_key(other)).ratio()
    return ratio >= LIKE_NAMES and not is_numbered


def _words(name: str) -> set[str]:
    words = set(re.findall(r"[^\W_]+", clean_name(name)))
    return {word for word in words if not header_unit(word)} or words
