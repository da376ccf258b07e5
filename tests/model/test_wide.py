"""A very wide table loses only the columns that say nothing about the price."""

import numpy as np
import pandas as pd
import pytest

from carprice.base.params import FeatureParams
from carprice.estimators import PriceRegressor
from carprice.members.ridge.planning import sift
from carprice.members.ridge.planning.sift import idle_columns
from carprice.members.trees import inputs
from tables import typed


@pytest.fixture(autouse=True)
def narrow_limits(monkeypatch):
    monkeypatch.setattr(sift, "WIDE_COLUMNS", 30)


def wide(seed, small_effects=0.0, rows=1000):
    """n0 is a line, n1 a bowl, n2 shows only once they are known, and c0 has levels."""
    random = np.random.default_rng(seed)
    numbers, codes = random.normal(size=(rows, 80)).round(3), random.integers(4, size=(rows, 20))
    logs = 0.8 * numbers[:, 0] + 0.2 * numbers[:, 1] ** 2 + 0.03 * numbers[:, 2]
    logs += 0.2 * (codes[:, 0] == 1) + small_effects * numbers[:, 3:].sum(axis=1)
    levels = pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("c")
    frame = pd.DataFrame(numbers).add_prefix("n").join(levels)
    return frame, np.exp(9 + logs + random.normal(0, 0.1, rows))


@pytest.mark.parametrize("seed", range(3))
def test_the_columns_that_matter_stay(seed):
    frame, prices = wide(seed)
    idle = idle_columns(*typed(frame, prices), FeatureParams(directions={"n9": "up"}))
    assert not {"n0", "n1", "n2", "c0", "n9"} & {*idle}
    assert len(idle) > 90


@pytest.mark.parametrize("seed", range(3))
def test_many_small_effects_keep_every_column(seed):
    assert idle_columns(*typed(*wide(seed, small_effects=0.006)), FeatureParams()) == []


def test_a_list_of_columns_is_taken_as_given():
    frame, prices = wide(0)
    params = FeatureParams(numbers=[f"n{n}" for n in range(80)])
    assert idle_columns(*typed(frame, prices), params) == []


def test_the_model_prices_whole_rows_and_its_trees_read_the_strongest_inputs(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_INPUTS", 2)
    (frame, prices), (new, new_prices) = wide(0), wide(1)
    regressor = PriceRegressor(max_rounds=20).fit(frame, prices)
    assert len(regressor.model_.fields) < 10
    assert [entry.variable for entry in regressor.model_.saved.boosters["fine"].inputs] == [
        "n0",
        "n1",
    ]
    assert np.log(regressor.predict(new) / new_prices).std() < 0.14
