"""What a column makes of its quantities, in training and in pricing."""

import numpy as np
import pandas as pd
import pytest

from carprice.base.errors import InputError
from carprice.data.parse import Parser
from carprice.data.schema import Field, Schema
from carprice.data.values.kinds import decide
from carprice.data.values.typed import type_columns
from carprice.estimators import PriceRegressor
from carprice.files.frames import from_frame

RANDOM = np.random.default_rng(0)
PRICES = (20_000 * RANDOM.lognormal(0, 0.6, 400)).round(-2).astype(int)
MILEAGES = RANDOM.integers(5, 200, 400) * 1000
LITRES = RANDOM.choice([1.2, 1.6, 2.0, 3.0], 400)


def trained(cells, name="x"):
    raw = from_frame(pd.DataFrame({name: list(cells)}))
    return type_columns(raw, [Field(name, name, "number", is_price=name == "price")], {})[name]


def mixed(values, usual, odd, every):
    return [(odd if n % every == 0 else usual)(value) for n, value in enumerate(values)]


def decided(cells, prices=PRICES):
    raw = from_frame(pd.DataFrame({"x": list(cells)}))
    return decide(raw, "x", raw.column("x"), prices.astype(float))[0]


def two_scales(cut, large, small, size):
    return lambda p: large.format(p / cut) if p >= cut else small.format(p / size)


@pytest.mark.parametrize("name", ["price", "x"])
@pytest.mark.parametrize(
    ("times", "spell"),
    [
        (35, two_scales(1e6, "{:g}M", "{:g}K", 1e3)),
        (35, two_scales(1e6, "${:g}M", "${:g}K", 1e3)),
        (35, two_scales(1e6, "{:g}M", "{:,.0f}", 1)),
        (35, two_scales(1e6, "R$ {:g} mi", "R$ {:g} mil", 1e3)),
        (35, two_scales(1e6, "{:g} Mio. €", "{:g} Tsd. €", 1e3)),
        (300, two_scales(1e7, "PKR {:g} crore", "PKR {:g} lacs", 1e5)),
        (300, two_scales(1e7, "₹{:g} Cr", "₹{:g} L", 1e5)),
        (100, two_scales(1e7, "{:g} Cr", "{:g} L", 1e5)),
        (10, two_scales(1e5, "{:g}L", "{:,.0f}", 1)),
        (3000, two_scales(1e8, "{:g}億円", "{:g}万円", 1e4)),
        (40_000, two_scales(1e9, "Rp {:g} M", "Rp {:g} jt", 1e6)),
        (40_000, two_scales(1e9, "{:g}B", "{:g}M", 1e6)),
    ],
)
def test_scales_mix_within_a_column(name, times, spell):
    cells = list(map(spell, PRICES * times))
    if name == "x" and cells[0][-1] in "BM" and times > 1000:
        return  # in an input, nothing says that these are scales
    np.testing.assert_array_equal(trained(cells, name).column.cells(), PRICES * times)


@pytest.mark.parametrize("spell", ["{} €", "€ {},-", "{} TL"])
def test_round_amounts_of_money_have_points_for_thousands(spell):
    cells = [spell.format(f"{price:,}".replace(",", ".")) for price in PRICES]
    np.testing.assert_array_equal(trained(cells, "price").column.cells(), PRICES)
    with pytest.raises(InputError, match="ambiguous"):
        trained([f"KWD {price / 1000:.3f}" for price in PRICES], "price")


def test_l_and_m_are_units_where_the_column_says_so():
    engines = trained(mixed(LITRES, "{}L".format, lambda v: f"{v * 1000:g} cc", 3))
    np.testing.assert_array_equal(engines.column.cells(), LITRES)
    walks = trained(mixed(LITRES, "{} km".format, lambda v: f"{v * 1000:g}m", 3))
    np.testing.assert_array_equal(walks.column.cells(), LITRES)
    assert (engines.field.unit, walks.field.unit) == ("l", "km")
    np.testing.assert_array_equal(
        trained(map("{}M".format, LITRES), "price").column.cells(), LITRES * 1e6
    )


def test_thousands_of_l_are_lei():
    np.testing.assert_array_equal(
        trained(map("{} L".format, PRICES), "price").column.cells(), PRICES
    )


def test_where_the_column_cannot_tell_the_cell_is_named():
    cells = mixed(LITRES, lambda v: f"{v * 1000:g}", "{}L".format, 10)
    assert len(trained(cells).unreadable_rows) == 40
    assert f"unreadable, such as '{cells[0]}'" in decided(cells).reason


@pytest.mark.parametrize("every", [3, 20])
@pytest.mark.parametrize("usual", ["{}", "£{:,}"])
@pytest.mark.parametrize("odd", ["299 pcm", "£299/month", "299 havonta", "$90"])
def test_what_is_no_price_among_prices(usual, odd, every):
    prices = trained(mixed(PRICES, usual.format, lambda _: odd, every), "price")
    assert prices.unreadable_rows.tolist() == list(range(0, 400, every))
    assert prices.field.unit == ("£" if "£" in usual else "")


@pytest.mark.parametrize("odd", ["£{:,}", "{} ono", "{} à débattre", "{} + VAT"])
@pytest.mark.parametrize("every", [2, 20])
def test_a_remark_or_a_sign_on_some_prices_is_dropped(odd, every):
    prices = trained(mixed(PRICES, str, odd.format, every), "price")
    np.testing.assert_array_equal(prices.column.cells(), PRICES)


def test_dollars_among_pesos_are_not_pesos():
    prices = trained(mixed(PRICES, lambda p: f"$ {p * 900}", "US$ {}".format, 5), "price")
    assert len(prices.unreadable_rows) == 80


def test_a_few_cells_lend_no_unit_but_a_header_does():
    cells = mixed(MILEAGES, str, lambda km: f"{km / 1.609344:.3f} mi", 10)
    bare, named = trained(cells), trained(cells, "km_driven")
    assert (bare.field.unit, len(bare.unreadable_rows)) == ("", 40)
    np.testing.assert_allclose(named.column.cells(), MILEAGES, rtol=1e-6)


@pytest.mark.parametrize("word", ["k.A.", "不明", "sin datos"])
@pytest.mark.parametrize("every", [3, 50])
def test_one_repeated_word_is_a_gap(word, every):
    cells = mixed(MILEAGES, "{:,} km".format, lambda _: word, every)
    column = trained(cells)
    assert (decided(cells).kind, len(column.unreadable_rows)) == ("number", 0)
    assert np.isnan(asked(column, word)[0])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"{v / 20_000:.1f} L / 100 km" for v in MILEAGES], "number"),
        ([f"{v // 12_000} years {v // 1000 % 12:02} months" for v in MILEAGES], "number"),
        ([f"築{v // 4000}年" for v in MILEAGES], "number"),
        ([f"{v // 50_000} owner{'s' * int(v >= 100_000)}" for v in MILEAGES], "number"),
        ([f"Floor {p // 1000}" for p in PRICES], "number"),
        (mixed(MILEAGES, "{} km".format, "approx. {} km".format, 3), "number"),
        (mixed(LITRES, str, "{} Turbo".format, 4), "category"),
        (mixed(LITRES, str, "{} Turbo".format, 30), "category"),
        (mixed(LITRES, "{} Turbo".format, str, 3), "category"),
        (mixed(LITRES, str, "{}T".format, 4), "category"),
        (mixed(LITRES, "{} L".format, "{} L Turbo".format, 4), "category"),
        (mixed(MILEAGES // 1000, "{} hp".format, "{} hp Hybrid".format, 6), "text"),
        (mixed(MILEAGES // 1000, str, "{}B".format, 6), "category"),
        (mixed(MILEAGES // 999, "{}m2".format, "{0}m2({0}坪)(登記)".format, 3), "text"),
        (mixed(MILEAGES // 999, "{} mpg".format, "{} l/100km".format, 2), "text"),
        ([f"Dealer {v // 4000}" for v in MILEAGES], "text"),
        ([f"Q{p // 1000}" for p in PRICES], "category"),
        *(([code.format(v // 999) for v in MILEAGES], "category") for code in ("a{}x", "RX{}h")),
        ([f"Rs{v // 999}k" for v in MILEAGES], "number"),
        ([f"Euro {v // 40_000}" for v in MILEAGES], "category"),
    ],
    ids=lambda given: given if isinstance(given, str) else given[0],
)
def test_kinds_of_columns_with_words(cells, kind):
    assert decided(cells).kind == kind


def asked(column, cell):
    """The value that a model trained on this column gives the cell, and any notes."""
    other = trained(LITRES, "other").field
    is_price = column.field.is_price
    schema = Schema([other], column.field) if is_price else Schema([column.field], other)
    raw = from_frame(pd.DataFrame({column.field.name: [cell], "other": 1}))
    table, faults = Parser(schema).parse(raw, with_asking=True)
    value = table.prices[0] if is_price else table.record()[column.field.name]
    return value, " ".join(fault.message for fault in faults)


@pytest.mark.parametrize(
    ("name", "cells", "cell", "expected"),
    [
        ("x", map("{:,} km".format, MILEAGES), "100,000 mi", 160_934.4),
        ("engine_hp", MILEAGES // 500, "100 kW", 134.102209),
        ("x", MILEAGES, "120.000", 120_000),
        ("x", MILEAGES, "1,500", 1500),
        ("x", MILEAGES, "1.2L", 120_000),
        ("x", MILEAGES, "98000,5", 98_000.5),
        ("x", LITRES, "1,968", 1.968),
        ("x", LITRES, "9,5", 9.5),
        ("x", MILEAGES, "145,50", "reads as 145.5"),
        ("x", LITRES, "2.0L", "may have a scale or a unit"),
        ("x", LITRES, "2.0 Turbo", "with no unit"),
        ("price", PRICES, "19.000 €", 19_000),
        ("price", PRICES + 0.5, "19.000 €", 19_000),
        ("price", PRICES, "19k ono", 19_000),
        ("price", PRICES * 50, "1.2M", 1.2e6),
        ("price", PRICES / 1e4, "2.5万", 2.5),
        ("price", map("€{}".format, PRICES), "19,000 EUR", 19_000),
        ("price", map("€{}".format, PRICES), "$19,000", "no verdict"),
        ("price", PRICES, "299 pcm", "no verdict"),
    ],
)
def test_a_cell_to_be_priced_takes_the_reading_that_fits(name, cells, cell, expected):
    value, note = asked(trained(cells, name), cell)
    if isinstance(expected, str):
        assert np.isnan(value)
        assert expected in note
    else:
        assert (value, note) == (pytest.approx(expected), "")


def test_headers_match_whatever_their_case_and_spacing():
    parser = Parser(Schema([trained(LITRES, "enginesize").field], trained(PRICES, "price").field))
    for header in ("Engine Size", "ENGINE_SIZE", "engineSize"):
        assert parser.parse_records([{header: 2}]).table.record() == {"enginesize": 2}
        assert parser.parse(from_frame(pd.DataFrame({header: [2]}))).table.record() == {
            "enginesize": 2
        }
    with pytest.raises(InputError, match="two columns stand for enginesize"):
        parser.parse(from_frame(pd.DataFrame({"Engine Size": [2], "enginesize": [3]})))


def test_a_number_with_a_telling_word_keeps_both():
    power = MILEAGES // 500
    is_turbo = np.arange(400) % 5 == 0
    cells = [f"{n} Turbo" if turbo else str(n) for n, turbo in zip(power, is_turbo, strict=True)]
    prices = 90 * power * (1 + is_turbo) * np.random.default_rng(0).lognormal(0, 0.08, 400)
    model = PriceRegressor(trees="none").fit(pd.DataFrame({"x": cells}), prices)
    prices = model.predict(pd.DataFrame({"x": ["201", "201 Turbo"]}))
    assert prices == pytest.approx([18_090, 36_180], rel=0.1)
