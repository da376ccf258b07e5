import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from carprice.app.service.form import SUGGESTIONS, Form
from carprice.base.columns import encode
from carprice.data.table import Table
from carprice.model import PriceModel

HOSTILE = "\"'><img/src=x/onerror=document.title=1>{{7*7}}" + "w" * 30


def visit(page, client):
    page.goto(str(client.base_url))
    expect(page.locator("#result")).to_be_visible()


def typed_car(page):
    return {i.get_attribute("data-field"): i.input_value() for i in page.locator("input").all()}


def test_the_example_is_priced_and_explained_on_arrival(page, client):
    visit(page, client)
    car = typed_car(page)
    assert list(car)[:3] == ["year", "make", "model"]
    quote = client.post("/predict", json=car).json()
    assert quote["notes"] == []
    expect(page.locator("#price")).to_have_text(f"{quote['predicted_price']:,.0f}")
    expect(page.locator("#range")).to_contain_text(f"90% range: {quote['price_low']:,.0f} to")
    expect(page.locator("#reasons .bar")).to_have_count(len(car))
    expect(page.locator("#comparables tr")).to_have_count(5)


def test_a_car_is_priced_by_keyboard_with_suggestions_that_narrow(page, client):
    visit(page, client)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "clear":
            break
    page.keyboard.press("Enter")
    page.keyboard.type("2031")
    page.keyboard.press("Tab")
    page.keyboard.type("Douglas Fir")
    page.keyboard.press("Tab")
    options = page.locator("[data-field=model] + datalist option")
    expect(options).to_have_text([re.compile("^dx")] * 3)
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("year 2031 is outside the training range")
    expect(page.locator("#price")).to_be_in_viewport()
    expect(page.locator("#assumed")).to_contain_text("Mileage")
    expect(page.locator("#comparables tr").first).to_contain_text(re.compile(r"row \d+"))


def test_an_error_is_shown_by_its_field_and_no_price_beside_it(page, client):
    visit(page, client)
    year = page.get_by_label("Year")
    year.fill("lots")
    page.get_by_role("button", name="Estimate").click()
    expect(year).to_have_accessible_description(re.compile("year is 'lots'; give a number"))
    expect(year).to_be_focused()
    expect(page.locator("#result")).to_be_hidden()
    page.get_by_role("button", name="Example").click()
    expect(page.locator("#result")).to_be_visible()
    expect(year).to_have_accessible_description("")

    page.route("**/explain", lambda route: route.abort())
    year.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")


def test_a_wide_hostile_table_without_ranges_is_shown_as_text(page, connect, train, cars):
    frame = cars.head(24).rename(columns={"make": HOSTILE, "model": "__proto__", "year": "append"})
    frame[HOSTILE] = HOSTILE + frame[HOSTILE]
    random = np.random.default_rng(0)
    frame = frame.assign(**{f"extra{n}": random.integers(9, size=24) for n in range(14)})
    with connect(train(frame)) as client:
        visit(page, client)
        assert "script-src 'self'" in client.get("/").headers["content-security-policy"]
        assert typed_car(page)[HOSTILE].startswith(HOSTILE)
        expect(page.locator("#notes li")).to_have_text([re.compile("^no range")])
        expect(page.locator("#range")).to_be_empty()

        page.locator("summary").click()
        page.locator("[data-field*=onerror]").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(page.locator("#notes")).to_contain_text(f"{HOSTILE} '{HOSTILE[:40]}")
        expect(page.locator("#comparables")).to_contain_text(HOSTILE)
        expect(page.locator("img")).to_have_count(0)

        folded = page.locator("details [data-field^=extra]").first
        folded.fill(HOSTILE)
        page.locator("form summary").click()
        page.get_by_role("button", name="Estimate").click()
        expect(folded).to_be_focused()


def test_suggestions_among_fifty_thousand_levels_are_few_and_fitting(model_path):
    model, numbers = PriceModel.load(model_path), np.arange(100_000) // 2
    rows = model.read(pd.DataFrame({"year": np.full(len(numbers), 2010)}))
    named = {
        "make": encode([f"make{n % 500}" for n in numbers]),
        "model": encode([f"model{n}" for n in numbers]),
    }
    form = Form(model, Table(rows.columns | named, rows.row_numbers, numbers + 1.0))
    found = form.suggest("model", model.read({"make": "make7"}).record())
    assert [int(name.removeprefix("model")) % 500 for name in found] == [7] * SUGGESTIONS
    assert form.suggest("model", model.read({"model": "L49999"}).record()) == ["model49999"]
    assert (
        form.suggest("year", model.read({}).record())
        == form.suggest("nope", model.read({}).record())
        == []
    )
