"""Columns computed from the price. Each test asks for an exactness that honest inputs lack."""

import re

import numpy as np

from carprice.base.columns import Array

MIN_ROWS = 20
RATIO_ROWS = 100
RATIO_COLUMNS = 200


def find_leaks(
    numbers: dict[str, Array], levels: dict[str, Array], prices: Array, target: str
) -> dict[str, str]:
    """Reasons by column. `levels` are category codes, and NaN is a gap throughout."""
    leaks = {}
    for name, cells in (numbers | levels).items():
        known = ~np.isnan(cells + prices)
        if known.sum() >= MIN_ROWS:
            order = np.lexsort((cells[known], prices[known]))
            values, ordered = cells[known][order], prices[known][order]
            if name in numbers and _follows(values):
                leaks[name] = f"gives the price away: it rises or falls exactly with {target}"
            elif _is_banding(values, ordered):
                leaks[name] = f"gives the price away: its values are bands of {target}"
    honest = {name: values for name, values in numbers.items() if name not in leaks}
    return leaks | _ratios(honest, prices, target)


def _follows(values: Array) -> bool:
    """In order of price, the values take many steps and nearly all go one way."""
    steps = np.diff(values)
    fewer, more = sorted((int((steps > 0).sum()), int((steps < 0).sum())))
    return more >= MIN_ROWS - 1 and fewer <= 0.03 * more


def _is_banding(values: Array, prices: Array) -> bool:
    """In order of price, each value is one run, and starts where the one before it stops."""
    starts = np.flatnonzero(np.diff(values)) + 1
    if not 0 < len(starts) < min(len(np.unique(values)), len(values) / 4):
        return False
    logs = np.log(prices)
    widths = logs[np.append(starts, len(logs)) - 1] - logs[np.insert(starts, 0, 0)]
    # Kinds of goods whose prices merely lie apart leave room between them.
    return bool(np.median(logs[starts] - logs[starts - 1]) < 0.15 * np.median(widths))


def _ratios(numbers: dict[str, Array], prices: Array, target: str) -> dict[str, str]:
    """Pairs whose product or quotient is the price, such as an area and a price per metre."""
    rows = np.flatnonzero(~np.isnan(prices))
    rows = rows[:: len(rows) // RATIO_ROWS + 1]
    hint = re.compile(rf"(^|_)per(_|$)|/|price|cost|ratio|{re.escape(target)}")

    def looks_computed(name: str) -> tuple[bool, float, int]:
        values = numbers[name]
        return bool(hint.search(name)), (values % 1 > 0).mean(), len(np.unique(values))

    names = [name for name, values in numbers.items() if (values[rows] > 0).sum() >= MIN_ROWS]
    names = sorted(names, key=looks_computed, reverse=True)[:RATIO_COLUMNS]
    if not names:
        return {}
    cells = np.array([numbers[name][rows] for name in names])
    logs, log_prices = np.log(np.where(cells > 0, cells, np.nan)), np.log(prices[rows])
    leaks = {}
    for place, name in enumerate(names[:-1]):
        others = logs[place + 1 :]
        tolerance = 0.02 if hint.search(name) else 0.003  # for rounding
        for own, sign in ((1, 1), (1, -1), (-1, 1)):
            rest, other_rest = log_prices - own * logs[place], log_prices - sign * others
            misfit = _spread(rest - sign * others)
            alone = np.minimum(_spread(other_rest), min(_spread(np.array([rest, log_prices]))))
            exact = np.flatnonzero((misfit < tolerance) & (alone > 5 * tolerance))
            if len(exact):
                other = names[place + 1 + exact[0]]
                leaks[name] = f"gives the price away: with {other} it yields {target}"
    return leaks


def _spread(rows: Array) -> Array:
    """Half the range of the middle 80% of each row's known entries; infinite if they are few."""
    ordered, known = np.sort(rows), (~np.isnan(rows)).sum(axis=1)
    each, tail = np.arange(len(rows)), known // 10
    half_range = (ordered[each, known - 1 - tail] - ordered[each, tail]) / 2
    return np.where(known >= MIN_ROWS, half_range, np.inf)
