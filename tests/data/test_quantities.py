"""One cell as a quantity."""

import subprocess
import sys

import pytest
from babel import numbers as cldr
from babel import units as cldr_units
from hypothesis import given, settings
from hypothesis import strategies as st

from carprice.cells.labels import Label
from carprice.cells.numbers import is_number, parse_number
from carprice.cells.text import clean_text
from carprice.cells.units import conversion
from carprice.cells.vocabulary import CURRENCIES
from carprice.data.values.quantities import meanings
from projects import ROOT

quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)
LOCALES = """en_US en_GB en_IN en_ZA en_KE en_NG en_PK en_AU de_DE de_CH fr_FR fr_CA es_ES es_MX
    es_AR es_PE pt_BR it_IT nl_NL pl_PL cs_CZ hu_HU ro_RO ru_RU uk_UA tr_TR sv_SE da_DK nb_NO fi_FI
    el_GR bg_BG ar_EG ar_AE he_IL hi_IN bn_BD th_TH vi_VN id_ID ms_MY zh_CN zh_TW ja_JP ko_KR"""
locales = st.sampled_from(LOCALES.split())


def mark_of(locale):
    return "comma" if cldr.get_decimal_symbol(locale) == "," else "point"


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("$10,300", 10300, "$"),
        ("4,25,000", 425000, ""),
        ("51,000 mi.", 51000, "mi"),
        ("74_bhp", 74, "hp"),
        ("1.2e+06", 1.2e6, ""),
        ("−１２", -12, ""),
        ("١٢٬٥٠٠ ج.م.", 12500, "جم"),
        ("CHF 2’570.–", 2570, "chf"),
        ("R 145 000", 145000, "r"),
        ("KSh 1,250,000/=", 1250000, "ksh"),
        ("129 900:-", 129900, ""),
        ("US $1,200", 1200, "us$"),
        ("$1,200 CAD", 1200, "cad"),
        ("S/ 45,000", 45000, "s/"),
        ("Rs.500", 500, "rs"),
        ("Rs. 5.5 Lakhs", 550000, "rs"),
        ("PKR 31lacs", 3.1e6, "pkr"),
        ("₹1.2 Cr", 1.2e7, "₹"),
        ("1 crore 20 lakh", 1.2e7, ""),
        ("1.5 Mio. €", 1.5e6, "€"),
        ("2 millones de euros", 2e6, "euros"),
        ("850k€", 850000, "€"),
        ("45k km", 45000, "km"),
        ("3.5万公里", 35000, "km"),
        ("1億2000万円", 1.2e8, "円"),
        ("2억 5천만원", 2.5e8, "원"),
        ("120 тыс. км", 120000, "km"),
        ("£4,995 ono", 4995, "£"),
        ("£4,995 (o.n.o.)", 4995, "£"),
        ("ca. 120 m²", 120, "m2"),
        ("1,200 Sq. Ft.", 1200, "sqft"),
        ("17.3 km/kg", 17.3, "km/kg"),
        ("23.4 kmpl", 23.4, "km/l"),
        ("8.7 L / 100 km", 8.7, "l/100km"),
        ("61 years 03 months", 61.25, "year"),
        ("5 ft 6 in", 5.5, "ft"),
        ("築22年6ヶ月", 22.5, "year"),
        ("110 kW (150 PS)", 110, "kw"),
        ("£299 pcm", 299, "£/month"),
        ("£299 p/m", 299, "£/month"),
        ("299 € pro Monat", 299, "€/month"),
        ("1250:30", 1250.5, "h"),
        ("$1,200 per month", 1200, "$/month"),
        ("35%", 35, "%"),
        ("(121.4)", -121.4, ""),
        ("($1,200)", -1200, "$"),
        ("1,200.50-", -1200.5, ""),
        ("1200.-", 1200, ""),
    ],
)
def test_quantities(cell, value, unit):
    found, label = parse_number(cell)
    assert (found, next(meanings(label, False))[1].unit) == (value, unit)


@pytest.mark.parametrize(
    "cell",
    [
        "lots", "inf", "1e999", "10-20", "1,23", "1.2.3", "#DIV/0!", True, "2015-", "(-5)", "F-150",
        "04 TO 06", "8GB/512GB", "190Nm@ 2000rpm", "6-Speed A/T", "3.8L V6", "$5 km", "<1000", "5+",
        "1억 2,000", "2020-01-31", "2 x 4",
    ],
)  # fmt: skip
def test_not_quantities(cell):
    assert parse_number(cell) is None


def test_words_are_kept_apart_from_the_number():
    assert parse_number("2.0 Turbo") == (2, Label(words="turbo"))
    assert parse_number("築22年") == (22, Label("year", words="築"))
    assert parse_number("1.41M") == (1.41, Label(doubt="m"))
    assert parse_number(1.234, "comma") == (1.234, Label())
    assert not any(map(is_number, ["Q1", "1st Floor", "Price 2020", "x1", "Use l/100km", ""]))


@pytest.mark.parametrize(
    ("unit", "into", "factor"),
    [
        ("mi", "km", 1.609344),
        ("kw", "hp", 1.341022),
        ("m2", "sqft", 10.763910),
        ("tb", "gb", 1000),
        ("mi/h", "km/h", 1.609344),
        ("£/week", "£/month", 4.348214),
        ("eur", "€", 1),
        ("$", "cad", 1),
        ("cad", "$", None),
        ("€", "$", None),
        ("km", "kg", None),
        ("£/month", "£", None),
    ],
)
def test_conversions(unit, into, factor):
    assert conversion(unit, into) == pytest.approx(factor)


def test_the_words_are_those_of_the_installed_cldr():
    # In a process of its own, because Babel would cache the locales without what they inherit.
    printed = subprocess.check_output(
        [sys.executable, "-Xutf8", "-m", "scripts.cldr_words"], cwd=ROOT
    )
    assert printed == (ROOT / "src/carprice/cells/cldr.json").read_bytes()


@quick
@given(locales, st.integers(1, 10**10), st.booleans())
def test_money_reads_back_in_any_locale(locale, amount, is_local):
    local = cldr.get_territory_currencies(locale[3:])[0]
    code = local if is_local else sorted(cldr.list_currencies())[amount % 300]
    text = cldr.format_currency(amount, code, locale=locale)
    value, label = parse_number(text, mark_of(locale))
    assert value == amount
    # A few signs, such as Ft and KM, are first of all units.
    assert code in CURRENCIES.get(label.unit or label.doubt, [code]), text


@quick
@given(locales, st.integers(1, 999), st.integers(2, 7), st.sampled_from(["short", "long"]))
def test_scales_read_back_in_any_locale(locale, digits, zeros, length):
    amount = digits * 10**zeros
    text = cldr.format_compact_decimal(amount, format_type=length, locale=locale, fraction_digits=3)
    if amount < 10**10 and any(map(str.isdigit, text)):
        value, label = parse_number(text, mark_of(locale))
        found = [value * 10**power for power, _ in meanings(label, True)]
        assert pytest.approx(amount) in found, text


@quick
@given(
    locales,
    st.integers(3, 10**6),
    st.sampled_from(
        [("length-kilometer", "km"), ("area-square-meter", "m2"), ("mass-kilogram", "kg")]
    ),
)
def test_units_read_back_in_any_locale(locale, amount, unit):
    text = cldr_units.format_unit(amount, unit[0], "short", locale=locale)
    value, label = parse_number(text, mark_of(locale))
    assert (value, label.unit) == (amount, unit[1]), text


@quick
@given(st.integers(-(10**12), 10**12), st.sampled_from(["", ",", " ", "'"]), st.booleans())
def test_written_numbers_read_back(cents, group, swap):
    text = f"{cents / 100:,.2f} km".replace(",", group)
    text = text.translate(str.maketrans(".,", ",.")) if swap else text
    for spelling in (text, clean_text(text)):
        assert parse_number(spelling, "comma" if swap else "point") == (cents / 100, Label("km"))


@quick
@given(st.floats(-1e99, 1e99))
def test_printed_floats_read_back(number):
    assert parse_number(repr(number)) == (number, Label())
