"""Type the columns of a training table, and learn how each one is written."""

from collections import Counter
from collections.abc import Container, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from carprice.base.columns import Array, Column, compact
from carprice.base.errors import InputError
from carprice.base.params import Kind
from carprice.cells.text import word_key
from carprice.data.schema import Field
from carprice.data.values.convert import convert_column, numbers_with_gaps
from carprice.data.values.quantities import Quantities
from carprice.data.values.spelling import learn_spellings
from carprice.data.values.units import learn_unit
from carprice.files.raw import RawTable

MAX_LEVELS = 5_000_000


class Typed(NamedTuple):
    """A column, how it was read, and the positions of the rows whose cell could not be."""

    field: Field
    column: Column
    unreadable_rows: Array
    rows_by_unit: Counter[str]


def type_columns(
    raw: RawTable,
    kinds: Mapping[str, Kind],
    chosen: dict[str, str],
    scrubbed: Container[str] = (),
    target: str = "",
    currency: str = "",
) -> dict[str, Typed]:
    """`chosen` are the user's spellings by column. The `scrubbed` lose their private parts.

    The prices in `target` are in `currency`, unless their cells say otherwise.
    """
    fields = [Field(n, raw.label(n), kind, scrubs=n in scrubbed) for n, kind in kinds.items()]
    priced = {"is_price": True, "unit": word_key(currency)}
    fields = [replace(field, **priced) if field.name == target else field for field in fields]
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
    learned = learn_unit(Quantities.read(cells, field.decimal_mark), field)
    column, unreadable = numbers_with_gaps(learned.values, cells.codes)
    return Typed(learned.field, compact(column), unreadable, learned.rows_by_unit)
