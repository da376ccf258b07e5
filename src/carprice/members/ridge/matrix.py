"""Ridge on a matrix from anywhere, for use outside a plan."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from carprice.base.columns import Array
from carprice.members.ridge.batches import MAX_SHARED_COLUMNS
from carprice.members.ridge.solve import MIN_SHARED_PENALTY, solve_dense


def solve_matrix(x: sparse.csr_array, y: Array, lam: float) -> Array:
    """The free intercept, then the weights. A wide X is solved by iteration."""
    means = np.asarray(x.mean(axis=0))
    if x.shape[1] <= MAX_SHARED_COLUMNS:
        gram = (x.T @ x).toarray()
        floor = MIN_SHARED_PENALTY * np.where(gram.diagonal() > 0, gram.diagonal(), 1)
        gram += np.diag(lam + floor) - len(y) * np.outer(means, means)
        weights = solve_dense(gram, (x.T @ (y - y.mean()))[:, None], with_inverse=False)[0][:, 0]
    else:
        centred = sparse.linalg.LinearOperator(
            x.shape, lambda w: x @ w - means @ w, lambda r: x.T @ r - means * r.sum(), dtype=float
        )
        weights = lsqr(centred, y - y.mean(), damp=lam**0.5, atol=1e-10, btol=1e-10)[0]
    return np.concatenate([[y.mean() - means @ weights], weights])
