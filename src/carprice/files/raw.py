"""A table as it was saved, before any cell is given a meaning."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from carprice.base.columns import (
    Array,
    Column,
    join_columns,
)
from carprice.base.errors import InputError, suggest
from carprice.cells.text import clean_name, name_key
from carprice.files.raw_cells import encode_cells

MAX_COLUMNS = 2_000


@dataclass
class RawTable:
    """A column's values are the original cells: objects of any type, or an array of numbers.

    `names` are the cleaned headers. `row_numbers` count as a spreadsheet does, with titles, header
    and blank rows. A line that could not be read still has a row: `faults` gives the reason by
    position, and `overflow` has its cells beyond the last column. The batches of one file share
    `spellings`, where the parser notes each column's decimal mark or date order. `notes` tell the
    user what the reader joined or left out. If it joined `sheets`, each has a number here that is
    added to the numbers of its rows, and so has each of a table's several `files`.
    """

    source: str
    headers: list[str]
    columns: list[Column]
    row_numbers: Array
    faults: dict[int, str] = field(default_factory=dict)
    overflow: dict[int, list[Any]] = field(default_factory=dict)
    separator: str = ""
    spellings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sheets: dict[str, int] = field(default_factory=dict)
    files: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.positions = _positions(self.source, *self.headers)
        self.names = list(self.positions)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def column(self, name: str) -> Column:
        """The column with this cleaned name."""
        return self.columns[self.positions[name]]

    def label(self, name: str) -> str:
        """The column's header as the user wrote it."""
        return self.headers[self.positions[name]].strip() or name

    def locate(self, number: int) -> str:
        """Where the user finds a row: `row 14`, `sheet Feb, row 14` or `feb.csv, row 14`."""
        name, row = part_of(self.files or self.sheets, number)
        return f"{'sheet ' * (not self.files)}{name}, row {row}" if name else f"row {row}"

    def find(self, label: str, wanted_by: str) -> str:
        """The cleaned name of a column that must be present, whatever its case and spacing."""
        name = clean_name(label)
        if name in self.positions:
            return name
        alike = [other for other in self.names if name_key(other) == name_key(name)]
        if len(alike) != 1:
            remedy = suggest(name, alike or self.names)
            raise InputError(f"{self.source} has no column '{label}' ({wanted_by}); {remedy}")
        return alike[0]


def row_starts(parts: Mapping[str, RawTable]) -> dict[str, int]:
    """What to add to the row numbers of each sheet or file: row 14 of the second becomes 2014."""
    last = max(int(part.row_numbers.max(initial=0)) for part in parts.values())
    step = 10 ** max(len(str(last)), 3)
    return {name: step * number for number, name in enumerate(parts, 1)}


def part_of(starts: Mapping[str, int], number: int) -> tuple[str, int]:
    """The sheet or file that a row is from, or "" where none were joined, and its number there."""
    place = bisect_left(list(starts.values()), number)
    name = list(starts)[place - 1] if place else ""
    return name, int(number) - starts.get(name, 0)


@lru_cache(64)
def _positions(source: str, *headers: str) -> dict[str, int]:
    check_width(source, len(headers))
    positions: dict[str, int] = {}
    for position, header in enumerate(headers):
        name = clean_name(header) or f"column_{position + 1}"
        if positions.setdefault(name, position) != position:
            raise InputError(f"{source}: the header '{name}' is repeated; rename one of them")
    return positions


def check_width(source: str, columns: int) -> None:
    """Refuse a table past the limit of columns."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; remove some"
        )


def from_records(source: str, records: Sequence[Mapping[str, Any]]) -> RawTable:
    """A raw table with a row for each record, numbered from 1. Any record may bring a new key."""
    headers = list(dict.fromkeys(chain.from_iterable(records)))
    check_width(source, len(headers))
    cells = zip(*(map(record.get, headers) for record in records), strict=True)
    columns = list(map(encode_cells, cells))
    return RawTable(source, headers, columns, np.arange(1, len(records) + 1))


def join_batches(batches: Sequence[RawTable]) -> RawTable:
    """One raw table of batches that have the same columns, end to end."""
    if len(batches) == 1:
        return batches[0]
    faults: dict[int, str] = {}
    overflow: dict[int, list[Any]] = {}
    start = 0
    for batch in batches:
        faults |= {start + row: reason for row, reason in batch.faults.items()}
        overflow |= {start + row: cells for row, cells in batch.overflow.items()}
        start += len(batch)
    return replace(
        batches[0],
        columns=[join_columns(parts) for parts in zip(*(b.columns for b in batches), strict=True)],
        row_numbers=np.concatenate([batch.row_numbers for batch in batches]),
        faults=faults,
        overflow=overflow,
    )
