"""Score peers on the tasks: ``python -m benchmarks.peers PEER... [--tasks a,b]``.

Prints one JSON line a result, as recorded in peer_scores.jsonl. A peer is a function that fits on
inputs and log prices and returns its predict function, so that the two can be timed apart.
The bench extra installs CatBoost and skrub. AutoGluon needs
autogluon.tabular[lightgbm,catboost,xgboost], and RealMLP needs pytabkit.
"""

import argparse
import json
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tasks import TASKS, Task, rmse_log

Predict = Callable[[pd.DataFrame], np.ndarray]
Fit = Callable[[pd.DataFrame, pd.Series], Predict]

FLAT_INPUTS = [
    "town", "flat_type", "storey", "floor_area_sqm", "flat_model", "lease_commence_date",
    "latitude", "longitude",
]  # fmt: skip


def text_columns(inputs: pd.DataFrame) -> list[str]:
    return list(inputs.select_dtypes(exclude="number"))


def with_categories(inputs: pd.DataFrame, text: list[str]) -> pd.DataFrame:
    # Codes may differ between frames: the peers match categories by value.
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


def realmlp(inputs: pd.DataFrame, log_price: pd.Series) -> Predict:
    """One neural network with its tuned defaults. Gaps in numbers get the training median."""
    from pytabkit import RealMLP_TD_Regressor

    text, medians = text_columns(inputs), inputs.median(numeric_only=True)
    model = RealMLP_TD_Regressor(device="cpu", random_state=0)
    model.fit(with_categories(inputs, text).fillna(medians), log_price.to_numpy())
    return lambda rows: model.predict(with_categories(rows, text).fillna(medians))


PEERS: dict[str, Fit] = {
    peer.__name__: peer for peer in (lightgbm, catboost, skrub, autogluon, realmlp)
}


def indexed_lightgbm(sales: pd.DataFrame, log_price: pd.Series) -> Predict:
    """For the Singapore flats: LightGBM on prices deflated by a monthly index.

    The index compares flats of one type in one building, and its last six months' trend goes on.
    """

    def inputs(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(storey=rows.storey_range.str[:2].astype(int))[FLAT_INPUTS]

    def months(rows: pd.DataFrame) -> np.ndarray:
        return pd.PeriodIndex(rows.month, freq="M").asi8 - pd.Period(sales.month.max()).ordinal

    month, alike = months(sales), sales.groupby(["address", "flat_type"]).ngroup()
    deflated = log_price
    for _ in range(20):  # the effects of months and of buildings, each given the other
        index = (log_price - deflated.groupby(alike).transform("mean")).groupby(month).mean()
        deflated = log_price - index[month].to_numpy()
    predict, trend = lightgbm(inputs(sales), deflated), (index[0] - index[-6]) / 6
    return lambda rows: predict(inputs(rows)) + index[0] + trend * months(rows)


def recorded_scores() -> dict[tuple[str, str], float]:
    """Test RMSE by task and peer, from peer_scores.jsonl."""
    lines = Path(__file__).with_name("peer_scores.jsonl").read_text().splitlines()
    return {(found["task"], found["peer"]): found["rmse_log"] for found in map(json.loads, lines)}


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
