"""Which rows from outside a run's own table are fit to score it on."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from carprice.audit.placeholders import is_filler
from carprice.base.columns import Array, Column
from carprice.base.params import Filter
from carprice.cells.text import name_key
from carprice.data.cleaning.filters import filtered_rows
from carprice.data.schema import Schema
from carprice.data.table import Table

FILLER_MISS, ANY_MISS = 4, 50  # factors between a price and its prediction


def is_filtered(table: Table, schema: Schema, filters: Mapping[str, Filter]) -> Array:
    """The rows that `data.filters` would set aside, by its rules for the price and the inputs."""
    columns = table.columns | {schema.target.name: Column(table.prices, np.arange(len(table)))}
    fields = {name_key(field.name): field for field in (*schema.fields, schema.target)}
    removed = np.zeros(len(table), bool)
    for label, rule in filters.items():
        if (field := fields.get(name_key(label))) and field.name in columns:
            column = columns[field.name]
            if field.is_numeric and np.isnan(column.values).all():
                rule = replace(rule, min=None, max=None)  # noqa: PLW2901
            removed[filtered_rows(field, column, rule)] = True
    return removed


def is_placeholder(prices: Array, errors: Array) -> Array:
    """Prices such as 1 or 999999 that are far from their prediction. Both are (rows,).

    Errors count from their median, so that a whole file in another currency is still scored.
    """
    misses = np.abs(errors - np.median(errors)) if len(errors) else errors
    found: Array = misses > np.log(np.where(is_filler(prices), FILLER_MISS, ANY_MISS))
    return found
