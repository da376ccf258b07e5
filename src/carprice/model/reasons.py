"""The steps from a typical log price to one row's."""

import numpy as np

from carprice.data.table import Table
from carprice.model.predictor import Predictor

MARKET, LIMIT = "market level", "price limit"  # no column's name has a space


def reasons(predictor: Predictor, car: Table) -> tuple[float, dict[str, float]]:
    """The typical log price, and each column's step from it, largest first."""
    saved, (typical, effects) = predictor.saved, predictor.attribute(car)
    start, steps = np.asarray(typical).item(), {name: e.item() for name, e in effects.items()}
    log = start + sum(steps.values())
    if excess := float(np.clip(log, *saved.log_limits)) - log:
        steps[LIMIT] = excess
    if saved.market:
        level, _ = saved.market.at(car)
        # The members' share of the date is how this row's segment has moved.
        steps[MARKET] = level.item() + steps.pop(saved.market.column, 0.0)
    return start, dict(sorted(steps.items(), key=lambda step: -abs(step[1])))
