"""The course recipe as a competent user would write it with pandas and scikit-learn.

The speed baseline. Copy this folder, rename pipeline.yaml to dvc.yaml, put a table at cars.csv,
then run `git init`, `dvc init` and `dvc repro`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

PARAMS = yaml.safe_load(Path("params.yaml").read_text())
NUMERIC = ["engine_hp", "engine_cylinders", "highway_mpg", "city_mpg", "popularity", "age"]
CATEGORICAL = [
    "number_of_doors", "make", "engine_fuel_type", "transmission_type",
    "driven_wheels", "vehicle_size", "vehicle_style", "market_category",
]  # fmt: skip
PARTS = ("train", "val", "test")


def clean() -> None:
    cars = pd.read_csv("cars.csv")
    cars.columns = cars.columns.str.lower().str.replace(" ", "_")
    for name in cars.select_dtypes(exclude="number"):
        cars[name] = cars[name].str.lower().str.replace(" ", "_")
    cars.to_parquet("clean.parquet")


def split() -> None:
    cars = pd.read_parquet("clean.parquet")
    order = np.random.RandomState(2).permutation(len(cars))
    fifth = len(cars) // 5
    for part, rows in zip(PARTS, np.split(order, [-2 * fifth, -fifth]), strict=True):
        cars.iloc[rows].to_parquet(f"{part}.parquet")


def featurize() -> None:
    from sklearn.preprocessing import OneHotEncoder

    parts = {part: pd.read_parquet(f"{part}.parquet") for part in PARTS}
    top = [
        parts["train"][name].value_counts().index[: PARAMS["top_k"]].sort_values()
        for name in CATEGORICAL
    ]
    encoder = OneHotEncoder(
        categories=[list(levels) for levels in top], handle_unknown="ignore", sparse_output=False
    )
    encoder.fit(parts["train"][CATEGORICAL].dropna().head(1))
    for part, cars in parts.items():
        numbers = cars.assign(age=2017 - cars.year)[NUMERIC].fillna(0)
        x = np.hstack([numbers, encoder.transform(cars[CATEGORICAL])])
        np.savez(f"{part}.npz", x=x, y=np.log1p(cars.msrp))


def load(*parts: str) -> Iterator[np.ndarray]:
    files = [np.load(f"{part}.npz") for part in parts]
    return (np.concatenate([file[key] for file in files]) for key in "xy")


def rmse(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((y - predicted) ** 2)))


def tune_lambda() -> None:
    from sklearn.linear_model import Ridge

    (x, y), (x_val, y_val) = load("train"), load("val")
    scores = {alpha: rmse(y_val, Ridge(alpha).fit(x, y).predict(x_val)) for alpha in PARAMS["grid"]}
    best = min(scores, key=scores.get)
    Path("val.json").write_text(json.dumps({"lambda": best, "rmse_log": scores[best]}))


def train_final() -> None:
    import joblib
    from sklearn.linear_model import Ridge

    alpha = json.loads(Path("val.json").read_text())["lambda"]
    joblib.dump(Ridge(alpha).fit(*load("train", "val")), "model.joblib")


def evaluate_test() -> None:
    import joblib

    x, y = load("test")
    Path("test.json").write_text(
        json.dumps({"rmse_log": rmse(y, joblib.load("model.joblib").predict(x))})
    )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
