"""Prices from a few fields, on synthetic used cars."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from benchmarks.tasks import TASKS
from carprice.estimators import PriceRegressor
from carprice.model import PriceModel
from carprice.training.unknown.pooling import pool_rows
from tables import rmse_log, used_cars

TRAIN, (FRAME, PRICES) = used_cars(), used_cars(1500, seed=1)
CAR = {"make": "make4", "model": "model4", "year": 2018}


@pytest.fixture(scope="module")
def model():
    return PriceRegressor(max_rounds=60).fit(*TRAIN).model_


def width(quote):
    return math.log(quote.price_high / quote.price_low)


@pytest.mark.parametrize(
    "fields", ["make model year", "make year", "mileage", "model litres fuel", "power year mileage"]
)
def test_a_few_fields_are_priced_as_well_as_by_least_squares_on_them_alone(model, fields):
    def x(frame):
        given = frame[fields.split()]
        return pd.get_dummies(given, columns=list({*given} - {"year", "mileage"})).assign(one=1)

    weights = np.linalg.lstsq(x(TRAIN[0]).astype(float), np.log(TRAIN[1]))[0]
    best = rmse_log(PRICES, np.exp(x(FRAME).astype(float) @ weights))
    quotes = model.quote(FRAME[fields.split()].assign(price=PRICES))
    assert rmse_log(PRICES, quotes.predicted_price) < 1.06 * best
    assert 0.86 <= (quotes.verdict == "within").mean() <= 0.95


def test_an_unheard_model_is_priced_as_well_as_none_and_with_no_narrower_range(model):
    blank = model.quote(FRAME[["make", "year"]])
    unheard = model.quote(FRAME[["make", "year"]].assign(model="unheard"))
    assert rmse_log(PRICES, unheard.predicted_price) < 1.03 * rmse_log(
        PRICES, blank.predicted_price
    )
    usual, new = (np.log(q.price_high / q.price_low).mean() for q in (blank, unheard))
    assert 0.95 < new / usual < 1.3


def test_each_field_given_narrows_the_range(model):
    more = [{}, {"make": "make4"}, CAR, CAR | {"litres": 1.6}]
    widths = [width(model.quote(car)) for car in more]
    assert widths == sorted(set(widths), reverse=True)


def test_reasons_credit_what_was_given_and_say_what_was_assumed(model):
    why = model.explain(CAR)
    steps = {step.column: step.log_effect for step in why.adjustments}
    assert set(steps) == set(CAR)
    assert steps["make"] == pytest.approx(0.3 * (4 - 2.5), abs=0.08)
    assert why.typical_log + sum(steps.values()) == pytest.approx(math.log(why.predicted_price))
    assert why.assumed["power"] == "132"
    assert 50_000 < float(why.assumed["mileage"]) < 110_000
    assert why.notes[-1] == "giving litres would narrow the range most"


@pytest.mark.parametrize("every", [50, 8], ids=["rare", "common"])
def test_a_blank_does_not_make_a_petrol_car_one_of_the_electric_ones(every):
    frame, prices = used_cars()
    is_electric = frame.index % every == 0
    frame.loc[is_electric, ["litres", "fuel"]] = np.nan, "electric"
    model = PriceRegressor(max_rounds=60).fit(frame, prices * np.where(is_electric, 4, 1)).model_
    for car in (CAR, CAR | {"mileage": 80_000, "power": 132}):
        low, blank, high = (
            model.predict(car | {"fuel": "petrol", "litres": n}) for n in (1.6, None, 2.4)
        )
        assert low < blank < high
        assert model.predict(car | {"fuel": "electric"}) > 3 * blank


def test_a_blank_that_means_something_keeps_its_meaning_in_whole_rows_only():
    frame, prices = used_cars()
    is_plain = np.random.default_rng(5).random(len(frame)) < 0.5
    frame["trim"] = np.where(is_plain, None, "luxury")
    model = PriceRegressor(max_rounds=60).fit(frame, prices * np.where(is_plain, 1, 2)).model_
    for car, ratio in ((frame.iloc[0].to_dict(), 2), (CAR, 2**0.5)):
        luxury, blank = (model.predict(car | {"trim": trim}) for trim in ("luxury", None))
        assert luxury / blank == pytest.approx(ratio, rel=0.12)


@pytest.mark.parametrize("year", [20155, 15])
def test_a_mistyped_year_counts_as_unknown_and_its_note_comes_first(model, year):
    car = CAR | {"fuel": "steam"}
    typo, blank = model.quote(car | {"year": year}), model.quote(car | {"year": None})
    assert (typo.predicted_price, typo.price_high) == (blank.predicted_price, blank.price_high)
    assert typo.notes[0].startswith(f"year {year} is outside the training range")
    assert typo.notes[0].endswith("counts as unknown")
    assert typo.notes[1:] == blank.notes


def test_the_file_alone_gives_the_price_and_holds_no_row(model):
    assert PriceModel(model.content).quote(CAR) == model.quote(CAR)
    pools = model.saved.pools
    assert pools.counts.array.min() >= 3
    lent = set(json.loads(model.content)["pools"]["typical"]["mileage"]["values"])
    assert len(lent & set(TRAIN[0].mileage)) < 0.03 * len(lent)  # a mean can meet a row by chance


@pytest.mark.parametrize("rows", [3, 4, 50, 2500])
def test_pools_are_never_small_and_keep_far_rows_apart(rows):
    side = np.arange(rows) % 2 * (rows > 10)
    points = np.random.default_rng(0).normal(size=(rows, 4)) + 100 * side[:, None]
    pools = pool_rows(points, 3)
    assert np.bincount(pools).min() >= 3
    assert len(np.unique(2 * pools + side)) <= pools.max() + 2


@pytest.mark.parametrize("fields", [["model"], ["make", "model"], ["make", "model", "fuel"]])
def test_a_table_of_few_columns_does_as_well_as_a_look_up(fields):
    random = np.random.default_rng(0)
    levels, which = random.normal(10, 0.8, 300), random.integers(300, size=4000)
    frame = pd.DataFrame({"make": which % 20, "model": which, "fuel": which % 2}).map("n{}".format)
    prices = np.exp(levels[which] + random.normal(0, 0.1, len(which)))
    means = np.exp(pd.Series(np.log(prices)).groupby(which).transform("mean"))
    predicted = PriceRegressor(max_rounds=60).fit(frame[fields], prices).predict(frame[fields])
    truth = np.exp(levels[which])
    assert rmse_log(truth, predicted) < 1.05 * rmse_log(truth, means)


def test_make_model_and_year_give_the_real_tables_own_prices(real_data):
    cars, _ = TASKS["msrp_new_spec"]()
    model = PriceRegressor().fit(cars.drop(columns="price"), cars.price).model_
    assert (
        399_500
        < model.predict({"make": "Lamborghini", "model": "Aventador", "year": 2016})
        < 535_500
    )
    corolla = model.explain({"make": "Toyota", "model": "Corolla", "year": 2015})
    assert 16_950 < corolla.predicted_price < 22_955
    assert 132 <= float(corolla.assumed["engine_hp"]) <= 140


def test_a_field_that_a_given_level_fixes_is_never_asked_for(model):
    assert {*model.saved.pools.settles["model"]} == {"make", "power"}
    given = FRAME[["model", "year", "mileage", "litres", "fuel"]][:200]
    assert not model.quote(given).notes.str.contains("giving").any()
