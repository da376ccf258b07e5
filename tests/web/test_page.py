"""The page and the quote in Chromium, at phone width."""

import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from carprice.app.cli import main
from carprice.model import PriceModel

HOSTILE = "\"'><img/src=x/onerror=document.title=1>{{7*7}}" + "w" * 30


def visit(page, client, query=""):
    token = client.headers["authorization"].split()[1]
    page.goto(f"{client.base_url}/?token={token}&{query}")
    page.wait_for_function("() => !location.search.includes('token')")


def number(text):
    return float(re.sub(r"[^\d.-]", "", text.replace("−", "-")))


def test_a_car_is_priced_by_keyboard_from_an_empty_form(page, client, model_path):
    visit(page, client)
    inputs = page.locator("form input:visible").all()
    assert [i.get_attribute("name") for i in inputs][:3] == ["make", "model", "year"]
    assert not any(i.input_value() for i in inputs)
    expect(page.locator("#price")).to_have_count(0)

    page.get_by_label("Make").focus()
    page.keyboard.type("fir doug")
    expect(page.get_by_role("option")).to_have_text(["Douglas Fir"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    expect(page.get_by_role("option")).to_have_text([re.compile("^Dx")] * 3)
    page.keyboard.type("dx1")
    page.keyboard.press("Tab")
    page.keyboard.type("2012")
    page.keyboard.press("Enter")
    price = PriceModel.load(model_path).predict(
        {"make": "douglas fir", "model": "dx1", "year": 2012}
    )
    expect(page.locator("#price")).to_have_text(f"{float(f'{price:.3g}'):,.0f}")
    expect(page.locator("#price")).to_be_in_viewport()
    expect(page.locator("#title")).to_have_text("Douglas Fir Dx1")
    expect(page.locator("#curves figure").first).to_contain_text("Year")
    expect(page.locator("#similar tr")).to_have_text([re.compile("Douglas Fir Dx1")] * 5)
    *steps, total = map(number, page.locator("#reasons td:last-child").all_inner_texts())
    assert (len(steps), sum(steps)) == (4, total)


def test_the_address_holds_the_car_and_not_the_token(page, browser, client):
    visit(page, client, "make=Birch&year=2010")
    page.get_by_label("Asking price").fill("99,000")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("99,000 is above the range")
    price = page.locator("#price").inner_text()
    page.reload()
    expect(page.locator("#similar")).to_be_visible()
    assert "token" not in page.url
    with browser.new_page() as other:
        other.goto(page.url)
        expect(other.locator("#price")).to_have_text(price)
        expect(other.get_by_label("Asking price")).to_have_value("99,000")
        expect(other.locator("#similar")).to_have_count(0)


def test_another_make_flags_the_model_and_offers_its_own(page, client):
    visit(page, client, "make=Birch&model=Bx1&colour=red&year=2010")
    page.get_by_label("Make").focus()
    page.get_by_role("option", name="Cedar").click()
    model = page.get_by_label("Model")
    expect(model).to_have_accessible_description(re.compile("'Cedar' was never seen with"))
    model.focus()
    expect(page.get_by_role("option")).to_have_text([re.compile("^Cx")] * 3)


def test_warnings_and_errors_stand_beside_their_fields_and_in_view(page, client):
    visit(page, client, "make=Birhc")
    make = page.get_by_label("Make")
    expect(make).to_have_accessible_description(re.compile(r"nearest: 'Birch'"))
    page.set_viewport_size({"width": 360, "height": 300})
    year = page.get_by_label("Year", exact=True)
    year.fill("lots")
    page.get_by_role("button", name="Estimate").click()
    expect(year).to_have_accessible_description(re.compile("Year is 'lots'; give a number"))
    expect(year).to_be_focused()
    expect(page.locator("form .error")).to_be_in_viewport(ratio=1)
    expect(page.locator("#price")).to_have_count(0)

    page.route("**/?*", lambda route: route.abort())
    year.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")


def test_a_dropped_spreadsheet_comes_back_as_the_command_line_prices_it(
    page, client, model_path, cars, tmp_path, capfd
):
    text = cars.head(20).to_csv(index=False, sep=";")
    (tmp_path / "stock.csv").write_text(text)
    assert main(["predict", "--model", str(model_path), str(tmp_path / "stock.csv")]) == 0
    visit(page, client)
    carry = (
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'stock.csv')); return d }"
    )
    with page.expect_download() as download:
        page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(carry, text)})
    assert download.value.suggested_filename == "stock-priced.csv"
    assert download.value.path().read_text() == capfd.readouterr().out

    (tmp_path / "bad.csv").write_text("a,b\nx,y\n")
    page.set_input_files("[type=file]", tmp_path / "bad.csv")
    expect(page.locator("#upload")).to_contain_text("bad.csv has none of the model's fields")


def test_a_workbook_comes_back_as_one_and_other_sites_cannot_post_files(client, cars):
    cars.head(5).to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    sent = {"url": "/price-file?name=../../a b.xlsx", "content": book.getvalue()}
    assert client.post(**sent, headers={"content-type": "text/plain"}).status_code == 415
    reply = client.post(**sent, headers={"content-type": "application/octet-stream"})
    assert reply.headers["x-name"] == "a%20b-priced.xlsx"
    assert pd.read_excel(io.BytesIO(reply.content), engine="calamine").predicted_price.min() > 0


def test_a_quote_is_one_offline_page_like_the_print_view(page, client, model_path, tmp_path):
    words = ["make=Birch", "model=Bx1", "year=2012", "mileage=40000", "price=9000"]
    output = ["--model", str(model_path), "--output", str(tmp_path / "quote.html")]
    assert main(["quote", *words, *output]) == main(["quote", *words, *output]) == 0
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 720, "height": 1000})
    page.goto((tmp_path / "quote.html").as_uri())
    quoted = page.locator("body").inner_text()
    assert all(part in quoted for part in ("Birch Bx1", "below the range", "What if", "row "))
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1
    visit(page, client, "&".join(words))
    assert page.locator("#answer").inner_text() == quoted

    (tmp_path / "quote.html").write_text("my own page")
    assert main(["quote", *words, *output]) == 1


def test_a_wide_hostile_table_without_ranges_is_shown_as_text(page, connect, train, cars):
    frame = cars.head(24).rename(columns={"make": HOSTILE, "model": "__proto__", "year": "token"})
    frame[HOSTILE] = HOSTILE + frame[HOSTILE]
    random = np.random.default_rng(0)
    frame = frame.assign(**{f"extra{n}": random.integers(9, size=24) for n in range(14)})
    with connect(train(frame)) as client:
        visit(page, client)
        assert "script-src 'self'" in client.get("/").headers["content-security-policy"]
        page.locator("summary").click()
        page.locator("[data-field=token]").fill("2010")
        page.locator("[data-field*=onerror]").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(page.locator("#warnings")).to_contain_text(HOSTILE[:40])
        expect(page.locator("#advice")).to_contain_text("No range")
        expect(page.locator(".headline")).to_contain_text("2010")
        expect(page.locator("#similar")).to_contain_text(HOSTILE[:40])
        expect(page.locator("img")).to_have_count(0)

        folded = page.locator("details [data-field^=extra]").first
        folded.fill(HOSTILE)
        page.locator("summary").click()
        page.get_by_role("button", name="Estimate").click()
        expect(folded).to_be_focused()


def test_the_pages_files_have_their_own_types(client):
    types = [client.get(f"/static/page.{end}").headers["content-type"] for end in ("js", "css")]
    assert types == ["text/javascript; charset=utf-8", "text/css; charset=utf-8"]
    assert client.get("/static/page.html").status_code == 404
