"""Synthetic markets for the audit to judge. Each is a frame with a column `price`."""

import numpy as np
import pandas as pd

from carprice.app.project.draft import draft
from carprice.app.project.recipes import RECIPES
from carprice.base.params import DataParams
from carprice.files.frames import from_frame
from tables import used_cars


def drafted(frame, **decided):
    """What `init` makes of the frame."""
    return draft(RECIPES["default"], DataParams("", "price", {}, **decided), from_frame(frame), {})


def left_out(frame):
    return {name for name, kind in drafted(frame).params.data.columns.items() if kind == "ignore"}


def noise(frame, size, seed=7):
    return np.random.default_rng(seed).lognormal(0, size, len(frame))


def pick(frame, values, seed=8):
    return np.random.default_rng(seed).choice(values, len(frame))


def cars(rows=600, seed=0):
    frame, prices = used_cars(rows, seed)
    return frame.assign(price=prices.round(-1))


def flats(rows=600, seed=0, noise=0.08, districts=0.3):
    random = np.random.default_rng(seed)
    area, district = random.uniform(30, 200, rows).round(1), random.integers(6, size=rows)
    rate = 4000 * np.exp(districts * (district - 2.5) / 1.7 + random.normal(0, noise, rows))
    rooms = (area / 30 + random.normal(0, 0.5, rows)).round().clip(1)
    columns = {"district": np.array(list("abcdef"))[district], "area": area, "rooms": rooms}
    return pd.DataFrame(columns | {"price": (area * rate).round(-3)})


def blocks(rows=3000, seed=0, noise=0.04):
    """Flats of 150 blocks, sold over two years. Those of one block have one of two sizes."""
    random = np.random.default_rng(seed)
    block, month = random.integers(150, size=rows), random.integers(24, size=rows)
    area, storey = (
        60 + block % 40 + 25 * random.integers(2, size=rows),
        random.integers(4, size=rows),
    )
    logs = 8.4 + random.normal(0, 0.15, 150)[block] + 0.02 * storey + 0.004 * month
    return pd.DataFrame(
        {
            "block": [f"B{n}" for n in block],
            "town": [f"T{n % 9}" for n in block],
            "built": 1970 + block * 7 % 45,
            "area": area,
            "storey": 2 + 3 * storey,
            "month": [f"{2020 + m // 12}-{m % 12 + 1:02}" for m in month],
            "price": (area * np.exp(logs + random.normal(0, noise, rows))).round(-3),
        }
    )
