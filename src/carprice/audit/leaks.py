"""Columns computed from the price. A strong input is no leak, so each test asks for more.

A leak is exact, as a price with tax is, or it is nearly so and carries every other cause of the
price within it, as an instalment does. An area may predict as well, but its district still matters.
"""

import re
from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

import numpy as np

from carprice.audit.formulas import MIN_ROWS, Product, find_markups, find_parts, find_products
from carprice.audit.rough import explain, spread
from carprice.base.columns import Array, Column

NEAR, NEARLY_EXACT = 0.06, 0.008  # held-out errors of one column alone, in log price
BETTER = 0.6  # than all other columns together
LITTLE_HELP = 0.78  # the error with the other columns, over that without
MANY_CAUSES = 4
LIST_ROWS = 4  # for each value, in a price list
QUOTED_ROWS = 200
_FIGURE = re.compile(r"\d+(?:[,.'_]\d{3})*")


class Leaks(NamedTuple):
    """The leaks' reasons by column, and the columns that tell as much but may be honest."""

    reasons: dict[str, str]
    doubtful: list[str]


def find_leaks(columns: dict[str, Column], prices: Array, target: str) -> Leaks:
    """The typed `columns` that give away the positive `prices`, (rows,), called `target`."""
    if len(prices) < MIN_ROWS:
        return Leaks({}, [])
    leaks = {n: how for n, column in columns.items() if (how := _copies(column, prices, target))}

    def numbers() -> dict[str, Array]:
        return {n: c.cells() for n, c in _rest(columns, leaks).items() if c.values.dtype != object}

    while parts := find_parts(numbers(), prices):
        for name in parts:
            others = " and ".join(part for part in parts if part != name)
            leaks[name] = f"with {others} it adds up to {target}"
    for pair in find_markups(numbers(), prices):
        leaks |= {name: f"with {other} it yields {target}" for name, other in (pair, pair[::-1])}
    logs = np.log(prices)
    alone = {name: _error_alone(values, logs) for name, values in numbers().items()}
    near = [name for name, error in alone.items() if error < NEAR]
    products = find_products({n: v for n, v in numbers().items() if n not in near}, prices)
    for product in products:
        rest = _rest(columns, [*leaks, *near, *(n for p in products for n in p.names)])
        is_open = not leaks.keys() & product.names
        if is_open and (product.is_exact or _carries_the_rest(product.values, rest, logs)):
            computed, other = _computed_first(product, columns, rest, logs, target)
            leaks[computed] = f"with {other} it yields {target}"
    for name in near:
        if _carries_the_rest(columns[name].cells(), _rest(columns, [*leaks, *near]), logs):
            leaks[name] = f"alone it tells {target} to within {max(alone[name], 0.001):.1%}"
    reasons = {name: f"gives the price away: {how}" for name, how in leaks.items()}
    return Leaks(reasons, [name for name in near if name not in leaks])


def _rest(columns: dict[str, Column], names: Collection[str]) -> dict[str, Column]:
    return {name: column for name, column in columns.items() if name not in names}


def _copies(column: Column, prices: Array, target: str) -> str:
    """How the column restates the price, or ""."""
    is_text = column.values.dtype == object
    values = np.where(column.cells() == "", np.nan, column.codes) if is_text else column.cells()
    # Shuffled, or equal prices would keep an order that the file was sorted in.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    if len(rows) < MIN_ROWS:
        return ""
    if is_text and _quotes(column.cells()[rows[:QUOTED_ROWS]], prices[rows[:QUOTED_ROWS]]):
        return f"its text quotes {target}"
    rows = rows[np.argsort(prices[rows], kind="stable")]
    if not is_text and _follows(values[rows]):
        return f"it rises or falls exactly with {target}"
    return f"its values are bands of {target}" * _is_banding(values[rows], prices[rows])


def _quotes(texts: Array, prices: Array) -> bool:
    """Many texts hold their own row's price, and that price is not their line's in a list."""
    quoted = [
        price
        for text, price in zip(texts.tolist(), prices.tolist(), strict=True)
        if f"{price // 1:.0f}" in [re.sub(r"\D", "", figure) for figure in _FIGURE.findall(text)]
    ]
    return len(quoted) > 0.3 * len(texts) and len(set(quoted)) >= MIN_ROWS / 2


def _follows(values: Array) -> bool:
    """In order of price, the values change too often for a price list, and nearly all one way."""
    steps = np.diff(values)
    fewer, more = sorted((int((steps > 0).sum()), int((steps < 0).sum())))
    return more >= max(MIN_ROWS - 1, min(len(values) / LIST_ROWS, 100)) and fewer <= 0.03 * more


def _is_banding(values: Array, prices: Array) -> bool:
    """In order of price, each value is one run, and starts where the one before it stops."""
    starts = np.flatnonzero(np.diff(values)) + 1
    if not 0 < len(starts) < min(len(np.unique(values)), len(values) / LIST_ROWS):
        return False
    logs = np.log(prices)
    widths = logs[np.append(starts, len(logs)) - 1] - logs[np.insert(starts, 0, 0)]
    # Kinds of goods whose prices merely lie apart leave room between them.
    return bool(np.median(logs[starts] - logs[starts - 1]) < 0.15 * np.median(widths))


def _given(values: Array) -> Array:
    """The positions of the known values. Among amounts, 0 stands for a gap."""
    return np.flatnonzero(~np.isnan(values) & ((values > 0) | (values < 0).any()))


def _numbers(values: Array) -> Column:
    return Column(values, np.arange(len(values)))


def _error_alone(values: Array, logs: Array) -> float:
    """The held-out error of a curve in these values. Infinite if it tells little."""
    rows = _given(values)[:2000]
    if len(rows) < MIN_ROWS or len(np.unique(values[rows])) < MIN_ROWS / 2:
        return np.inf
    ranks = np.argsort(np.argsort([values[rows], logs[rows]], kind="stable"))
    if abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) < 0.7:
        return np.inf
    return spread(explain({"": _numbers(values[rows])}, logs[rows]).errors)


def _carries_the_rest(values: Array, rest: dict[str, Column], logs: Array) -> bool:
    """The values beat the other columns, which explain the price and yet add nothing to them."""
    rows = _given(values)
    rest, logs = {n: c.take(rows) for n, c in rest.items()}, logs[rows]
    errors, without = explain({"": _numbers(values[rows])}, logs).errors, explain(rest, logs)
    alone, others, total = spread(errors), spread(without.errors), spread(logs - np.median(logs))
    if alone > min(BETTER * others, NEAR) or others > 0.9 * total:
        return False
    if alone < NEARLY_EXACT:
        return True
    # Rooms and baths both follow from an area. Causes that are unrelated only meet in the price.
    sizes = np.array([*map(without.effect, without.effects)]) / total
    causes = list(without.effects.values())[: (sizes > 0.15).sum()]
    are_unrelated = any(abs(np.corrcoef(a, b)[0, 1]) < 0.2 for a, b in combinations(causes, 2))
    are_many = (sizes > 0.1).sum() >= MANY_CAUSES
    return (are_unrelated or are_many) and spread(
        explain(rest, errors).errors
    ) > LITTLE_HELP * alone


def _computed_first(
    product: Product, columns: dict[str, Column], rest: dict[str, Column], logs: Array, target: str
) -> list[str]:
    """Of an area and a price per metre, the one that came from the price, and then the other."""
    cells = {name: columns[name].cells()[_given(product.values)] for name in product.names}
    few, many = sorted(cells, key=lambda name: len(np.unique(cells[name])))
    is_few = LIST_ROWS * len(np.unique(cells[few])) < len(np.unique(cells[many]))
    if is_few and abs(np.corrcoef(cells[few], logs[_given(product.values)])[0, 1]) < 0.2:
        return [many, few]  # a loan's term tells nothing by itself

    def doubt(name: str) -> tuple[bool, float]:
        """The better input is the honest one, unless the roundings show which was computed."""
        own = {name: columns[name]}
        error = spread(explain(rest | own, logs).errors) * spread(explain(own, logs).errors)
        return name == product.rounded, error * (4 if target in name or "/" in name else 1)

    return sorted(product.names, key=doubt, reverse=True)
