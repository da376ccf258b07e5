"""Calibrate price ranges: their shape from training rows, their width from validation rows."""

import math

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, is_gap, value_counts
from carprice.data.convert import convert_column
from carprice.data.table import Table, sample
from carprice.features.design import Design
from carprice.files.raw import blank
from carprice.members.ridge.noise import log_noise
from carprice.members.ridge.plan import Plan
from carprice.model.predictor import Predictor
from carprice.model.ranges import Ranges
from carprice.model.saved import SavedModel
from carprice.training.tune import Choice

MIN_ROWS_OUTSIDE = 3
NOVELTY_FACTORS = 2.0 ** np.arange(-3.5, 0.6, 0.5)
GAP_ROWS, GAP_FIELDS = 500, 50
COMMON_GAPS = 0.02


def calibrate(plan: Plan, noise: Array, val: Table, choice: Choice, level: float) -> Ranges | None:
    """Split conformal prediction on scaled errors. None when too few rows would fall outside.

    Each of the n validation misses is divided by its predicted spread. A new row's ratio is equally
    likely to take any rank among them, so the ⌈(n + 1) × level⌉-th holds it that often.
    """
    if len(val) * (1 - level) < MIN_ROWS_OUTSIDE - 1e-9:
        return None
    novelty, logs = np.frombuffer(choice.val_novelty), np.frombuffer(choice.val_logs)
    log_spread = log_noise(Design(replace(plan.spec, crosses=[]), val), noise)
    low, high = np.quantile(log_spread, [0.005, 0.995]).tolist()
    misses = np.abs(plan.spec.to_log(val.prices) - logs) + 1e-12
    noise_variance = np.exp(2 * log_spread.clip(low, high))

    rank = min(math.ceil((len(val) + 1) * level), len(val)) - 1

    def fit(factor: float) -> tuple[float, float, float]:
        """The interval score with this much variance for novelty, and the multiple it needs."""
        spread = np.sqrt(noise_variance + factor * novelty)
        multiple = float(np.partition(misses / spread, rank)[rank])
        half = multiple * spread
        return float(np.mean(half + np.maximum(misses - half, 0) / (1 - level))), multiple, factor

    # Block variances are multiples of a typical noise, and validation rows say how typical.
    factors = NOVELTY_FACTORS if novelty.any() else [np.median(NOVELTY_FACTORS)]
    _, multiple, factor = min(fit(float(f * np.median(noise_variance))) for f in factors)
    variances = {name: factor * variance for name, variance in plan.block_variances().items()}
    return Ranges(level, multiple, np.round(noise, 12).tolist(), (low, high), variances, {})


def with_gap_variances(saved: SavedModel, train: Table, ranges: Ranges) -> Ranges:
    """Blank each main field in some rows, and see how far prices move beyond the range."""
    predictor, rows = Predictor(replace(saved, ranges=ranges)), sample(train, GAP_ROWS)
    logs, variance = predictor.spread(rows)
    found, facts = {}, saved.facts
    ranked = sorted(predictor.fields, key=lambda field: -facts[field.name].importance)
    for field in ranked[:GAP_FIELDS]:
        column = train.columns[field.name]
        if value_counts(column)[is_gap(column.values)].sum() >= max(30, COMMON_GAPS * len(train)):
            continue  # the noise weights already know these gaps
        columns = rows.columns | {field.name: convert_column(blank(len(rows)), field)[0]}
        blank_logs, blank_variance = predictor.spread(replace(rows, columns=columns))
        moves, allowed = (blank_logs - logs) / ranges.multiple, blank_variance - variance
        found[field.name] = max(0.0, float(np.quantile(moves**2 - allowed, ranges.level)))
    return replace(ranges, gap_variances=found)
