"""Numbers that yield the price together: parts that add up to it, markups, products, quotients."""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array

MIN_ROWS = 20
SUM_ROWS, MAX_PARTS = 1000, 8
PRODUCT_ROWS, PRODUCT_COLUMNS = 100, 200
EXACT, NEAR = 0.003, 0.03  # shares of the price


class Product(NamedTuple):
    """Two columns whose product or quotient, `values`, is in proportion to the price.

    `rounded` is the one whose rounding alone makes up the misfit, so it was computed last, or "".
    """

    names: tuple[str, str]
    values: Array
    is_exact: bool
    rounded: str


def find_parts(numbers: dict[str, Array], prices: Array) -> list[str]:
    """Columns that give the price when added or subtracted, on rows that did not choose them."""
    names, rows = list(numbers), np.arange(0, len(prices), len(prices) // SUM_ROWS + 1)
    cells = np.nan_to_num([np.ones(len(rows)), *(numbers[name][rows] for name in names)])
    shares = (cells / prices[rows]).T  # a sum of parts is then 1 in every row
    fitted, held = shares[::2], shares[1::2]
    chosen = [0]
    for _ in range(min(MAX_PARTS, len(names), len(fitted) // 4)):
        basis = np.linalg.qr(fitted[:, chosen])[0]
        new = fitted - basis @ (basis.T @ fitted)
        lengths = (new**2 + 1e-12 * fitted**2).sum(axis=0) + 1e-300
        gains = new.sum(axis=0) ** 2 / lengths
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    weights, close = np.zeros(len(chosen)), np.ones(len(fitted), bool)
    for _ in range(4):  # rows with a gap or a typo drop out
        weights = np.linalg.lstsq(fitted[close][:, chosen], np.ones(close.sum()))[0]
        misses = np.abs(fitted[:, chosen] @ weights - 1)
        close = misses <= np.quantile(misses, 0.7)
    sizes = np.abs(held[:, chosen] * weights).mean(axis=0)
    parts = [at for at in range(1, len(chosen)) if sizes[at] > EXACT]
    if len(parts) < 2 or np.quantile(np.abs(held[:, chosen] @ weights - 1), 0.7) > NEAR / 3:
        return []
    # A tariff of so much a room and so much a metre is exact too, but its weights are not all 1.
    powers = np.log10(np.abs(weights[parts]))
    if np.abs(powers - np.round(powers[0])).max() > 0.03:
        return []
    return [names[place - 1] for place in sorted(chosen[at] for at in parts)]


def find_markups(numbers: dict[str, Array], prices: Array) -> list[tuple[str, str]]:
    """Pairs of an amount and the percentage, or share, by which the price differs from it."""
    rows = np.arange(0, len(prices), len(prices) // PRODUCT_ROWS + 1)
    names, found = list(numbers), []
    cells = np.array([numbers[name][rows] for name in names]).reshape(len(names), len(rows))
    markups = np.abs(prices[rows] / np.where(cells > 0, cells, np.nan) - 1)
    sizes = _spreads(markups)
    for place in np.flatnonzero((sizes > NEAR / 2) & (sizes < 1) & ((markups < 1).mean(1) > 0.5)):
        misfit = np.minimum(*(_spreads(markups[place] - np.abs(cells) / n) for n in (1, 100)))
        found += [
            (names[place], names[at])
            for at in np.flatnonzero(misfit < min(NEAR / 5, sizes[place] / 5))
        ]
    return found


def find_products(numbers: dict[str, Array], prices: Array) -> list[Product]:
    """Pairs such as an area and a price per metre, neither of which is near the price alone."""
    rows = np.arange(0, len(prices), len(prices) // PRODUCT_ROWS + 1)
    names = [name for name, values in numbers.items() if (values[rows] > 0).sum() >= MIN_ROWS]
    if len(names) < 2:
        return []
    cells = np.array([numbers[name][rows] for name in names])
    logs, log_prices = np.log(np.where(cells > 0, cells, np.nan)), np.log(prices[rows])
    centred = np.nan_to_num(logs - np.nanmean(logs, axis=1, keepdims=True))
    links = np.abs(centred @ log_prices) / (np.linalg.norm(centred, axis=1) + 1e-300)
    order = np.argsort(-links, kind="stable")[:PRODUCT_COLUMNS]
    names, logs, found = [names[place] for place in order], logs[order], []
    for place, name in enumerate(names[:-1]):
        others = logs[place + 1 :]
        for own, sign in ((1, 1), (1, -1), (-1, 1)):
            rest, other_rest = log_prices - own * logs[place], log_prices - sign * others
            misfit = _spreads(rest - sign * others)
            alone = np.minimum(_spreads(other_rest), min(_spreads(np.array([rest, log_prices]))))
            for at in np.flatnonzero((misfit < NEAR) & (alone > np.maximum(3 * misfit, NEAR / 2))):
                pair = {name: own, names[place + 1 + at]: sign}
                found.append(_product(pair, numbers, prices, float(misfit[at])))
    return found


def _product(
    powers: dict[str, int], numbers: dict[str, Array], prices: Array, misfit: float
) -> Product:
    one, other = powers
    cells = {name: np.where(numbers[name] > 0, numbers[name], np.nan) for name in powers}
    values = cells[one] ** powers[one] * cells[other] ** powers[other]
    known = ~np.isnan(values)
    misses = np.log(values / prices)[known]
    misses = np.abs(misses - np.median(misses))
    rounded = [name for name in powers if _is_rounding(misses, cells[name][known])]
    if _is_rounding(misses, prices[known]):  # the price itself was computed last
        rounded = []
    is_exact = bool(rounded) or misfit < EXACT + float(np.median(_half_steps(prices)))
    return Product((one, other), values, is_exact, rounded[0] if len(rounded) == 1 else "")


def _is_rounding(misses: Array, values: Array) -> bool:
    """Whether the misses spread evenly up to half the values' last digit, and stop there."""
    middle, most = np.quantile((misses + 1e-12) / (_half_steps(values) + 2e-12), [0.5, 0.9])
    return bool(0.3 < middle < 0.7 and most < 1.05)


def _half_steps(values: Array) -> Array:
    """How far rounding to the column's last digit can move each value, as a share of it."""
    for step in 10.0 ** np.arange(6, -7, -1):
        steps = values[:SUM_ROWS] / step
        if np.mean((np.abs(steps - steps.round()) < 1e-4) & (steps > 0.5)) > 0.9:
            return float(step) / 2 / values
    return np.zeros(len(values))


def _spreads(rows: Array) -> Array:
    """Half the range of the middle 80% of each row's known entries; infinite if they are few."""
    ordered, known = np.sort(rows), (~np.isnan(rows)).sum(axis=1)
    each, tail = np.arange(len(rows)), known // 10
    half_range = (ordered[each, known - 1 - tail] - ordered[each, tail]) / 2
    return np.where(known >= MIN_ROWS, half_range, np.inf)
