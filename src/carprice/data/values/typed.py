"""Type the columns of a training table, and learn how each one is written."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from carprice.base.columns import Array, Column, compact
from carprice.base.errors import InputError
from carprice.data.schema import Field
from carprice.data.values.convert import convert_column, numbers_with_gaps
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
    raw: RawTable, fields: list[Field], spellings: Mapping[str, str]
) -> dict[str, Typed]:
    """Each field's column, by name. The fields come back with what their cells show.

    `spellings` are the decimal marks and date orders that the user chose, by name. A field's
    `unit` stands unless its cells say otherwise.
    """
    return {f.name: _type_column(raw, f) for f in learn_spellings(raw, fields, spellings)}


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
    learned = learn_unit(cells, field)
    column, unreadable = numbers_with_gaps(learned.values, cells.codes)
    return Typed(learned.field, compact(column), unreadable, learned.rows_by_unit)
