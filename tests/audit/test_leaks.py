import numpy as np
import pandas as pd
import pytest

from markets import cars, flats, left_out, noise, pick

CARS, FLATS = cars(), flats()
PRICE, TERM = CARS.price, pick(CARS, [24, 36, 48, 60])
DEPOSIT = (PRICE * pick(CARS, np.arange(0.1, 0.6, 0.01))).round()
FEE = pick(CARS, np.arange(200, 3000), seed=3)


@pytest.mark.parametrize(
    ("added", "honest"),
    [
        ({"rate": (PRICE / 48 * noise(CARS, 0.005)).round()}, []),
        ({"rate": (PRICE / 48 * noise(CARS, 0.03)).round()}, []),
        ({"rate": (PRICE / 48 * noise(CARS, 0.01) + 35).round().where(TERM > 40)}, []),
        ({"rate": (PRICE / 48 * noise(CARS, 0.01)).round().where(TERM > 40, 0)}, []),
        (
            {"rate": (PRICE / 48 * noise(CARS, 0.01)).round(), "tax": PRICE * noise(CARS, 0.02, 1)},
            [],
        ),
        ({"rate": (PRICE / TERM).round(), "term": TERM}, ["term"]),
        ({"rate": (PRICE / TERM * noise(CARS, 0.01)).round(), "term": TERM}, ["term"]),
        ({"root": PRICE**0.5 * noise(CARS, 0.005)}, []),
        ({"deposit": DEPOSIT, "balance": PRICE - DEPOSIT}, []),
        ({"deposit": DEPOSIT, "fee": FEE, "balance": PRICE - DEPOSIT - FEE}, []),
        ({"discount": DEPOSIT, "before": PRICE + DEPOSIT}, []),
        ({"deposit": DEPOSIT.where(TERM > 24), "balance": PRICE - DEPOSIT * (TERM > 24)}, []),
        ({"off": TERM / 2, "before": (PRICE / (1 - TERM / 200)).round()}, []),
        ({"per_km": (PRICE / CARS.mileage).round(3)}, []),
        ({"per_hp": (PRICE / CARS.power).round()}, []),
        ({"title": [f"Nice car, only {price:,.0f} EUR" for price in PRICE]}, []),
    ],
)
def test_what_comes_from_the_price_is_left_out(added, honest):
    assert left_out(CARS.assign(**added)) == added.keys() - honest


def test_placeholders_and_copies_hide_no_leak():
    frame = CARS.assign(deposit=DEPOSIT, balance=PRICE - DEPOSIT, rate=PRICE * noise(CARS, 0.01))
    frame.loc[::10, "price"] = 1
    assert left_out(pd.concat([frame] * 5)) == {"deposit", "balance", "rate"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("districts", [0, 0.3, 0.7])
@pytest.mark.parametrize("digits", [-1, 0, 2])
def test_the_price_per_metre_goes_and_the_area_stays(seed, districts, digits):
    frame = flats(seed=seed, districts=districts)
    frame["单价"] = (frame.price / frame.area).round(digits)
    assert left_out(frame.rename(columns={"area": "面积"})) == {"单价"}


def diamonds():
    carat = (0.7 * noise(CARS, 0.6)).round(2)
    cut, width = pick(CARS, range(5)), (6.4 * carat ** (1 / 3) * noise(CARS, 0.01, 1)).round(2)
    price = 4000 * carat**1.7 * 1.03**cut * noise(CARS, 0.03, 2)
    return pd.DataFrame({"carat": carat, "width": width, "cut": cut, "price": price.round()})


def price_list(lines):
    line = pick(CARS, range(lines))
    columns = {
        "grade": [f"g{n}" for n in line],
        "size": 10 + line,
        "colour": pick(CARS, list("ab"), 1),
    }
    return pd.DataFrame(columns | {"price": 1000 * (line + 1)})


HONEST = {
    "carat": diamonds(),
    "area": flats(noise=0.02, districts=0.05),
    "area alone": flats(noise=0.03, districts=0),
    "round prices": cars(4000).eval("price = price // 5000 * 5000 + 5000").sort_values("mileage"),
    "three lines": price_list(3),
    "forty lines": price_list(40),
    "a tariff": FLATS.eval("price = 900 * area + 5000 * rooms"),
    "last year's price": CARS.assign(before=(PRICE * noise(CARS, 0.1)).round()),
    "valuations": CARS.assign(land=DEPOSIT, house=(PRICE - DEPOSIT) * noise(CARS, 0.15)),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_inputs_stay_however_strong(name):
    assert left_out(HONEST[name]) == set()
