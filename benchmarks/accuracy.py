"""Accuracy and ranges on the eight real tasks, with PriceRegressor's defaults."""

import json
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks.measure import heading, row, seconds_of
from benchmarks.peers import PEERS, score, text_columns, with_categories
from benchmarks.tasks import TASKS, real_table, rmse_log
from carprice.base.params import EvaluateParams, SplitParams
from carprice.estimators import PriceRegressor
from carprice.evaluation.held_out import evaluate

LEVEL, SEGMENT_ROWS = 0.9, 200
LIVE_PEERS = ("catboost", "lightgbm", "skrub")
RAW_FILES = {
    "msrp_new_spec": ("cars_msrp.csv", "MSRP"),
    "cardekho": ("cardekho_v3.csv", "selling_price"),
    "us_used": ("us_used_cars.csv", "price"),
    "uk_audi": ("uk_audi.csv", "price"),
    "laptops": ("laptops.csv", "Final Price"),
}


@cache
def fitted(task: str, trees: str = "boosting") -> tuple[PriceRegressor, float]:
    train, _ = TASKS[task]()
    model = PriceRegressor(trees=trees)
    return model, seconds_of(partial(model.fit, train.drop(columns="price"), train.price))


def accuracy(scratch: Path) -> None:
    """AutoGluon takes 300 s a task, so its scores are the recorded ones. The others run now."""
    lines = Path(__file__).with_name("peer_scores.jsonl").read_text().splitlines()
    recorded = {(e["task"], e["peer"]): e["rmse_log"] for e in map(json.loads, lines)}
    columns = "Task", "carprice", "Ridge alone", "AutoGluon", *LIVE_PEERS, "Against best", "Fit"
    heading("Test RMSE in log space", *columns)
    ratios = []
    for name, load in TASKS.items():
        train, test = load()
        ours = [
            rmse_log(test.price, fitted(name, t)[0].predict(test)) for t in ("boosting", "none")
        ]
        peers = [recorded[name, "autogluon"]]
        peers += [score(PEERS[peer], (train, test))["rmse_log"] for peer in LIVE_PEERS]
        ratios.append(ours[0] / min(peers))
        scores = (f"{value:.4f}" for value in (*ours, *peers))
        row(f"`{name}`", *scores, f"{ratios[-1] - 1:+.1%}", f"{fitted(name)[1]:.1f} s")
    row("Geometric mean", *[""] * 6, f"{geometric_mean(ratios) - 1:+.1%}", "")


def raw_files(scratch: Path) -> None:
    """The same rows, as the file spells them and with nothing parsed or tidied beforehand."""
    heading("Raw cells against parsed frames", "Task", "Parsed", "Raw", "Change")
    for name, (file, target) in RAW_FILES.items():
        train, test = TASKS[name]()
        cells = pd.read_csv(real_table(file), dtype=str, keep_default_na=False).drop(columns=target)
        model = PriceRegressor().fit(cells.loc[train.index], train.price)
        raw = rmse_log(test.price, model.predict(cells.loc[test.index]))
        parsed = rmse_log(test.price, fitted(name)[0].predict(test))
        row(f"`{name}`", f"{parsed:.4f}", f"{raw:.4f}", f"{raw / parsed - 1:+.1%}")


def ranges(scratch: Path) -> None:
    coverages = "Coverage", "Worst fifth", "Worst segment"
    heading("90% ranges", "Task", *coverages, "Interval score", "Constant width", "LightGBM")
    for name, load in TASKS.items():
        train, test = load()
        actual = np.log1p(test.price.to_numpy())
        low, high = np.log1p(fitted(name)[0].predict_range(test))
        covered = (low <= actual) & (actual <= high)
        predicted, half = np.log1p(fitted(name)[0].predict(test)), _constant_half(train)
        bounds = (low, high), (predicted - half, predicted + half), _quantiles(train, test)
        scores = (f"{_interval_score(actual, *ends):.3f}" for ends in bounds)
        fifths = np.array_split(covered[np.argsort(predicted)], 5)
        shares = covered.mean(), min(map(np.mean, fifths)), _worst_segment(name, train, test)
        row(f"`{name}`", *(f"{share:.1%}" for share in shares), *scores)


def _worst_segment(task: str, train: pd.DataFrame, test: pd.DataFrame) -> float:
    """The lowest coverage among the reported segments of 200 rows or more."""
    model = fitted(task)[0].model_
    found = evaluate(model, [model.read(train)], model.read(test), SplitParams(), EvaluateParams())
    return min(s["coverage"] for s in found.metrics["segments"] if s["rows"] >= SEGMENT_ROWS)


def _interval_score(actual: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The width, plus a charge for each miss. Lower is better."""
    miss = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return float(np.mean(high - low + 2 / (1 - LEVEL) * miss))


def _constant_half(train: pd.DataFrame) -> float:
    """Split conformal around carprice's own prediction, so that only the ranges' shape differs."""
    inputs = train.drop(columns="price")
    held = pd.util.hash_pandas_object(inputs, index=False).to_numpy() % 5 == 0
    model = PriceRegressor().fit(inputs[~held], train.price[~held])
    misses = np.log1p(model.predict(inputs[held])) - np.log1p(train.price[held])
    return float(np.quantile(np.abs(misses), LEVEL, method="higher"))


def _quantiles(train: pd.DataFrame, test: pd.DataFrame) -> list[np.ndarray]:
    from lightgbm import LGBMRegressor

    text = text_columns(train)
    x, x_test = (with_categories(part.drop(columns="price"), text) for part in (train, test))
    settings = {"n_estimators": 500, "learning_rate": 0.05, "verbose": -1}
    return [
        LGBMRegressor(objective="quantile", alpha=alpha, **settings)
        .fit(x, np.log1p(train.price))
        .predict(x_test)
        for alpha in ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
    ]
