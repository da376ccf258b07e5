"""Find the numbers whose effect on the price runs one way, from one plain ridge without crosses.

Only a few clear ones are taken. A number such as an engine's size also rises with the price, but it
mostly names a model or a trim, and to hold it to one direction would cost much accuracy.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.base.params import FeatureParams
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.members.ridge.planning.search import first_fit, search_sample
from carprice.members.ridge.rows import merge_rows

SIGNS = {"up": 1, "down": -1, "free": 0}
MIN_TREND, MIN_SECOND_TREND = 0.15, 0.5
MIN_STRENGTH, MIN_MONOTONE = 0.04, 0.8
MAX_LOSS, MAX_EXPLAINED = 0.03, 0.75
CHANCE_SIGMAS = 3.0
TINY = 1e-12


class _Effect(NamedTuple):
    trend: float  # the number's rank correlation with the price, or 0 if chance could give it
    strength: float  # its effect's spread, over the log price's
    monotone: float  # the share of its effect that a curve in the trend's direction explains
    loss: float  # what a direction within each key level would add to the squared errors
    explained: float  # the share of its own ranks that the key explains

    def is_clear(self) -> bool:
        is_one_way = abs(self.trend) >= MIN_TREND and self.monotone >= MIN_MONOTONE
        is_a_name = self.loss > MAX_LOSS or self.explained > MAX_EXPLAINED
        return is_one_way and self.strength >= MIN_STRENGTH and not is_a_name


def with_directions(
    spec: Spec, grouping: Sequence[str], table: Table, params: FeatureParams
) -> Spec:
    """The user's directions, and for the other columns those that the rows show."""
    given = params.directions if isinstance(params.directions, dict) else {}
    effects = _effects(spec, grouping, table) if params.knots else {}
    signs = _clearest(effects)
    numbers = [n for n in spec.numbers() if n.curve and n.curve.cuts]
    crossed = [] if isinstance(params.crosses, str) else params.crosses
    owners = {name: number.column for number in numbers for name in number.moving()}
    for number in numbers:
        if word := given.get(number.column):
            signs[number.column] = SIGNS[word]
        elif word := given.get(number.name):  # a derived number, which runs against its column
            signs[number.column] = -SIGNS[word]
    for left, right in crossed:
        if all(signs.get(owners.get(name, "")) for name in (left, right)):
            if not (found := [owners[n] for n in (left, right) if owners[n] not in given]):
                raise InputError(
                    f"features.crosses: {left} and {right} both have a direction, so they cannot "
                    "be crossed; set one to free in features.directions"
                )
            del signs[found[-1]]
    directed = {n.name: replace(n, direction=n.sense * signs.get(n.column, 0)) for n in numbers}
    return replace(spec, features=[directed.get(f.name, f) for f in spec.features])


def _clearest(effects: Mapping[str, _Effect]) -> dict[str, int]:
    """The strongest column each way, and a second if it follows the price closely."""
    signs: dict[str, int] = {}
    for sign in (1, -1):
        clear = [name for name, of in effects.items() if of.is_clear() and of.trend * sign > 0]
        clear.sort(key=lambda name: -abs(effects[name].trend) * effects[name].strength)
        second = [name for name in clear[1:2] if abs(effects[name].trend) >= MIN_SECOND_TREND]
        signs |= dict.fromkeys(clear[:1] + second, sign)
    return signs


def _effects(spec: Spec, grouping: Sequence[str], table: Table) -> dict[str, _Effect]:
    table = search_sample(spec, grouping, table)
    rows = merge_rows(table, spec.to_log(table.prices))
    design, logs = Design(spec, table.take(rows.first)), rows.logs - rows.logs.mean()
    weights, residuals, _ = first_fit(design, grouping, logs)
    keys = design.variable(grouping[-1]) if grouping else np.zeros(len(logs))
    shares = dict(zip((f.name for f in spec.features), design.own_sums(weights[:, 0]), strict=True))
    found = {}
    for column in dict.fromkeys(number.column for number in spec.numbers()):
        values = design.table.columns[column].cells()
        share = sum(shares[number.name] for number in spec.numbers() if number.column == column)
        parts = np.array([values, logs, share, residuals[:, 0], keys])[:, ~np.isnan(values)]
        if parts.size and np.ptp(parts[:3], axis=1).all():
            found[column] = _effect(*parts)
    return found


def _effect(values: Array, logs: Array, share: Array, residuals: Array, keys: Array) -> _Effect:
    ranks = _ranks(values)
    trend = np.corrcoef(ranks, _ranks(logs))[0, 1]
    sign = np.sign(trend)
    trend *= abs(trend) * np.sqrt(len(ranks)) > CHANCE_SIGMAS
    monotone = 1 - _make_rising(sign * share, ranks, 0 * keys)[0] / (len(ranks) * share.var())

    residuals = residuals.clip(*np.quantile(residuals, [0.1, 0.9]))
    squares, pooled = _make_rising(sign * (share + residuals), ranks, keys)
    by_chance = pooled + CHANCE_SIGMAS * np.sqrt(2 * pooled)  # a χ² with one degree a pooled mean
    loss = (squares / (residuals.var() + TINY) - by_chance) / len(ranks)

    _, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    within = ranks - (np.bincount(codes, ranks) / counts)[codes]
    explained = 1 - (within @ within) / max(len(ranks) - len(counts), 1) / ranks.var()
    return _Effect(trend, share.std() / logs.std(), monotone, loss, explained)


def _ranks(values: Array) -> Array:
    ordered = np.sort(values)
    ranks: Array = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return ranks


def _make_rising(heights: Array, ranks: Array, keys: Array) -> tuple[float, int]:
    """Isotonic regression on rank within each key: the squares lost, and the means pooled."""
    from scipy.optimize import isotonic_regression

    cells = keys * (ranks.max() + 1) + ranks
    _, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    means = np.bincount(codes, heights + keys * (np.ptp(heights) + 1)) / counts  # keys never pool
    rising = isotonic_regression(means, weights=counts)
    return float(counts @ (means - rising.x) ** 2), len(means) - len(rising.weights)
