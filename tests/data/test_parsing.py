from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from carprice.base.errors import InputError
from carprice.data.parse import Parser
from carprice.data.schema import Field, Schema
from carprice.files.frames import from_frame

SCHEMA = Schema(
    [
        Field("doors", "Doors", "category"),
        Field("engine_hp", "Engine HP", "number"),
        Field("mileage", "Mileage", "number", unit="km", thousands=True),
        Field("listed", "Listed", "date"),
    ],
    Field("price", "Price", "number"),
    ["id"],
)


def parsed(**columns):
    return Parser(SCHEMA).parse(from_frame(pd.DataFrame(columns)))


@pytest.mark.parametrize("dtype", ["float64", "Int64", "object", "category", "str"])
def test_any_dtype_gives_the_same_values(dtype):
    series = pd.Series([4, None, 2]).astype(dtype)
    result = parsed(doors=series, engine_hp=series, price=series)
    assert result.table.columns["doors"].cells().tolist() == ["4", "", "2"]
    np.testing.assert_equal(result.table.columns["engine_hp"].cells(), [4, np.nan, 2])
    np.testing.assert_equal(result.table.prices, [4, np.nan, 2])
    assert np.isnan(result.table.columns["mileage"].cells()).all()
    assert not result.unreadable


def test_bad_cells_become_gaps_with_a_reason():
    result = parsed(engine_hp=["lots", 90, np.inf], mileage=["5 km", "5 kg", None])
    assert result.unreadable == [
        ("engine_hp is 'lots'; give a number or leave it blank", 0, "engine_hp"),
        ("mileage is '5 kg'; give a number in km or leave it blank", 1, "mileage"),
        (
            "engine_hp is not a finite number, or too large; correct it or leave it blank",
            2,
            "engine_hp",
        ),
    ]
    np.testing.assert_equal(result.table.columns["mileage"].cells(), [5, np.nan, np.nan])


@pytest.mark.parametrize(
    ("columns", "name", "expected"),
    [
        ({"engine_hp": ["1.250", "90,5"]}, "engine_hp", 1250),
        ({"engine_hp": ["1.250", "90"]}, "engine_hp", 1.25),
        ({"engine_hp": ["1.250"], "price": ["9,50"]}, "engine_hp", 1250),
        ({"mileage": ["12.500"]}, "mileage", 12500),
        ({"mileage": ["12,500"]}, "mileage", 12500),
        ({"mileage": ["120,000"], "engine_hp": ["1,6"]}, "mileage", 120_000),
        ({"mileage": ["120.000", "98000.5", "7,000"]}, "mileage", 120_000),
        ({"mileage": ["120.000", "98000.000"]}, "mileage", 120),
        ({"engine_hp": ["90,5", "80.5", "70.5"]}, "engine_hp", 90.5),
        ({"listed": ["07/02/2020", "07/31/2020"]}, "listed", 2020.5),
        ({"listed": ["07/02/2020"]}, "listed", np.nan),
    ],
)
def test_a_file_may_be_spelt_otherwise_than_in_training(columns, name, expected):
    np.testing.assert_equal(parsed(**columns).table.columns[name].cells()[0], expected)


def test_batches_of_one_file_share_their_spelling():
    first = from_frame(pd.DataFrame({"engine_hp": ["90,5"]}))
    second = replace(first, columns=from_frame(pd.DataFrame({"x": ["1.250"]})).columns)
    values = [Parser(SCHEMA).parse(raw).table.columns["engine_hp"] for raw in (first, second)]
    assert [column.cells()[0] for column in values] == [90.5, 1250]


def test_extra_columns_pass_unless_they_look_misspelt():
    assert len(parsed(doors=[4], door=[4], colour=["red"]).table) == 1
    assert len(parsed(doors=[]).table) == 0
    with pytest.raises(InputError, match="did you mean 'engine_hp'"):
        parsed(doors=[4], engin_hp=[90])
    with pytest.raises(InputError, match="none of the model's fields"):
        parsed(colour=["red"])


def test_a_record_reads_like_a_row():
    parser = Parser(SCHEMA)
    for record in [
        {" DOORS ": 4.0, "Engine HP": "74_bhp", "mileage": "51,000 km", "listed": "2 Jul 2020"},
        {"doors": 1, "engine_hp": np.float32(1.5), "listed": pd.Timestamp("2020-07-02"), "id": 1},
        {"doors": True, "engine_hp": None, "mileage": np.nan, "listed": pd.NaT, "price": "Ask"},
        {"doors": pd.NA, "engine_hp": pd.NA},
    ] * 2:
        table = parser.parse(from_frame(pd.DataFrame([record]))).table
        np.testing.assert_equal(parser.parse_records([record]).table.record(), table.record())


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"dors": 4}, "did you mean 'doors'"),
        ({"engine_hp": "lots"}, "engine_hp is 'lots'"),
        ({"engine_hp": "90 kg"}, "with no unit"),
        ({"engine_hp": True}, "give a number"),
        ({"engine_hp": float("inf")}, "not a finite number"),
        ({"doors": 10**5000}, "too large"),
        ({"doors": [4]}, "is a list"),
        ({"doors": "x" * 100_001}, "shorten it"),
        ({"doors": 4, "Doors": None}, "given twice"),
    ],
    ids=range(9),
)
def test_bad_records(record, cause):
    with pytest.raises(InputError, match=cause):
        Parser(SCHEMA).parse_records([record])


def test_a_field_is_found_in_any_spelling_and_under_its_other_header():
    schema = Schema(SCHEMA.fields, SCHEMA.target, renamed={"power": "engine_hp"})
    assert {schema.find(label).name for label in ("engineHP", "Engine HP", "Power")} == {
        "engine_hp"
    }
    with pytest.raises(InputError, match=r"^split\.by: 'price' is not an input"):
        schema.find("Price", "split.by")
    with pytest.raises(InputError, match=r"no field 'Doors'; choose from engine_hp$"):
        schema.find("Doors", among=schema.fields[1:2])
