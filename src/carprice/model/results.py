"""What a model hands back. Python, the command line and the service all use these names."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array


class Quote(msgspec.Struct, frozen=True, omit_defaults=True):
    """The range is None when there were too few rows to calibrate one.

    `as_of` is the date that the price is for, if the model has a market level. `verdict` and
    `gap_pct` are there if an asking price was given.
    """

    predicted_price: float
    price_low: float | None
    price_high: float | None
    notes: list[str]
    as_of: str | None = None
    verdict: str | None = None
    gap_pct: float | None = None


class Adjustment(msgspec.Struct, frozen=True):
    """What one column's value does to the price.

    `amount` is the change in money, with the adjustments applied in their order.
    """

    column: str
    value: str
    log_effect: float
    percent: float
    amount: float


class Explanation(Quote, frozen=True, kw_only=True):
    """`typical_log` plus every adjustment's `log_effect` is the log of the predicted price.

    An unknown field has no adjustment. `assumed` has its likely value, where one stands out.
    """

    range_level: float | None
    typical_price: float
    typical_log: float
    adjustments: list[Adjustment]
    assumed: dict[str, str]


class Point(msgspec.Struct, frozen=True):
    """One car's price if a column had this `value`."""

    value: float | str
    predicted_price: float
    price_low: float | None
    price_high: float | None


class Prices(NamedTuple):
    """Each is (rows,). NaN stands for no price or no range."""

    predicted_price: Array
    price_low: Array
    price_high: Array

    def listed(self, has_range: bool) -> list[list[Any]]:
        """The three as lists, with None for the ends of no range."""
        prices = self.predicted_price.tolist()
        return [prices, *(end.tolist() if has_range else [None] * len(prices) for end in self[1:])]

    def verdicts(self, asking: Array) -> dict[str, Array]:
        """Where each asking price lies against its range, and its gap from the predicted price."""
        asking = np.where(asking > 0, asking, np.nan)
        cases = [asking < self.price_low, asking > self.price_high, asking <= self.price_high]
        verdict = np.array(["", "below", "above", "within"], object)[np.select(cases, [1, 2, 3], 0)]
        return {"verdict": verdict, "gap_pct": 100 * (asking / self.predicted_price - 1)}
