"""The rows that `data.filters` sets aside."""

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap
from carprice.base.errors import InputError
from carprice.base.params import Filter
from carprice.data.schema import Field
from carprice.data.values.convert import convert_cell


def filtered_rows(field: Field, column: Column, rule: Filter) -> Array:
    """The positions of the rows of a typed column that the rule sets aside."""
    values = column.values
    removed = np.zeros(len(values), bool)
    for cell in rule.exclude:
        value = convert_cell(cell, replace(field, decimal_mark="point"))
        if value is None:
            raise InputError(f"data.filters.{field.name}.exclude: '{cell}' is not a {field.kind}")
        removed |= values == value if value == value else is_gap(values)
    for bound, beyond in ((rule.min, np.less), (rule.max, np.greater)):
        if bound is not None:
            if not field.is_numeric or is_gap(values).all():
                raise InputError(f"data.filters.{field.name}: min and max need a number or a date")
            removed |= beyond(values, bound)
    return np.flatnonzero(removed[column.codes])
