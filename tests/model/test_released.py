"""Files saved by released formats open, whole, with the prices that they gave."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from carprice.base.errors import InputError
from carprice.model import PriceModel
from carprice.model.comparables import Comparables

SMALL = Path(__file__).with_name("format_1")
PRICES = ["predicted_price", "price_low", "price_high"]


@pytest.fixture
def project(tmp_path):
    with tarfile.open(SMALL.parents[1] / "released/format_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "format_1"


def test_cars_with_gaps_and_new_levels_keep_their_prices():
    model = PriceModel.load(SMALL / "model.json")
    for entry in json.loads((SMALL / "quotes.json").read_text()):
        quote = model.quote(entry["car"])
        assert [getattr(quote, n) for n in PRICES] == pytest.approx(entry["prices"], rel=1e-9)


def test_a_project_with_dates_units_and_derived_columns_keeps_its_prices(project):
    model = PriceModel.load(project / "models/model.json")
    released = pd.read_csv(project / "released_prices.csv", dtype={"notes": str})
    quotes = model.quote(released.loc[:, :"engine"])
    np.testing.assert_allclose(quotes[PRICES], released[PRICES], atol=0.0051, equal_nan=False)
    assert quotes.verdict.tolist() == released.verdict.fillna("").tolist()
    car = released.loc[0, :"engine"].to_dict()
    why = model.explain(car)
    assert why.typical_log + sum(step.log_effect for step in why.adjustments) == pytest.approx(
        np.log(released.predicted_price[0])
    )
    similar = Comparables.beside(project / "models/model.json", model).nearest(car)
    assert [row.values["make"] for row in similar] == ["elm"] * 5


def test_damaged_trees_and_foreign_comparables_are_refused(project):
    path = project / "models/model.json"
    with pytest.raises(InputError, match="trees are damaged"):
        PriceModel(path.read_bytes().replace(b"num_leaves=", b"num_leaves=9", 1))
    saved = json.loads(path.read_text())
    other = PriceModel(json.dumps(saved | {"log_limits": [1, 20]}).encode())
    with pytest.raises(InputError, match="belongs to another model"):
        Comparables.beside(path, other)
