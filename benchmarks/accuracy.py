"""Accuracy and ranges on the eight real tasks, with PriceRegressor's defaults."""

from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks.measure import heading, row, seconds_of
from benchmarks.peers import recorded_scores, text_columns, with_categories
from benchmarks.tasks import TASKS, real_table, rmse_log
from carprice.base.params import EvaluateParams, SplitParams
from carprice.estimators import PriceRegressor
from carprice.evaluation.held_out import evaluate

LEVEL, SEGMENT_ROWS = 0.9, 200
PEER_NAMES = ("AutoGluon", "CatBoost", "LightGBM", "skrub", "RealMLP")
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
    """The peers take most of an hour, so their scores are the recorded ones."""
    recorded, ratios = recorded_scores(), []
    columns = "carprice", "Ridge alone", *PEER_NAMES
    heading("Test RMSE in log space", "Task", *columns, "Against the best")
    for name, load in TASKS.items():
        _, test = load()
        ours = [
            rmse_log(test.price, fitted(name, t)[0].predict(test)) for t in ("boosting", "none")
        ]
        peers = [recorded[name, peer.lower()] for peer in PEER_NAMES]
        ratios.append(ours[0] / min(peers))
        row(f"`{name}`", *(f"{value:.4f}" for value in (*ours, *peers)), f"{ratios[-1] - 1:+.1%}")
    row("Geometric mean", *[""] * len(columns), f"{geometric_mean(ratios) - 1:+.1%}")
    seconds = [fitted(name)[1] for name in TASKS]
    print(f"\nEach fit takes {min(seconds):.0f} to {max(seconds):.0f} s.")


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
