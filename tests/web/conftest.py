import shutil
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from benchmarks.load import serving
from carprice.estimators import PriceRegressor
from carprice.model import PriceModel
from carprice.model.comparables import FILE_NAME, save_comparables

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="session")
def cars():
    """Synthetic: each of four makes has three models of its own."""
    random, rows = np.random.default_rng(0), 400
    make, line = random.integers(4, size=rows), random.integers(3, size=rows)
    makes = np.array(["Alder", "Birch", "Cedar", "Douglas Fir"])[make]
    year = random.integers(2000, 2020, rows)
    logs = 9 + 0.08 * (year - 2000) + 0.2 * make + 0.1 * line + random.normal(0, 0.05, rows)
    return pd.DataFrame(
        {
            "colour": random.choice(["red", "blue"], rows),
            "model": [f"{name[0]}x{number}" for name, number in zip(makes, line, strict=True)],
            "make": makes,
            "year": year,
            "mileage": random.integers(1000, 90_000, rows),
            "price": np.exp(logs).round(),
        }
    )


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Saves a model of a frame, with its comparables, in a new folder."""

    def fit(frame, trees="none"):
        path = tmp_path_factory.mktemp("model") / "model.json"
        PriceRegressor(trees=trees).fit(frame.drop(columns="price"), frame["price"]).save(path)
        model = PriceModel.load(path)
        save_comparables(path.with_name(FILE_NAME), model, model.read(frame))
        return path

    return fit


@pytest.fixture(scope="session")
def model_path(train, cars):
    return train(cars, trees="boosting")


@pytest.fixture(scope="session")
def connect():
    """A client of a real server on a loopback port."""

    @contextmanager
    def client_of(path):
        with serving(path) as (port, _, token):
            headers = {"authorization": f"token {token}"}
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=30
            ) as http:
                yield http

    return client_of


@pytest.fixture(scope="session")
def client(connect, model_path):
    with connect(model_path) as http:
        yield http


# Playwright holds an event loop while it lives, which would break asyncio.run in later modules.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        pytest.skip("browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)


@pytest.fixture
def page(browser):
    """At phone width. A script error, a CSP breach or an outside request fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    own = ("http://127.0.0.1:", "file:", "data:")
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    yield page
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    page.close()
    assert (faults, overflow) == ([], 0)
