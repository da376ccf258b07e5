"""Groups of test rows whose error is worth seeing apart."""

from collections.abc import Iterator

import numpy as np

from carprice.base.columns import Array, Column, value_counts
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.model import PriceModel

AUTOMATIC_COLUMNS = 3
SHOWN_LEVELS = 6
OTHERS = "all others"


def segments(
    model: PriceModel, test: Table, predicted: Array, is_seen: Array, names: str | list[str]
) -> Iterator[tuple[str, str, Array]]:
    """What each segment goes by, its label, and a mask of its rows."""
    yield "inputs", "also in training", is_seen
    yield "inputs", "new", ~is_seen
    rounded = Field("predicted price", "", "number")
    for label, rows in _bands(predicted, rounded, digits=3):
        yield rounded.name, label, rows
    for field in segment_fields(model, names):
        column = test.columns[field.name]
        digits = 15 if field.kind == "date" else 6
        found = (
            _bands(column.cells(), field, digits) if field.is_numeric else _levels(column, field)
        )
        for label, rows in found:
            yield field.name, label, rows


def segment_fields(model: PriceModel, names: str | list[str]) -> list[Field]:
    """Those that `evaluate.segments` names. With `auto`, those that move the price most."""
    if isinstance(names, str):
        kinds = model.schema.kinds
        names = [n for n in model.saved.ranked() if kinds[n] != "text"][:AUTOMATIC_COLUMNS]
        names += [model.schema.date] if model.saved.market else []
    return [model.schema.find(name, "evaluate.segments") for name in names]


def bands(values: Array) -> Iterator[tuple[float, float, Array]]:
    """Each band's lowest and highest number, and a mask of its rows. The first is a tenth."""
    if len(known := values[~np.isnan(values)]):
        edges = np.unique(np.quantile(known, [0.1, 0.25, 0.5, 0.75, 1], method="lower"))
        band = edges.searchsorted(values)
        for number, high in enumerate(edges.tolist()):
            rows = band == number
            yield float(values[rows].min()), high, rows


def _bands(values: Array, field: Field, digits: int) -> Iterator[tuple[str, Array]]:
    for *ends, rows in bands(values):
        shown = (field.show(float(f"{end:.{digits}g}")) for end in ends)
        yield " to ".join(dict.fromkeys(shown)), rows
    yield "missing", np.isnan(values)


def _levels(column: Column, field: Field) -> Iterator[tuple[str, Array]]:
    commonest = np.argsort(-value_counts(column), kind="stable")[:SHOWN_LEVELS]
    for code in commonest.tolist():
        yield field.show(column.values[code]), column.codes == code
    yield OTHERS, ~np.isin(column.codes, commonest)
