"""Give weights to the levels that did not fit into the dense system.

That happens with two large categories that do not nest, such as models and postcodes. A category's
columns never share a row, so with all else held, their best weights are shrunken mean residuals.
Taking the categories in turn (Gauss-Seidel) lowers the ridge's objective at every step.
"""

import numpy as np

from carprice.base.columns import Array
from carprice.features.feature import NO_ENTRY
from carprice.members.ridge.solver.batches import Batches

SWEEPS = 5


def backfit(
    batches: Batches, solution: tuple[Array, Array, Array], row_weights: Array, penalty: Array
) -> None:
    """Improve the weights, residuals and leverage in place. With no level left out, do nothing."""
    design, (weights, residuals, leverage) = batches.design, solution
    named = {variable.feature for variable in design.layout.variables if variable.is_factor}
    parts = zip(design.spec.features, design.parts, strict=True)
    categories = [(part.places[:, 0], part.codes) for f, part in parts if f.name in named]
    is_left_out = np.append(~(batches.is_own | batches.is_shared)[:-1], False)
    if not any(is_left_out[places].any() for places, _ in categories):
        return
    from scipy.sparse import csr_array

    blocks = []
    for places, codes in categories:
        index = places.take(codes)
        rows = np.flatnonzero(index != NO_ENTRY)
        columns, cell = np.unique(index[rows], return_inverse=True)
        x = csr_array((np.ones(len(rows)), (rows, cell)), (len(index), len(columns)))
        curvature = x.T @ row_weights + penalty[columns]
        leverage += (1 - leverage) * row_weights * (x @ (is_left_out[columns] / curvature))
        blocks.append((columns, x, curvature[:, None]))
    for columns, x, curvature in blocks * SWEEPS:
        pull = x.T @ (row_weights[:, None] * residuals) - penalty[columns, None] * weights[columns]
        step = pull / curvature
        weights[columns] += step
        residuals -= x @ step
