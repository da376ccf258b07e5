"""How much one column says about the price on its own."""

from collections.abc import Callable, Iterable
from heapq import nlargest
from typing import TypeVar

import numpy as np

from carprice.base.columns import Array

BANDS = 8
Item = TypeVar("Item")


def bands(values: Array) -> Array:
    """Each number's band, (rows,), of about equally many rows. Gaps share the last."""
    found: Array = np.sort(values).searchsorted(values) * BANDS // len(values)
    return found


def explained(groups: Array, y: Array) -> float:
    """The sum of squares of `y` that its means within the `groups` explain. Both are (rows,)."""
    sums, counts = np.bincount(groups, y - y.mean()), np.bincount(groups)
    return float((sums**2 / np.maximum(counts, 1)).sum())


def strongest(
    items: list[Item], numbers_of: Callable[[Item], Array], y: Array, count: int
) -> Iterable[Item]:
    """The `count` items whose numbers' bands explain most of `y`."""
    if len(items) <= count:
        return items
    return nlargest(count, items, key=lambda item: explained(bands(numbers_of(item)), y))
