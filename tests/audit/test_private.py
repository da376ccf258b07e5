import pytest

from carprice.cells.private import scrub
from carprice.estimators import PriceRegressor
from markets import cars, drafted, left_out, pick

CARS = cars()
SELLER = pick(CARS, range(120))
MAKE = CARS.make.str[4:].astype(int)


@pytest.mark.parametrize(
    "private",
    [
        *("ann.lee+cars@mail.example.co.uk", "jörg@bücher.example", "ann (at) example (dot) com"),
        *("020 7946 0123", "07700900123", "+44 (0)20 7946 0123", "0044 20 7946 0123"),
        *("(202) 555-0123", "202-555-0123", "1.202.555.0123", "+12025550123", "2025550123"),
        *("06 39 98 12 34", "06.39.98.12.34", "030/23125123", "0300-1234567", "090-1234-5678"),
        *("98765 43210", "138 0013 8123", "8 (912) 345-67-89", "(11) 91234-5678", "612 345 678"),
        *("9123 4567", "\uff10\uff19\uff10-1234-5678"),
    ],
)
def test_addresses_and_numbers_are_taken_out(private):
    assert scrub(f"2015, 5 doors: {private}, ask").split() == ["2015,", "5", "doors:", ",", "ask"]
    assert scrub(f"联系{private}谢谢").split() == ["联系", "谢谢"]


def test_a_word_such_as_call_marks_a_short_number_and_a_name():
    assert scrub("Tel. 555-0123").split() == ["Tel."]
    assert scrub("Call Ann Lee on 020 7946 0123").split() == ["Call", "on"]


@pytest.mark.parametrize(
    "text",
    [
        *("190Nm@ 2000rpm", "12.7@ 2,700(kgm@ rpm)", "250Nm@1500-2500rpm", "11.4@4000.rpm"),
        *("serviced 01.02.2024 12:30", "2024-03-01 09:15", "2015-2018 2019", "1 250 000 km"),
        *("was 450 000 000", "B1502CBA-EJ0436X", "WVWZZZ1JZ3W386752", "90915-10003", "205/55 R16"),
        *("part no. 0 986 452 041", "OEM 0986452041", "EAN 4006381333931", "0526301100"),
        *("1.36739612776859", "Call Of Duty"),
    ],
)
def test_other_figures_stay(text):
    assert scrub(text) == text


def named(first, last, form="{} {}"):
    first, last = first.split(), last.split()
    return [form.format(first[n % len(first)], last[n // len(first) % len(last)]) for n in SELLER]


FAMILIES = "Abara Birtles Cawood Dunmow Eckley Farrant Gadsby Hurrell Inskip Jessop"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("x", [f"seller{n}@example.com" for n in SELLER]),
        ("x", [f"020 7946 0{n:03}" for n in SELLER]),
        ("x", [f"+1202555{n:04}" for n in SELLER]),
        ("x", 9_876_500_001 + 37 * SELLER),
        ("Telefon", 91_230_001 + SELLER),
        ("name", named("Mary John Priya Ahmed Oluwaseun Tamsin", FAMILIES)),
        ("x", named("Jürgen Heike Ottmar", FAMILIES, "{1}, {0}")),
        ("x", named("A B C D", FAMILIES, "{}. {}")),
        ("Продавец", named("Иван Ольга Глеб", "Котов Лис Жук")),
        ("x", named("王 李 张 刘", "伟 芳 秀英 建国", "{}{}")),
        ("sellerName", named("Tamsin Ottmar Ludo Wren", FAMILIES)),
        ("Surname", named("a", FAMILIES, "{1}")),
    ],
)
def test_columns_about_people_are_left_out(header, cells):
    assert len(left_out(CARS.assign(**{header: cells}))) == 1


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (
            "x",
            MAKE.map(
                dict(
                    enumerate(["Aston Martin", "Ralph Lauren", "Tom Ford", "Giulia", "Leon", "Zoe"])
                )
            ),
        ),
        ("Designer", named("Mary John Paul", FAMILIES)),
        ("dealer", named("Mary John Paul", FAMILIES)),
        ("seller", named("Mary John Paul", FAMILIES, "{} {} Motors")),
        ("owner", pick(CARS, ["First Owner", "Second Owner", "Third Owner"])),
        ("colour", named("Rose Amber Midnight", "Red Gold Blue")),
        ("mobile", pick(CARS, ["yes", "no"])),
    ],
)
def test_look_alikes_stay(header, cells):
    assert left_out(CARS.assign(**{header: cells})) == set()


@pytest.mark.parametrize(("header", "effect"), [("Part No", 1), ("x", 1.05**SELLER)])
def test_part_numbers_keep_their_digits(header, effect):
    codes = [f"202-555-{n:04}" for n in SELLER]
    found = drafted(CARS.assign(**{header: codes}, price=CARS.price * effect))
    (name,) = found.params.data.keep_private
    assert "202-555-0003" in found.cleaned.table.columns[name].values


def test_the_estimators_audit_too_and_price_private_text_alike():
    notes = [
        f"{'sunroof' if n % 2 else 'dented'}, ring 020 7946 0{n:03} or s{n}@example.com"
        for n in SELLER
    ]
    frame = CARS.assign(notes=notes)
    prices = frame.pop("price") * (1 + SELLER % 2)
    frame["rate"], prices[::50] = prices / 48, 1
    regressor = PriceRegressor(trees="none", features={"crosses": []}).fit(frame, prices)
    assert regressor.placeholders_ == list(range(0, 600, 50))
    assert regressor.decisions_[-1].kind == "ignore"
    levels = " ".join(regressor.model_.saved.spec.labels())
    assert ("sunroof" in levels, "7946" in levels, "example" in levels) == (True, False, False)
    others = frame.assign(notes=frame.notes.str.replace("7946", "1234").str.replace("@", "x@"))
    assert regressor.predict(others).tolist() == regressor.predict(frame).tolist()
