import json
import tarfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from carprice.estimators import PriceRegressor
from carprice.evaluation.drift.tally import Tally
from carprice.files.frames import from_frame
from carprice.model.comparables import FILE_NAME, save_comparables
from markets import blocks
from projects import ROOT
from tables import used_cars

NO_CROSSES = {"crosses": []}
PLAIN = {"knots": 0, "fill": "zero", "penalties": "identity"}  # and so with no pools


def month(seed=1, rows=600):
    frame, prices = used_cars(rows, seed)
    return frame.assign(price=prices.round())


@pytest.fixture(scope="module")
def models():
    cars = month(0, 2000)
    made = (PriceRegressor(trees="none", features=NO_CROSSES | more) for more in ({}, PLAIN))
    return [one.fit(cars.drop(columns="price"), cars.price).model_ for one in made]


@pytest.fixture
def check(carprice, models, tmp_path):
    models[0].save(tmp_path / "models/model.json")

    def run(frame):
        frame.to_csv("new.csv", index=False)
        return json.loads(carprice("check", "new.csv", "--json").out)

    return run


@pytest.fixture(params=["comparables", "pools", "neither"])
def _any_account(request, check, models, tmp_path):
    if request.param == "comparables":
        add_comparables(models[0], tmp_path)
    models[request.param == "neither"].save(tmp_path / "models/model.json")


def add_comparables(model, folder):
    save_comparables(folder / "models" / FILE_NAME, model, model.read(month(0, 2000)))


def alarms(checkup):
    return [(*f["columns"], f["kind"]) for f in checkup["findings"] if f["alarm"]]


@pytest.mark.usefixtures("_any_account")
def test_normal_months_raise_no_alarm_and_kilometres_do(check):
    for seed, rows in enumerate([1, 15, 60, 200, 600, 2000], 1):
        assert not check(month(seed, rows))["alarm"]
    cars = month()
    checkup = check(cars.assign(mileage=(cars.mileage * 1.609).round()).drop(columns="price"))
    assert alarms(checkup) == [("mileage", "shift")]
    assert (checkup["findings"][0]["factor"], checkup["scores"]) == (1.609, None)


@pytest.mark.parametrize("features", [{}, PLAIN])
def test_rows_like_the_training_rows_need_no_comparables_to_pass(check, tmp_path, features):
    def odd_month(seed, rows):
        """Columns that a pool's mean or commonest value misrepresents, and one mostly blank."""
        cars, random = month(seed, rows), np.random.default_rng(seed + 100)
        views, owners = random.lognormal(5, 1.5, rows), 1 + (random.random(rows) < 0.3)
        tyres = np.where(random.random(rows) < 0.6, np.nan, random.uniform(15, 20, rows))
        cars["price"] *= views**0.01 * 0.98**owners * np.where(np.isnan(tyres), 1, 1.1)
        return cars.assign(views=views.round(), owners=owners, tyres=tyres.round(1))

    cars, model = odd_month(0, 2000), PriceRegressor(trees="none", features=features | NO_CROSSES)
    model.fit(cars.drop(columns="price"), cars.price).save(tmp_path / "models/model.json")
    cars = odd_month(1, 3000).drop(columns="price")
    assert [(f["kind"], f["alarm"]) for f in check(cars)["findings"]] == [("gaps", False)]
    (found,) = (f for f in check(cars.assign(views=cars.views * 1000))["findings"] if f["factor"])
    assert (found["columns"], found["factor"]) == (["views"], pytest.approx(1000, rel=0.15))


def test_a_shift_has_its_effect_on_price_and_the_largest_comes_first(check, carprice, models):
    cars = month()
    sent = cars.assign(mileage=cars.mileage * 1.609, litres=cars.litres * 1000)
    found = check(sent)["findings"]
    assert {f["columns"][0]: f["factor"] for f in found} == {"mileage": 1.609, "litres": 1000}
    assert found[0]["effect_pct"] > found[1]["effect_pct"]

    sent = cars.assign(mileage=cars.mileage * 1.609)[:400]
    check(sent)
    move = 100 * np.expm1(np.log(models[0].predict(sent) / models[0].predict(cars[:400])).mean())
    for said in carprice("check", "new.csv").out, carprice("predict", "new.csv").err:
        assert "mileage: values are about 1.61 times the usual" in said
        assert f"moves prices by {move:+.1f}%" in said


def test_older_cars_have_more_miles_and_that_is_no_alarm(check):
    checkup = check(month(rows=2000).query("year < 2013"))
    assert not checkup["alarm"]
    assert {(*f["columns"], f["kind"]) for f in checkup["findings"]} == {
        ("year", "mix"),
        ("mileage", "mix"),
    }


def test_unseen_values_gaps_and_lost_columns(check):
    cars = month().astype({"year": object}).rename(columns={"fuel": "drive"})
    cars.loc[:199, "model"], cars.loc[200:399, "mileage"] = "Zephyr", None
    cars.loc[500:, "year"] = "old"
    checkup = check(cars)
    said = {(*f["columns"], f["kind"]): f["message"] for f in checkup["findings"]}
    assert "200 of 600 rows, such as 'zephyr'" in said["model", "unseen"]
    assert "200 of 600" in said["mileage", "gaps"]
    assert "100 of 600 rows; row 502: year is 'old'" in said["year", "unreadable"]
    assert "drive" in said["fuel", "absent"]
    assert set(alarms(checkup)) >= set(said) - {("model", "unseen")}


def test_scores_stand_beside_the_test_figures_of_this_model_only(check, carprice, models, tmp_path):
    cars, model = month(), models[0]
    cars["price"] *= 1.1
    figures = {"rmse_log": 0.08, "mape_pct": 6.4, "coverage": 0.9}
    (tmp_path / "metrics").mkdir()
    for sha in ("another", model.sha256):
        details = [{"rows": 400, "model_sha256": sha}]
        (tmp_path / "metrics/test.json").write_text(json.dumps(figures | {"details": details}))
        checkup = check(cars)
        assert len(checkup["alarms"]) == (2 if sha == "another" else 3)
    assert checkup["test"].items() >= figures.items()
    quoted = model.quote(cars)
    errors = np.log(quoted.predicted_price / cars.price)
    assert checkup["scores"]["rmse_log"] == pytest.approx(np.sqrt((errors**2).mean()), abs=1e-6)
    assert checkup["scores"]["bias_pct"] == pytest.approx(100 * np.expm1(errors.mean()), abs=0.01)
    assert checkup["scores"]["coverage"] == round((quoted.verdict == "within").mean(), 4)

    for prices, is_too_good in ((cars.price, False), (quoted.predicted_price, True)):
        cars.assign(price=prices).to_csv(tmp_path / "new.csv", index=False)
        assert ("may have learned" in carprice("predict", "new.csv").err) == is_too_good

    data = {"path": "x", "target": "price", "columns": {}, "filters": {"year": {"min": 2012}}}
    (tmp_path / "params.yaml").write_text(json.dumps({"data": data}))
    assert check(cars)["left_out"] == {"filtered": (cars.year < 2012).sum()}


def test_fitted_rows_and_placeholders_are_not_scored(check, models, tmp_path):
    add_comparables(models[0], tmp_path)
    cars = pd.concat([month(), month(0, 2000)[:100], month(2, 5).assign(price=1)])
    checkup = check(cars)
    assert checkup["left_out"] == {"fitted": 100, "placeholder": 5}
    assert (checkup["scores"]["rows"], checkup["alarm"]) == (600, False)
    cars = month()
    assert "100 times" in check(cars.assign(price=cars.price * 100))["alarms"][0]


def test_what_is_kept_does_not_grow_with_the_file(models):
    tally, sizes = Tally(models[0], {}), []
    tracemalloc.start()
    for batch in range(12):
        cars = month(batch, 1000).drop(columns="price")
        tally.add(from_frame(cars.assign(model=[f"new{batch}-{n}" for n in range(1000)])))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert (tally.rows, tally.cells["model"].new) == (12_000, 12_000)
    assert sizes[-1] < 1.2 * sizes[5]


def test_empty_and_missing_files_and_a_released_model(check, carprice, tmp_path):
    (tmp_path / "empty.csv").write_text("year\n")
    assert "no rows" in carprice("check", "empty.csv", fails=True).err
    assert carprice("predict", "empty.csv").err == "Checked 0 rows: no alarm.\n"
    assert "does not exist" in carprice("check", "none.csv", fails=True).err
    with tarfile.open(ROOT / "tests/released/format_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    said = carprice("check", "format_1/data/table.csv", "--model", "format_1/models/model.json").out
    assert "No alarm." in said
    assert said.count("0.0895") == 2  # the rows that it was not fitted on are its test rows


def test_later_dates_and_no_dates_are_normal(check, carprice, tmp_path):
    flats = blocks(1500)
    past, later = flats.query("month < '2021-07'"), flats.query("month >= '2021-10'")
    model = PriceRegressor(trees="none", features={"crosses": []})
    model.fit(past.drop(columns="price"), past.price).model_.save(tmp_path / "models/model.json")
    assert model.model_.saved.market
    assert check(later.drop(columns="month"))["findings"] == check(later)["findings"] == []
    assert carprice("predict", "new.csv", "--as-of", "2020-01").err.count("\n") == 1
