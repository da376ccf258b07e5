"""Train on 24 months of flat sales, and price the next three, with their dates and without."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import heading, row
from benchmarks.peers import indexed_lightgbm
from benchmarks.tasks import real_table, rmse_log
from carprice.estimators import PriceRegressor

LAST_MONTHS = ("2020-12", "2021-03")
TRAINED, ASKED = 24, 3


def next_quarter(scratch: Path) -> None:
    columns = "Trained to", "Dates", "RMSE", "Indexed LightGBM", "Mean error", "90% range held"
    heading("The next quarter", *columns)
    for last in LAST_MONTHS:
        months = pd.period_range(end=pd.Period(last) + ASKED, periods=TRAINED + ASKED, freq="M")
        files = (real_table(f"hdb_resale/{month}.csv") for month in months)
        table = pd.concat(map(pd.read_csv, files), ignore_index=True).drop(columns="_id")
        prices, is_past = table.pop("resale_price"), table.month <= last
        model = PriceRegressor().fit(table[is_past], prices[is_past])
        future, real = table[~is_past], prices[~is_past]
        peer = indexed_lightgbm(table[is_past], np.log1p(prices[is_past]))
        for dates, asked in (("Given", future), ("None", future.drop(columns="month"))):
            predicted, held = model.predict(asked), real.between(*model.predict_range(asked))
            error = f"{np.log(predicted / real).mean():+.1%}"
            theirs = f"{rmse_log(real, np.expm1(peer(asked))):.4f}" if "month" in asked else ""
            ours = f"{rmse_log(real, predicted):.4f}"
            row(last, dates, ours, theirs, error, f"{held.mean():.1%}")
