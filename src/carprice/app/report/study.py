"""What the report works out for itself, from a run's model and test rows."""

from typing import NamedTuple

import numpy as np

from carprice.app.report.run import FinishedRun
from carprice.base.columns import Array
from carprice.base.progress import progress
from carprice.data.table import concat, sample
from carprice.evaluation.scorable import is_placeholder
from carprice.evaluation.scores import relative_misses, rmse
from carprice.evaluation.study.effects import Effect, effects
from carprice.evaluation.study.groups import Group, Grouper, weak_spots
from carprice.evaluation.study.lookup import look_up
from carprice.evaluation.study.ratios import RatioStudy, ratio_study

STUDIED_ROWS = 20_000
LEVEL_PEGGING = 0.05


class Study(NamedTuple):
    """Of `rows` test rows. Misses are medians, and `reach` is how far a typical range goes."""

    rows: int
    miss: float
    reach: tuple[float, float] | None
    look_up_by: list[str]
    look_up_miss: float
    one_price_miss: float
    beats_one_price_in_rmse: bool
    groups: list[list[Group]]
    weak_spots: list[Group]
    effects: list[Effect]
    ratios: RatioStudy

    @property
    def gain(self) -> float:
        """How much smaller the typical miss is than the look-up's. It is 0 if they are level."""
        gain = 1 - self.miss / max(self.look_up_miss, 1e-4)
        is_level = abs(gain) < LEVEL_PEGGING or abs(self.miss - self.look_up_miss) < 1e-3
        return 0 if is_level else gain


def study(run: FinishedRun) -> Study:
    """Scores are of the model that never saw the test rows, and effects of the one in use."""
    progress("Studying the test rows")
    model, test = run.scored, sample(run.test, STUDIED_ROWS)
    prices, looked_up = model.predictor.prices(test), look_up(model, run.train, run.val, test)
    estimates = np.maximum(prices.predicted_price, test.prices / 1000)  # log1p can predict 0
    low, high = (float(np.median(end / estimates)) - 1 for end in prices[1:])
    fitted = concat([run.train, run.val])
    groups = Grouper(model, test, prices).tables(fitted, run.params.evaluate.segments)

    def miss(predicted: Array) -> float:
        return float(np.median(relative_misses(predicted, test.prices)))

    return Study(
        rows=len(test),
        miss=miss(estimates),
        reach=(low, high) if model.saved.ranges else None,
        look_up_by=[key.label(model) for key in looked_up.keys],
        look_up_miss=miss(looked_up.prices),
        one_price_miss=miss(looked_up.one_price),
        beats_one_price_in_rmse=_has_lower_rmse(estimates, looked_up.one_price, test.prices),
        groups=groups,
        weak_spots=weak_spots(groups),
        effects=effects(run.model, test),
        ratios=ratio_study(estimates, test.prices),
    )


def _has_lower_rmse(ours: Array, theirs: Array, prices: Array) -> bool:
    """A price such as 1, which both miss by far, would decide it by luck."""
    errors = np.log([ours / prices, theirs / prices])
    real = ~(is_placeholder(prices, errors[0]) & is_placeholder(prices, errors[1]))
    return rmse(errors[0, real]) < rmse(errors[1, real])
