import ctypes
import json
import math
import pickle
import sys
from types import SimpleNamespace

import lightgbm
import numpy as np
import pandas as pd
import pytest

from carprice.app.quote.answer import Answer, Appraiser, Fact
from carprice.base.errors import InputError
from carprice.estimators import PriceRegressor
from carprice.members.trees import booster as booster_module
from carprice.members.trees import native
from carprice.model import PriceModel
from carprice.model.comparables import FILE_NAME, Comparables, save_comparables
from tables import listings, rmse_log, typed

FRAME, PRICES = listings(1200, seed=7)
CAR = FRAME.iloc[0].to_dict()


def width(quote):
    return math.log(quote.price_high / quote.price_low)


def test_prices_come_close_to_the_planted_noise(model):
    assert rmse_log(PRICES, model.predict(FRAME)) < 0.08


def test_a_car_has_one_price_and_range_however_it_is_asked(model, tmp_path):
    cars = FRAME.head(60).copy()
    cars.loc[:5, "model"], cars.loc[4:9, "fuel"], cars.loc[8:12, "year"] = "Unheard", None, 1950
    model.save(tmp_path / "model.json")
    records = cars.to_dict("records")
    alone = [model.quote(car) for car in records]
    for other in (PriceModel.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        together = other.quote(cars[cars.columns[::-1]])
        for name in ("predicted_price", "price_low", "price_high"):
            assert [getattr(quote, name) for quote in alone] == list(together[name])
        assert [" | ".join(quote.notes) for quote in alone] == list(together["notes"])
    assert model.quote_rows(model.parser.parse_records(records)) == alone
    assert [model.predict(car) for car in records] == list(model.predict(cars))


def test_spelling_and_kinds_of_gap_do_not_matter(model):
    shouted = {f" {key.upper()} ": f" {value} ".upper() for key, value in CAR.items()}
    assert model.predict(shouted) == model.predict(CAR)
    absent = {key: value for key, value in CAR.items() if key != "power"}
    gaps = [absent, CAR | {"power": None}, CAR | {"power": math.nan}, CAR | {"power": "n/a"}]
    assert len({model.predict(car) for car in gaps}) == 1


def test_prepare_x_times_w_is_the_ridge():
    plain = {"directions": "free", "unknowns": "fill"}
    model = PriceRegressor(trees="none", features=plain).fit(*listings(400)).model_
    saved = json.loads(model.content)
    logs = saved["w0"] + model.prepare_x(FRAME) @ np.array(saved["w"])
    assert np.exp(logs) == pytest.approx(model.predict(FRAME), rel=1e-10)


@pytest.mark.parametrize("change", [{}, {"model": "Unheard"}, {"power": None, "make": None}])
def test_reasons_add_up_to_the_price(model, change):
    found = model.explain(CAR | change)
    total = found.typical_log + sum(step.log_effect for step in found.adjustments)
    assert total == pytest.approx(math.log(model.predict(CAR | change)), abs=1e-9)
    given = {name for name, value in (CAR | change).items() if value is not None}
    assert {step.column for step in found.adjustments} == given


def test_reasons_name_the_planted_effect(model):
    def effect(extras):
        steps = model.explain(CAR | {"extras": extras}).adjustments
        return next(step.log_effect for step in steps if step.column == "extras")

    assert effect("Radio,Sunroof") - effect("Radio") == pytest.approx(0.15, abs=0.04)


def test_ranges_hold_and_widen_where_evidence_is_thin(model):
    quotes = model.quote(FRAME.assign(price=PRICES))
    assert 0.86 < (quotes.verdict == "within").mean() < 0.96
    assert quotes.gap_pct.to_numpy() == pytest.approx(100 * (PRICES / quotes.predicted_price - 1))
    for change in ({"model": "Unheard"}, {"year": None}, {"model": None, "make": None}):
        assert width(model.quote(CAR | change)) > 1.5 * width(model.quote(CAR))
    blanked = model.quote(FRAME.assign(year=np.nan, price=PRICES))
    assert (blanked.verdict == "within").mean() > 0.8


def test_ranges_follow_a_noisy_segment():
    frame, prices = listings(2000)
    noise = np.random.default_rng(3).normal(0, 0.3, len(frame)) * (frame.fuel == "Diesel")
    model = PriceRegressor(trees="none").fit(frame, prices * np.exp(noise)).model_
    diesel, petrol = (width(model.quote(CAR | {"fuel": fuel})) for fuel in ("Diesel", "Petrol"))
    assert diesel > 2.5 * petrol


def test_a_range_reaches_further_on_the_side_where_the_errors_do():
    frame, prices = listings(2500)
    bargains = np.exp(-np.random.default_rng(3).exponential(0.3, len(frame)))
    regressor = PriceRegressor(trees="none", features={"crosses": []})
    quote = regressor.fit(frame, prices * bargains).model_.quote(CAR)
    below, above = quote.predicted_price / quote.price_low, quote.price_high / quote.predicted_price
    assert math.log(below) > 1.3 * math.log(above)


def test_too_few_rows_give_no_range_and_say_so():
    quote = PriceRegressor(trees="none").fit(*listings(60)).model_.quote(CAR)
    assert (quote.price_low, quote.price_high) == (None, None)
    assert "too few" in quote.notes[-1]


def test_notes_flag_unseen_values_far_numbers_and_gaps(models):
    car = CAR | {"fuel": "Deisel", "year": 1990, "power": None, "extras": "Radio,Sunrof"}
    fuel, year, extras, power = models["none"].quote(car).notes
    assert fuel == "fuel 'deisel' is unknown to the model (nearest: 'diesel')"
    assert year == "year 1990 is outside the training range, 2000 to 2020"
    assert power == "power is missing, so the price averages over what it could be"
    assert extras == "extras 'sunrof' is unknown to the model (nearest: 'sunroof')"
    assert models["none"].quote(CAR).notes == []


def test_bad_input_is_refused_or_noted(models):
    model = models["none"]
    with pytest.raises(InputError, match="did you mean 'power'"):
        model.predict({"pwer": 100})
    with pytest.raises(InputError, match="power is 'lots'"):
        model.predict({"power": "lots"})
    frame = pd.DataFrame([CAR, CAR | {"power": "lots"}])
    assert "power is 'lots'" in model.quote(frame).notes[1]
    with pytest.warns(UserWarning, match="Row 2: power is 'lots'"):
        model.predict(frame)
    assert model.predict(FRAME.head(0)).shape == (0,)


def test_an_absurd_number_gives_a_finite_price_that_still_adds_up():
    plain = {"knots": 0, "crosses": [], "penalties": "identity", "target_transform": "log1p"}
    model = PriceRegressor(trees="none", features=plain).fit(*listings(300)).model_
    for power in (1e14, -1e14):
        found = model.explain(CAR | {"power": power})
        assert 0 <= found.price_low <= found.predicted_price <= found.price_high < math.inf
        total = found.typical_log + sum(step.log_effect for step in found.adjustments)
        assert total == pytest.approx(math.log1p(found.predicted_price), abs=1e-3)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: len(content) // 2], "cut off"),
        (lambda content: b"", "cut off"),
        (lambda content: b"\x80\x04pickle", "not JSON"),
        (lambda content: b'{"name": "x"}', "not a carprice model"),
        (lambda content: b"[1]", "not a carprice model"),
        (lambda content: b'{"format": 1}', "not a whole carprice model"),
        (lambda content: b'{"format": 99}', "upgrade carprice"),
        (lambda content: b'{"format": 2}', "checksum"),
        (lambda content: content.replace(b'"w0": ', b'"w0": 1'), "checksum"),
        (lambda content: content.replace(b"num_leaves=", b"num_leaves=9", 1), "checksum"),
        (lambda content: content.replace(b'"checksum"', b'"sum"'), "checksum"),
        (lambda content: content.replace(b'"format": 2', b'"format": 1'), "not a whole"),
    ],
)
def test_a_bad_model_file_gets_a_clear_message(models, damage, message, tmp_path):
    (tmp_path / "m.json").write_bytes(damage(models["boosting"].content))
    with pytest.raises(InputError, match=rf"m\.json.*{message}"):
        PriceModel.load(tmp_path / "m.json")


def test_white_space_is_no_damage(models):
    content = models["boosting"].content
    assert PriceModel(content.replace(b"\n", b"\r\n  ")).quote(CAR) == PriceModel(content).quote(
        CAR
    )


def test_a_missing_openmp_is_named_with_its_package(models, monkeypatch):
    def fail(*given):
        raise OSError("libgomp.so.1: cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", fail)
    native._library.cache_clear()
    assert PriceModel(models["boosting"].content).predict(CAR) > 0
    with pytest.raises(InputError, match="install the package libgomp1"):
        PriceModel(models["forest"].content).predict(CAR)
    monkeypatch.delitem(sys.modules, "lightgbm")
    monkeypatch.setattr(sys, "meta_path", [SimpleNamespace(find_spec=fail)])
    with pytest.raises(InputError, match="install the package libgomp1"):
        booster_module._lightgbm()


@pytest.mark.parametrize("trees", ["forest", "boosting"])
def test_the_c_api_gives_what_lightgbms_python_package_does(models, trees):
    for booster in models[trees].saved.boosters.values():
        ours = native.NativeTrees(booster.text)
        theirs = lightgbm.Booster(model_str=booster.text)
        x = np.random.default_rng(0).normal(size=(300, len(booster.inputs))).astype(np.float32)
        assert ours.predict(x).tolist() == theirs.predict(x).tolist()
        assert ours.predict(x[:1]).tolist() == theirs.predict(x[:1]).tolist()
        assert (
            ours.contributions(x[:3]).tolist() == theirs.predict(x[:3], pred_contrib=True).tolist()
        )
        with pytest.raises(InputError, match="number of features"):
            ours.predict(np.ascontiguousarray(x[:, 1:]))


def test_comparables_of_another_model_are_refused(models, tmp_path):
    save_comparables(tmp_path / FILE_NAME, models["forest"], typed(FRAME, PRICES)[0])
    assert Comparables.beside(tmp_path / "model.json", models["forest"]).nearest(CAR)
    with pytest.raises(InputError, match="belongs to another model"):
        Comparables.beside(tmp_path / "model.json", models["none"])


def test_comparables_are_the_nearest_rows_with_their_differences(models):
    table, _ = typed(FRAME, PRICES)
    first, *others = Comparables(models["none"], table).nearest(CAR | {"fuel": "Steam"})
    assert (first.price, first.differences) == (PRICES[0], {"fuel": CAR["fuel"].lower()})
    assert len(others) == 4
    assert all(other.values["make"] == first.values["make"] for other in others)


def test_a_date_whose_gaps_are_filled_with_zero_is_priced_and_noted():
    frame = FRAME.assign(sold=[f"2024-{1 + n % 12:02}-15" if n % 9 else "" for n in FRAME.index])
    regressor = PriceRegressor(date=None, trees="none", features={"fill": "zero", "crosses": []})
    quote = regressor.fit(frame, PRICES).model_.quote(CAR)
    assert quote.predicted_price == pytest.approx(PRICES[0], rel=0.5)
    assert quote.notes[0].startswith("sold is missing")


def test_comparables_put_the_same_model_before_the_same_year_and_name_their_rows(models):
    table, _ = typed(FRAME, PRICES)
    car = {"make": CAR["make"], "model": CAR["model"], "year": 1999}
    similar = Comparables(models["none"], table).nearest(car)
    assert [row.name for row in similar] == [f"{CAR['make']} {CAR['model']}".lower()] * 5
    assert [PRICES[row.row - 1] for row in similar] == [row.price for row in similar]


def test_a_pair_never_seen_together_is_flagged(models):
    notes = models["none"].quote(CAR | {"make": "Make B", "model": "M10"}).notes
    assert notes == ["make 'make_b' was never seen with model 'm10', which goes with make_a"]
    assert not models["none"].quote(FRAME).notes.str.contains("never seen").any()


def test_a_similar_row_shows_a_level_called_missing_as_itself(models):
    table, _ = typed(FRAME.assign(fuel="Missing"), PRICES)
    model = models["none"]
    answer = Answer(Appraiser(model, Comparables(model, table)), model.parser.parse_records([CAR]))
    assert Fact("Fuel", "missing", differs=True) in answer.similar[0].facts
