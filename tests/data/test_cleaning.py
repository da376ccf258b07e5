import msgspec
import numpy as np
import pandas as pd
import pytest

from carprice.base.errors import InputError
from carprice.base.params import DataParams, Filter
from carprice.data.clean import clean, clean_inputs
from carprice.data.schema import Schema
from carprice.files.frames import from_frame
from carprice.files.read import read_file


@pytest.fixture
def cleaned(tmp_path):
    """Cleans these lines, followed by 20 copies of `filler`."""

    def run(*lines, filler="Kia;100;5000", kind="number", **params):
        path = tmp_path / "cars.csv"
        path.write_text("\n".join(["Make;Size;Price", *lines, *[filler] * 20]), encoding="utf-8")
        params = {"target": "PRICE", "columns": {"make": "category", "Size": kind}} | params
        return clean(read_file(path), DataParams(str(path), **params))

    return run


def test_everything_left_out_is_accounted_for(cleaned):
    result = cleaned("A;1;0", "B;1;", "C;1;Ask", "D;1", "E;lots;900", "N/A;;900")
    assert [entry.row for entry in result.issues.rows_set_aside] == [2, 3, 4, 5]
    assert msgspec.to_builtins(result.issues.unreadable_cells) == [
        {"row": 6, "column": "size", "cell": "lots"}
    ]
    assert result.issues.missing == {"make": 1, "size": 1}
    assert result.summary == {
        "rows_read": 26,
        "rows_kept": 22,
        "rows_set_aside": 4,
        "rows_superseded": 0,
        "rows_placeholder": 0,
        "rows_repeated": 19,
        "rows_relisted": 0,
        "cells_missing": 2,
        "cells_unreadable": 1,
        "price_median": 5000,
    }
    assert [sum(entry["rows"] for entry in bins) for bins in result.histograms.values()] == [22, 22]
    assert msgspec.json.decode(msgspec.json.encode(result.schema), type=Schema) == result.schema


def test_the_totals_by_cause_go_past_the_rows_listed(cleaned, monkeypatch):
    monkeypatch.setattr("carprice.data.cleaning.account.MAX_LISTED", 2)
    lines = ["A;1;0"] * 3 + ["B;1;"] * 4 + ["C;999;Ask"] * 5 + ["D;1", "E;999;900"]
    issues = cleaned(*lines, filters={"size": Filter(max=500)}).issues
    assert [(cause.column, cause.cause, cause.rows) for cause in issues.causes] == [
        ("", "malformed", 1),
        ("price", "not a price", 5),
        ("price", "missing", 4),
        ("price", "not a positive price", 3),
        ("size", "removed by data.filters.size", 1),
    ]


def test_units_are_converted_and_currencies_never(cleaned):
    lines = "A;9 mi.;$4000", "B;9 kms;5 €", "C;9;7000", "D;9 kg;7000"
    result = cleaned(*lines, filler="Kia;100 km;$5000")
    assert result.issues.mixed_units == {"size": {"km": 23, "kg": 1}, "price": {"$": 23, "€": 1}}
    np.testing.assert_equal(result.table.columns["size"].cells()[:3], [14.484096, 9, np.nan])


@pytest.mark.parametrize(
    ("line", "options", "price"),
    [
        ("A;1;1.200.000", {}, 12500),
        ("A;1;9.5", {}, 12.5),
        ("A;1,6;13.000", {}, 12500),
        ("A;1.6;900", {}, 12500),
        ("A;1;13.000", {"decimal_marks": {"Price": "comma"}}, 12500),
    ],
)
def test_the_decimal_mark_is_settled_by_evidence(cleaned, line, options, price):
    assert cleaned(line, filler="Kia;2;12.500", **options).summary["price_median"] == price


def test_ambiguous_formats_get_a_message(cleaned):
    with pytest.raises(InputError, match=r"row 2: price is '12\.500'.*data\.decimal_marks\.price"):
        cleaned(filler="Kia;2;12.500")
    with pytest.raises(InputError, match=r"data\.date_orders\.size"):
        cleaned(filler="Kia;01/02/2024;5", kind="date")
    result = cleaned("A;01/31/2024;5", filler="Kia;01/02/2024;5", kind="date")
    assert result.schema.fields[1].date_order == "month_first"


def test_filters(cleaned):
    filters = {"price": Filter(min=10, exclude=["9999"]), "Make": Filter(exclude=["Alfa Romeo"])}
    result = cleaned("A;1;1", "B;1;9999", "ALFA ROMEO;1;50", "C;1;10", filters=filters)
    assert [entry.row for entry in result.issues.rows_set_aside] == [2, 3, 4]


def test_a_last_row_of_totals_is_set_aside(tmp_path):
    (tmp_path / "cars.csv").write_text("make,price\n" + "a,5\n" * 20 + "Total,100\n")
    result = clean(read_file(tmp_path / "cars.csv"), DataParams("", "price", {"make": "category"}))
    assert result.table.prices.max() == 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "prize"}, "did you mean 'price'"),
        ({"columns": {"mak": "category"}}, "did you mean 'make'"),
        ({"columns": {"price": "number"}}, "is the target"),
        ({"columns": {"make": "ignore"}}, "no input"),
        ({"filler": "Kia;1;0"}, "0 of 20 rows have a usable price"),
        ({"filters": {"make": Filter(min=1)}}, "need a number"),
    ],
)
def test_refusals(cleaned, options, cause):
    with pytest.raises(InputError, match=cause):
        cleaned(**options)


def test_inputs_with_separate_prices_keep_every_row():
    raw = from_frame(pd.DataFrame({"price": ["1 kg", "2 kg"], "id": [1, 2]}))
    table, schema = clean_inputs(raw, {"price": "number", "id": "ignore"}, np.array([5.0, 6.0]))
    assert table.columns["price"].cells().tolist() == [1, 2]
    assert (schema.target.name, schema.ignored) == ("price_", ["id"])


def test_a_filter_reads_a_column_that_is_no_input_as_what_it_is(cleaned):
    lines, columns = ["A;2021-06-15;1", "B;2023-06-15;2"], {"make": "category"}
    for rule in (Filter(min=2022), Filter(exclude=["15 June 2021"])):
        result = cleaned(*lines, filler="Kia;2024-01-31;5", columns=columns, filters={"size": rule})
        assert [entry.row for entry in result.issues.rows_set_aside] == [2]
    with pytest.raises(InputError, match="need a number or a date"):
        cleaned(filler="Kia;big;5", columns=columns, filters={"size": Filter(min=1)})


def test_an_ignored_date_gives_no_market_level(cleaned):
    options = {"filler": "Kia;2024-01-31;5000", "date": "Size"}
    dates = [cleaned(kind=kind, **options).schema.date for kind in ("date", "ignore")]
    assert dates == ["size", ""]
    with pytest.raises(InputError, match=r"set data\.columns\.size to date"):
        cleaned(kind="category", **options)
