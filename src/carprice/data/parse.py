"""Rows to be priced, read by a saved schema. A record is a table of one row."""

import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Column, Remembered
from carprice.base.errors import CarError, InputError, nearest, suggest
from carprice.cells.text import name_key, shorten
from carprice.cells.units import has_same_unit
from carprice.data.schema import Field, Schema
from carprice.data.table import Table
from carprice.data.values.convert import convert_cell, convert_column, describe
from carprice.data.values.second_reading import reconsider
from carprice.data.values.spelling import AS_TRAINED, Spelling, adapt_spelling, examine, spelt_with
from carprice.files.raw import RawTable, from_records
from carprice.files.raw_cells import blank

Record = Mapping[Any, Any]
ASKING = ("price", "askingprice")  # in a record, these stand for the target whatever its name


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
    """Gives cells their meaning, as the training file's had. Safe to share between threads.

    A date `as_of` takes the place of every row's own.
    """

    def __init__(self, schema: Schema, as_of: object = None) -> None:
        self._schema = schema
        self._as_of = None if as_of is None else _day(as_of, schema.find(schema.date, "as_of"))
        target = replace(schema.target, is_price=True)
        self._fields = {field.name: field for field in (*schema.fields, target)}
        self._numeric = [field for field in self._fields.values() if field.is_numeric]
        self._known = {*self._fields, *schema.ignored}
        self._examine, self._read = Remembered(examine), Remembered(_read)

    def parse(self, raw: RawTable, with_asking: bool = False) -> Parsed:
        """The typed rows of a file or a frame, and its unreadable cells.

        It may have columns of its own, unless they look misspelt. Asking prices that cannot be used
        are listed only `with_asking`.
        """
        names, given = list(self._schema.kinds), self.names(raw)
        absent = [name for name in names if name not in given]
        for name in given:
            if absent and name not in self._known and (match := nearest(name, absent)):
                unit = "" if has_same_unit(name, match) else "Convert it to that one's unit first. "
                raise InputError(
                    f"{raw.source}: the model has no field '{name}'; did you mean '{match}'? "
                    f"{unit}Rename the column or remove it"
                )
        if names and absent == names:
            raise InputError(
                f"{raw.source} has none of the model's fields; "
                f"name its columns as in training: {', '.join(names[:20])}"
            )
        return self._parse(raw, given, with_asking)

    def parse_records(self, records: Sequence[Record]) -> Parsed:
        """The typed rows of cars that someone typed and can correct: a fault raises CarError."""
        named = [self._by_name(record, row) for row, record in enumerate(records)]
        raw = from_records("the cars", named)
        parsed = self._parse(raw, raw.names, with_asking=True)
        for fault in parsed.unreadable:
            if fault.name != self._schema.target.name:
                raise CarError(*fault)
        return parsed

    def _by_name(self, record: Record, row: int) -> dict[str, Any]:
        if not isinstance(record, (dict, Mapping)):
            raise CarError("expected a JSON object of fields and values", row)
        named = {}
        for key, cell in record.items():
            name = key if key in self._known else self._schema.name_of(key)
            if name not in self._known and name_key(name) in ASKING:
                name = self._schema.target.name
            if name not in self._known:
                remedy = suggest(shorten(name), self._schema.kinds)
                raise CarError(f"the model has no field '{shorten(key)}'; {remedy}", row, name)
            if name in named:
                raise CarError(f"{name} is given twice; keep one", row)
            named[name] = cell
        return named

    def names(self, raw: RawTable) -> list[str]:
        """The model's name for each column, whatever its case and spacing, or else its own."""
        names = raw.names
        for place, name in enumerate(raw.names):
            if (own := self._schema.name_of(name)) != name:
                if own in names:
                    raise InputError(f"{raw.source}: two columns stand for {own}; keep one")
                names = [*names[:place], own, *names[place + 1 :]]
        return names

    def _parse(self, raw: RawTable, names: list[str], with_asking: bool) -> Parsed:
        """Every row is kept, and an absent column is all gaps."""
        given = dict(zip(names, raw.columns, strict=True))
        if self._as_of is not None:
            given[self._schema.date] = Column(np.array([self._as_of]), np.zeros(len(raw), np.intp))
        text = (
            f for f in self._numeric if f.name in given and given[f.name].values.dtype.hasobject
        )
        votes = {field: self._examine[field.kind, given[field.name]] for field in text}
        columns, unreadable, absent = {}, [], blank(len(raw))
        for name, field in self._fields.items():
            spelling = adapt_spelling(raw, field, votes) if votes and field in votes else AS_TRAINED
            columns[name], faults = self._read[field, spelling, given.get(name, absent)]
            if faults and (with_asking or not field.is_price):
                unreadable += faults
        prices = columns.pop(self._schema.target.name).cells()
        unreadable.sort(key=lambda cell: cell.row)
        return Parsed(Table(columns, raw.row_numbers, prices), unreadable)


def _day(cell: object, field: Field) -> float:
    day = convert_cell(date.today() if cell == "today" else cell, field)
    if not isinstance(day, float) or day != day:
        raise InputError(f"as of '{shorten(cell)}' is no date; give one such as 2024-01-31")
    return day


def _read(field: Field, spelling: Spelling, cells: Column) -> tuple[Column, list[Unreadable]]:
    spelt = spelt_with(field, spelling.name)
    column, rows = convert_column(cells, spelt)
    messages: dict[int, str] = {}
    if field.is_numeric and cells.values.dtype == object:
        values, unread = column.values, np.unique(cells.codes[rows])
        messages = reconsider(field, spelling, cells.values, values, unread)
        if messages:
            rows = np.flatnonzero(np.isin(cells.codes, [*unread, *messages]))
        rows = rows[np.isnan(values[cells.codes[rows]])]
    codes = cells.codes[rows].tolist()
    if field.is_price:  # `Ask for price` is no fault
        messages = {
            code: f"no verdict: {messages.get(code) or describe(cells.values[code], spelt)}"
            for code in set(codes)
            if any(map(str.isdigit, str(cells.values[code])))
        }
    else:
        messages = {code: describe(cells.values[code], spelt) for code in set(codes)} | messages
    found = zip(codes, rows.tolist(), strict=True)
    return column, [Unreadable(messages[c], row, field.name) for c, row in found if c in messages]
