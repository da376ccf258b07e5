"""Grow the trees: on training rows to predict validation, then on both for the final model.

Each booster runs on one thread, which keeps the result the same on any number of cores and avoids
OpenMP's stalls on a busy machine.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.base.params import TreeParams
from carprice.data.table import Table, concat
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.members.ridge.plan import Plan
from carprice.members.trees.booster import Booster
from carprice.members.trees.inputs import BROAD_LEVELS

BROAD = "broad"
MIN_ROUNDS, USUAL_ROUNDS, PATIENCE = 100, 400, 60
LEAD = 0.95
FOREST_TREES = 100


class Trees(NamedTuple):
    """By name: each final booster, and the validation log prices of one that never saw them."""

    boosters: dict[str, Booster]
    val_logs: dict[str, Array]


def fit_trees(plan: Plan, train: Table, val: Table, params: TreeParams) -> Trees:
    """The boosters that `params` asks for and that have something to read.

    Each round slows every price, so only a booster that is well ahead of the ridge goes on past
    the usual number of them. That is the case in noisy listings with many near repeats.
    """
    spec, to_beat = plan.spec, LEAD * (plan.ridge_rmse or np.inf)
    if params.kind == "none" or not spec.features:
        return Trees({}, {})
    both = Design(Spec(spec.transform, spec.features), plan.deflate(concat([train, val])))
    parts = both.take(slice(len(train))), both.take(slice(len(train), None))

    def grow(booster: Booster) -> tuple[Booster, Array]:
        best, val_logs = booster.trial(*parts, lambda n, rmse: n == USUAL_ROUNDS and rmse > to_beat)
        settings = booster.settings | {"early_stopping_round": 0}
        if best:  # more rows, and a place in a blend, both call for a few more rounds
            most = (
                params.max_rounds if best > USUAL_ROUNDS else min(params.max_rounds, USUAL_ROUNDS)
            )
            settings["num_iterations"] = min(most, max(MIN_ROUNDS, int(1.3 * best)))
        return Booster(booster.is_broad, settings).fit(both).member, val_logs

    wanted = _boosters(params, len(train))
    if all(v.is_factor and v.levels > BROAD_LEVELS for v in spec.variables()):
        wanted.pop(BROAD, None)
    with ThreadPoolExecutor(len(wanted)) as pool:
        grown = dict(zip(wanted, pool.map(grow, wanted.values()), strict=True))
    return Trees({n: g[0] for n, g in grown.items()}, {n: g[1] for n, g in grown.items()})


def _boosters(params: TreeParams, rows: int) -> dict[str, Booster]:
    common = {"seed": params.seed, "num_threads": 1, "force_col_wise": True, "verbose": -1}
    if params.kind == "forest":
        shape = {"num_leaves": 1024, "min_data_in_leaf": 2, "feature_fraction_bynode": 0.5}
        bagging = {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}
        count = {"num_iterations": min(params.max_rounds, FOREST_TREES)}
        return {"forest": Booster(False, common | shape | bagging | count)}
    settings = common | {
        "num_iterations": params.max_rounds,
        "early_stopping_round": PATIENCE,
        "learning_rate": 0.08,
        "num_leaves": int(np.clip(np.sqrt(rows) / 3, 15, 127)),
        "min_data_in_leaf": 5,
        "feature_fraction_bynode": 0.55,
        "lambda_l2": 2,
        "max_cat_to_onehot": BROAD_LEVELS + 1,
    }
    return {BROAD: Booster(True, settings), "fine": Booster(False, settings)}
