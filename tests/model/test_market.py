"""Prices on a date, on synthetic markets whose true level is known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from carprice.base.errors import InputError
from carprice.cells.dates import parse_date
from carprice.data.clean import clean_inputs
from carprice.data.history import believable, find_date, has_history
from carprice.estimators import PriceRegressor
from carprice.features.trend import smooth
from carprice.files.frames import from_frame
from carprice.members.ridge.planning.market import learn_market
from carprice.model import PriceModel
from tables import sales, used_cars

RISE = 0.015  # a month


def typed(frame, prices):
    kinds = {n: "number" if frame[n].dtype.kind in "if" else "category" for n in frame}
    kinds |= {name: "date" for name in frame if str(frame[name].iloc[0])[4:5] == "-"}
    return clean_inputs(from_frame(frame), kinds, prices)


def days(years):
    return (pd.Timestamp("2020-01-01") + pd.to_timedelta(365 * years, "D")).strftime("%Y-%m-%d")


@pytest.fixture(scope="module")
def fitted():
    return PriceRegressor(trees="none").fit(*sales(2400, months=24, rise=RISE))


def bias(model, frame, prices):
    return np.log(model.predict(frame) / prices).mean()


def test_undated_stock_gets_the_latest_prices(fitted):
    stock, prices = used_cars(400, seed=1)
    assert fitted.date_ == "sold"
    assert abs(bias(fitted, stock, prices * np.exp(23 * RISE))) < 0.015
    assert abs(bias(fitted, stock.assign(sold="2021-07-15"), prices * np.exp(6 * RISE))) < 0.015
    assert set(fitted.model_.quote(stock).as_of) == {"2022-12-15"}


def test_the_trend_runs_on_and_fades_and_the_range_widens(fitted):
    car = used_cars(1)[0].iloc[0].to_dict()
    dates = ["2022-12-15", "2023-03-15", "2023-12-15", "2032-12-15"]
    now, quarter, year, decade = (fitted.model_.quote(car | {"sold": day}) for day in dates)
    rises = [np.log(q.predicted_price / now.predicted_price) for q in (quarter, year, decade)]
    assert 2 * RISE < rises[0] < 3.5 * RISE
    assert rises[0] < rises[1] < rises[2] < 30 * RISE
    widths = [q.price_high / q.price_low for q in (now, quarter, year, decade)]
    assert widths == sorted(set(widths))
    assert not quarter.notes
    assert "12 months after" in year.notes[0]


def test_as_of_overrules_every_date_and_the_market_is_a_reason(fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    then = pickle.loads(pickle.dumps(PriceModel.load(tmp_path / "model.json", "1 Jun 2022")))
    for car in ({"make": "make1"}, used_cars(1)[0].iloc[0].to_dict()):
        why = then.explain(car | {"sold": "2021-01-15"})
        assert why.predicted_price == fitted.model_.predict(car | {"sold": "2022-06-01"})
        reasons = {reason.column: reason for reason in why.adjustments}
        assert why.as_of == reasons["market level"].value == "2022-06-01"
        total = why.typical_log + sum(reason.log_effect for reason in reasons.values())
        assert total == pytest.approx(np.log(why.predicted_price))
    with pytest.raises(InputError, match="is no date"):
        PriceModel.load(tmp_path / "model.json", "soon")


def test_a_dearer_mix_is_not_a_dearer_market():
    frame, prices = used_cars(2400)
    lateness = frame.make.str[-1].astype(int) + np.random.default_rng(0).normal(0, 1, 2400)
    month = lateness.rank() // 201
    table, schema = typed(frame.assign(sold=days(month.to_numpy() / 12)), prices)
    market = learn_market(table, replace(schema, date="sold"), "log")
    assert np.ptp(pd.Series(np.log(prices)).groupby(month).mean()) > 1
    assert np.ptp(market.of_training_rows(table)) < 0.06


def test_stray_dates_do_not_set_today():
    frame, prices = sales(600, months=12, rise=RISE)
    frame.loc[:2, "sold"] = ["2099-01-01", "1970-01-01", None]
    table, schema = typed(frame, prices)
    market = learn_market(table, replace(schema, date="sold"), "log")
    assert (market.first, market.latest) == (parse_date("2021-01-15"), parse_date("2021-12-15"))
    thin_end = np.append(np.linspace(2020, 2022, 500), 2022.1)
    np.testing.assert_equal(believable(thin_end), thin_end)


def test_a_flat_market_gets_no_trend_and_forecasts_are_calibrated():
    random, times = np.random.default_rng(0), np.arange(27) / 12
    noise, misses = np.full(24, 0.01**2), []
    level, _ = smooth(times[:24], random.normal(0, 0.01, 24), noise, np.array([2.0, 3.0]))
    assert np.abs(level).max() < 0.01
    for _ in range(40):
        truth = np.cumsum(np.cumsum(random.normal(0, 0.002, 27)) + random.normal(0, 0.004, 27))
        seen = truth[:24] + random.normal(0, 0.01, 24)
        level, variance = smooth(times[:24], seen, noise, times[-1:])
        misses.append(abs(level[0] - truth[-1]) / variance[0] ** 0.5)
    assert 0.8 <= np.mean(np.array(misses) < 1.645) <= 0.98


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"sale": "sold"}, "sold"),
        ({"sale": "päivä"}, "päivä"),
        ({"birth": "first_registration"}, ""),
        ({"birth": "käyttöönotto"}, ""),
        ({"birth": "käyttöönotto", "sale": "päivä"}, "päivä"),
        ({"test": "mot_expiry"}, ""),
        ({"test": "katsastus", "sale": "date_listed"}, "date_listed"),
    ],
)
def test_the_date_of_the_price_is_told_from_those_of_the_thing(names, expected):
    frame, prices = used_cars(600)
    random = np.random.default_rng(0)
    columns = {
        "sale": days(4 + random.random(600)),
        "birth": days(frame.pop("year").to_numpy() - 2020 + random.random(600)),
        "test": days(5 + random.random(600)),
    }
    table, schema = typed(frame.assign(**{names[k]: columns[k] for k in names}), prices)
    assert find_date(table, schema.kinds) == expected


@pytest.mark.parametrize(("rows", "months", "expected"), [(600, 12, 1), (600, 3, 0), (90, 12, 0)])
def test_enough_history(rows, months, expected):
    assert has_history(typed(*sales(rows, months, RISE))[0], "sold") == expected


def test_the_same_stock_seen_each_month_is_no_history():
    table, _ = typed(*sales(4800, 12, RISE))
    assert not has_history(replace(table, listings=np.arange(4800) // 12), "sold")


@pytest.mark.parametrize("years", [4, 15])
def test_a_date_of_sale_is_found_although_model_years_and_prices_rise_with_it(years):
    random = np.random.default_rng(0)
    sold, age = random.uniform(0, years, 600), random.integers(5, size=600)
    columns = {"year": 2020 + sold // 1 - age, "km": 9000 * (age + random.random(600))}
    table, schema = typed(pd.DataFrame(columns | {"päivä": days(sold)}), np.exp(9 + sold - age / 9))
    assert find_date(table, schema.kinds) == "päivä"
