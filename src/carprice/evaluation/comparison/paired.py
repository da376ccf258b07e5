"""The change in RMSE between two models' errors on the same rows, and its interval.

Rows that err alike, such as twins, form a group. With a and b a group's shares of the new and the
old model's squared errors, the log of the ratio of the two sums has the variance Σ(a − b)², by the
delta method. What is hard for both models cancels in a − b, so a small change can be told.
"""

from typing import Literal

import msgspec
import numpy as np
from scipy.special import stdtrit

from carprice.base.columns import Array

Verdict = Literal["better", "worse", "within chance"]

RISK = 0.05  # that the interval misses, so half of it that an equal model is called worse
MIN_GROUPS = 20
# Training has luck of its own, which no number of rows averages out.
SLIGHT_PCT = 0.5


class Change(msgspec.Struct, frozen=True):
    """The new RMSE against the old, in percent, with its interval's ends. Below 0 is a gain."""

    percent: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        """Chance, unless the interval leaves out 0 and the change is more than slight."""
        if self.low <= 0 <= self.high or abs(self.percent) < SLIGHT_PCT:
            return "within chance"
        return "worse" if self.percent > 0 else "better"


def paired_change(old: Array, new: Array, groups: Array, risk: float = RISK) -> Change | None:
    """From each row's two errors and its group's key, all (rows,). None for too few groups."""
    keys, members = np.unique(groups, return_inverse=True)
    if (count := len(keys)) < MIN_GROUPS:
        return None
    a, b = (np.bincount(members, errors**2) + 1e-18 for errors in (new, old))
    variance = np.sum((a / a.sum() - b / b.sum()) ** 2) * count / (count - 1)
    reach = stdtrit(count - 1, 1 - risk / 2) * np.sqrt(variance)
    logs = np.log(a.sum() / b.sum()) + np.array([0, -reach, reach])
    return Change(*(np.round(100 * np.expm1(logs / 2), 3) + 0.0).tolist())
