"""Rows to be priced, read by a saved schema. A record is a table of one row."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from carprice.base.columns import Column, remembered
from carprice.base.errors import CarError, InputError, nearest, suggest
from carprice.cells.text import clean_name, shorten
from carprice.data.convert import convert_cell, convert_column, describe
from carprice.data.schema import Field, Schema
from carprice.data.spelling import adapt_spelling, examine, other_spelling
from carprice.data.table import Table
from carprice.files.raw import RawTable, blank, from_records

Record = Mapping[Any, Any]
_THREE_DECIMALS = re.compile(r"(\d{4}|^0)[.,]\d{3}")


class Unreadable(NamedTuple):
    """A cell that became a gap: what is wrong with it, its row's position, and its field."""

    message: str
    row: int
    name: str


class Parsed(NamedTuple):
    """Typed rows, and the cells that could not be read, in order of row."""

    table: Table
    unreadable: list[Unreadable]

    def warned(self) -> Table:
        """The rows, for a caller with no notes in which to report the unreadable cells."""
        if self.unreadable:
            message, row, _ = self.unreadable[0]
            warnings.warn(
                f"{len(self.unreadable):,} cells are unreadable and count as missing; quote() "
                f"lists them. Row {row + 1}: {message}",
                stacklevel=4,
            )
        return self.table


class Parser:
    """Gives cells their meaning, as the training file's had. Safe to share between threads."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._fields = {field.name: field for field in (*schema.fields, schema.target)}
        self._numeric = [field for field in self._fields.values() if field.is_numeric]
        self._known = {*self._fields, *schema.ignored}
        self._examine, self._read = remembered(examine), remembered(_read)

    def parse(self, raw: RawTable) -> Parsed:
        """A file or a frame. It may have columns of its own, unless they look misspelt."""
        names = list(self._schema.kinds)
        absent = [name for name in names if name not in raw.positions]
        for name in raw.names:
            if absent and name not in self._known and (match := nearest(name, absent)):
                raise InputError(
                    f"{raw.source}: the model has no field '{name}'; did you mean '{match}'? "
                    "Rename the column or remove it"
                )
        if names and absent == names:
            raise InputError(
                f"{raw.source} has none of the model's fields; "
                f"name its columns as in training: {', '.join(names[:20])}"
            )
        return self._parse(raw)

    def parse_records(self, records: Sequence[Record]) -> Table:
        """Cars that someone typed, who can correct them: any fault raises CarError."""
        named = [self._by_name(record, row) for row, record in enumerate(records)]
        table, unreadable = self._parse(from_records("the cars", named))
        if unreadable:
            raise CarError(*unreadable[0])
        return table

    def _by_name(self, record: Record, row: int) -> dict[str, Any]:
        if not isinstance(record, (dict, Mapping)):
            raise CarError("expected a JSON object of fields and values", row)
        named = {}
        for key, cell in record.items():
            name = key if key in self._known else clean_name(key)
            if name not in self._known:
                remedy = suggest(shorten(name), self._schema.kinds)
                raise CarError(f"the model has no field '{shorten(key)}'; {remedy}", row, name)
            if name in named:
                raise CarError(f"{name} is given twice; keep one", row)
            named[name] = cell
        return named

    def _parse(self, raw: RawTable) -> Parsed:
        """Every row is kept, and an absent column is all gaps."""
        given = dict(zip(raw.names, raw.columns, strict=True))
        text = (f for f in self._numeric if f.name in given and given[f.name].values.dtype == "O")
        votes = {field: self._examine(field.kind, given[field.name]) for field in text}
        columns, unreadable, absent = {}, [], blank(len(raw))
        for name, field in self._fields.items():
            spelt = adapt_spelling(raw, field, votes) if votes and field in votes else field
            columns[name], faults = self._read(spelt, given.get(name, absent))
            if faults and field is not self._schema.target:
                unreadable += faults
        prices = columns.pop(self._schema.target.name).cells()
        unreadable.sort(key=lambda cell: cell.row)
        return Parsed(Table(columns, raw.row_numbers, prices), unreadable)


def _read(field: Field, cells: Column) -> tuple[Column, list[Unreadable]]:
    column, rows = convert_column(cells, field)
    if field.is_numeric and cells.values.dtype == object:
        # A cell with one reading has it whatever its neighbours. In a column of thousands, so has
        # 120.000, unless others show that the file writes three decimals.
        small = np.flatnonzero((np.abs(column.values) < 1000) & field.thousands)
        if len(small) and any(_THREE_DECIMALS.search(str(cell)) for cell in cells.values):
            small = small[:0]
        other = other_spelling(field)
        for code in np.union1d(cells.codes[rows], small).astype(np.intp).tolist():
            second = convert_cell(cells.values[code], other)
            if isinstance(second, float) and not abs(second) <= abs(column.values[code]):
                column.values[code] = second
        rows = rows[np.isnan(column.values[cells.codes[rows]])]
    codes = cells.codes[rows].tolist()
    messages = {code: describe(cells.values[code], field) for code in set(codes)}
    found = zip(codes, rows.tolist(), strict=True)
    return column, [Unreadable(messages[code], row, field.name) for code, row in found]
