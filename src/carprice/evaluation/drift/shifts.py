"""Columns whose values have moved as a whole: in another unit, or in another mix of things.

Each number gets its *place* among the training rows, from -1/2 to 1/2, so that a file like them has
a mean place of 0. Older cars have more miles, so a shift is first put down to the other columns,
by a regression of the place on theirs. What is left is undone by a factor: the one by which the
numbers must be divided to have the mean place that the other columns expect.
"""

import math
from collections.abc import Callable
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
TELLING_COLUMNS, PASSES = 20, 4
NEAR = 0.1  # how far from a known factor, in logs, an estimate may lie
FACTORS = {
    1.609344: "miles to kilometres",
    10.76391: "square metres to square feet",
    3.28084: "metres to feet",
    2.204623: "kilograms to pounds",
    2.54: "inches to centimetres",
    1.341022: "kilowatts to horsepower",
    **{10.0**power: "" for power in (1, 2, 3, 6)},
}


class Shift(NamedTuple):
    """`is_mix` if the other columns account for it. Else the numbers may be `factor` too large."""

    field: Field
    message: str
    is_mix: bool
    factor: float | None = None


def find_shifts(sample: Table, usual: Usual) -> list[Shift]:
    """At most one for each column. Dates move on by themselves, and texts are all different.

    A column in another unit misleads about the others, so each is judged again with those undone.
    """
    shifts: dict[str, Shift | None] = {}
    for _ in range(PASSES):
        before = _factors(shifts)
        for field in usual.model.fields:
            column = sample.columns[field.name]
            rows = sample.take(~is_gap(column.values)[column.codes])
            for name, factor in _factors(shifts).items():
                rows = rows if name == field.name else divided(rows, name, factor)
            find = {"number": _of_number, "category": _of_category}.get(field.kind)
            shifts[field.name] = (
                find(field, rows, usual) if find and len(rows) >= MIN_ROWS else None
            )
        if _factors(shifts) == before:
            break
    return list(filter(None, shifts.values()))


def _factors(shifts: dict[str, Shift | None]) -> dict[str, float]:
    return {name: shift.factor for name, shift in shifts.items() if shift and shift.factor}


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
    own = _places(field.name, rows, usual)
    if abs(own.mean()) < MIN_SHIFT:
        return None
    numbers = rows.columns[field.name].cells()
    is_apart = is_new(usual.model, field, numbers).mean() > 0.5
    expected = np.zeros(len(rows)) if is_apart else _expected_places(field, rows, usual)

    def rest(factor: float) -> Array:
        left: Array = _places(field.name, divided(rows, field.name, factor), usual) - expected
        return left

    chance = math.sqrt(1 / len(rows) + 1 / (usual.total or math.inf))  # for a spread of 1
    medians = _medians(field, numbers, usual)
    middle = f"the median is {', against '.join(medians)}{' before' * (len(medians) > 1)}"
    least = max(MIN_SHIFT, abs(own.mean()) / 2, SIGMAS * chance * rest(1).std())
    if rest(1).mean() * np.sign(own.mean()) >= least:
        factor = _root(lambda factor: rest(factor).mean())
        fits = is_new(usual.model, field, numbers / factor).mean() < 0.1
        if fits and abs(math.log(factor)) >= math.log(MIN_FACTOR):
            step = abs(rest(factor / MIN_FACTOR).mean() - rest(factor * MIN_FACTOR).mean()) / 2
            factor, words = _named(factor, is_precise=step > 3 * chance * rest(factor).std())
            return Shift(field, f"values are {words}; {middle}", False, factor)
    is_real = abs(own.mean()) > SIGMAS * chance * PLACE_SPREAD and len({*medians}) == len(medians)
    return Shift(field, middle, True) if is_real and not is_apart else None


def _medians(field: Field, numbers: Array, usual: Usual) -> list[str]:
    """That of these numbers, and the usual one if it is known."""
    medians = [np.median(numbers)]
    if usual.rows is not None:
        before, weights = _known(field.name, usual)
        medians.append(np.quantile(before, 0.5, weights=weights, method="inverted_cdf"))
    return [field.show_roughly(float(median)) for median in medians]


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
        effects = usual.effects(table, name)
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


def _named(factor: float, is_precise: bool) -> tuple[float, str]:
    """The known factor that this one stands for, or else itself, and the words for it."""
    back = {1 / known: " to ".join(name.split(" to ")[::-1]) for known, name in FACTORS.items()}
    names = FACTORS | back
    nearest = min(names, key=lambda known: abs(math.log(known / factor)))
    is_near = is_precise and abs(math.log(nearest / factor)) < NEAR
    factor = nearest if is_near else float(f"{factor:.2g}")
    unit = f", the factor from {names[nearest]}" if is_near and names[nearest] else ""
    return factor, f"about {float(f'{factor:.3g}'):g} times the usual{unit}"
