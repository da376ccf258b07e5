"""Gather similar rows into pools, and describe each pool by typical values."""

import numpy as np

from carprice.base.columns import Array, Column, compact
from carprice.base.packed import Packed
from carprice.model.unknown.pools import TypicalValues

BLOCK_ROWS = 1000
FEW_NUMBERS = 40


def pool_rows(points: Array, size: int) -> Array:
    """Each row's pool, (rows,), from its place, (rows, dimensions). None has under `size` rows.

    The rows are halved along their main axis until a block is small. In it, the loneliest row
    takes its nearest free neighbours first, and the last few join the nearest pool.
    """
    pools, blocks, count = np.full(len(points), -1), [np.arange(len(points))], 0
    while blocks:
        rows = blocks.pop()
        block = points[rows] - points[rows].mean(axis=0)
        if len(rows) > max(BLOCK_ROWS, 2 * size):
            axis = np.linalg.eigh(block.T @ block)[1][:, -1:].ravel()
            blocks += np.array_split(rows[np.argsort(block @ axis, kind="stable")], 2)
            continue
        norms = (block**2).sum(axis=1)
        distances = norms + norms[:, None] - 2 * block @ block.T
        np.fill_diagonal(distances, -np.finfo(distances.dtype).max)  # a row is in its own pool
        taken, free = np.zeros(len(rows)), len(rows)
        for row in np.argsort(-np.partition(distances, size - 1)[:, size - 1]).tolist():
            if not taken[row] and free >= size:
                near = np.argpartition(distances[row] + taken, size - 1)[:size]
                taken[near], pools[rows[near]] = np.inf, count
                count, free = count + 1, free - size
        rest = taken == 0
        pools[rows[rest]] = pools[rows[np.where(rest, np.inf, distances[rest]).argmin(axis=1)]]
    return pools


def typical_values(column: Column, pools: Array) -> TypicalValues:
    """Each pool's commonest value or, where numbers are many, the mean if most rows have one."""
    if column.values.dtype == object or len(column.values) <= FEW_NUMBERS:
        pairs, counts = np.unique(pools * len(column.values) + column.codes, return_counts=True)
        pool, codes = np.divmod(pairs, len(column.values))
        order = np.lexsort((np.random.default_rng(0).random(len(pairs)) - counts, pool))
        typical = Column(column.values, codes[order][np.unique(pool[order], return_index=True)[1]])
    else:
        given = np.bincount(pools, ~np.isnan(column.cells()))
        means = np.bincount(pools, np.nan_to_num(column.cells())) / np.maximum(given, 1)
        means[2 * given < np.bincount(pools)] = np.nan
        typical = Column(np.array([float(f"{m:.6g}") for m in means]), np.arange(len(means)))
    typical = compact(typical)
    return TypicalValues(typical.values.tolist(), Packed.of(typical.codes, "<u2"))
