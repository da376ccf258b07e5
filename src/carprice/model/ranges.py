"""How far a real price may lie from the predicted one."""

from collections.abc import Mapping

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.features.design import Layout
from carprice.features.encoder import EncodedRows
from carprice.features.feature import NO_ENTRY, total
from carprice.members.ridge.member import RIDGE

NO_RANGE = "no range: the model had too few validation rows to calibrate one"


class Ranges(msgspec.Struct, frozen=True):
    """Half a range, in log space, is `multiple` × √(noise² + novelty + disagreement + gaps).

    It reaches 1 + `lean` halves above the price, and 1 - `lean` below. log(noise) is `noise`
    (weights for the intercept and the features' own columns), kept within `noise_limits`. Novelty
    adds up `block_variances` over the blocks in which a row's level is unseen. The members'
    disagreement counts `disagreement` times. Gaps add up `gap_variances` over filled fields.
    """

    level: float
    multiple: float
    noise: list[float]
    noise_limits: tuple[float, float]
    block_variances: dict[str, float]
    gap_variances: dict[str, float] = {}
    disagreement: float = 0.0
    lean: float = 0.0


def disagreement(predicted: Mapping[str, Array], blended: Array) -> Array:
    """The mean squared distance of the members beside the ridge from the blend, (rows,)."""
    squares = [(logs - blended) ** 2 for name, logs in predicted.items() if name != RIDGE]
    return sum(squares, np.zeros(len(blended))) / max(len(squares), 1)


class Novelty:
    """The prior variance of all the weights that a row would need and the model lacks."""

    def __init__(self, layout: Layout, variances: Mapping[str, float]) -> None:
        levels = [v.name for v in layout.variables if v.levels > 1 and v.name in variances]
        self._rows = np.array([layout.variable_rows[name] for name in levels], np.intp)
        names = [*levels, *(cross.name for cross in layout.spec.crosses)]
        self._variances = np.array([variances.get(name, 0.0) for name in names])[:, None]

    def of(self, rows: EncodedRows) -> Array:
        """(rows,), in the unit of the blocks' variances."""
        index, value = rows.crosses
        unseen = [rows.variables.take(self._rows, axis=0) == 0, (index == NO_ENTRY) * value**2]
        return total(np.concatenate(unseen) * self._variances)
