"""In process, with made-up client addresses: nothing here opens a socket."""

import asyncio
import re
import shutil

import httpx
import pytest

from carprice.app.service import create_app
from carprice.model.comparables import FILE_NAME

ELSEWHERE = "192.0.2.7"


def ask(app, path, client="127.0.0.1", headers=None, car=None):
    async def request():
        transport = httpx.ASGITransport(app, client=(client, 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as http:
            method = "GET" if car is None else "POST"
            return await http.request(method, path, headers=headers, json=car)

    return asyncio.run(request())


@pytest.mark.parametrize(
    ("bound", "share", "client", "headers", "is_shown"),
    [
        ("127.0.0.1", False, "127.0.0.1", {}, True),
        ("::1", False, "::1", {"host": "[::1]:8000"}, True),
        ("localhost", False, "127.0.0.1", {"host": "LOCALHOST:8000"}, True),
        ("0.0.0.0", True, ELSEWHERE, {"host": "prices.example"}, True),
        ("0.0.0.0", False, "127.0.0.1", {}, False),
        ("127.0.0.1", False, ELSEWHERE, {}, False),
        ("127.0.0.1", False, "127.0.0.1", {"x-forwarded-for": "127.0.0.1"}, False),
        ("127.0.0.1", False, "127.0.0.1", {"forwarded": f"for={ELSEWHERE}"}, False),
        ("127.0.0.1", False, "127.0.0.1", {"host": "127.0.0.1.rebound.example"}, False),
        ("127.0.0.1", False, "127.0.0.1", {"host": "[oops"}, False),
    ],
)
def test_records_stay_on_this_machine(model_path, cars, bound, share, client, headers, is_shown):
    app = create_app(model_path, bound, share)
    evidence = ask(app, "/explain", client, headers, {}).json()
    assert bool(evidence["comparables"]) == is_shown
    assert ("--share-comparables" in (evidence["comparables_note"] or "")) != is_shown

    models = ask(app, "/suggest?field=model", client, headers, {"make": "birch"}).json()
    assert len(models) == (3 if is_shown else 12)

    page = ask(app, "/", client, headers).text
    example = dict(re.findall(r'data-field="(\w+)" value="(.*?)"', page))
    same = cars.query(f"mileage == {example['mileage']} and year == {example['year']}")
    assert same.empty != is_shown


@pytest.mark.parametrize("content", [None, b"not a table"])
def test_prices_are_served_without_readable_comparables(model_path, tmp_path, content):
    shutil.copy(model_path, tmp_path)
    if content:
        (tmp_path / FILE_NAME).write_bytes(content)
    evidence = ask(create_app(tmp_path / model_path.name), "/explain", car={}).json()
    assert evidence["predicted_price"] > 0
    assert "no readable comparables" in evidence["comparables_note"]
