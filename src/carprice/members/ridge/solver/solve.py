"""Solve the normal equation (X'WX + D) w = X'Wy exactly, without forming a large matrix.

Sort the rows by a fine category such as the model. Most columns then belong to one batch of rows
only: a model's level and its crosses. Call those U and the shared columns Z. With the rows scaled
by W^1/2 and U by D^-1/2, eliminating U leaves

    V = I + UU'        (sum of Z'V⁻¹Z + D) w_shared = sum of Z'V⁻¹y
                       w_own = D^-1/2 U'V⁻¹(y - Z w_shared)

where the sums run over batches, and the first system is small and dense. A narrow X, such as the
course's, has no U. Then V = I and the sum is plain X'X, which is built once and serves every D.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.base.threads import in_threads
from carprice.members.ridge.solver.backfit import backfit
from carprice.members.ridge.solver.batches import Batch, Batches
from carprice.members.ridge.solver.inverse import BatchInverse, solve_dense
from carprice.members.ridge.solver.terms import Penalty, Solution, Weighting

MIN_OWN_PENALTY = 1e-6  # keeps λ = 0 solvable
# With more rows, the shared columns' leverage averages under 4% and is not worth its cost.
LEVERAGE_ROWS = 100_000


class _Piece(NamedTuple):
    """A batch with its U, Z and y scaled, and its V⁻¹."""

    batch: Batch
    u: Array
    z: Array
    y: Array
    inverse: BatchInverse


class _Sums(NamedTuple):
    """Over some batches: Z'V⁻¹Z, Z'V⁻¹y, and the diagonal of Z'Z."""

    gram: Array
    moments: Array
    sizes: Array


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

    def solve(self, penalty: Penalty) -> Array:
        """The weights, (columns, targets)."""
        if self.batches.is_narrow:
            return self._solve_shared(self._narrow_sums, penalty, with_inverse=False)[0]
        return self.solve_with_rows(penalty, with_leverage=False).weights

    def solve_with_rows(
        self, penalty: Penalty, with_leverage: bool = True, sample: Sequence[int] | None = None
    ) -> Solution:
        """The weights, with each row's residuals and leverage.

        Without `with_leverage`, that is left at 0, which halves the work.
        With a `sample` of the batches, only those decide the shared weights, which is not exact.
        """
        batches, with_inverse = self.batches, with_leverage and len(self.y) <= LEVERAGE_ROWS
        own_penalty = penalty.diagonal * (self.weighting.columns if self.weighting else 1)
        own_penalty = np.maximum(own_penalty, MIN_OWN_PENALTY)
        scale = own_penalty**-0.5
        first, second = self._lanes(scale, sample), self._lanes(scale)
        if batches.is_kept and not sample:
            first = second = in_threads(list, first)
        weights, covariance = self._solve_shared(self._sums(first), penalty, with_inverse)
        solution = Solution(weights, np.zeros(self.y.shape), np.zeros(len(self.y)))
        wanted = covariance if with_leverage else None
        in_threads(partial(self._substitute, solution, scale, wanted), second)
        if self._fits_all_levels:
            row_weights = self.weighting.rows if self.weighting else np.ones(len(self.y))
            backfit(batches, solution, row_weights, own_penalty)
        return solution

    @cached_property
    def _narrow_sums(self) -> _Sums:
        return self._sums(self._lanes(np.empty(0)))

    def _lanes(self, scale: Array, numbers: Sequence[int] | None = None) -> list[Iterable[_Piece]]:
        return [self._pieces(lane, scale) for lane in self.batches.lanes(numbers)]

    def _pieces(self, lane: Iterable[Batch], scale: Array) -> Iterable[_Piece]:
        for batch in lane:
            u = self._weigh(batch.u, batch) * scale[batch.own]
            z, y = self._weigh(batch.z, batch), self._weigh(self.y[batch.rows], batch)
            yield _Piece(batch, u, z, y, BatchInverse(u))

    def _sums(self, lanes: list[Iterable[_Piece]]) -> _Sums:
        sums, *others = in_threads(self._lane_sums, lanes)
        for other in others:
            for total, part in zip(sums, other, strict=True):
                np.add(total, part, out=total)
        common = len(self.batches.common)
        sums.gram[:common, common:] = sums.gram[common:, :common].T
        return sums

    def _lane_sums(self, pieces: Iterable[_Piece]) -> _Sums:
        """The gram's rare rows stand for its rare columns too. Whole rows are quick to add."""
        size, common = len(self.batches.shared), len(self.batches.common)
        sums = _Sums(np.zeros((size, size)), np.zeros((size, self.y.shape[1])), np.zeros(size))
        for batch, _, z, y, inverse in pieces:
            at, between = self.batches.place[batch.shared], inverse.between(z)
            sums.gram[:common, :common] += between[:common, :common]
            sums.gram[at[common:], :common] += between[common:, :common]
            sums.gram.ravel()[_cells(at[common:], size)] += between[common:, common:]
            sums.moments[at] += z.T @ (inverse @ y)
            sums.sizes[at] += np.einsum("ij,ij->j", z, z)
        return sums

    def _solve_shared(
        self, sums: _Sums, penalty: Penalty, with_inverse: bool
    ) -> tuple[Array, Array]:
        """All the weights, with zeros for the batches' own, and the system's inverse."""
        gram, shared = sums.gram, self.batches.shared
        gram = gram.copy() if self.batches.is_narrow else gram  # as it serves other penalties too
        penalty.add_to(gram, shared, self.batches.place, sums.sizes)
        weights = np.zeros((self.batches.width, self.y.shape[1]))
        weights[shared], inverse = solve_dense(gram, sums.moments, with_inverse)
        return weights, inverse

    def _substitute(
        self, solution: Solution, scale: Array, covariance: Array | None, pieces: Iterable[_Piece]
    ) -> None:
        """From the shared weights, fill in these batches' own weights, residuals and leverage."""
        for batch, u, z, y, inverse in pieces:
            error = inverse @ (y - z @ solution.weights[batch.shared])
            solution.weights[batch.own] = scale[batch.own, None] * (u.T @ error)
            solution.residuals[batch.rows] = self._weigh(error, batch, power=-0.5)
            if covariance is not None:
                solution.leverage[batch.rows] = self._leverage(batch, z, inverse, covariance)

    def _leverage(self, batch: Batch, z: Array, inverse: BatchInverse, covariance: Array) -> Array:
        """That of the batch's own columns, and of the shared ones unless `covariance` is empty."""
        leverage = 1 - inverse.diagonal()
        if len(covariance):
            spread, at = inverse @ z, self.batches.place[batch.shared]
            among = covariance.take(_cells(at, len(covariance)))
            leverage += np.einsum("ij,ij->i", spread @ among, spread)
        return np.asarray(np.minimum(leverage, 1 - 1e-9))

    def _weigh(self, values: Array, batch: Batch, power: float = 0.5) -> Array:
        return values * self.weighting.rows[batch.rows, None] ** power if self.weighting else values


def _cells(at: Array, size: int) -> Array:
    """The flat places of rows and columns `at` in a square matrix of this size."""
    cells: Array = at[:, None] * size + at
    return cells
