"""Local linear regression over the pools, for rows that share a pattern of unknown fields.

Rows are worked out together, but every product is taken row by row. BLAS would round a product of
two matrices differently for each shape, and a row must have the same bits alone as in a table.
"""

from typing import NamedTuple, Self

import numpy as np

from carprice.base.columns import Array
from carprice.features.design import chunks
from carprice.model.unknown.kernel import Kernel
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.questions import Masks
from carprice.model.unknown.regression import PENALTY, Regression

LENDERS = 3
_QUANTILES = (np.arange(LENDERS) + 0.50001) / LENDERS  # a little off, so that they never tie
BLOCK_POOLS = 32
_BLOCK = np.arange(BLOCK_POOLS)
RUN_WEIGHTS = 400_000  # at a time: with fewer, threads mostly wait for Python's lock


def row_by_row(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in which a row's bits do not depend on the other rows."""
    products: Array = np.ascontiguousarray(rows)[:, None] @ matrix
    return products[:, 0]


class Curves(NamedTuple):
    """Each directed number's own curve, along which nearby pools may tilt its slopes."""

    fields: Array  # the numbers' places among the studied fields
    ramps: Array  # the pools' directed parts of the basis, (parts, pools)
    slopes: Array  # (numbers, parts)
    heights: Array  # (numbers, pools)

    @classmethod
    def learn(cls, pools: Pools, regression: Regression) -> Self:
        """By regressing the price on each number alone."""
        owners, directed = regression.owners, regression.is_directed
        fields, ramps = np.unique(owners[directed]), regression.x[directed]
        price = np.ones(len(pools.shares) + 1)
        found = [regression.solve(owners == field, price)[directed] for field in fields]
        slopes = np.reshape(found, (len(fields), len(ramps)))
        slopes /= (slopes @ ramps).std(axis=1, keepdims=True) + 1e-9
        return cls(fields, ramps, slopes, slopes @ ramps)

    def of(self, known: Array, parts: Array) -> "Curves":
        """Only those of the `known` studied fields, and only these directed `parts`."""
        kept = known[self.fields]
        slopes = self.slopes[kept][:, parts]
        return Curves(self.fields[kept], self.ramps[parts], slopes, self.heights[kept])


class Local(NamedTuple):
    """What the pools near some rows say. Each array starts with an axis of rows.

    `slopes` are for the directed parts of the basis that are given, which `shift` leaves out.
    """

    lenders: Array
    lent: Array
    shift: Array
    slopes: Array
    variance: Array
    nearest: Array


class LocalFit:
    """`given` marks parts of the basis. `directed` and `undirected` are places among those."""

    def __init__(
        self, pools: Pools, regression: Regression, kernel: Kernel, curves: Curves, masks: Masks
    ) -> None:
        assert pools.typical_effects
        unknown, is_directed = np.frombuffer(masks.unknown, bool), regression.is_directed
        self.given = given = np.frombuffer(masks.given, bool).repeat(pools.widths)
        self.directed = np.flatnonzero(is_directed[given])
        self.undirected = np.flatnonzero(~is_directed[given])
        self.pattern = pattern = regression.pattern(unknown, given)
        self.weights = kernel.on(given & ~is_directed)
        self._prior, self._centre = pools.prior, (1 - pattern.weight) * pools.centre
        self._beta = pattern.beta[given & ~is_directed]
        self._slopes = pattern.beta[None, given & is_directed]
        self._lent = pattern.borrowed @ pools.typical_effects.array
        self._terms = np.array([pattern.residuals, pattern.residuals**2, pattern.within]).T
        self._curves = curves.of(~unknown, given[is_directed])

    def at(self, x: Array) -> Local:
        """From the `undirected` parts of some rows' basis, (rows, parts)."""
        size = max(1, RUN_WEIGHTS // len(self._lent))
        if len(x) > size:
            parts = [self.at(x[rows]) for rows in chunks(len(x), size)]
            return Local(*map(np.concatenate, zip(*parts, strict=True)))
        weights = self.weights(x)
        lenders, near = _quantiles(weights)
        mass = near + self._prior
        mean, squares, within = (row_by_row(weights, self._terms) / mass).T
        variance = squares + self.pattern.variance * self._prior / mass[:, 0] - mean**2
        shift = self._centre + row_by_row(x, self._beta) + mean
        slopes = self._slopes.repeat(len(x), axis=0)
        if len(self._curves.fields):
            slopes, turn, explained = self._tilt(weights / mass, mass, mean)
            shift, variance = shift + turn, variance - explained
        variance = np.maximum(variance, 0) + within
        return Local(lenders, self._lent[lenders], shift, slopes, variance, weights.argmax(axis=1))

    def _tilt(self, weights: Array, mass: Array, mean: Array) -> tuple[Array, Array, Array]:
        """Regress the residuals on the given curves' heights, with each row's weights.

        Gives the new slopes, the shift that turns them about the local mean, and the variance
        that they explain.
        """
        curves, heights = self._curves, self._curves.heights
        weighted, middle = weights[:, None] * heights, row_by_row(weights, heights.T)
        gram = weighted @ heights.T - middle[:, :, None] * middle[:, None]
        gram += PENALTY / mass[:, None] * np.eye(len(heights))
        moments = weighted @ self.pattern.residuals - middle * mean[:, None]
        tilt = np.linalg.solve(gram, moments[..., None])[..., 0]
        slopes = np.maximum(self._slopes + row_by_row(tilt, curves.slopes), 0)
        turn = np.vecdot(self._slopes - slopes, row_by_row(weights, curves.ramps.T))
        return slopes, turn, np.vecdot(tilt, moments)


def _quantiles(weights: Array) -> tuple[Array, Array]:
    """The pools at each row's weighted quantiles, (rows, LENDERS), and its weight, (rows, 1).

    Running sums are slow, so one over blocks finds a block, and another the pool inside it.
    """
    pools, rows = weights.shape[1], np.arange(len(weights))[:, None]
    starts = np.arange(0, pools, BLOCK_POOLS)
    sums = np.add.reduceat(weights, starts, axis=1)
    running = np.add.accumulate(sums, axis=1)
    marks = running[:, -1:] * _QUANTILES
    blocks = (running[:, None] >= marks[..., None]).argmax(axis=2)
    first, rest = starts.take(blocks), marks - (running - sums)[rows, blocks]
    inside = weights.take((rows * pools + first)[..., None] + _BLOCK, mode="clip")
    passed = (np.add.accumulate(inside, axis=2) >= rest[..., None]).argmax(axis=2)
    return np.minimum(first + passed, pools - 1), running[:, -1:]
