"""Decide what to do with each column of a new table: its kind, unless it gives the price away."""

import numpy as np

from carprice.audit.leaks import find_leaks
from carprice.base.columns import Array
from carprice.data.kinds import Decision, any_numbers, decide, sample_cells
from carprice.files.raw import RawTable


def infer_columns(raw: RawTable, target: str | Array) -> list[Decision]:
    """One decision an input, in the table's order. `target` is a column or the prices, (rows,)."""
    rows, samples = sample_cells(raw)
    if isinstance(target, str):
        called = raw.find(target, "the target")
        prices = any_numbers(samples.pop(called)).cells()
    else:
        called, prices = "price", target[rows]
    prices = np.where(prices > 0, prices, np.nan)
    found = {name: decide(raw, name, cells, prices) for name, cells in samples.items()}
    kinds = {name: decision for name, (decision, _) in found.items()}
    numbers = {name: v for name, (d, v) in found.items() if d.kind == "number"}
    levels = {name: v for name, (d, v) in found.items() if d.kind in ("category", "text")}
    for name, reason in find_leaks(numbers, levels, prices, called).items():
        kinds[name] = kinds[name]._replace(kind="ignore", reason=reason)
    return list(kinds.values())
