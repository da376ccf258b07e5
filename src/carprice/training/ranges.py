"""Calibrate price ranges: their shape from training rows, their width from validation rows."""

import math

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap, value_counts
from carprice.data.table import Table, sample
from carprice.features.design import Design, Layout
from carprice.members.ridge.noise import fit_noise, log_noise
from carprice.members.ridge.plan import Plan
from carprice.model.predictor import Predictor
from carprice.model.saved import Ranges, SavedModel
from carprice.training.tune import HeldOut

MIN_ROWS_OUTSIDE = 3
NOVELTY_FACTORS = 2.0 ** np.arange(-3.5, 0.6, 0.5)
GAP_ROWS, GAP_FIELDS = 500, 50
COMMON_GAPS = 0.02


def calibrate(
    saved: SavedModel,
    plan: Plan,
    train: Table,
    train_errors: Array,
    val: Table,
    held_out: HeldOut,
    level: float,
) -> Ranges | None:
    """Split conformal prediction on scaled errors. None when too few rows would fall outside."""
    if len(val) * (1 - level) < MIN_ROWS_OUTSIDE - 1e-9:
        return None
    weights = fit_noise(plan.spec, plan.order, train, train_errors)
    noise = log_noise(Design(Layout(replace(plan.spec, crosses=[])), val), weights)
    low, high = np.quantile(noise, [0.005, 0.995]).tolist()
    misses = np.abs(plan.spec.to_log(val.prices) - held_out.logs) + 1e-12
    noise_variance = np.exp(2 * noise.clip(low, high))

    rank = min(math.ceil((len(val) + 1) * level), len(val)) - 1

    def fit(factor: float) -> tuple[float, float, float]:
        """The interval score with this much variance for novelty, and the multiple it needs."""
        spread = np.sqrt(noise_variance + factor * held_out.novelty)
        multiple = float(np.partition(misses / spread, rank)[rank])
        half = multiple * spread
        return float(np.mean(half + np.maximum(misses - half, 0) / (1 - level))), multiple, factor

    # Block variances are multiples of a typical noise, and validation rows say how typical.
    factors = NOVELTY_FACTORS if held_out.novelty.any() else [np.median(NOVELTY_FACTORS)]
    _, multiple, factor = min(fit(float(f * np.median(noise_variance))) for f in factors)
    variances = {name: factor * variance for name, variance in plan.block_variances().items()}
    ranges = Ranges(level, multiple, np.round(weights, 12).tolist(), (low, high), variances, {})
    gaps = _gap_variances(Predictor(replace(saved, ranges=ranges)), train, ranges)
    return replace(ranges, gap_variances=gaps)


def _gap_variances(predictor: Predictor, train: Table, ranges: Ranges) -> dict[str, float]:
    """Blank each main field in some rows, and see how far prices move beyond the range."""
    rows = sample(train, GAP_ROWS)
    whole = next(predictor.scorer.states(rows))
    logs, variance = predictor.logs(whole), predictor.variance(whole)
    found, facts = {}, predictor.saved.facts
    ranked = sorted(predictor.fields, key=lambda field: -facts[field.name].importance)
    for field in ranked[:GAP_FIELDS]:
        column = train.columns[field.name]
        if value_counts(column)[is_gap(column.values)].sum() >= max(30, COMMON_GAPS * len(train)):
            continue  # the noise weights already know these gaps
        gap = np.array([np.nan]) if field.is_numeric else np.array([""], object)
        columns = rows.columns | {field.name: Column(gap, np.zeros(len(rows), np.uint8))}
        blanked = next(predictor.scorer.states(Table(columns, rows.row_numbers, rows.prices)))
        moves = (predictor.logs(blanked) - logs) / ranges.multiple
        allowed = predictor.variance(blanked) - variance
        found[field.name] = max(0.0, float(np.quantile(moves**2 - allowed, ranges.level)))
    return found
