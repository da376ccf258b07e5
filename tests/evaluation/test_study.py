"""What the report works out, against plain twins and synthetic markets whose truth is known."""

import math
from statistics import mean, median

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress, t

from carprice.estimators import PriceRegressor
from carprice.evaluation.scores import median_miss_pct
from carprice.evaluation.study.effects import effects
from carprice.evaluation.study.groups import Grouper, weak_spots
from carprice.evaluation.study.lookup import look_up
from carprice.evaluation.study.ratios import ratio_study, ratios
from carprice.model.results import Prices

MAKES = np.array([letter + "MW" for letter in "ACDEFGHJKLNP"])
EXTRAS = np.array(["Sunroof", "Towbar", "Mats", "Radio", "Alarm", "Camera"])


def sales(rows=400, seed=0, power=1.0):
    random = np.random.default_rng(seed)
    worth = random.lognormal(0, 0.6, rows)
    return 20_000 * worth**power, 20_000 * worth * random.lognormal(0, 0.1, rows)


@pytest.mark.parametrize("rows", [3, 10, 401])
def test_the_ratio_statistics_are_those_of_a_plain_twin(rows):
    estimates, prices = sales(rows, power=0.9)
    pairs = list(zip(estimates, prices, strict=True))
    each = [estimate / price for estimate, price in pairs]
    middle = median(each)
    line = linregress(
        [
            math.log(0.5 * estimate / middle + 0.5 * price) / math.log(2)
            for estimate, price in pairs
        ],
        [(ratio - middle) / middle for ratio in each],
    )
    cod = 100 * mean(abs(ratio - middle) for ratio in each) / middle
    prd = mean(each) / (sum(estimates) / sum(prices))
    margin = line.stderr * t.ppf(0.975, rows - 2)
    assert ratios(estimates, prices)[3:] == pytest.approx((middle, cod, prd, line.slope, margin))


def test_only_a_regressive_model_fails_the_standard():
    fair, regressive = (ratio_study(*sales(2000, power=power)) for power in (1, 0.8))
    names = "median", "cod", "prd", "prb"
    assert all(found.meets(name) for found in (fair.overall, *fair.bands) for name in names[:3])
    assert fair.overall.meets("prb")
    assert [regressive.overall.meets(name) for name in ("median", "prd", "prb")] == [1, 0, 0]
    assert regressive.bands[0].median > 1.1 > 0.9 > regressive.bands[-1].median


def test_one_price_of_1_barely_moves_the_headline_or_the_ratio_study():
    estimates, prices = sales()
    slipped = np.r_[1, prices[1:]]
    misses = [median_miss_pct(estimates, each) for each in (prices, slipped)]
    assert misses[1] == pytest.approx(misses[0], abs=0.1)
    found = ratio_study(estimates, slipped)
    assert found.trimmed == 1
    assert found.overall.cod == pytest.approx(ratios(estimates, prices).cod, abs=0.1)


def test_equal_ratios_have_no_prb_and_lose_at_most_a_tenth():
    assert ratio_study(np.full(5, 9.0), np.full(5, 9.0)).overall[3:7] == (1, 0, 1, None)
    assert ratio_study(np.r_[np.ones(80), np.arange(2, 22)], np.ones(100)).trimmed <= 10


@pytest.fixture(scope="module")
def market():
    """A model, with its training, validation and test rows. Age says what the year does."""
    random, rows = np.random.default_rng(0), 3000
    make, line = random.integers(12, size=rows), random.integers(3, size=rows)
    year, km = random.integers(2008, 2020, rows), random.integers(5000, 150_000, rows)
    diesel, extras = random.random(rows) < 0.55, random.random((rows, 6)) < [0.6, *[0.4] * 5]
    logs = 9 + 0.08 * (year - 2008) - 2e-6 * km + 0.12 * diesel + 0.05 * extras[:, 0] + 0.1 * make
    memory = random.choice([8, 16, 32], rows, p=[0.4, 0.35, 0.25])
    logs += 0.07 * np.log2(memory)
    frame = pd.DataFrame(
        {
            "Make": MAKES[make],
            "Model": np.array(["Ro", "Su", "Ti"])[line] + np.char.lower(MAKES)[make],
            "Year": year,
            "Memory": memory,
            "Age": 2021 - year,
            "Driven": [f"{n} km" for n in km],
            "Fuel": np.where(diesel, "Diesel", "Petrol"),
            "Extras": [",".join(EXTRAS[has]) for has in extras],
        }
    )
    prices = np.exp(logs + random.normal(0, 0.03, rows)).round()
    model = PriceRegressor(trees="none").fit(frame[:2000], prices[:2000]).model_
    table = model.read(frame.assign(**{model.schema.target.name: prices}))
    return model, *(table.take(slice(*ends)) for ends in [(0, 1500), (1500, 2000), (2000, rows)])


def test_effects_have_the_true_direction_and_amount(market):
    model, *_, test = market
    found = {
        (e.label, c.wording): math.log1p(c.share) for e in effects(model, test) for c in e.changes
    }
    truth = {
        ("Memory", "16 instead of 8"): 0.07,
        ("Driven", "10,000 km more"): -0.02,
        ("Fuel", "Diesel instead of Petrol"): 0.12,
        ("Extras", "with Sunroof"): 0.05,
    }
    assert {key: found.get(key) for key in truth} == pytest.approx(truth, abs=0.008)
    years = [log for (label, _), log in found.items() if label in ("Year", "Age")]
    assert years == pytest.approx([-0.08], abs=0.008)
    makes = {wording: log for (label, wording), log in found.items() if label == "Make"}
    assert makes
    for wording, log in makes.items():
        new, old = (MAKES.tolist().index(name) for name in wording.split(" instead of "))
        assert log == pytest.approx(0.1 * (new - old), abs=0.03)


def test_the_look_up_is_a_median_of_matching_rows_that_backs_off(market):
    model, *tables = market
    train, val, test = (table.blanked(["driven"]) for table in tables)  # it would go by bands
    found = look_up(model, train, val, test)
    names = [key.column for key in found.keys]
    assert len(names) >= 2

    def frame(table):
        return pd.DataFrame(
            {n: table.columns[n].cells() for n in names} | {"log": np.log(table.prices)}
        )

    known, asked = pd.concat([frame(train), frame(val)]), frame(test)
    expected = pd.Series(known["log"].median(), asked.index)
    assert np.log(found.one_price) == pytest.approx(expected)
    for by in (names[: count + 1] for count in range(len(names))):
        medians = known.groupby(by)["log"].median().rename("middle")
        expected = asked.join(medians, on=by)["middle"].fillna(expected)
    assert np.log(found.prices) == pytest.approx(expected)


def test_a_small_weak_make_is_named_and_chance_is_not(market):
    model, train, _, test = market
    prices = model.predictor.prices(test)
    assert weak_spots(Grouper(model, test, prices).tables(train, ["Fuel"])[1:]) == []
    makes = pd.Series(test.columns["make"].cells())
    rarest = makes.value_counts().index[-1]
    spoilt = Prices(*(np.where(makes == rarest, 1.2, 1) * column for column in prices))
    worst = weak_spots(Grouper(model, test, spoilt).tables(train, ["Make"]))[0]
    assert (worst.by, worst.label, worst.holds_less) == ("Make", rarest.upper(), True)
    assert worst.miss == pytest.approx(0.2, abs=0.02)
