import numpy as np
import pandas as pd
import pytest

from carprice.audit.columns import infer_columns
from carprice.audit.rows import audit_rows
from carprice.base.params import DataParams
from carprice.data.clean import clean
from carprice.files.frames import from_frame
from carprice.files.read import read_file


@pytest.mark.parametrize("rows", [60, 3000])
def test_kinds(rows):
    random = np.random.default_rng(0)
    area = random.uniform(30, 300, rows).round(1)
    mileage = random.choice(200_000, rows, replace=False)
    price = (area * 900 * np.exp(-mileage / 5e5) * random.lognormal(0, 0.03, rows)).round()
    words = ["red", "big", "fast", "old", "new", "neat"]
    expected = {
        "number": {
            "area": area,
            "mileage": mileage,
            "noise": random.random(rows),
            "power": [f"{n} bhp" if n % 10 else "ask" for n in random.integers(50, 400, rows)],
        },
        "category": {
            "town": random.choice(["Austin, TX", "Dallas, TX", "Reno, NV"], rows),
            "style": random.choice(["1Story"] * 9 + ["2Story"] * 9 + ["Split"], rows),
            "checked": random.choice(["Yes", ""], rows),
            "zip": random.choice([10001, 94110, 60601], rows),
        },
        "date": {"listed": pd.to_datetime(random.integers(0, 9999, rows), unit="D")},
        "tags": {"extras": [", ".join(random.choice(words, 2, False)) for _ in range(rows)]},
        "text": {"title": [f"{'_'.join(random.choice(words, 3))}_{n}" for n in range(rows)]},
        "ignore": {
            "n": np.arange(rows),
            "listingId": random.choice(10**6, rows, replace=False),
            "stock": [f"AB {n:05}" for n in random.permutation(rows)],
            "link": [f"https://example.com/{n}" for n in range(rows)],
            "same": 1,
            "blank": None,
            "in_euros": [f"€{p * 0.91:,.2f}" for p in price],
            "logged": np.log(price),
            "rounded": price.round(-4),
            "band": pd.qcut(price, 3, ["low", "mid", "high"]),
            "rate": (price / area).round(2),
        },
    }
    frame = pd.DataFrame({n: c for columns in expected.values() for n, c in columns.items()})
    decisions = infer_columns(from_frame(frame), price).decisions
    assert {d.label: d.kind for d in decisions} == {n: k for k in expected for n in expected[k]}
    assert "hp" in decisions[3].reason
    assert infer_columns(from_frame(frame.assign(Price=price)), "price").decisions == decisions


def test_a_category_that_sets_prices_far_apart_is_honest():
    random = np.random.default_rng(0)
    grade = random.integers(1, 4, 300)
    prices = 1000 * 2.0**grade * random.lognormal(0, 0.03, 300)
    raw = from_frame(pd.DataFrame({"grade": grade, "make": np.array(list("-abc"))[grade]}))
    assert [d.kind for d in infer_columns(raw, prices).decisions] == ["number", "category"]


@pytest.mark.parametrize(
    ("file", "target", "rows", "median", "left_out"),
    [
        ("cars_msrp.csv", "MSRP", 11914, 29995, []),
        ("cardekho_v3.csv", "selling_price", 8128, 450000, []),
        ("us_used_cars.csv", "price", 4009, 31000, []),
        ("uk_audi.csv", "price", 10668, 20200, []),
        ("quikr_car.csv", "Price", 857, 299999, []),
        ("carsells_semicolon.csv", "Price", 4003, 11500, []),
        ("laptops.csv", "Final Price", 2160, 1031.945, []),
        ("ames_housing.txt", "SalePrice", 2930, 160000, ["order", "pid"]),
    ],
)
def test_real_tables_need_no_help(real_data, file, target, rows, median, left_out):
    raw = read_file(real_data / file)
    kinds = {decision.name: decision.kind for decision in infer_columns(raw, target).decisions}
    result = clean(raw, DataParams(file, target, kinds), audit_rows)
    assert result.same_listing == []
    assert (result.summary["rows_kept"], result.summary["price_median"]) == (rows, median)
    assert result.schema.ignored == left_out
    assert result.summary["cells_unreadable"] < 0.05 * rows
