"""Groups of test rows whose error is worth seeing apart."""

from collections.abc import Iterator

import numpy as np

from carprice.base.columns import Array, Column, value_counts
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.model import PriceModel

AUTOMATIC_COLUMNS = 3
SHOWN_LEVELS = 6


def segments(
    model: PriceModel, test: Table, predicted: Array, is_seen: Array, names: str | list[str]
) -> Iterator[tuple[str, str, Array]]:
    """What each segment goes by, its label, and a mask of its rows."""
    if isinstance(names, str):  # the columns that move the price most
        kinds = model.schema.kinds
        names = [n for n in model.saved.ranked() if kinds[n] != "text"][:AUTOMATIC_COLUMNS]
        names += [model.schema.date] if model.saved.market else []
    yield "inputs", "also in training", is_seen
    yield "inputs", "new", ~is_seen
    rounded = Field("predicted price", "", "number")
    for label, rows in _bands(predicted, rounded, digits=3):
        yield rounded.name, label, rows
    for field in (model.schema.find(name, "evaluate.segments") for name in names):
        column = test.columns[field.name]
        found = _bands(column.cells(), field, 8) if field.is_numeric else _levels(column, field)
        for label, rows in found:
            yield field.name, label, rows


def _bands(values: Array, field: Field, digits: int) -> Iterator[tuple[str, Array]]:
    gaps = np.isnan(values)
    if not gaps.all():
        edges = np.unique(np.quantile(values[~gaps], [0.1, 0.25, 0.5, 0.75, 1], method="lower"))
        band = edges.searchsorted(values)
        for rows in (band == number for number in range(len(edges))):
            ends = (float(f"{end:.{digits}g}") for end in (values[rows].min(), values[rows].max()))
            yield " to ".join(dict.fromkeys(field.show(end) for end in ends)), rows
    yield "missing", gaps


def _levels(column: Column, field: Field) -> Iterator[tuple[str, Array]]:
    commonest = np.argsort(-value_counts(column), kind="stable")[:SHOWN_LEVELS]
    for code in commonest.tolist():
        yield field.show(column.values[code]), column.codes == code
    yield "all others", ~np.isin(column.codes, commonest)
