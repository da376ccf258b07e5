"""The solver's dense algebra: the inverse of one batch's V, and the shared columns' system."""

import numpy as np

from carprice.base.columns import Array

TALL = 1.4  # rows for each column, past which the columns' side is the quicker one


class BatchInverse:
    """V⁻¹ = (I + UU')⁻¹, for U of shape (rows, own columns).

    With LL' = V and R = L⁻¹, it is R'R. For a tall U, take LL' = I + U'U instead, and by Woodbury's
    identity it is I - UR'RU'.
    """

    def __init__(self, u: Array) -> None:
        self._u, self._is_tall = u, u.shape[0] > TALL * u.shape[1]
        inner = u.T @ u if self._is_tall else u @ u.T
        inner.flat[:: len(inner) + 1] += 1
        self._root = _inverse_root(inner) if len(inner) else inner

    def __matmul__(self, other: Array) -> Array:
        if not len(self._root):
            return other
        product: Array = self._root.T @ self._half(other)
        return other - self._u @ product if self._is_tall else product

    def between(self, z: Array) -> Array:
        """Z'V⁻¹Z, from Z of shape (rows, shared columns)."""
        if not len(self._root):
            return np.asarray(z.T @ z)
        half = self._half(z)
        product: Array = half.T @ half
        return z.T @ z - product if self._is_tall else product

    def diagonal(self) -> Array:
        """That of V⁻¹, (rows,)."""
        half = self._root @ self._u.T if self._is_tall else self._root
        squares: Array = np.einsum("ij,ij->j", half, half)
        return 1 - squares if self._is_tall else squares

    def _half(self, other: Array) -> Array:
        return np.asarray(self._root @ (self._u.T @ other if self._is_tall else other))


def _inverse_root(matrix: Array) -> Array:
    from scipy.linalg import lapack

    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix).T, overwrite_c=True)[0].T)


def solve_dense(gram: Array, moments: Array, with_inverse: bool) -> tuple[Array, Array]:
    """gram⁻¹ @ moments, and gram⁻¹ itself if asked for. `gram` is overwritten.

    It is scaled to a unit diagonal first, so that the columns' units do not matter.
    """
    unit = gram.diagonal()[:, None] ** -0.5
    gram *= unit
    gram *= unit.T
    if not with_inverse:  # by LU, as rounding may leave λ = 0 short of positive definite
        return unit * np.linalg.solve(gram.T, unit * moments), np.empty(0)
    from scipy.linalg import cho_solve, cholesky, lapack

    factor = cholesky(gram.T, overwrite_a=True, check_finite=False)
    weights = unit * cho_solve((factor, False), unit * moments, check_finite=False)
    upper = lapack.dpotri(factor, overwrite_c=True)[0]
    upper *= unit
    upper *= unit.T
    inverse = np.add(upper, upper.T, order="C")
    np.fill_diagonal(inverse, upper.diagonal())
    return weights, inverse
