"""From noisy levels by period to a smooth level, and its forecast.

The level is a random walk, plus a steady drift, plus the integral of a slope that fades with a time
constant τ (an Ornstein-Uhlenbeck process). For times s ≤ t since the start, their covariances are

    walk:   a²s
    drift:  c²st, where time beyond the periods slows to a halt, so that no drift runs for ever
    slope:  b²τ²(2s/τ - 1 + exp(-s/τ) + exp(-t/τ) - exp(-(t - s)/τ))

With K their sum and N the periods' own noise, the level at new times has mean k'(K + N)⁻¹y and
variance k** - k'(K + N)⁻¹k. Past the last period, that mean carries the recent trend on and lets it
fade, and the variance grows. The results for a grid of a, b, c and τ are averaged, each by its
likelihood, so that a flat market gets no trend and a short history a wide range.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array

WALKS = (0.005, 0.015, 0.04, 0.1)
SLOPES = (0.005, 0.02, 0.05, 0.12, 0.3)
DRIFTS = (0.0, 0.06, 0.3)
FADING_YEARS = (0.5, 1.5)
DRIFT_FADING_YEARS = 2.0
UNKNOWN_START = 10.0  # a variance


class _Shape(NamedTuple):
    """a, b, c and τ. The first three are spreads of the log level over a year."""

    walk: float
    slope: float
    drift: float
    fading: float


def smooth(times: Array, levels: Array, noise: Array, asked: Array) -> tuple[Array, Array]:
    """The level and its variance at the `asked` times, from periods with variances `noise`."""
    every = np.append(times, asked)
    inside = every.clip(times.min(), times.max())
    beyond = (every - inside) / DRIFT_FADING_YEARS
    drifted = inside - times.mean() - DRIFT_FADING_YEARS * np.sign(beyond) * np.expm1(-abs(beyond))
    seen, scores, means, variances = len(times), [], [], []
    for shape in map(_Shape._make, product(WALKS, SLOPES, DRIFTS, FADING_YEARS)):
        k = _covariance(every - every.min(), drifted, shape)
        root = np.linalg.cholesky(k[:seen, :seen] + np.diag(noise))
        whitened = np.linalg.solve(root, np.column_stack([levels, k[:seen, seen:]]))
        y, between = whitened[:, 0], whitened[:, 1:]
        scores.append(-y @ y / 2 - np.log(root.diagonal()).sum())
        means.append(y @ between)
        variances.append(k.diagonal()[seen:] - (between**2).sum(axis=0))
    weights = np.exp(np.array(scores) - max(scores))
    weights /= weights.sum()
    mean = weights @ np.array(means)
    return mean, np.maximum(weights @ (np.array(variances) + (np.array(means) - mean) ** 2), 0)


def _covariance(times: Array, drifted: Array, shape: _Shape) -> Array:
    walk, slope, drift, fading = shape
    s, t = np.minimum.outer(times, times) / fading, np.maximum.outer(times, times) / fading
    integrated = 2 * s + np.expm1(-s) + np.expm1(-t) - np.expm1(s - t)
    wandering = walk**2 * s * fading + (slope * fading) ** 2 * integrated
    return np.asarray(UNKNOWN_START + wandering + drift**2 * np.outer(drifted, drifted))
