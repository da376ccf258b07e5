"""A file's error, bias and coverage, and whether they are out of line with the test figures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from carprice.base.columns import Array
from carprice.model.results import Prices

SIGMAS = 3.0  # several things are watched each month, and a false alarm should be rare
MIN_ROWS = 10
# How far a normal month may stray, beyond chance.
ERROR_RISE, BIAS, BIAS_OF_ERROR, COVERAGE_FALL = 1.15, 0.02, 0.2, 0.04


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
        predicted, low, high, actual, errors = (part[rows] for part in (*prices, actual, errors))
        self.rows += len(errors)
        self.total += float(errors.sum())
        self.squares += float((errors**2).sum())
        self.fourths += float((errors**4).sum())
        self.shares += float(abs(predicted / actual - 1).sum())
        self.covered += int(((low <= actual) & (actual <= high)).sum())

    def scores(self, has_ranges: bool) -> Scores:
        """There must be a row."""
        return Scores(
            self.rows,
            round(math.sqrt(self.squares / self.rows), 6),
            round(100 * self.shares / self.rows, 2),
            percent(self.total / self.rows),
            round(self.covered / self.rows, 4) if has_ranges else None,
        )

    def alarms(self, test: Scores | None, range_level: float | None) -> Iterator[str]:
        """A sentence for each figure that is off by more than chance, and by enough to matter."""
        if self.rows < MIN_ROWS:
            return
        bias, square = self.total / self.rows, self.squares / self.rows
        if abs(bias) - self._chance(bias, square) > max(BIAS, BIAS_OF_ERROR * math.sqrt(square)):
            yield _describe_bias(bias)
        least = square - self._chance(square, self.fourths / self.rows)
        if test and least > (ERROR_RISE * test.rmse_log) ** 2:
            yield f"The error is {math.sqrt(square):.4f}, against {test.rmse_log:.4f} on test rows."
        if range_level:
            usual = min(range_level, test.coverage or 1) if test else range_level
            if (coverage := self.covered / self.rows) < usual - COVERAGE_FALL - self._chance(
                usual, usual
            ):
                yield f"The {100 * range_level:g}% range holds {coverage:.0%} of the prices."

    def _chance(self, mean: float, mean_square: float) -> float:
        return SIGMAS * math.sqrt(max(mean_square - mean**2, 0) / self.rows)


def percent(log: float) -> float:
    """A step in log price, in percent."""
    return round(100 * math.expm1(min(log, 100)), 2) + 0.0


def _describe_bias(bias: float) -> str:
    if abs(bias) > math.log(3):
        return (
            f"The file's prices are about {float(f'{math.exp(-bias):.2g}'):g} times the model's; "
            "are they in another unit or currency?"
        )
    return f"The model's prices are {abs(percent(bias)):.1f}% too {'high' if bias > 0 else 'low'}."
