"""A table as it was saved, before any cell is given a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from carprice.base.columns import Array, Column, encode, join_columns, object_array
from carprice.base.errors import InputError, suggest
from carprice.cells.text import clean_name

MAX_COLUMNS = 2_000
MAX_CELL_CHARACTERS = 100_000


@dataclass(frozen=True)
class RawTable:
    """A column's values are the original cells: objects of any type, or an array of numbers.

    `row_numbers` count as a spreadsheet does, with titles, header and blank rows. A line that
    could not be read still has a row: `faults` gives the reason by position, and `overflow` has
    its cells beyond the last column. The batches of one file share `spellings`, where the parser
    notes each column's decimal mark or date order.
    """

    source: str
    headers: list[str]
    columns: list[Column]
    row_numbers: Array
    faults: dict[int, str] = field(default_factory=dict)
    overflow: dict[int, list[Any]] = field(default_factory=dict)
    separator: str = ""
    spellings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_width(self.source, len(self.headers))
        if len(self.positions) < len(self.names):
            name = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"{self.source}: the header '{name}' is repeated; rename one of them")

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def names(self) -> list[str]:
        """Cleaned headers. A blank one is named after its place."""
        return [clean_name(label) or f"column_{n}" for n, label in enumerate(self.headers, 1)]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def column(self, name: str) -> Column:
        return self.columns[self.positions[name]]

    def label(self, name: str) -> str:
        return self.headers[self.positions[name]].strip() or name

    def find(self, label: str, wanted_by: str) -> str:
        """The cleaned name of a column that must be present."""
        name = clean_name(label)
        if name not in self.positions:
            remedy = suggest(name, self.names)
            raise InputError(f"{self.source} has no column '{label}' ({wanted_by}); {remedy}")
        return name


def check_width(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; remove some"
        )


def encode_cells(cells: Sequence[Any]) -> Column:
    """Cells of any type. A list becomes a cell of tags."""
    if set(map(type, cells)) <= {str, type(None)}:
        return encode(cells)
    # The type is part of the key because True == 1.
    typed = encode([(type(cell), _hashable(cell)) for cell in cells])
    return Column(object_array([cell for _, cell in typed.values]), typed.codes)


def _hashable(cell: Any) -> Any:
    if isinstance(cell, list | tuple | np.ndarray):
        return ", ".join(map(str, cell))
    return str(cell) if cell.__hash__ is None else cell


def join_batches(batches: Sequence[RawTable]) -> RawTable:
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
