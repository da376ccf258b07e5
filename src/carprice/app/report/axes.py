"""Where values fall on a chart, and where its ticks go. The templates do the drawing."""

import math
from collections.abc import Iterable

from carprice.model.what_if import round_numbers

MAX_TICKS = 6
MARGIN = 0.04


class Axis:
    """Maps `values` onto the pixels from `start` to `end`, with a margin except at zero."""

    def __init__(
        self, values: Iterable[float], start: float, end: float, log: bool = False
    ) -> None:
        self._start, self._end, self._log = start, end, log
        scaled = [self._scale(value) for value in values]
        low, high = min(scaled), max(scaled)
        margin = MARGIN * ((high - low) or abs(high) or 1)
        self._low, self._high = low - margin * bool(low or log), high + margin

    def __call__(self, value: float) -> float:
        share = (self._scale(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """Each one's pixel and label."""
        if not self._log:
            values = round_numbers(self._low, self._high, MAX_TICKS)
        elif self._high - self._low < 1:
            values = round_numbers(10**self._low, 10**self._high, MAX_TICKS)
        else:
            steps = (1, 3) if self._high - self._low < 3 else (1,)
            powers = range(math.floor(self._low), math.ceil(self._high))
            values = [step * 10.0**power for power in powers for step in steps]
            values = [value for value in values if self._low <= self._scale(value) <= self._high]
            values = values[:: len(values) // (MAX_TICKS + 2) + 1]
        return [(self(value), _label(value)) for value in values]

    def _scale(self, value: float) -> float:
        # A log1p model can predict a price of 0.
        return math.log10(value if value > 0 else 1) if self._log else value


def _label(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
