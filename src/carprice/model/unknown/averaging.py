"""Average the price over what a row's unknown fields could be.

    log price = the mean over a few lenders of (w × the whole model - what was lent)
                + shift + slopes·x

Pools are weighted by a Gaussian kernel on the known fields. A few lend their values to the gaps,
and the effects of those values are taken out again. In their place come the regression and the
weighted mean of its residuals over all pools, as in local linear regression. Directed numbers have
no say in the weights and enter only through slopes that are never negative, so the price runs the
same way along them as the whole model's does.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, remembered
from carprice.data.table import Table, row_keys, scramble
from carprice.features.design import chunks
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.regression import PENALTY, Pattern, Regression

LENDERS = 3
_QUANTILES = (np.arange(LENDERS) + 0.50001) / LENDERS  # a little off, so that they never tie
REMEMBERED_PATTERNS, REMEMBERED_QUESTIONS = 128, 2048


class Average(NamedTuple):
    """The terms above for some rows. `lenders` and `lent` are (rows, LENDERS), the others (rows,).

    `shift` includes slopes·x, and `variance` is what the unknown fields add to the log price's.
    """

    lenders: Array
    lent: Array
    weight: Array
    shift: Array
    variance: Array


class _Local(NamedTuple):
    lenders: Array
    lent: Array
    shift: float
    slopes: Array
    variance: float


class Masks(NamedTuple):
    """Which studied fields are unknown, and which parts of the basis are given, as bytes.

    A new level is not unknown to the whole model, but it says nothing of the other fields.
    """

    unknown: bytes
    given: bytes

    def arrays(self) -> tuple[Array, Array]:
        """Both, as booleans."""
        return np.frombuffer(self.unknown, bool), np.frombuffer(self.given, bool)


class Question(NamedTuple):
    """One row: its masks, its centred basis where that is given, and each basis's doubt."""

    masks: Masks
    x: Array
    doubts: Array

    def key(self, is_directed: Array) -> tuple[Masks, bytes]:
        """What decides the pools' weights."""
        return self.masks, np.where(is_directed, 0, self.x).tobytes()


class Kernel:
    """Weights for the pools, by their distance in the parts of the basis that are `used`."""

    def __init__(self, pools: Pools, regression: Regression, used: Array) -> None:
        self._x, self._counts = regression.x, pools.counts.array
        self._precisions = pools.precisions.array * used
        edges = np.flatnonzero(np.diff(used, prepend=False, append=False))
        self._runs = [slice(*run) for run in edges.reshape(-1, 2)]
        self._start = np.zeros(len(self._counts))
        for run in self._runs:
            self._start -= self._precisions[run] @ regression.squares[run]

    def weights(self, x: Array) -> Array:
        """Rows × exp(-squared distance), (pools,), with the nearest pool at distance 0."""
        pull = 2 * self._precisions * x
        nearness = sum((pull[run] @ self._x[run] for run in self._runs), self._start)
        weights: Array = np.exp(np.maximum(nearness - nearness.max(), -50)) * self._counts
        return weights


class Averager:
    """`names` are the model's fields, in the order of the masks of unknown cells."""

    def __init__(self, pools: Pools, names: list[str]) -> None:
        self.pools, self.regression = pools, Regression(pools)
        self.names, self._studied = names, [names.index(name) for name in pools.shares]
        self._read = remembered(self._read_basis)
        self.prepared = lru_cache(REMEMBERED_PATTERNS)(self._prepare)
        self._local = lru_cache(REMEMBERED_QUESTIONS)(self._fit_locally)
        # Each directed number's own curve, along which nearby pools may tilt its slopes.
        owners, directed = self.regression.owners, self.regression.is_directed
        self._numbers, self._ramps = np.unique(owners[directed]), self.regression.x[directed]
        price = np.ones(len(pools.shares) + 1)
        curves = [self.regression.solve(owners == n, price)[directed] for n in self._numbers]
        self._curves = np.reshape(curves, (len(curves), len(self._ramps)))
        self._curves /= (self._curves @ self._ramps).std(axis=1, keepdims=True) + 1e-9
        self._heights = self._curves @ self._ramps

    def distinct(self, table: Table, unknown: Array) -> tuple[Array, Array]:
        """The positions of the different rows with an unknown field, and each one's place there.

        Rows that can share a pattern, and then a kernel's weights, come together.
        """
        rows = np.flatnonzero(unknown.any(axis=1))
        table, directed = table.take(rows), {b.column for b in self.pools.bases if b.direction}
        patterns = unknown[rows] @ scramble(np.arange(len(self.names), dtype=np.uint64) + 1)
        others = row_keys(table, set(self.names) - directed)
        keys = patterns + others + row_keys(table, directed)
        _, first, twins = np.unique(keys, return_index=True, return_inverse=True)
        order = np.lexsort((others[first], patterns[first]))
        return rows[first[order]], np.argsort(order)[twins]

    def questions(self, table: Table, unknown: Array) -> Iterator[Question]:
        """One for each row. `unknown` is (rows, fields)."""
        parts = [self._read(n, table.columns[b.column]) for n, b in enumerate(self.pools.bases)]
        for rows in chunks(len(table)):
            x = np.concatenate([vectors.take(codes[rows], 0) for vectors, _, codes in parts], 1)
            doubts = np.array([doubts.take(codes[rows]) for _, doubts, codes in parts]).T
            fields = unknown[rows][:, self._studied]
            is_new = np.repeat(doubts >= 1, self.pools.widths, axis=1)
            given = ~(fields[:, self.regression.owners] | is_new)
            x, doubts = (x - self.pools.basis_means.array) * given, np.ascontiguousarray(doubts)
            for row in range(len(x)):
                masks = Masks(fields[row].tobytes(), given[row].tobytes())
                yield Question(masks, x[row], doubts[row])

    def average(self, table: Table, unknown: Array) -> Average:
        """Each row is worked out by itself, so it has the same bits alone as in a table."""
        found, directed = [], self.regression.is_directed
        for question in self.questions(table, unknown):
            key = question.key(directed)
            (pattern, _), local = self.prepared(key[0]), self._local(*key)
            shift = local.shift + local.slopes @ question.x[directed]
            variance = local.variance + pattern.spreads @ question.doubts
            found.append((local.lenders, local.lent, pattern.weight, shift, variance))
        return Average(*map(np.array, zip(*found, strict=True)))

    def _read_basis(self, which: int, column: Column) -> tuple[Array, Array, Array]:
        basis = self.pools.bases[which]
        return basis.read(column.values), basis.doubts(column.values), column.codes

    def _prepare(self, masks: Masks) -> tuple[Pattern, Kernel]:
        (unknown, given), regression = masks.arrays(), self.regression
        kernel = Kernel(self.pools, regression, given & ~regression.is_directed)
        return regression.pattern(unknown, given), kernel

    def _fit_locally(self, masks: Masks, basis: bytes) -> _Local:
        pools, x, (pattern, kernel) = self.pools, np.frombuffer(basis), self.prepared(masks)
        assert pools.typical_effects
        weights = kernel.weights(x)
        running = weights.cumsum()
        lenders, mass = running.searchsorted(running[-1] * _QUANTILES), running[-1] + pools.prior
        weights /= mass
        mean, squares = weights @ pattern.residuals, pattern.residuals**2
        variance = weights @ squares + pattern.variance * pools.prior / mass - mean**2
        lent = pattern.borrowed @ pools.typical_effects.array[:, lenders]
        shift = (1 - pattern.weight) * pools.centre + pattern.beta @ x + mean
        slopes = pattern.beta[self.regression.is_directed]
        if (given := ~masks.arrays()[0][self._numbers]).any():
            heights = self._heights[given]
            weighted, middle = heights * weights, heights @ weights
            gram = weighted @ heights.T - np.outer(middle, middle)
            moments = weighted @ pattern.residuals - middle * mean
            tilt = np.linalg.solve(gram + PENALTY / mass * np.eye(len(gram)), moments)
            tilted = np.maximum(slopes + tilt @ self._curves[given], 0)
            shift += (slopes - tilted) @ (self._ramps @ weights)  # it turns about the local mean
            slopes, variance = tilted, variance - tilt @ moments
        variance = max(variance, 0) + weights @ pattern.within
        return _Local(lenders, lent, shift, slopes, variance)
