"""Synthetic tables in the shapes that make time or memory blow up."""

from itertools import product
from string import ascii_lowercase

import numpy as np
import pandas as pd

NOISE = 0.1


def wide(rows: int = 5000) -> pd.DataFrame:
    """700 numbers and 300 categories, of which 15 matter."""
    random = np.random.default_rng(0)
    numbers, codes = random.normal(size=(rows, 700)).round(3), random.integers(6, size=(rows, 300))
    logs = 0.15 * numbers[:, :10].sum(axis=1) + 0.1 * (numbers[:, :2] ** 2).sum(axis=1)
    logs += sum(random.normal(0, 0.15, 6)[column] for column in codes.T[:5])
    levels = pd.DataFrame(np.array(list("abcdef"))[codes]).add_prefix("c")
    return _priced(pd.DataFrame(numbers).add_prefix("n").join(levels), logs)


def dense(rows: int = 5000) -> pd.DataFrame:
    """800 correlated numbers and 200 categories, which all matter a little."""
    random = np.random.default_rng(0)
    shared = random.normal(size=(rows, 20)) @ random.normal(0, 0.15, (20, 800))
    numbers, codes = shared + random.normal(size=shared.shape), random.integers(4, size=(rows, 200))
    logs = numbers @ random.normal(0, 0.012, 800)
    logs += sum(random.normal(0, 0.02, 4)[column] for column in codes.T)
    levels = pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("c")
    return _priced(pd.DataFrame(numbers.round(2)).add_prefix("n").join(levels), logs)


def houses(rows: int = 1_000_000) -> pd.DataFrame:
    """Prices with peaks and hollows on a map, which trees follow and a ridge does not."""
    random = np.random.default_rng(0)
    (north, east), area = random.normal(size=(2, rows)), random.lognormal(4.5, 0.4, rows).round()
    age, town = random.integers([90, 300], size=(rows, 2)).T
    logs = 0.8 * np.log(area) + random.normal(0, 0.2, 300)[town] - 0.003 * age
    for height, y, x in random.normal(size=(30, 3)):
        logs += 0.3 * height * np.exp(-((north - y) ** 2 + (east - x) ** 2) / 0.15)
    columns = {"north": north.round(4), "east": east.round(4), "area": area, "age": age}
    return _priced(pd.DataFrame(columns | {"town": [f"t{number}x" for number in town]}), logs)


def distinct(rows: int = 1_000_000) -> pd.DataFrame:
    """A title of its own for each row, and 20,000 sellers that cut across 8,000 areas."""
    random = np.random.default_rng(0)
    seller, area = random.integers(20_000, size=rows), random.integers(8000, size=rows)
    age, chosen = random.uniform(0, 10, rows).round(2), random.zipf(1.3, (rows, 4)) % 5000
    logs = random.normal(0, 0.3, 20_000)[seller] + random.normal(0, 0.3, 8000)[area] - 0.08 * age
    logs += random.normal(0, 0.05, 5000)[chosen].sum(axis=1)
    words = np.array(["word" + "".join(end) for end in product(ascii_lowercase, repeat=3)])
    columns = {
        "seller": [f"s{number}x" for number in seller],
        "area": [f"a{number}x" for number in area],
        "age": age,
        "title": [
            f"{' '.join(title)} ref{row}" for row, title in enumerate(words[chosen].tolist())
        ],
    }
    return _priced(pd.DataFrame(columns), logs)


def _priced(inputs: pd.DataFrame, logs: np.ndarray) -> pd.DataFrame:
    noise = np.random.default_rng(1).normal(0, NOISE, len(logs))
    return inputs.assign(price=np.exp(9 + logs + noise).round())
