"""Columns whose values have moved as a whole: in another unit, or in another mix of things.

A number's *place* is its rank among the training rows. Older cars have more miles, so a shift in
the mean place is first put down to the other columns. What is left is undone by a factor: the one
by which the numbers must be divided to have the mean place that the other columns expect.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.evaluation.drift.places import PLACE_SPREAD, expected_places, places
from carprice.evaluation.drift.usual import Usual, is_new

MIN_ROWS, SIGMAS = 10, 4.0
MIN_SHIFT, MIN_LEVEL_SHIFT = 0.07, 0.25  # in mean place, and in one level's share of the rows
MIN_FACTOR, MAX_FACTOR = 1.15, 1e7
PASSES = 4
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
            rows = sample
            for name, factor in _factors(shifts).items():
                rows = rows if name == field.name else divided(rows, name, factor)
            find = {"number": _of_number, "category": _of_category}.get(field.kind)
            is_judged = len(_given(field, rows)) >= MIN_ROWS
            shifts[field.name] = find(field, rows, usual) if find and is_judged else None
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


def _given(field: Field, table: Table) -> Table:
    column = table.columns[field.name]
    return table.take(~is_gap(column.values)[column.codes])


def _of_category(field: Field, sample: Table, usual: Usual) -> Shift | None:
    if usual.rows is None:
        return None
    rows = _given(field, sample)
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


def _of_number(field: Field, sample: Table, usual: Usual) -> Shift | None:
    rows = _given(field, sample)
    own = places(field.name, rows, usual)
    if abs(own.mean()) < MIN_SHIFT:
        return None
    # Where gaps have a place of their own, it is only with them that training rows average 0.
    with_gaps = places(field.name, sample, usual).sum() / len(rows)
    if with_gaps * np.sign(own.mean()) < MIN_SHIFT:
        return None
    numbers = rows.columns[field.name].cells()
    is_apart = is_new(usual.model, field, numbers).mean() > 0.5
    expected = np.zeros(len(rows)) if is_apart else expected_places(field, rows, usual)

    def rest(factor: float) -> Array:
        left: Array = places(field.name, divided(rows, field.name, factor), usual) - expected
        return left

    chance = math.sqrt(1 / len(rows) + 1 / (usual.total or math.inf))  # for a spread of 1
    samples = filter(len, [numbers, usual.numbers(field.name)])
    medians = [field.show_roughly(float(np.median(known))) for known in samples]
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
