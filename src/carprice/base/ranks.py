"""How far two columns of numbers rise and fall together."""

import numpy as np

from carprice.base.columns import Array

MIN_ROWS = 20


def rank_correlation(one: Array, other: Array) -> float:
    """Spearman's correlation of two arrays, (rows,), where both are known; NaN if that is rare."""
    known = ~np.isnan(one + other)
    if known.sum() < MIN_ROWS:
        return np.nan
    first, second = (np.searchsorted(np.sort(v[known]), v[known]) for v in (one, other))
    return float(np.corrcoef(first, second)[0, 1]) if first.any() and second.any() else np.nan
