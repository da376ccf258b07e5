"""How much each pool counts for a row: its rows × exp(-squared distance).

The squared distance is a sum over the fields that are given. A field's part of it depends on that
field's value alone, so it is worked out once for each value and remembered.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from itertools import pairwise
from operator import iadd

import numpy as np

from carprice.base.columns import Array
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.regression import Regression

REMEMBERED_DISTANCES = 1 << 21  # 16 MB
FARTHEST = 50


class Kernel:
    """A Gaussian kernel on the basis. Safe to share between threads."""

    def __init__(self, pools: Pools, regression: Regression) -> None:
        self._x, self._owners = regression.x, regression.owners
        self._precisions, self._counts = pools.precisions.array, pools.counts.array
        self._lengths = lru_cache(None)(self._squared_lengths)
        self._nearness = lru_cache(REMEMBERED_DISTANCES // len(self._counts))(self._of_value)

    def on(self, used: Array) -> Callable[[Array], Array]:
        """The weights by the parts of the basis that are `used`: (rows, those) to (rows, pools).

        The nearest pool counts as at distance 0.
        """
        edges = np.flatnonzero(np.diff((self._owners + 1) * used, prepend=0, append=0))
        return partial(self._weights, [span for span in pairwise(edges.tolist()) if used[span[0]]])

    def _weights(self, spans: list[tuple[int, int]], x: Array) -> Array:
        if not spans:
            return np.tile(self._counts, (len(x), 1))
        rows, shape = [x[row].tobytes() for row in range(len(x))], (len(x), len(self._counts))

        def by_field() -> Iterator[Array]:
            end = 0
            for start, stop in spans:
                own = slice(end, end := end + (stop - start) * x.itemsize)
                parts = [self._nearness(start, stop, row[own]) for row in rows]
                yield np.ndarray(shape, float, bytearray().join(parts))

        nearness = reduce(iadd, by_field())
        nearness -= np.maximum.reduce(nearness, axis=1, keepdims=True)
        weights: Array = np.exp(np.maximum(nearness, -FARTHEST, out=nearness), out=nearness)
        weights *= self._counts
        return weights

    def _of_value(self, start: int, stop: int, value: bytes) -> bytes:
        """-(value - pool)², less the value's own square, which is the same for every pool."""
        pull = 2 * self._precisions[start:stop] * np.frombuffer(value)
        nearness: Array = pull @ self._x[start:stop] - self._lengths(start, stop)
        return nearness.tobytes()  # which are quicker to join than arrays

    def _squared_lengths(self, start: int, stop: int) -> Array:
        lengths: Array = self._precisions[start:stop] @ self._x[start:stop] ** 2
        return lengths
