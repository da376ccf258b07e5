"""Prediction through Python, the command line and HTTP, beside the peers."""

import json
import multiprocessing
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.accuracy import fitted
from benchmarks.load import requests_per_second, serving
from benchmarks.measure import heading, row, run, seconds_of
from benchmarks.peers import PEERS, Predict
from benchmarks.synthetic import generate
from benchmarks.tasks import TASKS, tidy
from carprice.estimators import PriceRegressor
from carprice.model import PriceModel

TASK = "msrp_new_spec"
MODELS = {"ridge alone": "none", "blend": "boosting"}
FRAME_ROWS = 100_000
PASSES = 5
THREE = ["make", "model", "year"]
RIVALS, SHORT = ("lightgbm", "catboost"), "blend, three fields"


def _peer(name: str, train: pd.DataFrame) -> Predict:
    return PEERS[name](train.drop(columns="price"), np.log1p(train.price))


def _records(test: pd.DataFrame) -> list[dict[str, Any]]:
    """Distinct cars, as JSON would bring them."""
    records: list[dict[str, Any]] = json.loads(
        test.drop(columns="price").drop_duplicates().to_json(orient="records")
    )
    return records


def _one_by_peer(predict: Predict, like: pd.DataFrame, car: dict[str, Any]) -> float:
    frame = pd.DataFrame([car])
    if None in car.values():  # a lone gap has no type of its own
        frame = frame.astype({name: like[name].dtype for name in car if car[name] is None})
    return float(np.expm1(predict(frame)[0]))


def _each(price: Callable[[dict[str, Any]], float], cars: list[dict[str, Any]]) -> float:
    """Milliseconds a car, over one pass, so that no car is seen twice."""
    price(cars[0])
    return 1000 * seconds_of(lambda: [price(car) for car in cars[1:]]) / (len(cars) - 1)


def _best_in_turns(timings: dict[str, Callable[[], float]]) -> dict[str, float]:
    """The least of each timing. They take turns, so that a busy spell slows all alike."""
    passes = [{name: timing() for name, timing in timings.items()} for _ in range(PASSES)]
    return {name: min(found[name] for found in passes) for name in timings}


def python(scratch: Path) -> None:
    heading("Prediction in Python", "Work", "Model", "Speed", "Ratio")
    train, test = TASKS[TASK]()
    _one_car(train, test)
    _frame(len(train))


def _one_car(train: pd.DataFrame, test: pd.DataFrame) -> None:
    def afresh(trees: str, cars: list[dict[str, Any]]) -> float:
        return _each(PriceModel(fitted(TASK, trees)[0].model_.content).predict, cars)

    cars = _records(test)
    timings: dict[str, Callable[[], float]] = {}
    for name in RIVALS:
        timings[name] = partial(_each, partial(_one_by_peer, _peer(name, train), train), cars[:300])
    timings |= {name: partial(afresh, trees, cars) for name, trees in MODELS.items()}
    timings[SHORT] = partial(afresh, MODELS["blend"], _records(test[[*THREE, "price"]]))
    best = _best_in_turns(timings)
    fastest = min(best[name] for name in RIVALS)
    for name, milliseconds in best.items():
        ratio = "" if name in RIVALS else f"{fastest / milliseconds:.0f}× the fastest"
        row("One car from a dict", name, f"{milliseconds:.3f} ms", ratio)


def _frame(training_rows: int) -> None:
    table = tidy(generate(FRAME_ROWS + training_rows, seed=1), "msrp")
    train, frame = table.iloc[:training_rows], table.iloc[training_rows:].drop(columns="price")
    predicts = {name: _peer(name, train) for name in RIVALS}
    for name, trees in MODELS.items():
        predicts[name] = (
            PriceRegressor(trees=trees).fit(train.drop(columns="price"), train.price).predict
        )
    predicts[SHORT] = lambda rows: predicts["blend"](rows[THREE])
    best = _best_in_turns({n: partial(seconds_of, partial(p, frame)) for n, p in predicts.items()})
    against = dict.fromkeys(MODELS, "catboost") | {SHORT: "blend"}
    for name, seconds in best.items():
        ratio = f"{best[against[name]] / seconds:.2f}× {against[name]}" if name in against else ""
        row("A frame of 100,000 synthetic cars", name, f"{FRAME_ROWS / seconds:,.0f} rows/s", ratio)


def command_line(scratch: Path) -> None:
    heading("Whole processes", "Command", "Cost")
    car = _records(TASKS[TASK]()[1])[0]
    words = [f"{key}={value}" for key, value in car.items() if value is not None]
    row(
        "importing scikit-learn",
        run([sys.executable, "-c", "import sklearn.linear_model"], scratch, 5),
    )
    row("`carprice --help`", run(["carprice", "--help"], scratch, 5))
    for name, trees in MODELS.items():
        fitted(TASK, trees)[0].save(scratch / "model.json")
        cost = run(["carprice", "predict", "--model", "model.json", *words], scratch, 5)
        row(f"`carprice predict`, one car, {name}", cost)


def http(scratch: Path) -> None:
    heading("`POST /predict`, 32 clients on loopback", "Server", "Requests a second", "Ratio")
    bodies = [json.dumps(car).encode() for car in _records(TASKS[TASK]()[1])]
    spawn = multiprocessing.get_context("spawn")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ready = spawn.Event()
        server = spawn.Process(target=_serve_peer, args=(listener, ready), daemon=True)
        server.start()
        ready.wait(120)
        peer = requests_per_second(listener.getsockname()[1], bodies)
        server.kill()
    row("FastAPI around LightGBM", f"{peer:,.0f}", "")
    for name, trees in MODELS.items():
        fitted(TASK, trees)[0].save(scratch / "model.json")
        with serving(scratch / "model.json") as (port, *_):
            speed = requests_per_second(port, bodies)
        row(f"`carprice serve`, {name}", f"{speed:,.0f}", f"{speed / peer:.1f}×")


def _serve_peer(listener: socket.socket, ready: Any) -> None:
    import uvicorn
    from fastapi import FastAPI

    train, app = TASKS[TASK]()[0], FastAPI()
    predict = _peer("lightgbm", train)

    @app.post("/predict")
    async def price(car: dict[str, Any]) -> dict[str, float]:
        return {"predicted_price": _one_by_peer(predict, train, car)}

    ready.set()
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
