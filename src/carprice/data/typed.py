"""Type the columns of a training table, and learn how each one is written."""

from collections import Counter
from collections.abc import Container, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from carprice.base.columns import Array, Column, compact
from carprice.base.errors import InputError
from carprice.base.params import Kind
from carprice.data.convert import Numbers, convert_column
from carprice.data.schema import Field
from carprice.data.spelling import learn_spellings
from carprice.files.raw import RawTable

MAX_LEVELS = 5_000_000


class Typed(NamedTuple):
    field: Field
    column: Column
    unreadable_rows: Array
    rows_by_unit: Counter[str]


def type_columns(
    raw: RawTable, kinds: Mapping[str, Kind], chosen: dict[str, str], scrubbed: Container[str] = ()
) -> dict[str, Typed]:
    """`chosen` are the user's spellings by column. The `scrubbed` lose their private parts."""
    fields = [Field(n, raw.label(n), kind, scrubs=n in scrubbed) for n, kind in kinds.items()]
    return {field.name: _type_column(raw, field) for field in learn_spellings(raw, fields, chosen)}


def _type_column(raw: RawTable, field: Field) -> Typed:
    cells = raw.column(field.name)
    if field.kind != "number":
        if not field.is_numeric and len(cells.values) > MAX_LEVELS:
            raise InputError(
                f"{raw.source}: {field.name} has over {MAX_LEVELS:,} different values, "
                "which is the limit; set its kind to ignore"
            )
        column, unreadable = convert_column(cells, field)
        return Typed(field, compact(column), unreadable, Counter())
    numbers = Numbers.read(cells, field.decimal_mark)
    unit, rows_by_unit = numbers.count_units()
    field = replace(field, unit=unit)
    column, unreadable = numbers.keep(field)
    return Typed(field.seeing(column.values), compact(column), unreadable, rows_by_unit)
