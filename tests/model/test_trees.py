"""The leaf masks against their plain twin, LightGBM's own prediction."""

import lightgbm
import numpy as np
import pytest

from carprice.members.trees.masks import LeafMasks
from carprice.members.trees.runner import TreeRunner
from carprice.members.trees.splits import Splits

FOREST = {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}


def inputs(seed, rows=1500):
    """A number with gaps, one without, a flag, a few levels with gaps, and many levels."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([*rng.normal(size=(2, rows)), *rng.integers([2, 5, 60], size=(rows, 3)).T])
    x[:, [0, 3]] = np.where(rng.random((rows, 2)) < 0.1, np.nan, x[:, [0, 3]])
    return x.astype(np.float32)


def grown(x, **settings):
    filled = np.nan_to_num(x, nan=3)
    y = np.sin(filled * 2).sum(axis=1) + filled[:, 0] * filled[:, 2]
    usual = {"num_iterations": 12, "min_data_in_leaf": 2, "min_data_per_group": 2}
    rows = lightgbm.Dataset(x, y, categorical_feature=[3, 4])
    return lightgbm.train(usual | {"num_threads": 1, "verbose": -1} | settings, rows)


@pytest.fixture(scope="module")
def asked():
    """With gaps where training had none, new levels, infinities and zeros."""
    x, rng = inputs(1), np.random.default_rng(2)
    for odd in (np.nan, 0, 63, 64, 1000):
        x[rng.random(x.shape) < 0.03] = odd
    x[:4, :2] = [[np.inf, 0], [-np.inf, 0], [0, np.inf], [0, -np.inf]]
    return x


@pytest.mark.parametrize(
    "settings",
    [
        *({"num_leaves": leaves} for leaves in (2, 31, 32, 33, 64, 65, 128)),
        {"max_cat_to_onehot": 65},
        {"num_leaves": 100, "min_gain_to_split": 8, "learning_rate": 0.5},  # trees of all sizes
    ],
    ids=str,
)
def test_the_masks_give_the_bits_that_lightgbm_does(settings, asked):
    trees = grown(inputs(0), **settings)
    splits = Splits(trees.model_to_string())
    x, edges = asked.copy(), splits.edges(1) if 1 in splits.used else np.zeros(1)
    x[-len(edges) :, 1] = np.where(np.abs(edges) < 1e-30, 0, edges)  # on the thresholds themselves
    masks, plain = LeafMasks.of(splits), trees.predict(x, num_threads=1)
    assert masks.sums(x).tolist() == plain.tolist()
    assert np.concatenate([masks.sums(few) for few in np.split(x, 30)]).tolist() == plain.tolist()


@pytest.mark.parametrize(
    ("settings", "is_masked"),
    [
        ({}, True),
        (FOREST, True),
        (FOREST | {"num_leaves": 400}, False),
        ({"min_gain_to_split": 1e9}, False),  # one tree of one leaf
    ],
    ids=str,
)
def test_rows_have_the_same_bits_in_a_batch_of_any_size(settings, is_masked, asked):
    trees = grown(inputs(0), **settings)
    text, plain = trees.model_to_string(), trees.predict(asked, num_threads=1).tolist()
    assert (LeafMasks.of(Splits(text)) is not None) == is_masked
    run = TreeRunner(text, "boosting" in settings)
    for size in (0, 1, 3, 63, 64, 1500, 1):
        assert run.predict(asked[:size]).tolist() == plain[:size]
