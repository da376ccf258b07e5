"""In process, with made-up client addresses: nothing here opens a socket."""

import asyncio
import shutil

import httpx
import pytest

from carprice.app.service import create_app
from carprice.model.comparables import FILE_NAME


def ask(app, path, headers=None, car=None):
    """From loopback and with no proxy header, as every visitor is behind nginx's defaults."""

    async def request():
        transport = httpx.ASGITransport(app, client=("127.0.0.1", 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as http:
            method = "GET" if car is None else "POST"
            return await http.request(method, path, headers=headers, json=car)

    return asyncio.run(request())


@pytest.mark.parametrize(
    ("share", "query", "header", "is_shown"),
    [
        (False, "", "", False),
        (False, "token=", "token ", False),
        (False, "token=wröng", "Bearer wrong", False),
        (False, "token={}", "", True),
        (False, "", "token {}", True),
        (False, "", "Bearer {}", True),
        (True, "", "", True),
    ],
)
def test_only_the_token_unlocks_records(model_path, share, query, header, is_shown):
    app = create_app(model_path, "127.0.0.1", share)
    token = app.state.access.token
    query, headers = query.format(token), {"authorization": header.format(token)}
    evidence = ask(app, f"/explain?{query}", headers, {}).json()
    assert bool(evidence["comparables"]) == is_shown
    assert ("--share-comparables" in (evidence["comparables_note"] or "")) != is_shown
    for route in ("/", "/quote"):
        page = ask(app, f"{route}?make=birch&{query}", headers).text
        assert ("Real prices of the most similar" in page) == is_shown
        assert token not in page
    models = ask(app, f"/suggest?field=model&{query}", headers, {"make": "birch"}).json()
    assert sorted(models) == ["Bx0", "Bx1", "Bx2"]


def test_each_start_has_a_token_of_its_own(model_path):
    one, other = (create_app(model_path, "::1").state.access for _ in range(2))
    assert one.address(80) == f"http://[::1]:80/?token={one.token}" != other.address(80)


@pytest.mark.parametrize("content", [None, b"not a table"])
def test_prices_are_served_without_readable_comparables(model_path, tmp_path, content):
    shutil.copy(model_path, tmp_path)
    if content:
        (tmp_path / FILE_NAME).write_bytes(content)
    app = create_app(tmp_path / model_path.name, share_comparables=True)
    evidence = ask(app, "/explain", car={}).json()
    assert evidence["predicted_price"] > 0
    assert "no readable comparables" in evidence["comparables_note"]
