"""Score peers on the tasks: ``python -m benchmarks.peers PEER... [--tasks a,b]``.

Prints one JSON line a result, as recorded in peer_scores.jsonl. A peer is a function that fits on
inputs and log prices and returns its predict function, so that the two can be timed apart.
The bench extra installs every peer but autogluon.tabular[lightgbm,catboost,xgboost].
"""

import argparse
import json
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.tasks import TASKS, Task, rmse_log

Predict = Callable[[pd.DataFrame], np.ndarray]
Fit = Callable[[pd.DataFrame, pd.Series], Predict]


def text_columns(inputs: pd.DataFrame) -> list[str]:
    return list(inputs.select_dtypes(exclude="number"))


def with_categories(inputs: pd.DataFrame, text: list[str]) -> pd.DataFrame:
    # Codes may differ between frames: both LightGBM and CatBoost match categories by value.
    return inputs.assign(
        **{name: inputs[name].fillna("missing").astype("category") for name in text}
    )


def lightgbm(inputs: pd.DataFrame, log_price: pd.Series) -> Predict:
    from lightgbm import LGBMRegressor

    text = text_columns(inputs)
    model = LGBMRegressor(n_estimators=1500, learning_rate=0.03, min_child_samples=5, verbose=-1)
    model.fit(with_categories(inputs, text), log_price)
    return lambda rows: model.predict(with_categories(rows, text))


def catboost(inputs: pd.DataFrame, log_price: pd.Series) -> Predict:
    from catboost import CatBoostRegressor

    text = text_columns(inputs)
    model = CatBoostRegressor(verbose=0, cat_features=text, allow_writing_files=False)
    model.fit(with_categories(inputs, text), log_price)
    return lambda rows: model.predict(with_categories(rows, text))


def skrub(inputs: pd.DataFrame, log_price: pd.Series) -> Predict:
    from skrub import tabular_pipeline

    return tabular_pipeline("regressor").fit(inputs, log_price).predict


def autogluon(inputs: pd.DataFrame, log_price: pd.Series) -> Predict:
    """Preset best_quality, tree models, bagged, no stacking, 300 s."""
    from autogluon.tabular import TabularPredictor

    folder = tempfile.mkdtemp()
    model = TabularPredictor("y", problem_type="regression", path=folder, verbosity=0)
    # AutoGluon reads its models back from the folder to predict.
    weakref.finalize(model, shutil.rmtree, folder, ignore_errors=True)
    model.fit(
        inputs.assign(y=log_price),
        presets="best_quality",
        time_limit=300,
        dynamic_stacking=False,
        num_stack_levels=0,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return lambda rows: model.predict(rows).to_numpy()


PEERS: dict[str, Fit] = {peer.__name__: peer for peer in (lightgbm, catboost, skrub, autogluon)}


def score(fit: Fit, task: Task) -> dict[str, float]:
    """Test RMSE in log space, and the seconds taken to fit and predict."""
    train, test = task
    start = time.perf_counter()
    predict = fit(train.drop(columns="price"), np.log1p(train.price))
    log_price = predict(test.drop(columns="price"))
    seconds = time.perf_counter() - start
    rmse = rmse_log(test.price, np.expm1(log_price))
    return {"rmse_log": round(rmse, 4), "seconds": round(seconds, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers")
    parser.add_argument("peers", nargs="+", choices=PEERS)
    parser.add_argument("--tasks", default=",".join(TASKS), help="default: %(default)s")
    options = parser.parse_args()
    for name in options.tasks.split(","):
        if name not in TASKS:
            parser.error(f"no task is called {name!r}; choose from {', '.join(TASKS)}")
        try:
            task = TASKS[name]()
        except FileNotFoundError as error:
            parser.error(str(error))
        for peer in options.peers:
            print(json.dumps({"task": name, "peer": peer, **score(PEERS[peer], task)}), flush=True)


if __name__ == "__main__":
    main()
