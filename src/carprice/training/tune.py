"""Choose λ and the blend weights on validation rows."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.base.params import TuneParams
from carprice.data.table import Table
from carprice.features.design import Design, Layout
from carprice.members.ridge.batches import Batches
from carprice.members.ridge.fit import Ridge
from carprice.members.ridge.plan import Plan
from carprice.members.ridge.solve import THREADS
from carprice.model.predictor import is_unseen, mix, tree_shares
from carprice.model.saved import Blend
from carprice.model.states import Novelty, Scorer

# The blend starts from an even split, which counts for as much as this many validation rows.
PRIOR_ROWS = 100
MATERIAL_FALL = 0.002


class Choice(msgspec.Struct, frozen=True):
    lam: float
    blend: Blend


class HeldOut(NamedTuple):
    """For validation rows, from the chosen blend before it saw them."""

    logs: Array
    novelty: Array


class Tuning(NamedTuple):
    """`curve` is the ridge's validation RMSE for each λ."""

    choice: Choice
    curve: dict[float, float]
    held_out: HeldOut


def tune(plan: Plan, train: Table, val: Table, tree_logs: Array, params: TuneParams) -> Tuning:
    """The largest λ within `tolerance` of the best RMSE wins, as it is the most stable."""
    ridge, grid = Ridge(plan, train), sorted(set(params.lambda_grid))
    with ThreadPoolExecutor(THREADS) as pool:
        path = np.column_stack(list(pool.map(ridge.solve, grid)))
    del ridge
    layout, actual = Layout(plan.spec), plan.spec.to_log(val.prices)
    squares = np.zeros(len(grid))
    for rows, predicted in Batches(Design(layout, val), plan.order, max_shared=None).products(path):
        errors = predicted - actual[rows, None]
        squares += np.einsum("ij,ij->j", errors, errors)
    scores = np.sqrt(squares / len(val))
    best = np.flatnonzero(scores <= scores.min() + params.tolerance)[-1]

    scorer, novelty = Scorer(layout, path[:, best]), Novelty(layout, plan.block_variances())
    key = plan.order[-1] if plan.order else None
    parts = [
        (scorer.ridge(s), novelty.of(s), is_unseen(key, layout, s)) for s in scorer.states(val)
    ]
    ridge_logs, novelties, unseen = map(np.concatenate, zip(*parts, strict=True))
    leads, misses = tree_logs - ridge_logs, actual - ridge_logs
    count = len(tree_logs)
    # Only the first booster, the broad one, is built for levels that it never saw.
    even, broad = np.ones(count) / max(count, 1), np.eye(1, count)[0]
    blend = Blend(
        key,
        seen=_blend_weights(leads[:, ~unseen], misses[~unseen], even / 2),
        unseen=_blend_weights(leads[:, unseen], misses[unseen], broad / 2),
    )
    logs = mix(ridge_logs, tree_logs, tree_shares(blend, unseen))
    curve = dict(zip(grid, scores.tolist(), strict=True))
    return Tuning(Choice(grid[best], blend), curve, HeldOut(logs, novelties))


def _blend_weights(leads: Array, misses: Array, prior: Array) -> list[float]:
    """Least squares of the ridge's misses on the boosters' leads over it, kept within [0, 1]."""
    count = len(leads)
    if not count:
        return []
    # One wild row would otherwise set the weights.
    size = np.abs(leads).max(axis=0) + np.abs(misses) + 1e-12
    damping = np.minimum(1, np.quantile(size, 0.98) / size) if len(size) else size
    leads, misses = leads * damping, misses * damping
    pull = PRIOR_ROWS * (leads**2).sum() / max(leads.size, 1) + 1e-12
    gram, moments = leads @ leads.T + pull * np.eye(count), leads @ misses + pull * prior
    weights = np.maximum(np.linalg.solve(gram, moments), 0)
    return list(map(float, np.round(weights / max(1, weights.sum()), 4)))


def edge_warning(curve: dict[float, float]) -> str | None:
    """What to do when the best λ may lie outside the grid."""
    grid = sorted(curve)
    best = min(grid, key=curve.__getitem__)
    if len(grid) < 2 or best == 0 or best not in (grid[0], grid[-1]):
        return None
    inner, wanted = (grid[1], "smaller") if best == grid[0] else (grid[-2], "larger")
    if curve[best] > curve[inner] * (1 - MATERIAL_FALL):
        return None
    return f"RMSE is still falling at the grid's edge; add {wanted} values to tune.lambda_grid"
