"""The ridge's validation RMSE for each λ of a grid, and its weights at the best one."""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.base.params import TuneParams
from carprice.features.design import Design
from carprice.members.ridge.member import Ridge, Trust
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.grouping import NARROW_COLUMNS

SAMPLE_ROWS = 100_000
MIN_SAMPLED_LEVELS, MIN_SCORED_ROWS = 200, 5000


class Path(NamedTuple):
    """`curve` has the RMSE by λ, and `weights` are those of all the training rows at `lam`."""

    curve: dict[float, float]
    lam: float
    weights: Array


def walk_grid(
    ridge: Ridge, trust: Trust | None, train: Design, val: Design, params: TuneParams
) -> Path:
    """The largest λ within `tolerance` of the best RMSE wins, as it is the most stable.

    Unless X is narrow, each λ costs a pass over the rows, so a large table compares them on a
    sample. The best λ depends on the noise and on the spread of the levels, not on their number.
    """
    grid, is_used = sorted(set(params.lambda_grid)), None
    step = train.height // SAMPLE_ROWS if train.layout.width > NARROW_COLUMNS else 1
    if step > 1 and len(grid) > 1:
        scored = np.flatnonzero(_sampled(val, ridge.grouping, step))
        if len(scored) >= MIN_SCORED_ROWS:
            is_used, val = _sampled(train, ridge.grouping, step), val.take(scored)
    weights = np.column_stack(list(map(ridge.solver(train, trust, is_used), grid)))
    scores = _scores(val, ridge.grouping, weights)
    best = np.flatnonzero(scores <= scores.min() + params.tolerance)[-1]
    chosen = weights[:, best] if is_used is None else ridge.solver(train, trust)(grid[best])
    return Path(dict(zip(grid, scores.tolist(), strict=True)), grid[best], chosen)


def _sampled(design: Design, grouping: list[str], step: int) -> Array:
    """A mask of one row in `step`. A key with many levels keeps each one's rows together."""
    numbers, layout = np.arange(design.height), design.layout
    levels = layout.variables[layout.variable_rows[grouping[-1]]].levels if grouping else 0
    if levels >= step * MIN_SAMPLED_LEVELS:
        keys = design.variable(grouping[-1])
        numbers = np.where(keys > 0, keys, numbers)
    return np.asarray(numbers % step == 0)


def _scores(val: Design, grouping: list[str], weights: Array) -> Array:
    """The RMSE of each column of weights."""
    actual, roots = val.logs, np.sqrt(val.table.row_weights())
    squares = np.zeros(weights.shape[1])
    for at, predicted in Batches(val, grouping, max_shared=None).products(weights):
        errors = (predicted - actual[at, None]) * roots[at, None]
        squares += np.einsum("ij,ij->j", errors, errors)
    return np.sqrt(squares / val.height)
