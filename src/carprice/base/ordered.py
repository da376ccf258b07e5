"""Look-ups in sorted keys."""

import numpy as np

from carprice.base.columns import Array


def is_among(keys: Array, ordered: Array) -> Array:
    """Which keys are among these sorted ones, (keys,).

    np.isin hashes them, which is many times slower once they outgrow the processor's cache.
    """
    order, found = np.argsort(keys), np.zeros(len(keys), bool)  # in order, look-ups are faster
    if len(ordered):
        found[order] = ordered[ordered[:-1].searchsorted(keys[order])] == keys[order]
    return found
