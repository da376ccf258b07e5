"""Rows to be priced, read by a saved schema: a whole table, or one record."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from carprice.base.columns import Column, object_array
from carprice.base.errors import InputError, nearest, suggest
from carprice.cells.numbers import LARGEST
from carprice.cells.text import SHOWN_CHARACTERS, clean_name, shorten
from carprice.data.convert import convert_cell, convert_column, describe
from carprice.data.schema import Field, Schema
from carprice.data.spelling import adapt_spellings, adapt_to_cell
from carprice.data.table import Table
from carprice.files.raw import MAX_CELL_CHARACTERS, RawTable

CACHED_CELLS = 10_000
CACHED_KEY_CHARACTERS = 200


@dataclass(frozen=True)
class Parsed:
    """`problems` are by position. An unreadable cell is a gap in the table."""

    table: Table
    problems: dict[int, list[str]]


def parse_table(raw: RawTable, schema: Schema) -> Parsed:
    """Every row is kept, and an absent column is all gaps."""
    _check_columns(raw, schema)
    problems = {position: [reason] for position, reason in raw.faults.items()}
    columns = {field.name: _gaps(field, len(raw)) for field in schema.fields}
    prices = np.full(len(raw), nan)
    present = [field for field in (*schema.fields, schema.target) if field.name in raw.positions]
    for field in adapt_spellings(raw, present):
        cells = raw.column(field.name)
        column, unreadable = convert_column(cells, field)
        if field.name not in columns:
            prices = column.cells()
            continue
        columns[field.name] = column
        codes = cells.codes[unreadable].tolist()
        messages = {code: describe(cells.values[code], field) for code in set(codes)}
        for position, code in zip(unreadable.tolist(), codes, strict=True):
            problems.setdefault(position, []).append(messages[code])
    return Parsed(Table(columns, raw.row_numbers, prices), problems)


def _gaps(field: Field, rows: int) -> Column:
    values = np.array([nan]) if field.is_numeric else object_array([""])
    return Column(values, np.zeros(rows, np.uint8))


def _check_columns(raw: RawTable, schema: Schema) -> None:
    names = [field.name for field in schema.fields]
    absent = [name for name in names if name not in raw.positions]
    known = {*names, *schema.ignored, schema.target.name}
    for name in raw.names:
        if absent and name not in known and (match := nearest(name, absent)):
            raise InputError(
                f"{raw.source}: the model has no field '{name}'; did you mean '{match}'? "
                "Rename the column or remove it"
            )
    if names and absent == names:
        raise InputError(
            f"{raw.source} has none of the model's fields; "
            f"name its columns as in training: {', '.join(names[:20])}"
        )


class RecordParser:
    """One dict to one value a field, in the schema's order: a float, or cleaned text."""

    def __init__(self, schema: Schema) -> None:
        self._fields = schema.fields
        self._gaps: list[float | str] = [nan if f.is_numeric else "" for f in schema.fields]
        self._places = {field.name: place for place, field in enumerate(schema.fields)}
        self._unused = {*schema.ignored, schema.target.name}
        self._cache: dict[tuple[object, type, object], tuple[int, float | str]] = {}

    def parse(self, record: Mapping[Any, Any]) -> list[float | str]:
        values, cache, given = self._gaps.copy(), self._cache, set()
        for key, cell in record.items():
            try:
                place, value = cache[key, type(cell), cell]  # with the type, because True == 1
            except (KeyError, TypeError):
                place, value = self._read(key, cell)
            if place < 0:
                continue
            if place in given:
                raise InputError(f"{self._fields[place].name} is given twice; keep one")
            given.add(place)
            values[place] = value
        return values

    def _read(self, key: object, cell: object) -> tuple[int, float | str]:
        name = clean_name(key)
        place = self._places.get(name, -1)
        if place < 0 and name not in self._unused:
            remedy = suggest(shorten(name), self._places)
            raise InputError(f"the model has no field '{shorten(key)}'; {remedy}")
        found = place, "" if place < 0 else _read_cell(cell, self._fields[place])
        is_small = len(cell) <= SHOWN_CHARACTERS if isinstance(cell, str) else place >= 0
        if is_small and len(str(key)) <= CACHED_KEY_CHARACTERS and cell.__hash__ is not None:
            if len(self._cache) >= CACHED_CELLS:
                self._cache.clear()
            self._cache[key, type(cell), cell] = found
        return found


def _read_cell(cell: object, field: Field) -> float | str:
    value: float | str | None
    if isinstance(cell, str):
        if len(cell) > MAX_CELL_CHARACTERS:
            raise InputError(f"{field.name} is over {MAX_CELL_CHARACTERS:,} characters; shorten it")
        value = convert_cell(cell, adapt_to_cell(field, cell) if field.is_numeric else field)
    elif isinstance(cell, Collection):
        raise InputError(f"{field.name} is a {type(cell).__name__}; give one value")
    elif isinstance(cell, int | float) and abs(cell) > LARGEST:
        raise InputError(f"{field.name} is infinite or too large; correct it or leave it blank")
    elif field.kind == "number" and type(cell) in (int, float):
        value = float(cell)  # type: ignore[arg-type]
    else:
        value = convert_cell(cell, field)
    if value is None:
        raise InputError(describe(cell, field))
    return value
