"""Fixed train/test tasks on the public tables, the same for every contender.

Each task is ``(train, test)``: two frames with parsed inputs and a ``price`` column.
The score is RMSE between log1p of the true and the predicted price.
The tables are read from the folder that CARPRICE_REAL_DATA names.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Task = tuple[pd.DataFrame, pd.DataFrame]


def real_table(file: str) -> Path:
    """The path of one of the public tables listed in README.md."""
    folder = os.environ.get("CARPRICE_REAL_DATA")
    if not folder or not Path(folder, file).is_file():
        raise FileNotFoundError(
            f"set CARPRICE_REAL_DATA to a folder that holds {file}; see benchmarks/README.md"
        )
    return Path(folder, file)


def rmse_log(price: ArrayLike, predicted: ArrayLike) -> float:
    error = np.log1p(np.asarray(price, float)) - np.log1p(np.asarray(predicted, float))
    return float(np.sqrt(np.mean(error**2)))


def tidy(table: pd.DataFrame, target: str, numbers: tuple[str, ...] = ()) -> pd.DataFrame:
    """Lower-case names and text, keep the leading number of `numbers`, name the target price."""
    table = table.rename(columns=lambda name: name.lower().replace(" ", "_"))
    for name in numbers:
        digits = table[name].astype("str").str.replace(",", "").str.extract(r"(\d+\.?\d*)")[0]
        table[name] = pd.to_numeric(digits)
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].str.strip().str.lower().str.replace(" ", "_")
    return table.rename(columns={target: "price"})


def hold_out(table: pd.DataFrame, together: list[str] | None = None) -> Task:
    """Test on a fifth of the rows; rows equal in `together` (default: all inputs) share a side."""
    columns = together or [name for name in table if name != "price"]
    key = table[columns].astype(object).fillna("").astype(str).agg("|".join, axis=1)
    bucket = key.map(lambda text: int(hashlib.md5(text.encode()).hexdigest(), 16) % 5)
    return table[bucket != 0], table[bucket == 0]


def msrp() -> pd.DataFrame:
    return tidy(pd.read_csv(real_table("cars_msrp.csv")), "msrp")


def msrp_course() -> Task:
    """The course's seed-2 shuffle: train and validation rows against its test rows."""
    table = msrp()
    order = np.arange(len(table))
    np.random.RandomState(2).shuffle(order)
    cut = len(table) - int(len(table) * 0.2)
    return table.iloc[order[:cut]], table.iloc[order[cut:]]


def msrp_next_year() -> Task:
    table = msrp()
    return table[table.year < 2017], table[table.year == 2017]


def unseen_inputs(file: str, target: str, *numbers: str) -> Callable[[], Task]:
    return lambda: hold_out(tidy(pd.read_csv(real_table(file)), target, numbers))


TASKS: dict[str, Callable[[], Task]] = {
    "msrp_course": msrp_course,
    "msrp_new_spec": lambda: hold_out(msrp()),
    "msrp_new_model": lambda: hold_out(msrp(), ["make", "model"]),
    "msrp_next_year": msrp_next_year,
    "cardekho": unseen_inputs("cardekho_v3.csv", "selling_price", "mileage", "engine", "max_power"),
    "us_used": unseen_inputs("us_used_cars.csv", "price", "price", "milage"),
    "uk_audi": unseen_inputs("uk_audi.csv", "price"),
    "laptops": unseen_inputs("laptops.csv", "final_price"),
}
