"""The counts and plots that describe a cleaned table."""

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.data.cleaning.issues import Issues
from carprice.data.keys import repeat_keys
from carprice.data.table import Table
from carprice.files.raw import RawTable

HISTOGRAM_BINS = 40


def summarise(
    raw: RawTable, table: Table, issues: Issues, placeholders: int, superseded: int
) -> dict[str, float]:
    """The data's metrics, from the rows read, those kept, and two counts of the others."""
    return {
        "rows_read": len(raw),
        "rows_kept": len(table),
        "rows_set_aside": len(raw) - len(table) - superseded,
        "rows_superseded": superseded,
        "rows_placeholder": placeholders,
        "rows_repeated": _repeats(repeat_keys(replace(table, listings=None))),
        "rows_relisted": 0 if table.listings is None else _repeats(table.listings),
        "cells_missing": sum(issues.missing.values()),
        "cells_unreadable": sum(issues.unreadable.values()),
        "price_median": float(f"{np.median(table.prices):.12g}"),
    }


def _repeats(keys: Array) -> int:
    return int((np.diff(np.sort(keys)) == 0).sum())


def price_histograms(prices: Array) -> dict[str, list[dict[str, float]]]:
    """For `price` and `log1p_price`, each bin's middle and its number of rows."""
    histograms = {}
    for name, values in (("price", prices), ("log1p_price", np.log1p(prices))):
        # The margin keeps the bins apart when all prices are equal.
        span = values.min(), values.max() * (1 + 1e-9)
        counts, edges = np.histogram(values, HISTOGRAM_BINS, span)
        histograms[name] = [
            {name: float(f"{middle:.6g}"), "rows": int(count)}
            for middle, count in zip((edges[:-1] + edges[1:]) / 2, counts, strict=True)
        ]
    return histograms
