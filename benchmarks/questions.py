"""A model trained on whole rows, asked with a few fields, and the ways in which its prices move."""

from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks.accuracy import fitted
from benchmarks.measure import heading, row
from benchmarks.peers import PEERS
from benchmarks.tasks import TASKS, rmse_log
from carprice.estimators import PriceRegressor

QUESTIONS = {
    "msrp_new_spec": [
        "make model year",
        "make year vehicle_style engine_hp",
        "model year engine_hp",
        "make year",
    ],
    "uk_audi": ["model year mileage", "model year", "year mileage enginesize"],
    "cardekho": ["name year km_driven", "year km_driven fuel engine"],
    "us_used": ["brand model model_year milage", "brand model_year milage"],
    "laptops": ["brand cpu ram storage", "brand ram"],
}
# A step along one of these columns should never lower the price.
STEPS = {
    "uk_audi": {"mileage": -1000, "year": 1},
    "cardekho": {"km_driven": -1000, "year": 1},
    "us_used": {"milage": -1000, "model_year": 1},
}


def _specialist(train: pd.DataFrame, test: pd.DataFrame, fields: list[str]) -> float:
    """The better score of LightGBM and carprice, each trained on these fields alone."""
    ours = PriceRegressor().fit(train[fields], train.price).predict(test[fields])
    theirs = np.expm1(PEERS["lightgbm"](train[fields], np.log1p(train.price))(test[fields]))
    return min(rmse_log(test.price, ours), rmse_log(test.price, theirs))


def questions(scratch: Path) -> None:
    heading("A few fields", "Task", "Given", "RMSE", "Specialist", "Ratio", "Coverage")
    ratios = []
    for task, asked in QUESTIONS.items():
        (train, test), model = TASKS[task](), fitted(task)[0]
        for fields in map(str.split, asked):
            score = rmse_log(test.price, model.predict(test[fields]))
            best = _specialist(train, test, fields)
            coverage = test.price.between(*model.predict_range(test[fields])).mean()
            ratios.append(score / best)
            figures = f"{score:.3f}", f"{best:.3f}", f"{ratios[-1]:.2f}", f"{coverage:.1%}"
            row(f"`{task}`", ", ".join(fields), *figures)
    row("Geometric mean", "", "", "", f"{geometric_mean(ratios):.3f}", "")


def directions(scratch: Path) -> None:
    heading("Prices that move the wrong way", "Task", "Column", "Whole rows", "A few fields")
    for task, steps in STEPS.items():
        test, model = TASKS[task]()[1], fitted(task)[0]
        for name, step in steps.items():
            wrong = []
            for rows in (test, test[QUESTIONS[task][0].split()]):
                moved = model.predict(rows.assign(**{name: rows[name] + step}))
                wrong.append(f"{np.mean(moved < model.predict(rows) * (1 - 1e-9)):.1%}")
            row(f"`{task}`", f"`{name}`", *wrong)
