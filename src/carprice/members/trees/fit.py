"""Grow the trees: on training rows to predict validation, then on both for the final model.

Each booster runs on one thread, which keeps the result the same on any number of cores and avoids
OpenMP's stalls on a busy machine.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.params import TreeParams
from carprice.base.threads import in_threads
from carprice.data.table import Table, concat, sample_rows
from carprice.features.design import Design
from carprice.members.ridge.plan import Plan
from carprice.members.ridge.solver.grouping import grouped_rows
from carprice.members.trees.booster import Booster, Boosters
from carprice.members.trees.inputs import BROAD_LEVELS

BROAD = "broad"
MIN_ROUNDS, USUAL_ROUNDS, PATIENCE = 100, 400, 60
AHEAD, FAR_BEHIND = 0.95, 1.3  # of the ridge's RMSE
SAMPLE_ROWS, SAMPLE_LEAVES = 100_000, 64
MAX_NEW_SHARE = 0.1
FOREST_TREES = 100


class Trees(NamedTuple):
    """By name: each final booster, and the validation log prices of one that never saw them."""

    boosters: Boosters
    val_logs: dict[str, Array]


def fit_trees(plan: Plan, train: Table, val: Table, params: TreeParams) -> Trees:
    """The boosters that `params` asks for and that have something to read.

    Each round slows every price, so only a booster that is well ahead of the ridge goes on past
    the usual number of them. That is the case in noisy listings with many near repeats. On a large
    table, one that is far behind gets next to no weight, so it stays with a sample of the rows.
    """
    if params.kind == "none" or not plan.spec.features:
        return Trees({}, {})
    both, ridge_rmse = _design(plan, concat([train, val])), plan.ridge_rmse or np.inf
    fitted, held = _grouped(both.take(slice(len(train))), plan), both.take(slice(len(train), None))
    both = _grouped(both, plan)

    may_sample = params.kind == "boosting" and _may_sample(plan, fitted, held)

    def attempt(booster: Booster) -> tuple[Booster, int]:
        return booster.trial(
            fitted, held, lambda rounds, rmse: rounds == USUAL_ROUNDS and rmse > AHEAD * ridge_rmse
        )

    def grow(booster: Booster) -> tuple[Booster, Array]:
        tried, rounds = attempt(_on_a_sample(booster) if may_sample else booster)
        if may_sample and _rmse(tried, fitted) < FAR_BEHIND * ridge_rmse:
            tried, rounds = attempt(booster)
        return _with_rounds(tried, rounds, params).fit(both), tried.logs_of(held)

    wanted = _boosters(params, len(train))
    if all(v.is_factor and v.levels > BROAD_LEVELS for v in plan.spec.variables()):
        wanted.pop(BROAD, None)
    grown = dict(zip(wanted, in_threads(grow, [*wanted.values()]), strict=True))
    return Trees({n: g[0] for n, g in grown.items()}, {n: g[1] for n, g in grown.items()})


def regrow(plan: Plan, boosters: Boosters, table: Table) -> Boosters:
    """The same boosters, with the same rounds, from these rows."""
    design = _grouped(_design(plan, table), plan)
    grown = in_threads(lambda booster: booster.fit(design), [*boosters.values()])
    return dict(zip(boosters, grown, strict=True))


def _design(plan: Plan, table: Table) -> Design:
    return Design(replace(plan.spec, crosses=[]), plan.deflate(table))


def _grouped(design: Design, plan: Plan) -> Design:
    """Like rows go to like leaves, and LightGBM is a third faster when they lie together."""
    return design.take(grouped_rows(design, plan.ridge.grouping))


def _may_sample(plan: Plan, train: Design, val: Design) -> bool:
    """Not where many rows have a new key: there the trees count, however well the ridge does."""
    new_share = max((np.mean(val.variable(key) == 0) for key in plan.ridge.grouping), default=0)
    return bool(plan.ridge_rmse and train.height > 1.5 * SAMPLE_ROWS and new_share < MAX_NEW_SHARE)


def _on_a_sample(booster: Booster) -> Booster:
    settings = booster.settings | {"num_leaves": SAMPLE_LEAVES}
    return replace(booster, settings=settings, max_rows=SAMPLE_ROWS)


def _rmse(booster: Booster, train: Design) -> float:
    """On training rows, as the ridge's is. Validation rows may be harder for both."""
    rows = train.take(sample_rows(train.height, SAMPLE_ROWS // 5))
    squares = (booster.logs_of(rows) - rows.logs) ** 2
    return float(np.average(squares, weights=rows.table.weights) ** 0.5)


def _with_rounds(booster: Booster, best: int, params: TreeParams) -> Booster:
    """More rows, and a place in a blend, both call for a few more rounds than the trial's best."""
    settings = booster.settings | {"early_stopping_round": 0}
    if best:
        most = params.max_rounds if best > USUAL_ROUNDS else min(params.max_rounds, USUAL_ROUNDS)
        settings["num_iterations"] = min(most, max(MIN_ROUNDS, int(1.3 * best)))
    return replace(booster, settings=settings)


def _boosters(params: TreeParams, rows: int) -> Boosters:
    common = {"seed": params.seed, "num_threads": 1, "force_row_wise": True, "verbose": -1}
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
