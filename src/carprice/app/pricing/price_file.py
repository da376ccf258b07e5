"""`carprice predict FILE`: the same rows and columns with prices added, a batch at a time."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from carprice.app.checking.checkup import Glance
from carprice.app.checking.wording import in_brief
from carprice.app.outputs import check_output
from carprice.app.pricing.one_car import round_prices
from carprice.app.terminal import show_progress, warn
from carprice.base.columns import Column, encode, object_array
from carprice.base.errors import InputError
from carprice.base.writes import replacing
from carprice.files.raw import RawTable
from carprice.files.read import read_batches
from carprice.files.writers import WRITERS, Batch, stream_csv
from carprice.model import PriceModel


def price_file(model_path: Path, table: Path, output: Path | None, as_of: str | None) -> None:
    """Without an output file, CSV goes to standard output. A short check goes to standard error."""
    if table.exists() and _lands_on(table, output):
        raise InputError(f"the output would overwrite {table}; choose another name")
    if output:
        check_output(output, WRITERS, _is_priced)
    model = PriceModel.load(model_path, as_of)
    glance = Glance(model_path, model, table)
    batches = _priced_batches(model, table, glance)
    try:
        if output is None:
            stream_csv(batches, sys.stdout.buffer)
        else:
            with replacing(output) as scratch, scratch.open("wb") as file:
                WRITERS[output.suffix.lower()](batches, file)
    finally:
        show_progress("")
    sys.stdout.flush()  # the rows come first, and a closed pipe ends the command here
    for line in in_brief(glance.checkup(is_scored=as_of is None), is_sample=glance.share < 1):
        warn(line)


def _lands_on(table: Path, output: Path | None) -> bool:
    if output:
        return os.path.realpath(output) == os.path.realpath(table)
    return os.path.samestat(os.fstat(sys.stdout.fileno()), table.stat())


def _is_priced(file: Path) -> bool:
    with suppress(InputError):
        return {"predicted_price", "notes"} <= set(next(read_batches(file, 1)).names)
    return False


def _priced_batches(model: PriceModel, table: Path, glance: Glance) -> Iterator[Batch]:
    headers: list[str] = []
    rows = 0
    for raw in read_batches(table):
        for note in raw.notes:
            warn(note)
        added = model.quote_raw(raw)
        glance.add(raw, added)
        if raw.sheets:
            places = np.searchsorted(list(raw.sheets.values()), raw.row_numbers) - 1
            added["sheet"] = object_array(raw.sheets)[places]
        for position, cells in raw.overflow.items():
            added["notes"][position] += f" (left over: {raw.separator.join(map(str, cells))})"
        headers = headers or [*raw.headers, *(_free_name(name, raw) for name in added)]
        columns = list(raw.columns)
        for name, values in added.items():
            if values.dtype == object:
                columns.append(encode(values.tolist()))
            else:
                rounded = np.round(values, 1) + 0.0 if name == "gap_pct" else round_prices(values)
                columns.append(Column(rounded, np.arange(len(raw))))
        show_progress("")  # the rows may be going to the same terminal
        yield Batch(headers, columns)
        rows += len(raw)
        show_progress(f"Priced {rows:,} rows")


def _free_name(name: str, raw: RawTable) -> str:
    """The file's own columns keep their names."""
    free = name
    while free in raw.positions:
        free = f"new_{free}"
    if free != name:
        warn(f"{raw.source} already has a column {name}, so the added one is {free}.")
    return free
