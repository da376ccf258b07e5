"""Learn a number's shape: its knots, its standard scale, and the bands that crosses may use."""

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.features.feature import Cut

RUN_ON = 0.15
FINE_BANDS = 400
TAIL_SHARE = 0.001
SOFT_LIMIT = 3.0


class Curve(msgspec.Struct, frozen=True):
    """A number's shape. `line` maps `points` to a standard scale and is flat beyond them.

    The inner points are the knots of the curve. The outer two let a trend run on a little past
    the training range, so that next year is priced and a typo is not taken literally.
    `cuts` divide the number into bands, and the first is the step that matters most.
    """

    points: list[float]
    line: list[float]
    cuts: dict[Cut, list[float]]


def learn_curve(values: Array, logs: Array, max_knots: int) -> Curve:
    """From the known numbers and their log prices, both (rows,)."""
    if not len(values) or values.min() == values.max():
        return Curve([0.0, 1.0], [0.0, 0.0], {})
    order = np.argsort(values, kind="stable")
    values, logs = values[order], logs[order]
    distinct = np.unique(values)
    knots = distinct if len(distinct) <= max_knots else _knots(values, distinct, logs, max_knots)
    line = _straightest_scale(knots, values, logs)
    low, high = knots[0], knots[-1]
    run_on = RUN_ON * (high - low)
    rise = RUN_ON * (line[-1] - line[0])
    line = np.concatenate([[line[0] - rise], line, [line[-1] + rise]])
    line = SOFT_LIMIT * np.tanh(line / SOFT_LIMIT)  # so that one far value cannot rule a slope
    points = np.concatenate([[low - run_on], knots, [high + run_on]])

    step = _best_step(values, logs)
    cuts: dict[Cut, list[float]] = {"step": [step]}
    if len(distinct) > 8:
        cuts["band"] = np.unique(_at(values, np.arange(1, 6) / 6)).tolist()
    if 2 < len(distinct) <= FINE_BANDS:
        cuts["value"] = (distinct[:-1] / 2 + distinct[1:] / 2).tolist()
    return Curve(points.tolist(), line.tolist(), cuts)


def _knots(values: Array, distinct: Array, logs: Array, count: int) -> Array:
    """Half follow the rows. The others are evenly spaced, and so reach into the tails."""
    by_rows = _at(values, np.linspace(TAIL_SHARE, 1 - TAIL_SHARE, max(2, count // 2)))
    low, high = by_rows[[0, -1]] if by_rows[0] < by_rows[-1] else distinct[[0, -1]]
    grid = np.union1d(by_rows, np.linspace(low, high, 50))
    scale = _straightest_scale(grid, values, logs)
    even = np.interp(np.linspace(scale[0], scale[-1], len(by_rows)), scale, grid)
    return np.union1d(by_rows, distinct[distinct[:-1].searchsorted(even)])


def _at(ordered: Array, shares: Array) -> Array:
    found: Array = ordered[np.round(shares * (len(ordered) - 1)).astype(np.intp)]
    return found


def _straightest_scale(knots: Array, values: Array, logs: Array) -> Array:
    """The knots on a standardised linear, root or log scale: whichever best follows the price."""
    unit = (knots - knots[0]) / (knots[-1] - knots[0])
    scales = [unit, np.sqrt(unit + 0.01)]
    if knots[0] > 0:
        scales.append(np.log(knots))
    best: Array = unit
    best_fit = -1.0
    for scale in scales:
        scaled = np.interp(values, knots, scale)
        if spread := scaled.std():
            fit = abs((scaled - scaled.mean()) @ logs) / spread
            if fit > best_fit * (1 + 1e-6) + 1e-6:
                best, best_fit = (scale - scaled.mean()) / spread, fit
    return best


def _best_step(values: Array, logs: Array) -> float:
    """The split point that best separates cheap from dear, such as a change of market."""
    below = np.flatnonzero(np.diff(values)) + 1
    gain = np.cumsum(logs - logs.mean())[below - 1] ** 2 / (below * (len(values) - below))
    best = below[gain.argmax()]
    return float(values[best - 1] / 2 + values[best] / 2)
