"""Calibrate price ranges: their shape from leave-one-out errors, their width from validation."""

import math

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, is_gap, value_counts
from carprice.data.keys import unrepeated
from carprice.data.table import Table, sample
from carprice.data.twins import twin_keys
from carprice.features.design import Design
from carprice.members.ridge.noise import SAMPLE_ROWS, fit_noise, log_noise
from carprice.members.ridge.plan import Plan
from carprice.model.ranges import Ranges
from carprice.model.saved import SavedModel
from carprice.model.whole import WholeModel
from carprice.training.tune import Choice

MIN_ROWS_OUTSIDE = 3
NOISE_STEPS = 2
NOVELTY_FACTORS = 2.0 ** np.arange(-3.5, 0.6, 0.5)
DISAGREEMENT = 0.2
LEAN_PRIOR_ROWS, MAX_LEAN = 200, 0.5
MAX_MARGIN = 0.1  # of the share of rows outside
GAP_ROWS, GAP_FIELDS = 500, 50
COMMON_GAPS = 0.02


def calibrate(
    plan: Plan, train: Table, errors: Array, val: Table, choice: Choice, level: float
) -> Ranges | None:
    """Split conformal prediction on scaled errors. None when too few rows would fall outside.

    The training rows' held-out `errors`, (rows,), say where prices are noisy and which tail is the
    longer. Each of the n validation misses is divided by its predicted spread. A new row's ratio
    is equally likely to take any rank among them, so the ⌈(n + 1) × level⌉-th holds it that often.
    """
    if len(val) * (1 - level) < MIN_ROWS_OUTSIDE - 1e-9:
        return None
    spec, rows = replace(plan.spec, crosses=[]), unrepeated(train)
    train, errors = train.take(rows), errors[rows]
    weights = fit_noise(spec, plan.ridge.grouping, train, errors, NOISE_STEPS)
    noise = log_noise(Design(spec, val), weights)
    low, high = np.quantile(noise, [0.005, 0.995]).tolist()
    lean = _lean(errors / np.exp(log_noise(Design(spec, train), weights).clip(low, high)), level)

    misses = spec.to_log(val.prices) - np.frombuffer(choice.val_logs)
    misses = np.abs(misses) / (1 + lean * np.sign(misses)) + 1e-12
    noise_variance, novelty = np.exp(2 * noise.clip(low, high)), np.frombuffer(choice.val_novelty)
    variance = noise_variance + DISAGREEMENT * np.frombuffer(choice.val_disagreement)
    rank = min(math.ceil((len(val) + 1) * (level + _margin(val, level))), len(val)) - 1

    def fit(factor: float) -> tuple[float, float, float]:
        """The interval score with this much variance for novelty, and the multiple it needs."""
        spread = np.sqrt(variance + factor * novelty)
        multiple = float(np.partition(misses / spread, rank)[rank])
        half = multiple * spread
        return float(np.mean(half + np.maximum(misses - half, 0) / (1 - level))), multiple, factor

    # Block variances are multiples of a typical noise, and validation rows say how typical.
    factors = NOVELTY_FACTORS if novelty.any() else [np.median(NOVELTY_FACTORS)]
    _, multiple, factor = min(fit(float(f * np.median(noise_variance))) for f in factors)
    blocks = {name: factor * variance for name, variance in plan.block_variances().items()}
    rounded = np.round(weights, 12).tolist()
    return Ranges(level, multiple, rounded, (low, high), blocks, {}, DISAGREEMENT, lean)


def _margin(val: Table, level: float) -> float:
    """A standard error of the coverage: to hold too few misleads more than to be a little wide."""
    rows = sample(val, SAMPLE_ROWS)
    independent = len(val) * len(np.unique(twin_keys(rows))) / len(rows)
    return min(math.sqrt(level * (1 - level) / independent), MAX_MARGIN * (1 - level))


def _lean(scaled_errors: Array, level: float) -> float:
    """How much longer than their mean the upper tail is, and the lower one shorter."""
    low, high = np.quantile(scaled_errors, [(1 - level) / 2, (1 + level) / 2])
    shrinkage = len(scaled_errors) / (len(scaled_errors) + LEAN_PRIOR_ROWS)
    return float(np.clip(shrinkage * (high + low) / (high - low + 1e-12), -MAX_LEAN, MAX_LEAN))


def with_gap_variances(saved: SavedModel, train: Table, ranges: Ranges) -> Ranges:
    """For a model that fills its gaps: blank each main field, and see how far prices move."""
    model, rows = WholeModel(replace(saved, ranges=ranges)), sample(train, GAP_ROWS)
    whole, found = model.estimate(rows, with_range=True), {}
    for name in saved.ranked()[:GAP_FIELDS]:
        column = train.columns[name]
        if value_counts(column)[is_gap(column.values)].sum() >= max(30, COMMON_GAPS * len(train)):
            continue  # the noise weights already know these gaps
        blank = model.estimate(rows.blanked([name]), with_range=True)
        beyond = (blank.logs - whole.logs) ** 2 - (blank.squared_half - whole.squared_half)
        found[name] = max(0.0, float(np.quantile(beyond, ranges.level))) / ranges.multiple**2
    return replace(ranges, gap_variances=found)
