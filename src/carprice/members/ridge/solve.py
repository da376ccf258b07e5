"""Solve the normal equation (X'WX + D) w = X'Wy exactly, without forming a large matrix.

Sort the rows by a fine category such as the model. Most columns then belong to one batch of rows
only: a model's level and its crosses. Call those U and the shared columns Z. With the rows scaled
by W^1/2 and U by D^-1/2, eliminating U leaves

    V = I + UU'        (sum of Z'V⁻¹Z + D) w_shared = sum of Z'V⁻¹y
                       w_own = D^-1/2 U'V⁻¹(y - Z w_shared)

where the sums run over batches, and the first system is small and dense. A narrow X, such as the
course's, has no U. Then V = I and the sum is plain X'X, which is built once and serves every D.
"""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.features.feature import Block
from carprice.members.ridge.backfit import backfit
from carprice.members.ridge.batches import KEPT_ROWS, Batch, Batches

# Floors under the penalty, which keep λ = 0 solvable. The first is relative to the column's size.
MIN_SHARED_PENALTY = 1e-11
MIN_OWN_PENALTY = 1e-6
# With more rows, the shared columns' leverage averages under 4% and is not worth its cost.
LEVERAGE_ROWS = 100_000
THREADS = 2


class Penalty(NamedTuple):
    """D is tridiagonal: `link[j]` ties column j to column j + 1, which keeps curves smooth."""

    diagonal: Array
    link: Array

    @classmethod
    def of(
        cls, blocks: list[Block], by_block: Mapping[str, float], intercept: float = 0.0
    ) -> "Penalty":
        """A curve pays for its steps from knot to knot, not for its height."""
        diagonal, link = [np.array([intercept])], [np.zeros(1)]
        for block in blocks:
            ties = np.zeros(block.size)
            if block.family == "curve":
                ties[:-1] = by_block[block.name]
            diagonal.append(by_block[block.name] + ties)
            link.append(ties)
        return cls(np.concatenate(diagonal), np.concatenate(link))

    def times(self, factor: float) -> "Penalty":
        """λD, for λ = `factor`."""
        return Penalty(self.diagonal * factor, self.link * factor)

    def add_to(self, gram: Array, columns: Array, sizes: Array) -> None:
        """`gram` covers these `columns`, whose sums of squares are `sizes`."""
        steps, link = np.arange(len(gram)), self.link[columns[:-1]]
        floor = MIN_SHARED_PENALTY * np.where(sizes > 0, sizes, 1)
        gram[steps, steps] += self.diagonal[columns] + floor
        gram[steps[:-1], steps[1:]] -= link
        gram[steps[1:], steps[:-1]] -= link


class Weighting(NamedTuple):
    """A weight for each row, and a factor on the penalty of each column that a batch owns."""

    rows: Array
    columns: Array


class Solution(NamedTuple):
    """`weights` is (columns, targets), `residuals` (rows, targets) and `leverage` (rows,)."""

    weights: Array
    residuals: Array
    leverage: Array

    def left_out_errors(self) -> Array:
        """Each row's error on the first target had it been left out, (rows,)."""
        errors: Array = self.residuals[:, 0] / (1 - self.leverage)
        return errors

    def scaled_errors(self) -> Array:
        """The first target's residuals, each scaled to the variance of the noise alone."""
        errors: Array = self.residuals[:, 0] / np.sqrt(1 - self.leverage)
        return errors


class _Inverse:
    """V⁻¹ for one batch, through a Cholesky factor on whichever side of U is shorter."""

    def __init__(self, u: Array) -> None:
        from scipy.linalg import lapack

        self.is_tall = u.shape[0] > u.shape[1]
        inner = u.T @ u if self.is_tall else u @ u.T
        inner.flat[:: len(inner) + 1] += 1
        root = lapack.dtrtri(np.linalg.cholesky(inner).T)[0].T if len(inner) else inner
        self.root = root @ u.T if self.is_tall else root

    def __matmul__(self, other: Array) -> Array:
        product: Array = self.root.T @ (self.root @ other)
        return other - product if self.is_tall else product

    def between(self, z: Array) -> Array:
        half = self.root @ z
        product: Array = half.T @ half
        return z.T @ z - product if self.is_tall else product

    def diagonal(self) -> Array:
        squares: Array = (self.root**2).sum(axis=0)
        return 1 - squares if self.is_tall else squares


class System:
    """The normal equation of some rows. `y` has one column for each target to be fitted.

    With `fits_all_levels`, levels that the batches leave out get weights by backfitting.
    """

    def __init__(
        self,
        batches: Batches,
        y: Array,
        weighting: Weighting | None = None,
        fits_all_levels: bool = False,
    ) -> None:
        self.batches, self.y, self.weighting = batches, y, weighting
        self._fits_all_levels = fits_all_levels
        size = len(batches.shared)
        self._gram, self._moments = np.zeros((size, size)), np.zeros((size, y.shape[1]))
        self._sizes = np.zeros(size)
        if batches.is_narrow:
            with ThreadPoolExecutor(THREADS) as pool:  # results come in order, so the bits repeat
                for gram, moments in pool.map(self._products, range(len(batches.rows))):
                    self._gram += gram
                    self._moments += moments
            self._sizes = self._gram.diagonal()

    def solve(self, penalty: Penalty) -> Array:
        """The weights, (columns, targets)."""
        return self._solve(penalty, with_rows=False).weights

    def solve_with_rows(self, penalty: Penalty) -> Solution:
        """The weights, with each row's residuals and leverage."""
        return self._solve(penalty, with_rows=True)

    def _solve(self, penalty: Penalty, with_rows: bool) -> Solution:
        batches = self.batches
        own_penalty = penalty.diagonal * (self.weighting.columns if self.weighting else 1)
        own_penalty = np.maximum(own_penalty, MIN_OWN_PENALTY)
        scale = own_penalty**-0.5
        gram, moments, sizes = self._gram.copy(), self._moments.copy(), self._sizes.copy()
        kept = []
        for piece in () if batches.is_narrow else self._pieces(scale):
            batch, _, z, y, inverse = piece
            at = batches.place[batch.shared]
            cells = (at[:, None] * len(gram) + at).ravel()
            np.add.at(gram.ravel(), cells, inverse.between(z).ravel())
            moments[at] += z.T @ (inverse @ y)
            sizes[at] += np.einsum("ij,ij->j", z, z)
            if len(self.y) <= KEPT_ROWS:
                kept.append(piece)

        penalty.add_to(gram, batches.shared, sizes)
        weights = np.zeros((batches.width, self.y.shape[1]))
        with_leverage = with_rows and len(self.y) <= LEVERAGE_ROWS
        weights[batches.shared], covariance = _solve_dense(gram, moments, with_leverage)
        if batches.is_narrow and not with_rows:
            return Solution(weights, np.empty(0), np.empty(0))

        solution = Solution(weights, np.zeros(self.y.shape), np.zeros(len(self.y)))
        remaining: Iterable[_Piece] = kept or self._pieces(scale)
        for batch, u, z, y, inverse in remaining:
            error, leverage = inverse @ (y - z @ weights[batch.shared]), 1 - inverse.diagonal()
            weights[batch.own] = scale[batch.own, None] * (u.T @ error)
            if with_leverage:
                at, spread = batches.place[batch.shared], inverse @ z
                leverage += (spread @ covariance[np.ix_(at, at)] * spread).sum(axis=1)
            solution.leverage[batch.rows] = np.minimum(leverage, 1 - 1e-9)
            solution.residuals[batch.rows] = self._weigh(error, batch, power=-0.5)
        if self._fits_all_levels:
            row_weights = self.weighting.rows if self.weighting else np.ones(len(self.y))
            backfit(batches, solution, row_weights, own_penalty)
        return solution

    def _products(self, number: int) -> tuple[Array, Array]:
        batch = self.batches[number]
        z = self._weigh(batch.z, batch)
        return z.T @ z, z.T @ self._weigh(self.y[batch.rows], batch)

    def _pieces(self, scale: Array) -> Iterator["_Piece"]:
        for batch in self.batches:
            u = self._weigh(batch.u, batch) * scale[batch.own]
            z, y = self._weigh(batch.z, batch), self._weigh(self.y[batch.rows], batch)
            yield batch, u, z, y, _Inverse(u)

    def _weigh(self, values: Array, batch: Batch, power: float = 0.5) -> Array:
        return values * self.weighting.rows[batch.rows, None] ** power if self.weighting else values


_Piece = tuple[Batch, Array, Array, Array, _Inverse]


def _solve_dense(gram: Array, moments: Array, with_inverse: bool) -> tuple[Array, Array]:
    """Scaled to a unit diagonal first, so that the columns' units do not matter."""
    unit = gram.diagonal()[:, None] ** -0.5
    gram *= unit
    gram *= unit.T
    if not with_inverse:
        return unit * np.linalg.solve(gram, unit * moments), np.empty(0)
    from scipy.linalg import cho_factor, cho_solve, lapack

    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    weights = unit * cho_solve(factor, unit * moments, check_finite=False)
    upper = np.triu(lapack.dpotri(factor[0], overwrite_c=True)[0])
    return weights, (upper + np.triu(upper, 1).T) * unit * unit.T
