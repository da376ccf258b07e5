"""The change in RMSE between two models' errors on the same rows, and its interval.

Rows that err alike, such as twins, form a group, and d is a group's sum of new squared errors less
its sum of old ones. What is hard for both models cancels in d, so a small change can be told.

If the models are equal, each d is as likely to have the other sign, and so z = Σd / √Σd² has tails
no heavier than about a normal's, however wild some prices are. The log of the ratio of the two mean
squares is then given the standard error log(ratio) / z, so the interval agrees with that test.
"""

from typing import Literal

import msgspec
import numpy as np
from scipy.special import exprel, ndtri

from carprice.base.columns import Array

Verdict = Literal["better", "worse", "within chance"]

RISK = 0.05  # that the interval misses, so half of it that an equal model is called worse
MIN_GROUPS = 20
# Training has luck of its own, which no number of rows averages out.
SLIGHT_PCT = 1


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
    if len(keys) < MIN_GROUPS:
        return None
    a, b = (np.bincount(members, errors**2) + 1e-18 for errors in (new, old))
    log_ratio = np.log(a.sum() / b.sum())
    # This is log_ratio / z, in a form that also holds where both are 0.
    error = np.linalg.norm(a - b) / (b.sum() * exprel(log_ratio))
    logs = log_ratio + ndtri(1 - risk / 2) * error * np.array([0, -1, 1])
    return Change(*(np.round(100 * np.expm1(logs / 2), 3) + 0.0).tolist())
