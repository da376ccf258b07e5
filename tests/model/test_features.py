import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from carprice.base.errors import InputError
from carprice.base.params import Derived, FeatureParams, Fill, convert
from carprice.data.clean import clean_inputs
from carprice.estimators import PriceRegressor
from carprice.features import text
from carprice.features.design import Design
from carprice.features.learn import MAX_KNOTS_IN_ALL, learn_spec
from carprice.files.frames import from_frame
from carprice.members.ridge.planning.learn import learn_plan
from tables import KINDS, PLAIN, listings, rmse_log, typed


def matrix(frame, params):
    table, schema = typed(frame, np.arange(1.0, len(frame) + 1))
    spec = learn_spec(table, schema.kinds, params)
    x = Design(spec, table).matrix().toarray()
    return pd.DataFrame(x[:, 1:], columns=spec.labels())


def test_top_k_breaks_ties_by_name_and_skips_gaps():
    frame = pd.DataFrame({"make": ["z", "z", None, None, None, "c", "b", "a"]})
    for rows in (frame, frame[::-1]):
        assert list(matrix(rows, replace(PLAIN, top_k=3))) == ["make=z", "make=a", "make=b"]


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        (Fill("zero"), [0, 0]),
        (Fill("mean"), [40, 40]),
        (Fill("median"), [25, 25]),
        (Fill("mean", by="make"), [20, 40]),
        (Fill("median", by="make"), [20, 25]),
    ],
)
def test_fill_rules(fill, expected):
    frame = pd.DataFrame({"make": list("aaabac"), "power": [10, 20, 30, 100, None, None]})
    x = matrix(frame, replace(PLAIN, fills={"power": fill}, missing_indicators=True))
    assert x["power"].tolist() == [10, 20, 30, 100, *expected]
    assert x["power:missing"].tolist() == [0, 0, 0, 0, 1, 1]


def test_group_fills_price_alike_alone_and_in_a_frame():
    frame, prices = listings(400)
    features = {"fills": {"power": {"rule": "mean", "by": "make"}}, "crosses": []}
    model = PriceRegressor(trees="none", features=features).fit(frame, prices).model_
    cars = frame.head(20).assign(power=np.nan)
    assert [model.predict(car) for car in cars.to_dict("records")] == list(model.predict(cars))


def test_a_derived_number_takes_its_sources_place():
    x = matrix(
        pd.DataFrame({"year": [2010, 2016]}), replace(PLAIN, derived={"age": Derived("year", 2017)})
    )
    assert x.to_dict("list") == {"age": [7, 1]}


def test_text_gives_words_leading_words_and_quantities():
    assert text.quantities("300.0hp_3.7l_v6_8gb/512_gb") == {
        "hp": 300,
        "l": 3.7,
        "gb": 8,
        "gb2": 512,
    }
    assert text.words("3.7l_v6/flex_v6") == ["3.7l", "v6", "flex"]
    assert text.leading_words("maruti_swift_dzire", 2) == "maruti_swift"
    x = matrix(pd.DataFrame({"extras": ["Radio, Sunroof", "sunroof", "radio"]}), PLAIN)
    assert x[["extras~radio", "extras~sunroof"]].to_numpy().tolist() == [[1, 1], [0, 1], [1, 0]]


def test_a_trend_runs_on_a_little_and_then_stops(models):
    car = listings(1)[0].iloc[0].to_dict()
    now, next_year, far = (models["none"].predict(car | {"year": y}) for y in (2020, 2021, 2050))
    assert now < next_year < far < 1.3 * now


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (FeatureParams(numbers=["powr"]), "features.numbers: 'powr'.*did you mean 'power'"),
        (FeatureParams(categories=["year"]), "data.columns calls it number"),
        (FeatureParams(crosses=[("make", "fule")]), "features.crosses: 'fule'.*'fuel'"),
        (FeatureParams(penalties={"mkae": 1}), "features.penalties: 'mkae'.*'make'"),
        (FeatureParams(fills={"power": Fill(by="year")}), "features.fills.by: 'year'"),
        (FeatureParams(directions={"make": "up"}), "features.directions: 'make'"),
        (
            FeatureParams(directions={"year": "up", "power": "up"}, crosses=[("year", "power")]),
            "both have a direction",
        ),
        (FeatureParams(derived={"year": Derived("year", 0)}), "a column has that name"),
    ],
)
def test_a_wrong_name_is_refused_with_its_key(params, message):
    with pytest.raises(InputError, match=message):
        learn_plan(*typed(*listings(50)), params)


@pytest.mark.parametrize("learn", [True, False])
def test_levels_of_validation_rows_are_learned_when_asked(learn):
    (frame, prices), (val, val_prices) = listings(600), listings(200, seed=1)
    val.loc[:9, "model"] = "Newcomer"
    val_prices[:10] *= 2
    regressor = PriceRegressor(trees="none", learn_validation_levels=learn)
    model = regressor.fit(frame, prices, val, val_prices).model_
    assert ("model=newcomer" in model.saved.spec.labels()) == learn


def test_in_a_wide_table_the_numbers_that_matter_get_the_curves():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 60))).add_prefix("x")
    kinds = dict.fromkeys(frame, "number")
    table, _ = clean_inputs(from_frame(frame), kinds, np.exp(9 + frame.x59**2).to_numpy())
    knots = {f.name: len(f.knots) for f in learn_spec(table, kinds, FeatureParams()).features}
    assert knots["x59"] > 20
    assert sum(knots.values()) <= MAX_KNOTS_IN_ALL


def test_a_gap_is_filled_by_the_category_that_tells_the_number():
    frame, prices = listings(600)
    frame["power"] = frame.model.str[1:].astype(int) + 100 + frame.index % 2
    regressor = PriceRegressor(trees="none", features={"crosses": [], "unknowns": "fill"})
    model = regressor.fit(frame, prices, *listings(100, seed=1)).model_
    numbers = {f.name: f for f in model.saved.spec.features if f.name in ("power", "year")}
    assert (numbers["power"].fill_by, numbers["year"].fill_by) == ("model", None)
    medians = frame.groupby(frame.model.str.lower()).power.median().to_dict()
    assert numbers["power"].group_fills == medians
    car = frame.iloc[0].to_dict()
    quote = model.quote(car | {"power": None})
    assert quote.predicted_price == model.predict(car | {"power": medians[car["model"].lower()]})
    assert quote.notes[0].startswith("power is missing, so it was taken as typical of its model")


def test_names_made_from_users_words_never_meet():
    random = np.random.default_rng(0)
    words, size, other, third = random.integers(100, 900, (4, 400))
    frame = pd.DataFrame(
        {
            "brief": [f"essay of {n} words, {n % 7} step plan" for n in words],
            "size": size,
            "size:step": other,
            "brief~essay": third,
        }
    )
    prices = words * size * other / 1000
    kinds = dict.fromkeys(frame, "number") | {"brief": "text"}
    model = PriceRegressor(columns=kinds, max_rounds=20).fit(frame, prices).model_
    for parts in (model.saved.spec.blocks(), model.saved.spec.variables()):
        assert len({part.name for part in parts}) == len(parts)
    assert rmse_log(prices, model.predict(frame)) < 0.15


def test_the_order_of_the_params_keys_does_not_change_the_model():
    frame, prices = listings(300)
    derived = {
        "age": {"column": "year", "reference": 2025},
        "lack": {"column": "power", "reference": 400},
    }
    specs = []
    for step in (1, -1):
        kinds, rules = (dict(list(keys.items())[::step]) for keys in (KINDS, derived))
        table, schema = clean_inputs(from_frame(frame), kinds, prices)
        params = convert({"derived": rules}, FeatureParams)
        specs.append((schema, learn_spec(table, schema.kinds, params)))
    assert specs[0] == specs[1]
