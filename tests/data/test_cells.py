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
@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)))
def test_written_dates_read_back(day):
    for form in ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%A, %B %d, %Y 10:15"):
        assert parse_date(day.strftime(form)) == parse_date(day)
    assert parse_date(day.strftime("%m/%d/%Y"), "month_first") == parse_date(day)
    assert int(parse_date(day)) == day.year
