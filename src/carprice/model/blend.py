"""The members' weights in a price."""

from collections.abc import Mapping

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.features.encoder import EncodedRows


class Blend(msgspec.Struct, frozen=True):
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

    def mix(self, terms: Mapping[str, Array | float], is_unseen: Array) -> Array:
        """The weighted sum of the members' terms, (rows,)."""
        mixed = np.zeros(len(is_unseen))
        for name, term in terms.items():
            mixed += np.where(is_unseen, self.unseen[name], self.seen[name]) * term
        return mixed
