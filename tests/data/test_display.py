"""What people read is spelt as their table spelt it."""

import pandas as pd
import pytest

from carprice.base.errors import suggest
from carprice.base.params import DataParams
from carprice.data.clean import clean
from carprice.data.display import Display, Naming, percent
from carprice.files.frames import from_frame

KINDS = {"make": "category", "extras": "tags", "km_driven": "number", "Engine HP": "number"}


def cleaned(spell="{}", **params):
    rows = [("BMW", "Sun Roof,ABS", "51,000 km", 300), ("Škoda", "ABS", "9 km", 90)] * 15
    prices = [spell.format(9000 + n) for n in range(30)]
    frame = pd.DataFrame(rows, columns=list(KINDS)).assign(price=prices)
    return clean(from_frame(frame), DataParams("", "price", KINDS, **params))


def test_names_and_values():
    schema = cleaned().schema
    display = Display(schema)
    assert [display.label(name) for name in ("engine_hp", "km_driven")] == [
        "Engine HP",
        "Km driven",
    ]
    assert [display.value("make", v) for v in ("bmw", "škoda", "")] == ["BMW", "Škoda", "not given"]
    assert display.value("extras", "sun_roof,abs") == "Sun Roof, ABS"
    assert display.value("km_driven", 51_234.0, roughly=True) == "51,200 km"
    assert schema.style.within({"make": ["bmw"]}).words == {"make": {"bmw": "BMW"}}


@pytest.mark.parametrize(
    ("spell", "currency", "expected"),
    [
        ("{}", "", "29,200"),
        ("{}", "£", "£29,200"),
        ("{}", "chf", "CHF 29,200"),
        ("${}", "EUR", "$29,200"),
        ("{} €", "", "29,200 €"),
        ("KSh {}", "", "KSh 29,200"),
        ("{} zł", "", "29,200 zł"),
        ("£{} pcm", "", "£29,200/month"),
    ],
)
def test_money(spell, currency, expected):
    assert Display(cleaned(spell, currency=currency).schema).money(29_220.8) == expected


def test_rounding():
    money = Display(cleaned().schema).money
    assert [money(a) for a in (1_234_567, 312.4, 5.567, 0.01234, -1260, 0)] == [
        *("1,230,000", "312", "5.57", "0.0123", "−1,260", "0")
    ]
    assert [money(a, exactly=True) for a in (29_995, 1031.9)] == ["29,995", "1,031.90"]
    assert [percent(s) for s in (0.123, -0.004, -0.0001)] == ["+12%", "−0.4%", "+0.0%"]


def test_only_people_get_a_long_list_of_columns_cut_short():
    schema, names = cleaned().schema, list("abcdef")
    assert Naming(schema).listed(names) == "a, b, c, d, e and f"
    assert Display(schema).listed(names) == "A, B, C and 3 other fields"
    assert Display(schema).listed(["engine_hp"]) == "Engine HP"


def test_a_word_of_one_longer_name_suggests_that_name():
    assert suggest("year", ["brand", "model_year"]) == "did you mean 'model_year'?"
    assert suggest("mpg", ["highway_mpg", "combined_mpg"]).startswith("choose from")
