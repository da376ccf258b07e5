"""A number's *place* among the training rows, from -1/2 to 1/2. Rows like them average 0.

That average must be exact, as an alarm rests on it. So it never comes from the pools' typical rows,
whose means and commonest values are narrower than the rows that they stand for.
"""

import math

import numpy as np

from carprice.base.columns import Array, Column
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.evaluation.drift.usual import Usual, is_new
from carprice.model.unknown.basis import Ramps

PLACE_SPREAD = 12**-0.5
TELLING_COLUMNS = 20


def places(name: str, table: Table, usual: Usual) -> Array:
    """Each row's place in one column, (rows,).

    It is a rank among the comparables, or else is read from the pools' ramps. Without either, the
    number's effect on price stands in.
    """
    column, saved = table.columns[name], usual.model.saved
    if usual.are_real:
        return _ranks(column.values, usual.numbers(name))[column.codes]
    if pools := saved.pools:
        means = np.split(pools.basis_means.array, np.cumsum(pools.widths))
        for basis, own_means in zip(pools.bases, means, strict=False):
            if isinstance(basis, Ramps) and basis.column == name:
                return _ranks_on_ramps(column.values, basis, own_means)[column.codes]
    return usual.effects(table, name) * PLACE_SPREAD / (saved.facts[name].importance or math.inf)


def _ranks(values: Array, ordered: Array) -> Array:
    """Ties share their middle rank, and a gap gets 0."""
    ends = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return np.where(np.isnan(values), 0, (ends - len(ordered)) / (2 * len(ordered) or 1))


def _ranks_on_ramps(values: Array, ramps: Ramps, means: Array) -> Array:
    """A ramp's mean is the share of training rows above it, which gives the share at each knot.

    From one knot to the next, the rank rises by half the share of each.
    """
    count, sign = len(ramps.knots) - 1, ramps.direction or 1
    shares = -np.diff([1, *(sign * means[:count]), 0])
    ranks: Array = sign * (ramps.read(values) - means)[:, :count] @ (shares[:-1] + shares[1:]) / 2
    return ranks


def expected_places(field: Field, rows: Table, usual: Usual) -> Array:
    """What the other columns say each row's place should be, (rows,), by a regression."""
    if usual.rows is None:
        return np.zeros(len(rows))
    known = ~np.isnan(usual.rows.columns[field.name].cells())
    before, weights = usual.rows.take(known), usual.weights[known]

    def centred(name: str) -> Array:
        found = places(name, before, usual)
        moved: Array = found - found @ weights / (weights.sum() or 1)
        return moved

    target, fields = centred(field.name), {f.name: f for f in usual.model.fields}
    told = [(np.ones(len(before)), np.ones(len(rows)))]
    for other in map(fields.__getitem__, usual.model.saved.ranked()[:TELLING_COLUMNS]):
        old, new = before.columns[other.name], rows.columns[other.name]
        if other == field or is_new(usual.model, other, new.values)[new.codes].mean() > 0.5:
            continue
        if other.kind == "number":
            told.append((centred(other.name), places(other.name, rows, usual)))
        elif not other.is_numeric:
            told.append(_level_means(old, new, target))
    x, x_new = (np.column_stack(side) for side in zip(*told, strict=True))
    weighted = x.T * weights
    slopes = np.linalg.solve(weighted @ x + np.eye(len(told)), weighted @ target)
    return np.asarray(np.clip(x_new @ slopes, -0.49, 0.49))


def _level_means(old: Column, new: Column, target: Array) -> tuple[Array, Array]:
    """The mean target of each row's level, drawn towards 0. An old row is left out of its own."""
    sums = np.bincount(old.codes, target, len(old.values))
    counts = np.bincount(old.codes, minlength=len(old.values))
    means = dict(zip(old.values.tolist(), (sums / (counts + 2)).tolist(), strict=True))
    found = np.array([means.get(value, 0.0) for value in new.values.tolist()])
    return (sums[old.codes] - target) / (counts[old.codes] + 1), found[new.codes]
