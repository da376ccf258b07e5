"""The market level as an index that starts at 100."""

from datetime import date
from typing import NamedTuple

import numpy as np

from carprice.data.schema import Field
from carprice.features.market import Market

QUARTER = 0.25
MONTH_STEPS, MAX_TICKS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600), 6
_DATE = Field("", "", "date")


class Index(NamedTuple):
    """Each point is a decimal year and the index then. `ahead` starts at the latest date."""

    past: list[tuple[float, float]]
    ahead: list[tuple[float, float]]
    last_quarter: float | None

    def ticks(self) -> list[tuple[float, str]]:
        """The first days of some months, or years."""
        start, end = 12 * self.past[0][0], 12 * self.ahead[-1][0]
        step = next((s for s in MONTH_STEPS if (end - start) / s < MAX_TICKS), MONTH_STEPS[-1])
        months = range(int(np.ceil(start / step - 0.1)) * step, int(end) + 1, step)
        with_year = "%Y" if step >= 12 else "%b %Y"
        return [
            (m / 12, month((m + 0.5) / 12, "%b" if m % 12 and m != months[0] else with_year))
            for m in months
        ]


def index(market: Market) -> Index:
    """Over the table's dates, and as forecast for the quarter after them."""
    first, latest = market.first, market.latest

    def at(day: float) -> float:
        then, start = np.interp([day, first], market.dates, market.levels)
        return float(100 * np.exp(then - start))

    def between(start: float, end: float) -> list[tuple[float, float]]:
        return [(d, at(d)) for d in (start, *(d for d in market.dates if start < d < end), end)]

    recent = at(latest) / at(latest - QUARTER) - 1 if latest - first > QUARTER else None
    return Index(between(first, latest), between(latest, latest + QUARTER), recent)


def month(day: float, form: str = "%B %Y") -> str:
    """A decimal year as `March 2021`."""
    return date.fromisoformat(_DATE.show(day)).strftime(form)
