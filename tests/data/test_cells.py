from datetime import date, datetime
from math import isnan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carprice.cells.dates import parse_date
from carprice.cells.numbers import parse_number
from carprice.cells.text import clean_name, clean_text, split_tags

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
any_cell = st.text() | st.text("0123456789.,-+e_ $k/:") | st.floats() | st.integers()


def test_names_are_folded_and_keep_their_script():
    assert clean_name("  Engine \t HP ") == "engine_hp"
    assert clean_name("Цена Авто") == "цена_авто"
    assert clean_name("Citroe\u0308n") == clean_name("CITROËN")
    assert clean_name(3) == "3"


@pytest.mark.parametrize("cell", [None, float("nan"), "", " ", "N/A", "NA", "–", "-", "null"])
def test_gaps(cell):
    assert clean_text(cell) == ""
    assert isnan(parse_number(cell)[0])
    assert isnan(parse_date(cell))


def test_levels():
    assert {clean_text(cell) for cell in (4, 4.0, "4", "4.0", " 4,0", "4.0e+00")} == {"4"}
    assert [clean_text(cell) for cell in ("None", "UNKNOWN", "300")] == ["none", "unknown", "300"]
    assert split_tags(clean_text("Factory Tuner, Luxury")) == ["factory_tuner", "luxury"]


@pytest.mark.parametrize(
    ("cell", "mark", "expected"),
    [
        ("$10,300", "point", (10300, "$")),
        ("4,25,000", "point", (425000, "")),
        (" $222.000,00 ", "comma", (222000, "$")),
        ("51,000 mi.", "point", (51000, "mi")),
        ("74_bhp", "point", (74, "hp")),
        ("1.2e+06", "point", (1.2e6, "")),
        ("1\xa0234,5 €", "comma", (1234.5, "€")),
        ("CHF 12'500.-", "point", (12500, "chf")),
        ("Rs. 5.5 Lakhs", "point", (550000, "₹")),
        ("45k km", "point", (45000, "km")),
        ("45 kms", "point", (45, "km")),
        ("17.3 km/kg", "point", (17.3, "km/kg")),
        ("−１２", "point", (-12, "")),
        (1.234, "comma", (1.234, "")),
    ],
)
def test_numbers(cell, mark, expected):
    assert parse_number(cell, mark) == expected


@pytest.mark.parametrize(
    "cell", ["lots", "inf", "1e999", "10-20", "1,23", "1.2.3", "#DIV/0!", True]
)
def test_not_numbers(cell):
    assert parse_number(cell) is None


@pytest.mark.parametrize(
    "cell",
    ["2020-07-02T10:30:00Z", "2 July 2020", "Jul 2nd, 2020", "2020年7月2日", 44014, "20200702"],
)
def test_dates(cell):
    assert parse_date(cell) == parse_date(datetime(2020, 7, 2, 9)) == 2020.5


@pytest.mark.parametrize("cell", ["31/02/2020", "soon", "12", "1/2", "9-3", "1.5"])
def test_not_dates(cell):
    assert parse_date(cell) is None


@quick
@given(any_cell)
def test_cleaning_is_idempotent_and_nothing_raises(cell):
    assert clean_text(clean_text(cell)) == clean_text(cell)
    assert clean_name(clean_name(cell)) == clean_name(cell)
    parse_number(cell), parse_number(cell, "comma"), parse_date(cell)


@quick
@given(st.integers(-(10**12), 10**12), st.sampled_from(["", ",", " ", "'"]), st.booleans())
def test_written_numbers_read_back(cents, group, swap):
    text = f"{cents / 100:,.2f} km".replace(",", group)
    text = text.translate(str.maketrans(".,", ",.")) if swap else text
    for spelling in (text, clean_text(text)):
        assert parse_number(spelling, "comma" if swap else "point") == (cents / 100, "km")


@quick
@given(st.floats(-1e99, 1e99))
def test_printed_floats_read_back(number):
    assert parse_number(repr(number)) == (number, "")


@quick
@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)))
def test_written_dates_read_back(day):
    for form in ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%A, %B %d, %Y 10:15"):
        assert parse_date(day.strftime(form)) == parse_date(day)
    assert parse_date(day.strftime("%m/%d/%Y"), "month_first") == parse_date(day)
    assert int(parse_date(day)) == day.year


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("(121.4)", (-121.4, "")),
        ("($1,200)", (-1200, "$")),
        ("1,200.50-", (-1200.5, "")),
        ("1200.-", (1200, "")),
        ("2015-", None),
        ("(-5)", None),
        ("(none)", None),
    ],
)
def test_negatives_as_accountants_write_them(cell, expected):
    assert parse_number(cell) == expected
