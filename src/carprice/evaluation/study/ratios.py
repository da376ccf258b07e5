"""The ratio study of the International Association of Assessing Officers (IAAO).

A ratio is an estimate over its real price. With m for the median ratio,

    COD = 100 * mean(|ratio - m|) / m
    PRD = mean(ratio) / (sum(estimates) / sum(prices))
    PRB = the slope of (ratio - m) / m on log2(value),  where value = (estimate / m + price) / 2
"""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array

FAR_QUARTILE_RANGES, MOST_TRIMMED = 3, 0.1
MAX_BANDS, BAND_ROWS = 5, 30
# The IAAO's standards for houses. A COD under 5 is suspect in an assessor, but not on test rows.
STANDARDS = {"median": (0.9, 1.1), "cod": (0, 15), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}


class Ratios(NamedTuple):
    """Of rows whose value runs from `low` to `high`. `prb_margin` is half its 95% interval."""

    rows: int
    low: float
    high: float
    median: float
    cod: float
    prd: float
    prb: float | None
    prb_margin: float

    def meets(self, name: str) -> bool:
        """Whether a statistic is within its standard. PRB fails only if its whole interval does."""
        (low, high), value = STANDARDS[name], getattr(self, name)
        margin = self.prb_margin if name == "prb" else 0
        return value is None or low - margin <= value <= high + margin


class RatioStudy(NamedTuple):
    """`overall` and `bands` are without the `trimmed` rows, and `untrimmed` is with them."""

    overall: Ratios
    bands: list[Ratios]
    untrimmed: Ratios

    @property
    def trimmed(self) -> int:
        """The number of extreme ratios that were left out."""
        return self.untrimmed.rows - self.overall.rows


def ratio_study(estimates: Array, prices: Array) -> RatioStudy:
    """The statistics overall and by band, from positive estimates and real prices, (rows,).

    Bands go by value. By price alone, the cheapest would seem overvalued even by a perfect model.
    """
    untrimmed, kept = ratios(estimates, prices), ~_is_extreme(np.log(estimates / prices))
    estimates, prices = estimates[kept], prices[kept]
    order = np.argsort(_values(estimates, prices), kind="stable")
    count = min(MAX_BANDS, len(order) // BAND_ROWS)
    bands = np.array_split(order, count) if count > 1 else []
    by_band = [ratios(estimates[rows], prices[rows]) for rows in bands]
    return RatioStudy(ratios(estimates, prices), by_band, untrimmed)


def ratios(estimates: Array, prices: Array) -> Ratios:
    """The four statistics of all these rows. There is no PRB unless their values differ."""
    each, values = estimates / prices, _values(estimates, prices)
    median = float(np.median(each))
    gaps = each / median - 1
    cod, prd = 100 * np.abs(gaps).mean(), each.mean() * prices.sum() / estimates.sum()
    prb = _slope(np.log2(values), gaps)
    return Ratios(len(each), float(values.min()), float(values.max()), median, cod, prd, *prb)


def _values(estimates: Array, prices: Array) -> Array:
    values: Array = (estimates / np.median(estimates / prices) + prices) / 2
    return values


def _slope(x: Array, y: Array) -> tuple[float | None, float]:
    from scipy.special import stdtrit

    if len(x) < 3 or np.ptp(x) < 1e-9:
        return None, 0
    x, y, freedom = x - x.mean(), y - y.mean(), len(x) - 2
    slope = x @ y / (x @ x)
    error = np.sqrt(((y - slope * x) ** 2).sum() / freedom / (x @ x))
    return float(slope), float(stdtrit(freedom, 0.975) * error)


def _is_extreme(logs: Array) -> Array:
    """Far beyond the quartiles. Logs treat half and double alike."""
    first, third = np.quantile(logs, [0.25, 0.75])
    beyond = np.maximum(first - logs, logs - third)
    limit = np.quantile(beyond, 1 - MOST_TRIMMED, method="higher")
    is_extreme: Array = beyond > max(FAR_QUARTILE_RANGES * (third - first), limit)
    return is_extreme
