"""A training column's numbers, grouped by their label and judged by their size.

Size tells what a doubtful word means, and which groups count something else than the rest.
"""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.cells.labels import BARE, Label
from carprice.cells.units import conversion, header_unit, is_money
from carprice.data.schema import Field
from carprice.data.values.quantities import Quantities, meanings

OTHER_MONEY, OTHER_SCALE = 3, 300  # times beyond nearly all the other cells


class Group(NamedTuple):
    """The distinct values that share a label: where they are, their numbers and their rows."""

    label: Label
    at: Array
    values: Array
    counts: Array

    @property
    def rows(self) -> int:
        """How many rows have this label."""
        return int(self.counts.sum())


def group_by_label(read: Quantities, counts: Array) -> list[Group]:
    """A group for each label in use, the bare one last. `counts` are each value's rows."""
    is_bare = np.isfinite(read.values)
    places = {label: np.array(read.labels[label]) for label in sorted(read.labels)}
    for at in places.values():
        is_bare[at] = False
    places[BARE] = np.flatnonzero(is_bare)
    groups = (Group(label, at, read.values[at], counts[at]) for label, at in places.items())
    return [group for group in groups if group.rows]


def _quantiles(groups: list[Group], *shares: float) -> Array:
    """Of the cells' sizes, zeros aside. NaN if there are none."""
    sizes = np.abs(np.concatenate([[], *(group.values for group in groups)]))
    counts = np.concatenate([[], *(group.counts for group in groups)]) * (sizes > 0)
    if not counts.any():
        return np.full(len(shares), np.nan)
    return np.quantile(sizes, shares, weights=counts, method="inverted_cdf")


def settled(groups: list[Group], is_price: bool) -> list[Group]:
    """The groups, with each doubtful word taken for a scale, a unit or a mere word."""
    sure = [group for group in groups if not group.label.doubt]
    is_counted = any(group.label.power or group.label.unit for group in groups)
    is_scaled = is_price or any(g.label.power or is_money(g.label.unit) for g in sure)
    has_bare = any(group.label == BARE for group in sure)
    units = {group.label.unit for group in sure}
    low, middle, high = _quantiles(sure, 0.05, 0.5, 0.95)

    def settle(group: Group) -> Group:
        (size,), ways = _quantiles([group], 0.5), list(meanings(group.label, is_price))
        power, scale = min(
            (way for way in ways if way[0]),
            key=lambda way: abs(np.log(size * 10 ** way[0] / middle)),
            default=(0, BARE),
        )
        unit, word = ways[0][1], ways[-1][1]
        is_kin = not ways[0][0] and any(conversion(unit.unit, other) for other in units - {""})
        fits_scaled, fits_plain = (low / 10 <= s <= high * 10 for s in (size * 10**power, size))
        if is_price and size >= 1000 and group.label.doubt == "l" and not is_counted:
            return group._replace(label=scale)  # 21,600 L are lei, as no one counts so many lakhs
        if power and not is_kin and (is_scaled or scale.unit or fits_scaled > fits_plain):
            scale = scale._replace(power=power)
            return group._replace(label=scale, values=group.values * 10**power)
        # After some numbers only, T and D are more often an engine than tonnes and days.
        is_unit = is_kin or not has_bare or group.label.doubt in ("l", "m", "mi", "min")
        return group._replace(label=unit if is_unit and not ways[0][0] else word)

    return [settle(group) if group.label.doubt else group for group in groups]


def find_strays(groups: list[Group], field: Field) -> set[int]:
    """The positions of the groups whose size shows that they count something else than most.

    `$5,000` among bare rupees does, and so does `2.0L` among bare cubic centimetres.
    """
    if not groups:
        return set()
    main = max(groups, key=lambda group: group.rows).label
    usual = [group for group in groups if _kind(group.label) == _kind(main)]
    low, high = _quantiles(usual, 0.01, 0.99)
    currencies = {group.label.unit for group in groups if is_money(group.label.unit)}
    # Where only the exceptions are marked, none of them is the column's own money.
    are_exceptions = not main.unit and not all(conversion(c, min(currencies)) for c in currencies)
    strays = set()
    for n, group in enumerate(groups):
        if _kind(group.label) == _kind(main) or not (field.is_price or BARE in (main, group.label)):
            continue
        unit, (size,) = group.label.unit, _quantiles([group], 0.5)
        if unit and not main.unit and (named := header_unit(field.name, unit)):
            size *= conversion(unit, named) or 1
        elif are_exceptions and is_money(unit):
            strays.add(n)
        size *= conversion(unit, main.unit) or 1
        is_marked = unit not in ("", main.unit) or group.label.words or "/" in main.unit
        reach = OTHER_MONEY if field.is_price and is_marked else OTHER_SCALE
        # A small bare number is just a small one, as a new car's 10 among `45,000 km`.
        if size > high * reach or (size < low / reach and (unit or field.is_price)):
            strays.add(n)
    return strays


def _kind(label: Label) -> tuple[str, bool, str]:
    return label.unit, bool(label.power), label.words
