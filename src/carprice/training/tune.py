"""Choose λ and the blend weights on validation rows."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.base.params import TuneParams
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.features.encoder import Encoder
from carprice.members.ridge.member import RIDGE, Trust
from carprice.members.ridge.plan import Plan
from carprice.members.trees.fit import BROAD
from carprice.model.blend import Blend
from carprice.model.ranges import Novelty, disagreement
from carprice.training.path import walk_grid

# The blend starts from an even split, which counts for as much as this many validation rows.
PRIOR_ROWS = 400
MATERIAL_FALL = 0.002


class Choice(msgspec.Struct, frozen=True):
    """What the validation rows decided, and what the ranges need to know of those rows.

    Their blended log prices, novelty and disagreement are the bytes of float64 arrays, (rows,).
    """

    lam: float
    blend: Blend
    val_logs: bytes
    val_novelty: bytes
    val_disagreement: bytes


class Tuning(NamedTuple):
    """`curve` is the ridge's validation RMSE for each λ, and `member_logs` each member's prices."""

    choice: Choice
    curve: dict[float, float]
    member_logs: dict[str, Array]


def tune(
    plan: Plan,
    trust: Trust | None,
    train: Table,
    val: Table,
    others: Mapping[str, Array],
    params: TuneParams,
) -> Tuning:
    """`others` are the validation log prices of the members beside the ridge, each (rows,).

    `trust` is the plan's in the training rows.
    """
    train, val, grouping = plan.deflate(train), plan.deflate(val), plan.ridge.grouping
    path = walk_grid(plan.ridge, trust, Design(plan.spec, train), Design(plan.spec, val), params)
    actual, roots = plan.spec.to_log(val.prices), np.sqrt(val.row_weights())
    ridge = plan.ridge.with_weights(path.weights)
    blend = Blend(grouping[-1] if grouping else None, {}, {})
    encoder = Encoder(plan.spec, ridge.weights)
    novelty = Novelty(encoder.layout, plan.block_variances())
    parts = [(ridge.predict(r), novelty.of(r), blend.is_unseen(r)) for r in encoder.encode(val)]
    ridge_logs, novelties, unseen = map(np.concatenate, zip(*parts, strict=True))
    logs = {RIDGE: ridge_logs, **others}
    for_new_levels = [BROAD] if BROAD in others else list(others)
    blend.seen.update(_blend_weights(logs, actual, roots * ~unseen, list(others)))
    blend.unseen.update(_blend_weights(logs, actual, roots * unseen, for_new_levels))
    blended = blend.mix(logs, unseen)
    by_row = blended, novelties, disagreement(logs, blended)
    choice = Choice(path.lam, blend, *(values.tobytes() for values in by_row))
    return Tuning(choice, path.curve, logs)


def _blend_weights(
    logs: Mapping[str, Array], actual: Array, roots: Array, favoured: list[str]
) -> dict[str, float]:
    """With L the other members' leads over the ridge and m its misses, w = (L'L + cI)⁻¹(L'm + cp).

    That is least squares drawn towards a prior p, in which the `favoured` share half the weight.
    The result is kept within [0, 1], and the ridge gets the rest. `roots` are those of the rows'
    weights, and 0 leaves a row out.
    """
    names = [name for name in logs if name != RIDGE]
    if not names:
        return {RIDGE: 1.0}
    prior = np.isin(names, favoured) / len(favoured) / 2
    leads = np.array([(roots * (logs[name] - logs[RIDGE]))[roots > 0] for name in names])
    misses = (roots * (actual - logs[RIDGE]))[roots > 0]
    # One wild row would otherwise set the weights.
    size = np.abs(leads).max(axis=0) + np.abs(misses) + 1e-12
    damping = np.minimum(1, np.quantile(size, 0.98) / size) if len(size) else size
    leads, misses = leads * damping, misses * damping
    # A member that strays further than the ridge misses must not gain from the prior for that.
    spread = min((values**2).sum() / max(values.size, 1) for values in (leads, misses))
    pull = PRIOR_ROWS * spread + 1e-12
    gram, moments = leads @ leads.T + pull * np.eye(len(names)), leads @ misses + pull * prior
    weights = np.maximum(np.linalg.solve(gram, moments), 0)
    shares = np.round(weights / max(1, weights.sum()), 4).tolist()
    return {RIDGE: round(1 - sum(shares), 4), **dict(zip(names, shares, strict=True))}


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
