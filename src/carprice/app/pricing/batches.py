"""A file's rows with their prices, a batch at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from carprice.base.columns import Array, Column, encode, object_array
from carprice.files.raw import RawTable
from carprice.files.read import read_batches
from carprice.files.writers import Batch
from carprice.model import PriceModel

SIGNIFICANT_DIGITS = 7


def priced_batches(
    model: PriceModel,
    table: Path,
    tell: Callable[[str], None],
    watch: Callable[[RawTable, dict[str, Array]], None] | None = None,
) -> Iterator[Batch]:
    """`tell` gets what the user should know of the file, and `watch` each batch with its prices."""
    headers: list[str] = []
    for raw in read_batches(table):
        for note in raw.notes:
            tell(note)
        added = model.quote_raw(raw)
        if watch:
            watch(raw, added)
        if raw.sheets:
            places = np.searchsorted(list(raw.sheets.values()), raw.row_numbers) - 1
            added["sheet"] = object_array(raw.sheets)[places]
        for position, cells in raw.overflow.items():
            added["notes"][position] += f" (left over: {raw.separator.join(map(str, cells))})"
        headers = headers or [*raw.headers, *(_free_name(name, raw, tell) for name in added)]
        yield Batch(headers, [*raw.columns, *map(_column, added, added.values())])


def round_prices(prices: Array) -> Array:
    """To the cent, or finer where the unit is large, as with thousands or lakh."""
    size = np.floor(np.log10(np.where(prices > 0, prices, 1)))
    scale = 10 ** np.maximum(SIGNIFICANT_DIGITS - 1 - size, 2)
    rounded: Array = np.round(prices * scale) / scale
    return rounded


def _column(name: str, values: Array) -> Column:
    if values.dtype == object:
        return encode(values.tolist())
    rounded = np.round(values, 1) + 0.0 if name == "gap_pct" else round_prices(values)
    return Column(rounded, np.arange(len(values)))


def _free_name(name: str, raw: RawTable, tell: Callable[[str], None]) -> str:
    """The file's own columns keep their names."""
    free = name
    while free in raw.positions:
        free = f"new_{free}"
    if free != name:
        tell(f"{raw.source} already has a column {name}, so the added one is {free}.")
    return free
