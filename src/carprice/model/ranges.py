"""How far a real price may lie from the predicted one.

A row's miss in log space is taken as a sum of independent errors, so their variances add:

    s² = noise² + novelty + disagreement + gaps

- *Noise* is how much the prices of like rows differ. Its log is linear in the features.
- *Novelty*: a level or a pair that training never saw gets the weight 0. Its true weight is a draw
  from its block's prior, so each such block adds that prior's variance, times the entry squared.
- *Disagreement* is the members' spread about their blend, which grows where few rows held them.
- *Gaps* are what a filled field leaves open, in a model that does not average over unknown ones.

Those say only which rows are less sure than others. Split conformal prediction sets the scale: a
new row's |miss| / s is as likely to take any rank among those of the validation rows, so their
quantile at `level`, the `multiple`, holds it that often, whatever the errors' distribution. So

    half = multiple × s,    range = log price - (1 - lean) × half to log price + (1 + lean) × half

Unknown fields and a forecast market level are not in validation rows. They count as normal errors,
and each adds its variance × `sigmas`² to half².
"""

from collections.abc import Mapping
from statistics import NormalDist

import msgspec
import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.data.table import Table
from carprice.features.design import Layout
from carprice.features.encoder import EncodedRows
from carprice.features.feature import NO_ENTRY, total
from carprice.members.ridge.member import RIDGE

NO_RANGE = "no range: the model had too few validation rows to calibrate one"


class Ranges(msgspec.Struct, frozen=True):
    """`noise` are the weights of log(noise), intercept first, which stays within `noise_limits`.

    `disagreement` is how many times that term counts.
    """

    level: float
    multiple: float
    noise: list[float]
    noise_limits: tuple[float, float]
    block_variances: dict[str, float]
    gap_variances: dict[str, float] = {}
    disagreement: float = 0.0
    lean: float = 0.0

    @property
    def sigmas(self) -> float:
        """Half the range of a normal error, in standard deviations."""
        return NormalDist().inv_cdf((1 + self.level) / 2)

    def squared_half(self, rows: EncodedRows, novelty: Array, disagreement: Array) -> Array:
        """half² without the gaps, (rows,)."""
        noise = (total(rows.noises) + self.noise[0]).clip(*self.noise_limits)
        variance: Array = np.exp(2 * noise) + novelty + self.disagreement * disagreement
        return variance * self.multiple**2

    def of_gaps(self, table: Table) -> Array | float:
        """What the gaps add to half², (rows,)."""
        return sum(
            (is_gap(column.values) * variance * self.multiple**2).take(column.codes)
            for name, variance in self.gap_variances.items()
            for column in [table.columns[name]]
        )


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
