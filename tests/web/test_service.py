import json
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, takewhile
from threading import Event

import msgspec
import pytest

from benchmarks.load import mixed_posts, requests_per_second, send
from carprice.app.service import serve
from carprice.app.service.bodies import MAX_BODY_BYTES, MAX_BRACKETS, MAX_CARS
from carprice.base.errors import InputError
from carprice.model import PriceModel

MANY = 20
CAR = {"make": "Birch", "model": "Bx1", "year": 2012, "mileage": 40_000, "colour": "red"}
ODD_CARS = [
    {},
    CAR | {"make": " BIRHC ", "year": "2031"},
    CAR | {"mileage": None, "colour": "a | b"},
    CAR | {"mileage": "12,500", "model": 300, "price": 9},
    {"Year": -1e99},
]


def quote(path, cars):
    return msgspec.to_builtins([*map(PriceModel.load(path).quote, cars)])


def wait_for(client, **wanted):
    deadline = time.monotonic() + 20
    while not wanted.items() <= (health := client.get("/health").json()).items():
        assert time.monotonic() < deadline, health
        time.sleep(0.02)


def test_a_car_has_one_quote_alone_and_in_lists_of_any_length(client, model_path, cars):
    many = ODD_CARS + cars.head(2 * MANY).to_dict("records")
    expected = quote(model_path, many)
    assert [client.post("/predict", json=car).json() for car in many] == expected
    for count in (0, 1, len(ODD_CARS), len(many)):
        assert client.post("/predict", json=many[:count]).json() == expected[:count]


def test_a_model_without_ranges_says_so_alone_and_in_a_list(connect, train, cars):
    path = train(cars.head(24))
    many = ODD_CARS * MANY
    with connect(path) as client:
        replies = client.post("/predict", json=many).json()
    assert replies == quote(path, many)
    assert replies[0]["price_low"] is None


def test_explain_is_the_models_explanation_with_comparables(client, model_path):
    reply = client.post("/explain", json=CAR).json()
    assert reply.pop("comparables_note") is None
    assert [row["values"]["make"] for row in reply.pop("comparables")] == ["birch"] * 5
    assert reply == msgspec.to_builtins(PriceModel.load(model_path).explain(CAR))


@pytest.mark.parametrize(
    ("car", "field", "cause"),
    [
        (b'{"year": NaN}', "year", "not a finite number"),
        (b'{"year": -Infinity}', "year", "not a finite number"),
        (b'{"year": 1e999}', "year", "not a finite number"),
        (b'{"year": 1%s}' % (b"0" * 400), "year", "too large"),
        (b'{"make": "birch", "year": "lots"}', "year", "give a number"),
        (b'{"year": true}', "year", "give a number"),
        (b'{"make": ["birch"]}', "make", "give one value"),
        (b'{"make": {"a": 1}}', "make", "give one value"),
        (b'{"make": "%s"}' % (b"x" * 100_001), "make", "shorten it"),
        (b'{"milage": 5}', "milage", "did you mean 'mileage'?"),
        (b'{"make": "\\ud800"}', "make", "lone surrogate"),
        (b'{"\\udfff": 1}', "?", "no field"),
        (b'{"year": 2010, "Year": 2011}', None, "given twice"),
        (b"null", None, "expected a JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_car_gets_the_same_refusal_everywhere(client, car, field, cause):
    alone = client.post("/predict", content=car)
    problem = alone.json()
    assert (alone.status_code, problem["field"], problem["index"]) == (422, field, None)
    assert cause in problem["detail"]
    assert client.post("/explain", content=car).json() == problem
    for index in (1, MANY):
        listed = client.post("/predict", content=b"[" + b"{}," * index + car + b"]").json()
        assert listed == problem | {"index": index, "detail": f"index {index}: {problem['detail']}"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid"),
        (b'{"year": 20', 400, "not valid"),
        (b'{"make": "\xff"}', 400, "UTF-8"),
        ('{"year": 2010}'.encode("utf-16"), 400, "UTF-8"),
        (b'{"year": %s}' % (b"9" * 5000), 400, "5000 digits"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b'{"a":' * 100_000, 400, "nested too deeply"),
        (json.dumps([{}] * (MAX_CARS + 1)).encode(), 413, f"{MAX_CARS:,} entries"),
        (json.dumps({"make": [[]] * MAX_BRACKETS}).encode(), 413, "lists and objects"),
        (b" " * (MAX_BODY_BYTES + 1), 413, f"{MAX_BODY_BYTES:,} bytes"),
    ],
    ids=lambda value: str(value[:20] if isinstance(value, bytes) else value),
)
def test_a_bad_body_is_refused_whether_whole_or_chunked(client, body, status, cause):
    for content in (body, iter([body[:5], body[5:]])):
        reply = client.post("/predict", content=content)
        assert reply.status_code == status
        assert cause in reply.json()["detail"]


def test_health_and_openapi_describe_this_model(client, model_path):
    assert client.get("/health").json()["model_sha256"] == PriceModel.load(model_path).sha256
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert set(schemas["Car"]["properties"]) == {*CAR, "price"}
    assert set(schemas["Quote"]["required"]) == set(client.post("/predict", json=CAR).json())
    assert client.get("/docs").status_code == 404


def test_a_long_list_does_not_hold_up_other_clients(client):
    unknown = [CAR | {"model": f"bx{number}"} for number in range(MAX_CARS)]
    body, waits = json.dumps(unknown), []
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(client.post, "/predict", content=body)
        while not long.done():
            waits.append(client.post("/predict", json=CAR).elapsed)
    assert len(long.result().json()) == MAX_CARS
    assert max(waits) < long.result().elapsed / 2


def test_mixed_load_gets_no_server_error(client, model_path):
    port, posts = client.base_url.port, mixed_posts(PriceModel.load(model_path))
    assert set(send(port, islice(posts, 300), seconds=20)) == {200, 400, 422}
    with pytest.raises(RuntimeError, match="expected only 200s"):
        requests_per_second(port, [b"{"], seconds=0.05)


def test_the_model_is_replaced_under_load_and_a_damaged_one_is_not(connect, train, cars):
    path, newer = train(cars), train(cars.assign(price=2 * cars["price"], doors=cars["year"] % 2))
    old, new, finished = quote(path, [CAR]), quote(newer, [CAR]), Event()
    posts = cycle([(route, json.dumps(CAR).encode()) for route in ("/predict", "/explain")])
    with connect(path) as client, ThreadPoolExecutor(1) as pool:
        posts = takewhile(lambda _: not finished.is_set(), posts)
        load = pool.submit(send, client.base_url.port, posts, seconds=60, clients=4)
        try:
            shutil.rmtree(path.parent)
            wait_for(client, model_is_current=False)
            assert client.post("/predict", json=[CAR]).json() == old

            shutil.copytree(newer.parent, path.parent)
            wait_for(client, model_is_current=True, model_sha256=PriceModel.load(newer).sha256)
            assert "doors" in client.get("/openapi.json").text
            assert "doors" in client.post("/explain", json=CAR).json()["comparables"][0]["values"]

            path.write_bytes(newer.read_bytes()[:500])
            wait_for(client, model_is_current=False)
            assert client.post("/predict", json=[CAR]).json() == new
        finally:
            finished.set()
        assert set(load.result()) == {200}


def test_failures_to_start_are_clear(model_path, tmp_path):
    with pytest.raises(InputError, match="train a model with `dvc repro`"):
        serve(tmp_path / "model.json", "127.0.0.1", 0, False)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for port in (busy.getsockname()[1], 70_000):
            with pytest.raises(InputError, match=f"port {port}: .*choose another --port"):
                serve(model_path, "127.0.0.1", port, False)
