"""Local linear regression over the pools, for rows that share a pattern of unknown fields.

Rows are worked out together, but every product is taken row by row. BLAS would round a product of
two matrices differently for each shape, and a row must have the same bits alone as in a table.
"""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.features.design import chunks
from carprice.model.unknown.kernel import Kernel
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.regression import PENALTY, Regression

LENDERS = 3
_QUANTILES = (np.arange(LENDERS) + 0.50001) / LENDERS  # a little off, so that they never tie
BLOCK_POOLS = 32
RUN_WEIGHTS = 400_000  # at a time: with fewer, threads mostly wait for Python's lock


def row_by_row(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in which a row's bits do not depend on the other rows."""
    products: Array = np.ascontiguousarray(rows)[:, None] @ matrix
    return products[:, 0]


class Curves:
    """Each directed number's own curve, along which nearby pools may tilt its slopes.

    `slopes` is (numbers, directed parts of the basis), and `heights` is (numbers, pools).
    """

    def __init__(self, pools: Pools, regression: Regression) -> None:
        owners, directed = regression.owners, regression.is_directed
        self.fields, self.ramps = np.unique(owners[directed]), regression.x[directed]
        price = np.ones(len(pools.shares) + 1)
        slopes = [regression.solve(owners == field, price)[directed] for field in self.fields]
        self.slopes = np.reshape(slopes, (len(slopes), len(self.ramps)))
        self.slopes /= (self.slopes @ self.ramps).std(axis=1, keepdims=True) + 1e-9
        self.heights = self.slopes @ self.ramps


class Local(NamedTuple):
    """What the pools near some rows say. Each array starts with an axis of rows.

    `slopes` are for the directed parts of the basis, which `shift` leaves out.
    """

    lenders: Array
    lent: Array
    shift: Array
    slopes: Array
    variance: Array


class LocalFit:
    """For masks of the studied fields that are unknown, and of the basis that is given."""

    def __init__(
        self,
        pools: Pools,
        regression: Regression,
        kernel: Kernel,
        curves: Curves,
        unknown: Array,
        given: Array,
    ) -> None:
        assert pools.typical_effects
        self.pattern = pattern = regression.pattern(unknown, given)
        self.weights = kernel.on(given & ~regression.is_directed)
        self._pools, self._curves, self._tilted = pools, curves, ~unknown[curves.fields]
        self._slopes = pattern.beta[None, regression.is_directed]
        self._lent = pattern.borrowed @ pools.typical_effects.array
        self._terms = np.array([pattern.residuals, pattern.residuals**2, pattern.within]).T

    def at(self, x: Array) -> Local:
        """For (rows, basis), with zeros for the directed numbers."""
        size = max(1, RUN_WEIGHTS // len(self._lent))
        if len(x) > size:
            parts = [self.at(x[rows]) for rows in chunks(len(x), size)]
            return Local(*map(np.concatenate, zip(*parts, strict=True)))
        pools, pattern, weights = self._pools, self.pattern, self.weights(x)
        lenders, near = _quantiles(weights)
        mass = near + pools.prior
        mean, squares, within = (row_by_row(weights, self._terms) / mass).T
        variance = squares + pattern.variance * pools.prior / mass[:, 0] - mean**2
        shift = (1 - pattern.weight) * pools.centre + row_by_row(x, pattern.beta) + mean
        slopes = self._slopes.repeat(len(x), axis=0)
        if self._tilted.any():
            slopes, turn, explained = self._tilt(weights / mass, mass, mean)
            shift, variance = shift + turn, variance - explained
        return Local(lenders, self._lent[lenders], shift, slopes, np.maximum(variance, 0) + within)

    def _tilt(self, weights: Array, mass: Array, mean: Array) -> tuple[Array, Array, Array]:
        """Regress the residuals on the given curves' heights, with each row's weights.

        Gives the new slopes, the shift that turns them about the local mean, and the variance
        that they explain.
        """
        curves, heights = self._curves, self._curves.heights[self._tilted]
        weighted, middle = weights[:, None] * heights, row_by_row(weights, heights.T)
        gram = weighted @ heights.T - middle[:, :, None] * middle[:, None]
        gram += PENALTY / mass[:, None] * np.eye(len(heights))
        moments = weighted @ self.pattern.residuals - middle * mean[:, None]
        tilt = np.linalg.solve(gram, moments[..., None])[..., 0]
        slopes = np.maximum(self._slopes + row_by_row(tilt, curves.slopes[self._tilted]), 0)
        turn = np.vecdot(self._slopes - slopes, row_by_row(weights, curves.ramps.T))
        return slopes, turn, np.vecdot(tilt, moments)


def _quantiles(weights: Array) -> tuple[Array, Array]:
    """The pools at each row's weighted quantiles, (rows, LENDERS), and its weight, (rows, 1).

    Running sums are slow, so one over blocks finds a block, and another the pool inside it.
    """
    (height, pools), rows = weights.shape, np.arange(len(weights))[:, None]
    running = np.zeros((height, 1 + -(-pools // BLOCK_POOLS)))
    np.add.reduceat(weights, np.arange(0, pools, BLOCK_POOLS), axis=1).cumsum(1, out=running[:, 1:])
    marks = running[:, -1:] * _QUANTILES
    blocks = (running[:, None, 1:] >= marks[..., None]).argmax(axis=2)
    first, rest = blocks * BLOCK_POOLS, marks - running[rows, blocks]
    inside = weights.take((rows * pools + first)[..., None] + np.arange(BLOCK_POOLS), mode="clip")
    passed = (inside.cumsum(axis=2) < rest[..., None]).sum(axis=2)
    return np.minimum(first + passed, pools - 1), running[:, -1:]
