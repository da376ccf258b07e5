"""Prices move one way along the numbers that have a direction."""

import numpy as np
import pytest

from carprice.estimators import PriceRegressor
from tables import used_cars

TRAIN, (FRAME, _) = used_cars(1200), used_cars(150, seed=1)
SWEEPS = {"mileage": np.linspace(700_000, 0, 60), "year": np.arange(1995, 2040, 0.75)}
CROSSES = [
    ("model", "year:value"),
    ("make", "mileage"),
    ("litres", "mileage:band"),
    ("fuel", "year"),
]


def worst_fall(regressor, rows, name, values):
    prices = np.array([regressor.predict(rows.assign(**{name: value})) for value in values])
    return float(np.diff(np.log(prices), axis=0).min())


@pytest.mark.parametrize(
    "features",
    [
        {},
        {"crosses": CROSSES, "penalties": "identity"},
        {"derived": {"age": {"column": "year", "reference": 2025}}},
        {"knots": 0, "directions": {"year": "up", "mileage": "down"}},
    ],
    ids=["default", "noisy crosses", "derived", "no curves"],
)
def test_no_price_moves_the_wrong_way_with_any_fields_or_beyond_the_training_range(features):
    regressor = PriceRegressor(max_rounds=40, features=features).fit(*TRAIN)
    assert regressor.directions_.items() >= {"year": "up", "mileage": "down"}.items()
    rows = FRAME.astype(object).mask(
        np.random.default_rng(0).random(FRAME.shape) < FRAME.index.to_numpy()[:, None] / 200
    )
    rows.loc[::9, "model"] = "unheard"
    for name, values in SWEEPS.items():
        assert worst_fall(regressor, rows, name, values) > -1e-12


def test_a_free_number_does_move_both_ways():
    features = {"directions": {"mileage": "free"}}
    frame, prices = TRAIN
    bump = np.where(frame.mileage.between(90_000, 100_000), 1.2, 1)
    assert "mileage" in PriceRegressor(trees="none").fit(frame, prices * bump).directions_
    regressor = PriceRegressor(max_rounds=40, features=features).fit(frame, prices * bump)
    assert "mileage" not in regressor.directions_
    assert regressor.directions_["year"] == "up"
    assert worst_fall(regressor, FRAME, "mileage", SWEEPS["mileage"]) < -1e-3


def test_noise_and_u_shapes_get_no_direction():
    (frame, prices), random = used_cars(1200), np.random.default_rng(3)
    frame = frame.assign(
        noise=random.normal(size=len(frame)), u=random.uniform(-1, 1.3, len(frame))
    )
    regressor = PriceRegressor(trees="none", features={"crosses": []})
    assert not {"noise", "u"} & regressor.fit(frame, prices * np.exp(frame.u**2)).directions_.keys()


def test_the_envelope_leaves_a_profile_that_already_runs_one_way_as_it_is():
    features = {"knots": 2, "crosses": [("make", "mileage"), ("litres", "year")]}
    held, free = (
        PriceRegressor(trees="none", features=features | {"directions": way}).fit(*TRAIN)
        for way in ("auto", "free")
    )
    assert "mileage" in held.directions_
    assert held.predict(FRAME) == pytest.approx(free.predict(FRAME), rel=1e-6)
