"""Learn what stands in for a missing number: a typical value, overall or within a group."""

from collections.abc import Sequence

import numpy as np

from carprice.base.columns import Array, Column, compact, value_counts
from carprice.base.params import FillRule
from carprice.data.table import Table

MAX_CANDIDATES = 20
MAX_ERROR_SHARE = 0.5


def typical(values: Array, rule: FillRule) -> float:
    """The fill that `rule` makes of these known values."""
    if rule == "zero" or not len(values):
        return 0.0
    return float(np.mean(values) if rule == "mean" else np.median(values))


def typical_by_group(values: Array, groups: Column, rule: FillRule) -> dict[str, float]:
    """`groups` has a row for each value. A missing group has no entry."""
    if rule == "zero":
        return {}
    groups = compact(groups)
    counts = value_counts(groups)
    if rule == "mean":
        found = np.bincount(groups.codes, values) / counts
    else:
        ordered = values[np.lexsort((values, groups.codes))]
        last = 2 * np.cumsum(counts) - counts - 1
        found = ordered[last // 2] / 2 + ordered[(last + 1) // 2] / 2
    pairs = zip(groups.values.tolist(), found.tolist(), strict=True)
    return {group: value for group, value in pairs if group}


def telling_category(values: Array, table: Table, names: Sequence[str]) -> str | None:
    """The category that best tells a row's number from the others in its group, if any does.

    A model tells its power well, for example, and its mileage hardly at all.
    """
    known = ~np.isnan(values)
    # Ranks, so that a few wild values do not decide.
    ranks = np.unique(values[known], return_inverse=True)[1].astype(float)
    ranks -= ranks.mean() if len(ranks) else 0
    best, least = None, MAX_ERROR_SHARE * (ranks @ ranks)
    for name in names[:MAX_CANDIDATES]:
        codes = table.columns[name].codes[known].astype(np.intp)
        others = np.bincount(codes)[codes] - 1
        misses = ranks - (np.bincount(codes, ranks)[codes] - ranks) / np.maximum(others, 1)
        if misses @ misses < least:
            best, least = name, misses @ misses
    return best
