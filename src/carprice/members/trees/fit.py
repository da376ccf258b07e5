"""Grow the trees: on training rows to predict validation, then on both for the final model.

Boosting averages two views. The *broad* booster sees no fine category, so it holds up on models
never seen. The *fine* one sees each level as its mean price. Each runs on one thread, which keeps
the result the same on any number of cores and avoids OpenMP's stalls on a busy machine.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.base.params import TreeParams
from carprice.data.table import Table, concat
from carprice.features.design import Design, Layout, chunks
from carprice.features.spec import Levels, Number, Spec
from carprice.members.trees.boosters import Input, InputReader, SavedBooster

BROAD_LEVELS = 64
MIN_LEVEL_ROWS = 5
MIN_ROUNDS, PATIENCE = 100, 60
FOREST_TREES = 100


class Trees(NamedTuple):
    """`val_logs` is (boosters, validation rows), from trees that never saw those rows."""

    boosters: list[SavedBooster]
    val_logs: Array


def fit_trees(spec: Spec, train: Table, val: Table, params: TreeParams) -> Trees:
    views = ["broad", "fine"] if params.kind == "boosting" else ["fine"]
    if params.kind == "none" or not spec.features:
        return Trees([], np.empty((0, len(val))))
    both = concat([train, val])
    design = Design(Layout(Spec(spec.transform, spec.features)), both)
    logs = spec.to_log(both.prices)

    def grow(view: str) -> tuple[SavedBooster, Array] | None:
        settings = _settings(params, len(train))
        rounds = (
            params.max_rounds if params.kind == "boosting" else min(params.max_rounds, FOREST_TREES)
        )
        trial = _Rows(design, logs, len(train), view)
        if not trial.inputs:
            return None
        trees = trial.train(settings, rounds, stop_early=params.kind == "boosting")
        if trees.best_iteration:
            # More rows, and a place in a blend, both call for a few more rounds.
            rounds = min(rounds, max(MIN_ROUNDS, int(1.3 * trees.best_iteration)))
        val_logs = trees.predict(trial.x[len(train) :], num_threads=1) + trial.centre
        del trial, trees
        final = _Rows(design, logs, len(both), view)
        text = final.train(settings, rounds, stop_early=False).model_to_string()
        return SavedBooster(final.inputs, final.centre, text), val_logs

    with ThreadPoolExecutor(len(views)) as pool:
        grown = [found for found in pool.map(grow, views) if found]
    return Trees([b for b, _ in grown], np.array([p for _, p in grown]).reshape(-1, len(val)))


def _settings(params: TreeParams, rows: int) -> dict[str, Any]:
    common = {"seed": params.seed, "num_threads": 1, "force_col_wise": True, "verbose": -1}
    if params.kind == "forest":
        shape = {"num_leaves": 1024, "min_data_in_leaf": 2, "feature_fraction_bynode": 0.5}
        return common | shape | {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}
    return common | {
        "learning_rate": 0.08,
        "num_leaves": int(np.clip(np.sqrt(rows) / 3, 15, 127)),
        "min_data_in_leaf": 5,
        "feature_fraction_bynode": 0.55,
        "lambda_l2": 2,
        "max_cat_to_onehot": BROAD_LEVELS + 1,
    }


class _Rows:
    """A view's matrix for all rows, with level means taken from the first `fitted` only."""

    def __init__(self, design: Design, logs: Array, fitted: int, view: str) -> None:
        self.fitted, self.centre = fitted, float(logs[:fitted].mean())
        self.y = np.round(logs - self.centre, 6)  # so that the price's unit moves no split
        self.inputs: list[Input] = []
        self.categorical: list[int] = []
        for feature in design.layout.spec.features:
            if not isinstance(feature, Levels):
                flags = [atom.name for atom in feature.atoms() if atom.levels == 1]
                number = [feature.name] if isinstance(feature, Number) else []
                self.inputs += [Input(name) for name in (*number, *flags)]
            elif view == "fine" or len(feature.levels) <= BROAD_LEVELS:
                self._add_levels(feature, design.atom(feature.name)[:fitted].astype(np.intp), view)
        reader = InputReader(self.inputs, design.layout)
        self.x = np.empty((design.height, len(self.inputs)), np.float32)
        for rows in chunks(design.height):
            self.x[rows] = reader.read(design.atoms(rows))

    def _add_levels(self, feature: Levels, codes: Array, view: str) -> None:
        size = len(feature.levels) + 1
        if view == "broad":
            self.categorical.append(len(self.inputs))
            lookup = np.arange(size) - 1.0
        else:
            counts = np.bincount(codes, minlength=size)
            means = np.round(np.bincount(codes, self.y[: self.fitted], size) / (counts + 2), 6)
            lookup = np.where(counts >= MIN_LEVEL_ROWS, means, np.nan)
        self.inputs.append(Input(feature.name, [None, *lookup[1:].tolist()]))

    def train(self, settings: dict[str, Any], rounds: int, stop_early: bool) -> Any:
        import lightgbm

        x, y, cut = self.x, self.y, self.fitted
        rows = lightgbm.Dataset(x[:cut], y[:cut], categorical_feature=self.categorical)
        if not stop_early:
            return lightgbm.train(settings, rows, rounds)
        held_out = lightgbm.Dataset(x[cut:], y[cut:], reference=rows)
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        return lightgbm.train(settings, rows, rounds, valid_sets=[held_out], callbacks=[stop])
