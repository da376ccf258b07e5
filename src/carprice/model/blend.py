"""The members' weights in a log price.

With weights that add up to 1, the blend is the ridge plus a share of each other member's *lead*:

    Σ wₘ × fₘ = ridge + Σ wₘ × (fₘ - ridge)

So the best weights are a regression of the ridge's held-out misses on those leads, which
`training/tune.py` solves. None is negative, so the blend lies between its members and keeps any
direction that they share. It is linear, so the same weights blend their reasons.

The ridge knows most about a level that it has a weight for, such as a car's model, and least about
a new one. Those two kinds of rows therefore have a set of weights each.
"""

from collections.abc import Mapping
from functools import cached_property

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.features.encoder import EncodedRows
from carprice.features.feature import total


class Blend(msgspec.Struct, frozen=True, dict=True):
    """Weights by member, which add up to 1. `unseen` is for a new level of the category `key`."""

    key: str | None
    seen: dict[str, float]
    unseen: dict[str, float]

    def is_unseen(self, rows: EncodedRows) -> Array:
        """Which rows have a new level of the key, (rows,)."""
        if self.key is None:
            return np.zeros(rows.variables.shape[1], bool)
        unseen: Array = rows.variables[rows.layout.variable_rows[self.key]] == 0
        return unseen

    def mix(self, terms: Mapping[str, Array], is_unseen: Array) -> Array:
        """The weighted sum of the members' terms, by name. All are (rows,)."""
        weights = self._weights.take(is_unseen, axis=1)
        return total(weights * np.array([terms[name] for name in self.seen]))

    @cached_property
    def _weights(self) -> Array:
        return np.array([[weight, self.unseen[name]] for name, weight in self.seen.items()])
