"""Columns whose values have moved as a whole: in another unit, or in another mix of things.

Each number gets its *place* among the training rows, from -1/2 to 1/2, so that a file like them has
a mean place of 0. Older cars have more miles, so a shift is first put down to the other columns,
by a regression of the place on theirs. What is left is undone by a factor: the one by which the
numbers must be divided to have the mean place that the other columns expect.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.evaluation.drift.tally import is_new
from carprice.evaluation.drift.usual import Usual

MIN_ROWS, SIGMAS = 10, 4.0
MIN_SHIFT, MIN_LEVEL_SHIFT = 0.07, 0.25  # in mean place, and in one level's share of the rows
PLACE_SPREAD = 12**-0.5
MIN_FACTOR, MAX_FACTOR = 1.15, 1e7
TELLING_COLUMNS = 20
NEAR = 0.1  # how far from a known factor, in logs, an estimate may lie
FACTORS = {
    1.609344: "miles to kilometres",
    10.76391: "square metres to square feet",
    3.28084: "metres to feet",
    2.204623: "kilograms to pounds",
    2.54: "inches to centimetres",
    1.341022: "kilowatts to horsepower",
    12.0: "years to months",
    **{10.0**power: "" for power in (1, 2, 3, 6)},
}


class Shift(NamedTuple):
    """`is_mix` if the other columns account for it. Else the numbers may be `factor` too large."""

    field: Field
    message: str
    is_mix: bool
    factor: float | None = None


def find_shifts(sample: Table, usual: Usual) -> Iterator[Shift]:
    """At most one for each column. Dates move on by themselves, and texts are all different."""
    for field in usual.model.fields:
        column = sample.columns[field.name]
        rows = sample.take(~is_gap(column.values)[column.codes])
        find = {"number": _of_number, "category": _of_category}.get(field.kind)
        if find and len(rows) >= MIN_ROWS and (shift := find(field, rows, usual)):
            yield shift


def divided(table: Table, name: str, factor: float) -> Table:
    """The same rows, with one column's numbers divided by `factor`."""
    column = table.columns[name]
    return replace(
        table, columns=table.columns | {name: Column(column.values / factor, column.codes)}
    )


def _of_category(field: Field, rows: Table, usual: Usual) -> Shift | None:
    if usual.rows is None:
        return None
    column, before = rows.columns[field.name], usual.rows.columns[field.name]
    shares = np.bincount(column.codes, minlength=len(column.values)) / len(rows)
    weights = np.bincount(before.codes, usual.weights, len(before.values)) * ~is_gap(before.values)
    earlier = dict(
        zip(before.values.tolist(), (weights / (weights.sum() or 1)).tolist(), strict=True)
    )
    shares_before = np.array([earlier.get(value, np.nan) for value in column.values.tolist()])
    rises = np.nan_to_num(shares - shares_before)  # a new level is reported as such
    most = int(rises.argmax())
    if rises[most] < max(MIN_LEVEL_SHIFT, SIGMAS / 2 / math.sqrt(len(rows))):
        return None
    level, shown = field.show(column.values[most]), f"{shares[most]:.0%} of rows"
    return Shift(field, f"'{level}' is in {shown}, against {shares_before[most]:.0%} before", True)


def _of_number(field: Field, rows: Table, usual: Usual) -> Shift | None:
    def places(factor: float) -> Array:
        return _places(field.name, divided(rows, field.name, factor), usual)

    own = places(1)
    if abs(own.mean()) < MIN_SHIFT:
        return None
    numbers = rows.columns[field.name].cells()
    is_apart = is_new(usual.model, field, numbers).mean() > 0.5
    expected = np.zeros(len(rows)) if is_apart else _expected_places(field, rows, usual)
    rest, chance = (
        (own - expected).mean(),
        SIGMAS * math.sqrt(1 / len(rows) + 1 / (usual.total or math.inf)),
    )
    middle = f"the median is {field.show_roughly(float(np.median(numbers)))}"
    if usual.rows is not None:
        before, weights = _known(field.name, usual)
        median = np.quantile(before, 0.5, weights=weights, method="inverted_cdf")
        middle += f", against {field.show_roughly(float(median))} before"
    least = max(MIN_SHIFT, abs(own.mean()) / 2, chance * (own - expected).std())
    if rest * np.sign(own.mean()) >= least:
        factor = _root(lambda factor: (places(factor) - expected).mean())
        fits = is_new(usual.model, field, numbers / factor).mean() < 0.1
        if fits and abs(math.log(factor)) >= math.log(MIN_FACTOR):
            factor, words = _named(factor)
            return Shift(field, f"values are {words}; {middle}", False, factor)
    is_real = abs(own.mean()) > chance * PLACE_SPREAD
    return Shift(field, middle, True) if is_real and not is_apart else None


def _known(name: str, usual: Usual) -> tuple[Array, Array]:
    """The usual numbers in order, and their weights."""
    assert usual.rows is not None
    numbers = usual.rows.columns[name].cells()
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    return numbers[order], usual.weights[order]


def _places(name: str, table: Table, usual: Usual) -> Array:
    """(rows,), with 0 for a gap. With no rows to go by, a number's effect on price stands in."""
    model = usual.model
    if usual.rows is None:
        effects = model.predictor.whole.ridge_effects(table)[name]
        return effects * PLACE_SPREAD / (model.saved.facts[name].importance or math.inf)
    (before, weights), column = _known(name, usual), table.columns[name]
    if not len(before):
        return np.zeros(len(table))
    below = np.append(0, weights.cumsum()) / weights.sum()
    ends = (
        below[before.searchsorted(column.values)],
        below[before.searchsorted(column.values, "right")],
    )
    return np.where(np.isnan(column.values), 0, (sum(ends) - 1) / 2)[column.codes]


def _expected_places(field: Field, rows: Table, usual: Usual) -> Array:
    """What the other columns say each row's place should be, (rows,)."""
    if usual.rows is None:
        return np.zeros(len(rows))
    known = ~np.isnan(usual.rows.columns[field.name].cells())
    before, weights = usual.rows.take(known), usual.weights[known]
    target, fields = _places(field.name, before, usual), {f.name: f for f in usual.model.fields}
    told = [(np.ones(len(before)), np.ones(len(rows)))]
    for other in map(fields.__getitem__, usual.model.saved.ranked()[:TELLING_COLUMNS]):
        old, new = before.columns[other.name], rows.columns[other.name]
        if other == field or is_new(usual.model, other, new.values)[new.codes].mean() > 0.5:
            continue
        if other.kind == "number":
            told.append((_places(other.name, before, usual), _places(other.name, rows, usual)))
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


def _root(excess: Callable[[float], float]) -> float:
    """The factor at which `excess` changes sign, or 1 if there is none."""
    side, low = np.sign(excess(1)), 1.0
    far = [end for end in (MAX_FACTOR, 1 / MAX_FACTOR) if np.sign(excess(end)) != side]
    if not far:
        return 1.0
    high = far[0]
    while abs(math.log(high / low)) > 0.002:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if np.sign(excess(middle)) == side else (low, middle)
    return high


def _named(factor: float) -> tuple[float, str]:
    """The nearest known factor if one is near, or else this one, and the words for it."""
    back = {1 / known: " to ".join(name.split(" to ")[::-1]) for known, name in FACTORS.items()}
    names = FACTORS | back
    nearest = min(names, key=lambda known: abs(math.log(known / factor)))
    is_near = abs(math.log(nearest / factor)) < NEAR
    factor = nearest if is_near else float(f"{factor:.2g}")
    unit = f", the factor from {names[nearest]}" if is_near and names[nearest] else ""
    return factor, f"about {float(f'{factor:.3g}'):g} times the usual{unit}"
