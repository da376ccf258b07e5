"""The same messy cars get one answer, however they are sent."""

import csv
import io
import json
import random

import pandas as pd
import pytest

from carprice.app.cli import main
from carprice.estimators import PriceFeaturizer, PriceRegressor
from carprice.model import PriceModel

TEXTS = ("notes", "as_of")
PRICES = ["predicted_price", "price_low", "price_high"]
GAPS = [None, "", " ", "N/A", "-"]


@pytest.fixture(scope="module")
def table(cars):
    return cars.assign(
        litres=[[1.2, 1.6, 2.0][n % 3] for n in cars.index],
        extras=[["tow, roof", "roof, tow", "roof", "tow"][n % 4] for n in cars.index],
        sold=[f"2024-{1 + n % 12:02}-{13 + n % 15}" for n in cars.index],
    )


def spellings(name, value):
    if name == "mileage":
        marks = (f"{value:,}".replace(",", mark) for mark in ",. '")
        return [value, float(value), f"{value}.0", *marks]
    if name == "litres":
        return [value, str(value), str(value).replace(".", ",")]
    if name == "extras":
        return [value, value.upper(), value.split(", "), "tow; sunroof"]
    if name == "sold":
        return [
            f"{pd.Timestamp(value):{form}}" for form in ("%F", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y")
        ]
    return [value, f" {value} ".upper(), str(value).lower(), 2024 if name == "year" else "other"]


def messy(table, seed):
    draw = random.Random(seed)
    rows = table.drop(columns="price").sample(25, random_state=seed).to_dict("records")
    return [
        {n: draw.choice(GAPS if draw.random() < 0.2 else spellings(n, v)) for n, v in row.items()}
        for row in rows
    ]


def as_text(cell):
    return ", ".join(cell) if isinstance(cell, list) else "" if cell is None else str(cell)


def test_messy_cars_get_one_answer(table, train, connect, tmp_path, capfd):
    path = train(table, trees="boosting")
    model = PriceModel.load(path)

    def command(*words):
        assert main(["predict", "--model", str(path), *map(str, words)]) == 0
        return capfd.readouterr().out

    with connect(path) as client:
        for seed in range(4):
            cars = messy(table, seed)
            right = [{n: getattr(model.quote(car), n) for n in (*PRICES, *TEXTS)} for car in cars]
            in_rows = [quote | {"notes": " | ".join(quote["notes"])} for quote in right]
            assert model.quote(pd.DataFrame(cars)).to_dict("records") == in_rows
            assert client.post("/predict", json=cars).json() == right
            for car, quote, row in zip(cars[:8], right, in_rows, strict=False):
                assert model.quote(pd.DataFrame([car])).to_dict("records") == [row]
                given = {name.upper(): cell for name, cell in car.items() if cell is not None}
                assert client.post("/predict", json=given).json() == quote
                words = (f"{name}={as_text(cell)}" for name, cell in car.items())
                assert json.loads(command("--json", *words)) == quote

            pd.DataFrame(cars, dtype=object).map(as_text).to_csv(tmp_path / "in.csv", index=False)
            (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, cars)))
            for name in ("in.csv", "in.jsonl"):
                priced = csv.DictReader(io.StringIO(command(tmp_path / name)))
                for got, row in zip(priced, in_rows, strict=True):
                    assert got["notes"] == row["notes"]
                    for column in PRICES:
                        assert float(got[column]) == pytest.approx(row[column], abs=0.0051)


def test_no_estimator_drops_an_unreadable_cell_in_silence(table):
    x, y, quick = table.drop(columns="price"), table.price, {"crosses": []}
    bad = x.astype({"year": object}).head(40)
    bad.loc[2, "year"] = "lots"
    with pytest.warns(UserWarning, match="Row 3: year is 'lots'"):
        PriceFeaturizer(features=quick).fit(x, y).transform(bad)
    with pytest.warns(UserWarning, match="Row 3: year is 'lots'"):
        PriceRegressor(trees="none", features=quick).fit(x, y, bad, y.head(40))
