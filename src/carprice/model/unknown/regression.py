"""What follows from *which* fields are unknown, whatever the values of the others.

The whole model f, with a pool's values in the gaps, says less the more of a row is borrowed. So it
gets a weight w that falls with the unknown fields' share of the effects. What w × f does not owe to
the known fields is a weighted sum of effects, t·e, and is regressed on the known fields' basis:

    β = (X'X + λI)⁻¹ X'E t

Both products are in the saved moments, so any set of fields takes one small solve.
"""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.model.unknown.pools import Pools

PENALTY = 3.0
MAX_DISCOUNT = 0.8


class Pattern(NamedTuple):
    """The regression for one set of unknown fields."""

    weight: float  # w
    beta: Array  # (basis,), and 0 for unknown fields
    target: Array  # t, (effects,)
    borrowed: Array  # the weights on the effects that w × f takes from a pool, (effects,)
    residuals: Array  # each pool's mean of t·e - β·x, (pools,)
    variance: float  # of the rows' residuals
    within: Array  # the variance of the unknown fields' effects inside each pool, (pools,)
    spreads: Array  # the variance of each basis's part of β·x, (bases,)


class Regression:
    """`x` is the pools' mean basis, (basis, pools), and `owners` gives each part's field."""

    def __init__(self, pools: Pools) -> None:
        self.owners, self.is_directed = pools.owners(), pools.is_directed()
        self.x, self._effects = np.split(pools.means.array, [len(self.owners)])
        rows, self._inside = pools.counts.array.sum(), pools.spreads.array**2
        self._moments, self._penalty = pools.moments.array / rows, PENALTY / rows
        self._shares = np.array([*pools.shares.values()])
        ends = np.cumsum(pools.widths)
        self._spans = [slice(*span) for span in zip(ends - pools.widths, ends, strict=True)]

    def pattern(self, unknown: Array, given: Array) -> Pattern:
        """The regression for masks of the unknown studied fields, and of the given basis."""
        share = float(self._shares @ unknown)
        weight = 1 - MAX_DISCOUNT * share
        # What the ridge leaves over belongs to the unknown fields once they make up half.
        borrowed = weight * np.append(unknown, min(1, 2 * share))
        target = borrowed + 1 - weight
        beta = self.solve(given, target)
        both = np.concatenate([-beta, target])
        variance = max(float(both @ self._moments @ both), 0)
        spreads = np.array([beta[s] @ self._moments[s, s] @ beta[s] for s in self._spans])
        residuals = target @ self._effects - beta @ self.x
        within = np.append(target[:-1] * unknown, 0) ** 2 @ self._inside
        return Pattern(weight, beta, target, borrowed, residuals, variance, within, spreads)

    def solve(self, given: Array, target: Array) -> Array:
        """β on the `given` parts of the basis. A directed step that runs the wrong way gets 0."""
        beta, used = np.zeros(len(given)), np.flatnonzero(given)
        gram = self._moments[np.ix_(used, used)] + self._penalty * np.eye(len(used))
        moments = self._moments[used, len(given) :] @ target
        while True:
            found = np.linalg.solve(gram, moments)
            kept = (found >= 0) | ~self.is_directed[used]
            if kept.all():
                beta[used] = found
                return beta
            used, gram, moments = used[kept], gram[np.ix_(kept, kept)], moments[kept]
