"""From the whole model and its training rows to the pools that model.json keeps."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, compact
from carprice.base.packed import Packed
from carprice.base.progress import progress
from carprice.data.keys import unrepeated
from carprice.data.table import Table, sample
from carprice.data.twins import twin_keys
from carprice.model.unknown.pools import Pools
from carprice.model.whole import WholeModel
from carprice.training.unknown.basis import COARSE, FINE, Learned, Rows, group_sums, learn_bases
from carprice.training.unknown.blanks import learn_common_blanks
from carprice.training.unknown.kernel import learn_kernel
from carprice.training.unknown.pooling import pool_rows, typical_values
from carprice.training.unknown.settled import learn_settled

POOL_ROWS = 3
MAX_ROWS, MAX_POOLS, MAX_CELLS = 20_000, 4000, 700_000
FINE_FIELDS, STUDIED_FIELDS, MAX_BASIS = 12, 48, 400
FIRST_PRIOR, MIN_ROWS_TO_TUNE = 3.0, 50


class _Pooled(NamedTuple):
    counts: Packed
    means: Packed
    spreads: Packed


def learn_pools(model: WholeModel, table: Table, filled: Collection[str]) -> Pools | None:
    """None if the rows are too few to pool. Gaps in the `filled` columns are never unknown.

    They read only the model's ridge, and are whole once `with_typical_effects` has had them.
    """
    progress("Learning to price from a few fields")
    table, fields = _studied_rows(model, table), {field.name: field for field in model.fields}
    if len(table) < POOL_ROWS or not fields:
        return None
    logs, of_ridge = model.saved.spec.to_log(table.prices), model.ridge_effects(table)
    centre = float(logs.mean())
    shares = _shares(of_ridge, logs - centre)
    e, keys = _effects(of_ridge, of_ridge, shares, logs - centre), twin_keys(table)
    held = (keys % 5 == 0) & (len(table) >= MIN_ROWS_TO_TUNE)
    profiles = np.column_stack([logs - centre, e[:, :-1]])
    rows = Rows(profiles, np.unique(keys, return_inverse=True)[1], held)
    learned: list[Learned] = []
    for rank, name in enumerate(shares):
        if sum(one.values.shape[2] for one in learned) <= MAX_BASIS:
            detail = FINE if rank < FINE_FIELDS else COARSE
            learned += learn_bases(
                fields[name], table.columns[name], model.saved.spec, rows, detail
            )
    bases, widths = [one.basis for one in learned], [one.values.shape[2] for one in learned]
    x = np.dstack([*(one.values for one in learned), np.array([e] * 3)])
    del learned  # x is the largest array of all training, so it is held once
    means = Packed.of(x[1, :, : sum(widths)].mean(axis=0), "<f4")
    x[:, :, : sum(widths)] -= means.array
    whole, left_out, inner = x

    most = min(MAX_POOLS, MAX_CELLS // (whole.shape[1] + 2 * len(fields)))
    size = max(POOL_ROWS, -(-len(table) // most))
    first = [0.3 + 3 * shares[basis.column] / max(shares.values()) for basis in bases]
    precisions = Packed.of(np.repeat(first, widths), "<f4")
    moments = Packed.of(left_out.T @ left_out, "<f4")
    _, trial = _pool(inner[~held], precisions.array, size)
    pools = Pools(shares, bases, widths, centre, means, moments, precisions, FIRST_PRIOR, *trial)
    pools = learn_kernel(pools, inner[held])

    members, pooled = _pool(whole, pools.precisions.array, size)
    typical = {name: typical_values(column, members) for name, column in table.columns.items()}
    blanks, settles = learn_common_blanks(table, filled), learn_settled(table, shares)
    return replace(
        pools, typical=typical, common_blanks=blanks, settles=settles, **pooled._asdict()
    )


def with_typical_effects(pools: Pools, model: WholeModel, table: Table) -> Pools:
    """With what the final model makes of each pool's values. `table` is the pools' own."""
    lent, usual = pools.typical_rows(), model.ridge_effects(_studied_rows(model, table))
    logs = model.estimate(lent).logs - pools.centre
    effects = _effects(model.ridge_effects(lent), usual, pools.shares, logs)
    return replace(pools, typical_effects=Packed.of(effects.T))


def _studied_rows(model: WholeModel, table: Table) -> Table:
    table = sample(table, MAX_ROWS)
    table = table.take(unrepeated(table))
    return replace(table, columns={f.name: compact(table.columns[f.name]) for f in model.fields})


def _effects(
    of_ridge: dict[str, Array], usual: dict[str, Array], names: Collection[str], logs: Array
) -> Array:
    """e, (rows, names + 1): each effect less its `usual` mean, then what is left of `logs`."""
    studied = np.array([of_ridge[name] - usual[name].mean() for name in names])
    return np.vstack([studied, logs - studied.sum(axis=0)]).T


def _shares(effects: dict[str, Array], logs: Array) -> dict[str, float]:
    """The fields worth studying, most telling first, with their shares of the effects' spread."""
    sizes = {name: float(effect.std()) + 1e-9 for name, effect in effects.items()}
    telling = {n: sizes[n] + 0.2 * abs(np.mean(logs * e)) / sizes[n] for n, e in effects.items()}
    names = sorted(telling, key=lambda name: -telling[name])[:STUDIED_FIELDS]
    whole = math.fsum(sizes[name] for name in names)  # `sum` rounds otherwise from Python 3.12
    return {name: sizes[name] / whole for name in names}


def _pool(rows: Array, precisions: Array, size: int) -> tuple[Array, _Pooled]:
    """From [x, e] by row: each row's pool, and what is kept of the pools, cheapest first."""
    x, effects = np.hsplit(rows, [len(precisions)])
    members = pool_rows((x * precisions**0.5).astype(np.float32), min(size, len(rows)))
    prices = np.bincount(members, effects.sum(axis=1)) / np.bincount(members)
    members = np.argsort(np.argsort(prices, kind="stable"))[members]
    counts = np.bincount(members)
    means = group_sums(members, rows).T / counts
    inside = effects - means[len(precisions) :].T[members]
    spreads = np.sqrt(group_sums(members, inside**2).T / counts)
    return members, _Pooled(Packed.of(counts, "<u2"), Packed.of(means), Packed.of(spreads))
