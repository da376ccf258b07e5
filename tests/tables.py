"""Small synthetic tables whose true prices are known, and shortcuts for fitting them."""

import numpy as np
import pandas as pd

from carprice.base.params import FeatureParams
from carprice.data.clean import clean_inputs
from carprice.files.frames import from_frame

KINDS = {
    "make": "category",
    "model": "category",
    "fuel": "category",
    "year": "number",
    "power": "number",
    "extras": "tags",
    "title": "text",
}
PLAIN = FeatureParams(
    knots=0, crosses=[], fill="zero", missing_indicators=False, penalties="identity", robust=False
)


def listings(rows=1500, seed=0, noise=0.05):
    """Price follows make, model, power, a step in year, a tag, a quantity and make × fuel."""
    truth, random = np.random.default_rng(99), np.random.default_rng(seed)
    by_make, by_model, diesel = (
        truth.normal(0, 0.4, 10),
        truth.normal(0, 0.2, 120),
        truth.normal(0, 0.25, 10),
    )
    model = random.integers(120, size=rows)
    make, is_diesel, has_roof = model % 10, random.random(rows) < 0.4, random.random(rows) < 0.3
    year, power = random.integers(2000, 2021, rows), random.integers(70, 400, rows)
    litres = random.integers(10, 40, rows) / 10
    logs = 7 + by_make[make] + by_model[model] + diesel[make] * is_diesel + 0.15 * has_roof
    logs += 0.5 * np.log(power) + 0.02 * (year - 2010) + 0.6 * (year > 2007) + 0.1 * litres
    frame = pd.DataFrame(
        {
            "make": [f"Make {chr(65 + m)}" for m in make],
            "model": [f"M{m}" for m in model],
            "fuel": np.where(is_diesel, "Diesel", "Petrol"),
            "year": year,
            "power": np.where(random.random(rows) < 0.01, np.nan, power),
            "extras": np.where(has_roof, "Radio,Sunroof", "Radio"),
            "title": [f"Nice car {size}L engine" for size in litres],
        }
    )
    return frame, np.exp(logs + noise * random.standard_normal(rows))


def typed(frame, prices):
    return clean_inputs(
        from_frame(frame), {name: KINDS.get(name, _kind(frame[name])) for name in frame}, prices
    )


def _kind(column):
    return "number" if column.dtype.kind in "if" else "category"


def rmse_log(prices, predicted):
    return float(np.sqrt(np.mean(np.log(prices / predicted) ** 2)))


def used_cars(rows=2000, seed=0):
    """Mileage grows with age, and each model has its own power. The noise is 0.08 in log space."""
    random = np.random.default_rng(seed)
    model, year = random.integers(24, size=rows), random.integers(2008, 2024, rows)
    mileage = ((2025 - year) * random.uniform(4000, 18_000, rows)).round()
    litres, is_diesel = random.choice([1.2, 1.6, 2.0, 3.0], rows), random.random(rows) < 0.5
    logs = 9.5 + 0.3 * (model % 6) + 0.1 * (model // 6) + 0.07 * (year - 2016) - mileage / 400_000
    logs += 0.25 * (litres - 1.8) + 0.1 * is_diesel + random.normal(0, 0.08, rows)
    columns = {"make": [f"make{n % 6}" for n in model], "model": [f"model{n}" for n in model]}
    columns |= {"year": year, "mileage": mileage, "litres": litres, "power": 100 + 8 * model}
    return pd.DataFrame(columns | {"fuel": np.where(is_diesel, "diesel", "petrol")}), np.exp(logs)


def sales(rows, months, rise, seed=0):
    """Used cars sold from January 2021 on, in a market that gains `rise` a month in log space."""
    (frame, prices), month = used_cars(rows, seed), np.arange(rows) % months
    sold = [f"{2021 + m // 12}-{1 + m % 12:02}-15" for m in month]
    return frame.assign(sold=sold), prices * np.exp(rise * month)
