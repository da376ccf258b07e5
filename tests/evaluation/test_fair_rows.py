"""Which rows two runs are compared on. A row's price is its name here, as no two are alike."""

import numpy as np
import pandas as pd
import pytest

from carprice.base.columns import encode
from carprice.base.params import Filter
from carprice.data.keys import with_listings
from carprice.estimators import PriceRegressor
from carprice.evaluation.comparison.contest import contest
from carprice.evaluation.comparison.fair_rows import Side, fair_rows
from carprice.files.frames import from_frame
from tables import used_cars

INPUTS, PRICES = used_cars(600)
CARS = INPUTS.assign(price=PRICES, sold=np.arange(600) % 50, vin=np.arange(600) * 7 % 600)
ALL = list(INPUTS)


def side(frame, fitted, columns=ALL, filters=None, listing=(), transform="log"):
    """A run on `frame` that was fitted on the rows with these labels."""
    rows = frame.loc[fitted]
    features = {"knots": 0, "crosses": [], "unknowns": "fill", "target_transform": transform}
    model = PriceRegressor(trees="none", features=features).fit(rows[columns], rows.price).model_

    def read(reader, numbers):
        known = [name for name in frame if name in {*reader.schema.kinds, "price"}]
        table = reader.parser.parse(from_frame(frame[known])).table
        return table.take(table.row_numbers.searchsorted(numbers))

    numbers = from_frame(frame).row_numbers
    keys = {name: encode(frame[name].astype(str).tolist()) for name in listing}
    table, is_fitted = with_listings(read(model, numbers), keys), frame.index.isin(fitted)
    return Side(model, table.take(is_fitted), table.take(~is_fitted), filters or {}, [], read)


def labels(old, new):
    """Those of the fair rows in CARS, which must not depend on which run is the new one."""
    there, back = fair_rows(old, new), fair_rows(new, old)
    assert sorted(there.new.prices) == sorted(there.old.prices) == sorted(back.new.prices)
    return sorted(CARS.index[CARS.price.isin(there.new.prices)])


@pytest.fixture(scope="module")
def old():
    return side(CARS[:500], range(300))


def test_rows_are_matched_by_their_values_in_any_order(old):
    new = side(CARS[100:].sample(frac=1, random_state=0), range(200, 400))
    assert labels(old, new) == list(range(400, 600))
    assert fair_rows(old, new).left_out["fitted"] == 200


def test_each_model_gets_its_own_columns(old):
    new = side(CARS[:500], range(300), ["model", "year", "mileage", "sold"])
    assert labels(old, new) == list(range(300, 500))
    fair = fair_rows(old, new)
    assert fair.old.columns["litres"].cells().tolist() == CARS.litres[300:500].tolist()


@pytest.mark.parametrize(
    "changed",
    [CARS.assign(mileage=(CARS.mileage * 1.609).round()), CARS.rename(columns={"fuel": "drive"})],
    ids=["converted", "renamed"],
)
def test_a_fitted_row_is_known_again_after_a_column_changed(old, changed):
    new = side(changed, range(200, 400), list(changed)[: len(ALL)])
    assert labels(old, new) == list(range(400, 600))


def test_a_missing_column_is_named(old):
    new = side(CARS.drop(columns="fuel"), range(300), ALL[:-1])
    assert fair_rows(old, new).absent == (["fuel"], [])


@pytest.mark.parametrize(
    ("columns", "listing"), [(ALL, []), ([*ALL, "sold"], ALL), ([*ALL, "sold"], ["vin"])]
)
def test_a_fitted_car_listed_again_at_another_price_is_not_fair(columns, listing):
    again = CARS[:50].assign(price=CARS.price * 0.97, sold=99)
    table = pd.concat([CARS, again], ignore_index=True)
    runs = [side(rows, range(300), columns, listing=listing) for rows in (CARS, table)]
    assert len(fair_rows(*runs).new) == 300


def test_twins_among_the_fair_rows_are_one_group(old):
    table = pd.concat([CARS, *[CARS[500:].assign(price=CARS.price + 1)] * 2], ignore_index=True)
    fair = fair_rows(old, side(table, range(300)))
    assert (len(fair.groups), len(set(fair.groups))) == (500, 300)


def test_in_a_coarse_table_only_the_row_itself_is_unfair():
    runs = [side(CARS, rows, ["make", "fuel"]) for rows in (range(300), range(200, 400))]
    assert labels(*runs) == list(range(400, 600))
    assert len(set(fair_rows(*runs).groups)) == 200


def test_rows_that_either_run_filters_out_are_not_scored(old):
    kept = CARS[:500].query("year >= 2012")
    new = side(kept, kept.index[kept.index < 300], filters={"Year": Filter(min=2012)})
    assert labels(old, new) == list(kept.index[kept.index >= 300])


def test_no_fair_rows_and_few(old):
    assert contest(old, side(CARS[:500], range(300, 500))).new is None
    few = contest(old, side(CARS[:500], range(310, 500)))
    assert (few.rows, few.change) == (10, None)


def test_the_segment_that_lost_is_named_across_target_transforms(old):
    wrong = CARS.assign(
        price=CARS.price.mask((CARS.make == "make0") & (CARS.index < 300), CARS.price * 2)
    )
    found = contest(old, side(wrong, range(300), transform="log1p"), ["make"])
    assert found.change.verdict == "worse"
    lost = [s.segment for s in found.segments if s.by == "make" and s.verdict == "worse"]
    assert lost == ["make0"]


def test_prices_in_another_unit_are_not_compared(old):
    found = contest(old, side(CARS.assign(price=CARS.price * 100), range(300)))
    assert (found.is_same_price, found.change) == (False, None)
