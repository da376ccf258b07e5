"""A model's errors as sums, so that rows can come in batches, and the scores that they give."""

import math
from dataclasses import dataclass

import msgspec

from carprice.base.columns import Array
from carprice.model.results import Prices


class Scores(msgspec.Struct, frozen=True):
    """`bias_pct` is above 0 where the model's prices are too high."""

    rows: int
    rmse_log: float
    mape_pct: float
    bias_pct: float | None = None
    coverage: float | None = None


@dataclass
class Errors:
    """Sums over the scored rows."""

    rows: int = 0
    total: float = 0.0
    squares: float = 0.0
    fourths: float = 0.0
    shares: float = 0.0
    covered: int = 0

    def add(self, prices: Prices, actual: Array, errors: Array, rows: Array) -> None:
        """Count the `rows` of a mask, from each row's prices and its error in log price."""
        errors = errors[rows]
        self.rows += len(errors)
        self.total += float(errors.sum())
        self.squares += float((errors**2).sum())
        self.fourths += float((errors**4).sum())
        self.shares += float(abs(prices.predicted_price[rows] / actual[rows] - 1).sum())
        self.covered += int(is_covered(prices, actual)[rows].sum())

    def scores(self, has_ranges: bool) -> Scores:
        """Those of the rows so far, of which there must be one."""
        return Scores(
            self.rows,
            round(math.sqrt(self.squares / self.rows), 6),
            round(100 * self.shares / self.rows, 2),
            percent(self.total / self.rows),
            round(self.covered / self.rows, 4) if has_ranges else None,
        )


def is_covered(prices: Prices, actual: Array) -> Array:
    """Which real prices lie within their range, (rows,)."""
    covered: Array = (prices.price_low <= actual) & (actual <= prices.price_high)
    return covered


def percent(log: float) -> float:
    """A step in log price, in percent."""
    return round(100 * math.expm1(min(log, 100)), 2) + 0.0
