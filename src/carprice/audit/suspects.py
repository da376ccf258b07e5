"""Prices that are probably not prices. They are shown to the user, never removed unasked."""

import re
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.base.params import Filter

_FILLER = re.compile(r"1|123|1234|(\d)\1{2,}")
_COUNTING = (12345, 123456, 1234567, 12345678, 123456789, 1234567890)
UNUSUAL = 3  # times beyond the middle 90% of prices
GROSS = 10


class Suspect(NamedTuple):
    """A kind of doubtful price, and how many rows have it."""

    description: str
    rows: int
    filter: Filter


def suspect_prices(prices: Array) -> list[Suspect]:
    """Placeholders and gross outliers, each with the filter on the target that removes them."""
    prices = prices[np.isfinite(prices) & (prices > 0)]
    distinct = np.unique(prices)
    # 9,999 is a placeholder among houses and an ordinary price among cars.
    whole = distinct[(distinct % 1 == 0) & ((distinct % 10 > 0) | (distinct == _COUNTING[-1]))]
    fillers = [p for p in whole.tolist() if p in _COUNTING or _FILLER.fullmatch(f"{p:.0f}")]
    ordinary = prices[~np.isin(prices, fillers)]
    if not len(ordinary):
        return []
    low, high = np.quantile(ordinary, [0.05, 0.95])
    fillers = [
        price
        for price in fillers
        if not low / UNUSUAL <= price <= high * UNUSUAL
        or (price in _COUNTING and (prices == price).sum() > 1 + len(prices) / 2000)
    ]
    is_filler = np.isin(prices, fillers)
    floor, ceiling = float(f"{low / GROSS:.2g}"), float(f"{high * GROSS:.2g}")
    spelt = [f"{price:.0f}" for price in fillers]
    found = [
        (f"placeholders such as {', '.join(spelt[:5])}", is_filler, Filter(exclude=spelt)),
        (f"far below the rest, under {floor:,.12g}", ~is_filler & (prices < floor), Filter(floor)),
        (
            f"far above the rest, over {ceiling:,.12g}",
            ~is_filler & (prices > ceiling),
            Filter(max=ceiling),
        ),
    ]
    return [Suspect(text, int(rows.sum()), rule) for text, rows, rule in found if rows.any()]
