"""How far predictions are from real prices, and how much of that could be chance."""

import math
from typing import Any

import numpy as np

from carprice.base.columns import Array
from carprice.features.spec import Spec
from carprice.training.tune import Tuning

RESAMPLES = 1000
BUCKETS = 1000


def rmse(errors: Array) -> float:
    return round(float(np.sqrt(np.mean(errors**2))), 6)


def price_scores(spec: Spec, prices: Array, logs: Array) -> dict[str, float]:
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


def validation_metrics(
    spec: Spec, prices: Array, tuning: Tuning, tree_logs: Array
) -> dict[str, Any]:
    """λ is text, because `dvc metrics show` would print 1e-06 as 0.0."""
    lam, blend = tuning.choice.lam, tuning.choice.blend
    metrics: dict[str, Any] = price_scores(spec, prices, tuning.held_out.logs)
    metrics["lambda"] = f"{lam:g}"
    if len(tree_logs):
        metrics["ridge"] = round(tuning.curve[lam], 6)
        metrics["trees"] = rmse(tree_logs.mean(axis=0) - spec.to_log(prices))
        metrics["blend"] = metrics["rmse_log"]
        metrics["tree_weights"] = blend.seen
    # A log axis has no place for 0, so it is drawn one step left of the smallest other λ.
    floor = min((value for value in tuning.curve if value), default=1) / 10
    metrics["curve"] = [
        {
            "lambda": value,
            "log10_lambda": round(math.log10(value or floor or 5e-324), 4),
            "rmse_log": round(score, 8),
        }
        for value, score in tuning.curve.items()
    ]
    return metrics
