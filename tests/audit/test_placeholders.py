import numpy as np
import pandas as pd
import pytest

from markets import cars, drafted, flats, pick

CARS = cars()


def set_aside(frame, **decided):
    kept = drafted(frame, **decided).cleaned.table.row_numbers - 1
    return np.setdiff1d(np.arange(len(frame)), kept).tolist()


@pytest.mark.parametrize(
    ("frame", "step", "prices"),
    [
        (CARS, 25, [1, 123_456_789]),
        (CARS, 4, [1]),
        (CARS, 600, [1]),
        (CARS, 20, [0.01, 11, 123, 1234, 999_999, 1_111_111, 10**9]),
        (CARS, 15, [100, 500]),
        (cars(60), 20, [1]),
        (cars(30_000), 100, [1, 99_999_999]),
        (flats(), 30, [9999, 12345, 1000]),
    ],
)
def test_placeholders_are_set_aside(frame, step, prices):
    frame, rows = frame.copy(), list(range(0, len(frame), step))
    frame.loc[rows, "price"] = np.resize(prices, len(rows))
    assert set_aside(frame) == rows
    assert set_aside(frame, placeholders="keep") == []


def test_copies_of_a_placeholder_do_not_vouch_for_it():
    once = cars(200).assign(ref=[f"r{n}" for n in range(200)])
    once.loc[::20, "price"] = 1
    frame = pd.concat([once.assign(seen=f"2024-03-{day}") for day in range(11, 17)])
    assert set_aside(frame) == list(range(0, 1200, 20))


def with_parts(count, prices, **marks):
    parts = cars(count, seed=1).assign(price=np.resize(prices, count), **marks)
    machines = CARS.assign(kind="machine", kg=pick(CARS, range(900, 2500)))
    machines["title"] = [
        f"good {model} machine, {fuel}" for model, fuel in CARS[["model", "fuel"]].values
    ]
    return pd.concat([machines[[*parts]], parts], ignore_index=True)


@pytest.mark.parametrize("count", [5, 30, 400])
@pytest.mark.parametrize("prices", [[1], [1, 2, 5, 9, 12, 99, 111]])
@pytest.mark.parametrize("mark", ["kind", "kg", "title"])
def test_cheap_rows_that_their_inputs_explain_stay(count, prices, mark):
    marks = {"kind": "part", "kg": 0.5, "title": [f"spare bolt, size {n}" for n in range(count)]}
    frame = with_parts(count, prices, **{mark: marks[mark]})
    assert set_aside(frame) == []
    frame.loc[[3, 77], "price"] = 1
    assert set_aside(frame) == [3, 77]


def test_odd_prices_near_the_truth_and_bargains_stay():
    frame = CARS.copy()
    frame.loc[frame.price.between(8500, 12_000), "price"] = 9999
    frame.loc[frame.price.between(20_000, 24_000), "price"] = 22_222
    frame.loc[::50, "price"] //= 6
    assert set_aside(frame) == []
