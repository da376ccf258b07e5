"""What-if curves and verdicts for one car, through Python, the command line and HTTP."""

import json

import pytest

from carprice.app.cli import main
from carprice.base.errors import InputError
from carprice.model import PriceModel

WHOLE = {"make": "Birch", "model": "Bx1", "year": 2012, "mileage": 40_000, "colour": "red"}


@pytest.fixture(scope="module")
def model(model_path):
    return PriceModel.load(model_path)


@pytest.mark.parametrize("car", [WHOLE, {"make": "Birch"}])
@pytest.mark.parametrize(
    ("column", "values"),
    [("year", None), ("Mileage", [0, "12,500", "1.500", None, 1e9]), ("model", ["Bx2", "new"])],
)
def test_each_point_is_that_cars_own_quote(model, client, car, column, values):
    frame = model.curve(car, column, values)
    assert list(frame) == [column, "predicted_price", "price_low", "price_high"]
    served = client.post("/curve", json={"car": car, "column": column, "values": values}).json()
    for row, point in zip(frame.itertuples(index=False), served["points"], strict=True):
        quote = model.quote(car | {column.lower(): row[0]})
        own = quote.predicted_price, quote.price_low, quote.price_high
        assert row[1:] == own == tuple(point.values())[1:]


def test_usual_values_go_with_the_car(model, model_path, capfd):
    assert sorted(model.curve(WHOLE, "model").model) == ["bx0", "bx1", "bx2"]
    assert 41_234 in model.curve(WHOLE | {"mileage": 41_234}, "mileage").mileage.tolist()
    command = ["curve", "year", "make=birch", "--model", str(model_path)]
    assert main([*command, "--json"]) == 0
    assert [p["value"] for p in json.loads(capfd.readouterr().out)["points"]] == [
        *range(2000, 2020)
    ]
    assert main([*command, "--at", "2005", "--at", "2015"]) == 0
    assert [line.split()[0] for line in capfd.readouterr().out.splitlines()] == [
        "Year",
        "2005",
        "2015",
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"column": "yaer"}, "did you mean 'year'"),
        ({"column": "year", "values": ["lots"]}, "year is 'lots'"),
        ({"column": "year", "values": [1] * 1001}, "at most 1,000"),
    ],
)
def test_a_bad_curve_is_refused(model, client, body, cause):
    with pytest.raises(InputError, match=cause):
        model.curve({}, body["column"], body.get("values"))
    reply = client.post("/curve", json=body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
    assert client.post("/curve", json=[body]).status_code == 422


def test_one_car_gets_a_verdict_everywhere(model, client, model_path, capfd):
    price = model.predict(WHOLE)
    car = WHOLE | {"Asking price": 2 * price}
    for route in ("/predict", "/explain"):
        reply = client.post(route, json=car).json()
        assert (reply["verdict"], reply["gap_pct"]) == ("above", pytest.approx(100))
    assert reply["typical_price"] + sum(a["amount"] for a in reply["adjustments"]) == pytest.approx(
        price
    )
    assert model.quote(WHOLE).verdict is None
    assert model.quote(WHOLE | {"price": "299 pcm"}).notes[0].startswith("no verdict")
    for command in ("predict", "explain"):
        assert main([command, "make=birch", "price=1", "--model", str(model_path)]) == 0
        assert "Verdict: 1 is below the range" in capfd.readouterr().out
