"""Learn where prices are noisy. It weighs rows in a robust fit, and it shapes the ranges."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.data.table import Table, sample_rows
from carprice.features.design import Design, chunks
from carprice.features.spec import Spec
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.solve import System
from carprice.members.ridge.solver.terms import Penalty, Weighting

SAMPLE_ROWS = 30_000
MAX_SHARED_COLUMNS = 1000
# The log of one error is itself very noisy, so every block is shrunk hard.
PENALTIES = {"line": 100.0, "raw": 100.0, "gap": 30.0, "step": 30.0, "curve": 100.0, "levels": 60.0}
OUTLIER_SIGMAS = 4.0
MEDIAN_SIGMAS = 0.6745
TINY = 1e-9


def fit_noise(
    spec: Spec, grouping: Sequence[str], table: Table, errors: Array, steps: int = 0
) -> Array:
    """Weights for the intercept and the features' own columns that predict log |error|.

    Each of the `steps` of a gamma regression moves them from the typical error towards the mean
    one, which is larger where the tails are heavy.
    """
    spec, rows = replace(spec, crosses=[]), sample_rows(len(table), SAMPLE_ROWS)
    size = np.abs(errors[rows])
    logs = np.log(size + 0.2 * size.mean() + TINY)
    batches = Batches(Design(spec, table.take(rows)), grouping, MAX_SHARED_COLUMNS)
    penalties = {block.name: PENALTIES[block.family] for block in spec.blocks()}
    for block in spec.blocks():
        if block.family == "raw":
            penalties[block.name] *= batches.design.variable(block.name).var()
    penalty = Penalty.of(spec.blocks(), penalties)
    weights = System(batches, logs[:, None]).solve(penalty)[:, 0]
    for _ in range(steps):
        noise = log_noise(batches.design, weights)
        ratios = size / np.exp(noise) + TINY
        ratios = np.minimum(ratios, np.quantile(ratios, 0.99))
        working = noise + ratios / ratios.mean() - 1
        weights = System(batches, working[:, None]).solve(penalty)[:, 0]
    return weights


def log_noise(design: Design, weights: Array) -> Array:
    """What the weights from `fit_noise` predict, (rows,)."""
    return sum(design.own_sums(weights), np.full(design.height, weights[0]))


def learn_weighting(
    batches: Batches, grouping: Sequence[str], weights: Array, errors: Array
) -> Weighting:
    """From held-out errors, scaled to the noise alone: trust noisy rows and outliers less.

    Where prices are noisy, models also differ more from each other, so their penalty is eased.
    """
    design = batches.design
    noise = log_noise(design, fit_noise(design.spec, grouping, design.table, errors))
    noise -= noise.mean()
    weights = weights * np.exp(-noise)
    size = np.abs(errors) * np.sqrt(weights) + TINY
    sigma = max(np.median(size) / MEDIAN_SIGMAS, size.mean() / 2)
    weights *= np.minimum(1, OUTLIER_SIGMAS * sigma / size)

    sums, counts = np.zeros((2, batches.width + 1))
    for chunk in chunks(design.height):
        index = design.entries(chunk)[0]
        np.add.at(sums, index.ravel(), np.repeat(noise[chunk], index.shape[1]))
        np.add.at(counts, index.ravel(), 1.0)
    eased = np.where(batches.is_own, np.exp(-2 * sums / np.maximum(counts, 1)), 1.0)
    return Weighting(weights, eased[:-1])
