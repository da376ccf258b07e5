"""Merged cells: a header of several rows becomes one, and a value fills the cells it covers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from carprice.cells.numbers import is_number
from carprice.cells.text import clean_name
from carprice.files.grid import TOP_ROWS, header_label, is_blank

_NAME = re.compile(r"[^(\[]*?[^\W\d]")  # has a letter outside brackets, unlike 2024, € and (km)


class Merge(NamedTuple):
    """The rows and columns, from 0, that one cell covers."""

    rows: range
    columns: range


def flatten_header(rows: list[list[Any]], merges: Sequence[Merge]) -> None:
    """Move the labels of a header of several merged rows into its last row."""
    near = [merge for merge in merges if merge.rows.start < TOP_ROWS]
    width = sum(not all(map(is_blank, cells)) for cells in zip(*rows[:TOP_ROWS], strict=True))
    for number in range(min(TOP_ROWS, len(rows) - 1)):
        upper, lower = rows[number], rows[number + 1]
        own = [m for m in near if m.rows.start == number and not is_blank(upper[m.columns.start])]
        labels = sum(not is_blank(cell) for cell in upper)
        if labels > 1 and _continues(upper, lower, own):  # one label alone is a title
            for merge in own:
                for column in merge.columns if len(merge.rows) == 1 else ():
                    upper[column] = upper[merge.columns.start]
            rows[number], rows[number + 1] = [""] * len(upper), _labels(upper, lower)
        elif labels > max(width / 2, 1):
            return  # this is the header, and titles come only above it


def _continues(upper: list[Any], lower: list[Any], merges: list[Merge]) -> bool:
    """Whether `lower` holds more of the header that `upper` starts, and not values."""
    groups = [merge.columns for merge in merges if len(merge.rows) == 1]
    if not merges or any(is_blank(lower[column]) for group in groups for column in group):
        return False
    grouped = {column for group in groups for column in group}
    beside = [n for n, cell in enumerate(upper) if n not in grouped and not is_blank(cell)]
    # Labels may be numbers, as years are, if the row is empty under the labels beside them.
    return not any(map(is_number, lower)) or bool(
        beside and all(is_blank(lower[column]) for column in beside)
    )


def _labels(upper: list[Any], lower: list[Any]) -> list[str]:
    """The lower label, with the upper one before it where it would not name a column alone."""
    tops, labels = ([header_label(cell).strip() for cell in row] for row in (upper, lower))
    uses = Counter(clean_name(label or top) for top, label in zip(tops, labels, strict=True))
    return [
        label if _NAME.match(label) and uses[clean_name(label)] == 1 else f"{top} {label}".strip()
        for top, label in zip(tops, labels, strict=True)
    ]


def fill_merges(rows: list[list[Any]], merges: Sequence[Merge], header: int) -> None:
    """Below the header, copy each merged cell's value to the other cells that it covers."""
    named = {column for column, label in enumerate(rows[header]) if not is_blank(label)}
    if sum(len(merge.rows) * len(merge.columns) for merge in merges) > len(rows) * len(rows[0]):
        raise ValueError("merged cells overlap")
    for merge in merges:
        if merge.rows.start > header:
            first = merge.columns.start
            covered = named.intersection(merge.columns)
            value = rows[merge.rows.start][first]
            # A heading across the whole table is no value of any column.
            for column in {first} if covered == named else covered | {first}:
                for row in merge.rows:
                    rows[row][column] = value
