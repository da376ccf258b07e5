"""How far predictions are from real prices, and how much of that could be chance."""

import numpy as np

from carprice.base.columns import Array
from carprice.features.spec import Spec

RESAMPLES = 1000
BUCKETS = 1000


def rmse(errors: Array) -> float:
    """To six places, of errors of shape (rows,)."""
    return round(float(np.sqrt(np.mean(errors**2))), 6)


def relative_misses(predicted: Array, prices: Array) -> Array:
    """Each miss as a share of the real price, (rows,)."""
    misses: Array = np.abs(predicted / prices - 1)
    return misses


def median_miss_pct(predicted: Array, prices: Array) -> float:
    """The typical miss, in percent. Unlike the mean, it is not moved by a few absurd prices."""
    return round(100 * float(np.median(relative_misses(predicted, prices))), 2)


def price_scores(spec: Spec, prices: Array, logs: Array) -> dict[str, float]:
    """The headline scores of predicted log prices against real prices, both (rows,)."""
    misses = np.abs(spec.to_price(logs) - prices)
    mae = float(misses.mean())
    return {
        "rmse_log": rmse(logs - spec.to_log(prices)),
        "mae": round(mae) if mae >= 10_000 else float(f"{mae:.5g}"),  # short, for the terminal
        "mape_pct": round(float(100 * (misses / prices).mean()), 2),
    }


def rmse_interval(errors: Array, groups: Array) -> tuple[float, float]:
    """A 95% bootstrap interval. Rows with the same group hash err alike, so they move together."""
    buckets = (groups % np.uint64(BUCKETS)).astype(np.intp)
    counts, squares = np.bincount(buckets), np.bincount(buckets, errors**2)
    used = np.flatnonzero(counts)
    drawn = used[np.random.default_rng(0).integers(len(used), size=(RESAMPLES, len(used)))]
    scores = np.sqrt(squares[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
    low, high = np.quantile(scores, [0.025, 0.975]).round(6).tolist()
    return low, high
