import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from carprice.audit.rows import audit_rows
from carprice.base.params import SplitParams
from carprice.data.clean import clean
from carprice.data.split import split_rows
from carprice.data.store import load_table, save_table
from carprice.estimators import PriceRegressor
from carprice.files.frames import from_frame
from markets import blocks, cars, drafted, noise, pick
from tables import rmse_log


def collected(once, days=6, share=1.0, cut=lambda random, day, rows: 1, extras=("seen", "views")):
    """The listings, and `share` of them again on each later day. The index names the listing."""
    random, copies = np.random.default_rng(1), []
    for day in range(days):
        copy = once if day == 0 else once.sample(frac=share, random_state=day)
        added = {
            "seen": f"2024-03-{1 + 3 * day:02}",
            "views": random.integers(900, size=len(copy)),
            "id": random.integers(10**7, 10**8, size=len(copy)),
            "site": f"site {day}",
            "days_listed": 3 * day + copy.index % 30,
            "promoted": random.choice(["yes", "no"], len(copy)),
            "ref": [f"r{n}" for n in copy.index],
        }
        prices = (copy.price * cut(random, day, len(copy))).round()
        copies.append(copy.assign(**{name: added[name] for name in extras}, price=prices))
    return pd.concat(copies)


def falls(random, day, rows):
    return 0.97**day


ONCE = cars(300)
RELISTED = {
    "date and views": collected(ONCE),
    "shuffled": collected(ONCE, extras=["id", "views", "promoted", "seen"]).sample(
        frac=1, random_state=0
    ),
    "site": collected(ONCE, days=2, extras=["site"]),
    "a few": collected(cars(2000), days=2, share=0.03),
    "some": collected(ONCE, days=3, share=0.2, cut=falls),
    "cuts": collected(ONCE, cut=falls, extras=["seen", "days_listed"]),
    "cuts alone": collected(ONCE, cut=falls, extras=["id"]),
    "deep cuts": collected(ONCE, days=2, cut=lambda r, day, n: 1 - day * r.uniform(0.03, 0.2, n)),
    "cuts and a name": collected(ONCE, cut=falls, extras=["ref", "seen", "views"]),
    "up and down": collected(ONCE, cut=lambda random, day, rows: random.uniform(0.95, 1.05, rows)),
    "round mileage": collected(ONCE.assign(mileage=ONCE.mileage.round(-4))),
    "round prices": collected(ONCE.round({"price": -3})),
    "steep cuts": collected(ONCE, cut=lambda r, day, n: 0.94**day, extras=["days_listed"]),
    "small": collected(cars(60), days=3),
    "large": collected(cars(15_000), days=2, cut=falls),
}


@pytest.mark.parametrize("name", RELISTED)
def test_a_listing_stays_on_one_side(name):
    frame = RELISTED[name]
    found = drafted(frame)
    assert set(ONCE) - {"price"} <= set(found.params.data.same_listing)
    assert len(found.cleaned.table) == len(frame)
    sides = [set(frame.index[rows]) for rows in split_rows(found.cleaned.table, SplitParams())]
    assert sum(map(len, sides)) == frame.index.nunique()


def ledger():
    """Sales of 100 products, each at its list price."""
    product = pick(range(1500), range(100))
    columns = {"product": [f"p{n}" for n in product], "brand": [f"b{n % 7}" for n in product]}
    columns |= {"kind": [f"k{n % 4}" for n in product], "price": 20 + product * 37 % 400}
    return pd.DataFrame(columns).assign(sold=dates(product))


def dates(frame):
    return pd.to_datetime(19_000 + pick(frame, range(300), seed=5), unit="D")


def trims():
    frame = pd.concat([ONCE.drop(columns="mileage").assign(trim=trim) for trim in "abc"])
    return frame.assign(price=(frame.price * frame.trim.map({"a": 1, "b": 1.04, "c": 1.1})).round())


BIG = cars(8000)
HONEST = {
    "dated cars": BIG.assign(seen=dates(BIG), views=pick(BIG, range(900))),
    "round mileage and prices": BIG.round({"mileage": -4, "price": -3}).assign(seen=dates(BIG)),
    "very round prices": BIG.assign(price=BIG.price // 3000 * 3000 + 3000, seen=dates(BIG)),
    "no mileage": BIG.drop(columns="mileage").assign(seen=dates(BIG)),
    "flats": blocks(),
    "flats at steady prices": blocks(noise=0.025),
    "flats of unknown storey": blocks().drop(columns="storey"),
    "a price list": ledger(),
    "trims": trims(),
    "unnamed trims": trims().drop(columns="trim").assign(price=lambda f: f.price * noise(f, 0.05)),
}


@pytest.mark.parametrize("name", HONEST)
def test_look_alikes_are_no_relistings(name):
    assert drafted(HONEST[name]).cleaned.table.listings is None


def test_the_user_can_overrule_and_a_listing_is_as_old_as_its_first_row(tmp_path):
    frame = collected(ONCE, days=2).assign(seen=dates)
    assert drafted(frame, same_listing=[]).cleaned.table.listings is None
    save_table(tmp_path / "rows", drafted(frame, same_listing=["Mileage", "model"]).cleaned.table)
    parts = split_rows(load_table(tmp_path / "rows"), SplitParams("time", ["seen"]))
    train, val, test = (frame.seen.iloc[rows].groupby(level=0).min() for rows in parts)
    assert len(train) + len(val) + len(test) == len(ONCE)
    assert train.max() < val.min() <= val.max() < test.min()


def test_a_listing_may_be_named_by_a_column_that_is_no_input():
    once = ONCE.assign(vin=[f"WVW{n:05}" if n % 3 else "" for n in ONCE.index])
    frame = pd.concat([once, once[1:3].assign(mileage=5)])
    found = drafted(frame, same_listing=["VIN"])
    data = replace(found.params.data, columns=found.params.data.columns | {"vin": "ignore"})
    cleaned = clean(from_frame(frame), data, audit_rows)
    assert "vin" not in cleaned.table.columns
    assert cleaned.summary["rows_relisted"] == 2


def test_copies_do_not_harm_the_price_of_a_new_listing_on_a_later_day():
    frame, new = collected(cars(500, 2), days=3, share=0.5), cars(500, 9)
    regressor = PriceRegressor(trees="none").fit(frame.drop(columns="price"), frame.price)
    predicted = regressor.predict(new.assign(seen="2024-03-04", views=400))
    assert rmse_log(new.price, predicted) < 0.095  # the noise is 0.08
