"""Find the crosses that explain most of what the current ridge leaves over.

Sum the residuals within each of a candidate's cells. The probes give the variance q that such a
sum s has by chance. A block of variance τ then adds ½ Σ [s²τ/(1 + τq) - log(1 + τq)] to the log
evidence, taking its cells as independent.
"""

import heapq
from collections.abc import Collection
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.features.crosses import pair
from carprice.features.design import Design
from carprice.features.feature import Variable
from carprice.features.spec import Cross
from carprice.members.ridge.solver.batches import Batches

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_VARIABLES = 44
SHORTLIST = 80
CROSSES_PER_ROUND = 14
SHARED_COLUMNS_PER_ROUND = 400
MIN_GAIN = 2.0
VARIANCES = 10.0 ** np.arange(-3.5, 1.1, 0.5)[:, None]


class Candidate(NamedTuple):
    """A cross that might be added. `cells` is its part of X, transposed: (keys, rows)."""

    left: str
    right: str
    keys: Array
    cells: "csr_array"


def list_candidates(design: Design, weights: Array) -> list[Candidate]:
    """Every pair among the variables of the features that move the price most."""
    from scipy.sparse import csr_array

    features = zip(design.spec.features, design.own_sums(weights), strict=True)
    effects = {v: effect.std() for feature, effect in features for v in feature.variables()}
    ranked = sorted((a for a in effects if a.levels != 1), key=effects.__getitem__, reverse=True)
    rows = {variable: design.variable(variable.name) for variable in ranked[: 2 * MAX_VARIABLES]}
    variables = [v for v in rows if not _repeats_a_category(v, rows)][:MAX_VARIABLES]
    directed = {name for number in design.spec.directed() for name in number.moving()}
    candidates = []
    for left, right in combinations_with_replacement(sorted(variables), 2):
        if _worth_crossing(left, right) and not {left.name, right.name} <= directed:
            key, value = pair(left, right, rows[left], rows[right])
            present = np.flatnonzero(value).astype(np.int32)
            keys, cell = np.unique(key[present], return_inverse=True)
            if 0 < len(keys) <= 0.8 * design.height:
                entries = value[present].astype(np.float32), (cell.astype(np.int32), present)
                cells = csr_array(entries, (len(keys), design.height))
                candidates.append(Candidate(left.name, right.name, keys, cells))
    return candidates


def _repeats_a_category(variable: Variable, rows: dict[Variable, Array]) -> bool:
    """A number that is fixed for each make is the make again, under a worse name."""
    return variable.role == "value" and any(
        other.role == "category"
        and variable.levels <= other.levels <= 1.5 * variable.levels
        and len(np.unique(codes * (variable.levels + 1) + rows[variable])) <= other.levels
        for other, codes in rows.items()
    )


def _worth_crossing(left: Variable, right: Variable) -> bool:
    if left == right:  # a number's values as plain levels
        return left.role == "value"
    is_nested = left.levels and right.levels
    is_its_part = left.feature == right.feature or left.role == "category"
    return left.column != right.column or not (is_nested or is_its_part)


def choose_crosses(
    candidates: list[Candidate], batches: Batches, residuals: Array, row_weights: Array
) -> list[tuple[Cross, float]]:
    """Greedily, each with its first penalty. `residuals` are in units of σ."""
    taken = {(cross.left, cross.right) for cross in batches.design.spec.crosses}
    residuals = (residuals * row_weights[:, None]).astype(np.float32)
    shortlist = _shortlist(candidates, taken, residuals)
    batch_of = np.empty(len(residuals), np.intp)
    for number, rows in enumerate(batches.rows):
        batch_of[rows] = number
    costs = [_shared_cells(candidate.cells, batch_of) for _, candidate in shortlist]
    discounts = [1 + cost / 300 for cost in costs]
    queue = sorted((-gain / discounts[place], place) for place, (gain, _) in enumerate(shortlist))

    chosen: list[tuple[Cross, float]] = []
    room = SHARED_COLUMNS_PER_ROUND
    while queue and len(chosen) < CROSSES_PER_ROUND:
        place = heapq.heappop(queue)[1]
        left, right, keys, cells = shortlist[place][1]
        sums = cells @ residuals
        gain, variance, chance = _gain(sums)
        if costs[place] > room or gain < MIN_GAIN:
            continue
        if queue and -gain / discounts[place] > queue[0][0]:  # earlier picks took part of its gain
            heapq.heappush(queue, (-gain / discounts[place], place))
            continue
        chosen.append((Cross(left, right, keys.tolist()), 1 / variance))
        room -= costs[place]
        share = variance * chance / (1 + variance * chance) / (cells.power(2) @ row_weights)
        explained = row_weights[:, None] * (cells.T @ (sums * share[:, None]))
        explained[:, 1:] /= 2  # a variance falls by the share, so a probe by about half of it
        residuals -= explained
    return chosen


def _shortlist(
    candidates: list[Candidate], taken: Collection[tuple[str, str]], residuals: Array
) -> list[tuple[float, Candidate]]:
    fresh = (c for c in candidates if (c.left, c.right) not in taken)
    gains = ((_gain(candidate.cells @ residuals)[0], candidate) for candidate in fresh)
    return heapq.nlargest(SHORTLIST, gains, key=lambda entry: entry[0])


def _gain(sums: Array) -> tuple[float, float, Array]:
    """The best gain in log evidence, the variance that gives it, and each cell's q."""
    chance = (sums[:, 1:] ** 2).mean(axis=1)
    inflation = 1 + VARIANCES * chance
    gains = (sums[:, 0] ** 2 * VARIANCES / inflation - np.log(inflation)).sum(axis=1) / 2
    return float(gains.max()), float(VARIANCES[gains.argmax(), 0]), chance


def _shared_cells(cells: "csr_array", batch_of: Array) -> int:
    """Cells that span batches enlarge the dense system. The others are nearly free."""
    batch, starts = batch_of[cells.indices], cells.indptr[:-1]
    return int((np.minimum.reduceat(batch, starts) != np.maximum.reduceat(batch, starts)).sum())
