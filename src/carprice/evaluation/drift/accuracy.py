"""Whether a file's error, bias and coverage are out of line with the test figures."""

import math
from collections.abc import Iterator

from carprice.evaluation.errors import Errors, Scores, percent

SIGMAS = 3.0  # several things are watched each month, and a false alarm should be rare
MIN_ROWS = 10
# How far a normal month may stray, beyond chance.
ERROR_RISE, BIAS, BIAS_OF_ERROR, COVERAGE_FALL = 1.15, 0.02, 0.2, 0.04


def score_alarms(errors: Errors, test: Scores | None, range_level: float | None) -> Iterator[str]:
    """A sentence for each figure that is off by more than chance, and by enough to matter."""
    if (rows := errors.rows) < MIN_ROWS:
        return

    def chance(mean: float, mean_square: float) -> float:
        return SIGMAS * math.sqrt(max(mean_square - mean**2, 0) / rows)

    bias, square, coverage = errors.total / rows, errors.squares / rows, errors.covered / rows
    if abs(bias) - chance(bias, square) > max(BIAS, BIAS_OF_ERROR * math.sqrt(square)):
        yield _describe_bias(bias)
    if test and square - chance(square, errors.fourths / rows) > (ERROR_RISE * test.rmse_log) ** 2:
        yield f"The error is {math.sqrt(square):.4f}, against {test.rmse_log:.4f} on test rows."
    if range_level:
        usual = min(range_level, test.coverage or 1) if test else range_level
        if coverage < usual - COVERAGE_FALL - chance(usual, usual):
            yield f"The {100 * range_level:g}% range holds {coverage:.0%} of the prices."


def _describe_bias(bias: float) -> str:
    if abs(bias) > math.log(3):
        return (
            f"The file's prices are about {float(f'{math.exp(-bias):.2g}'):g} times the model's; "
            "are they in another unit or currency?"
        )
    return f"The model's prices are {abs(percent(bias)):.1f}% too {'high' if bias > 0 else 'low'}."
