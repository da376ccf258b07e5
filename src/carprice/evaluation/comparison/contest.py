"""Two models' scores on the rows that are fair to both, overall and by segment."""

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.evaluation.comparison.fair_rows import Side, fair_rows
from carprice.evaluation.comparison.paired import RISK, Change, Verdict, paired_change
from carprice.evaluation.errors import Errors, Scores
from carprice.evaluation.scorable import is_placeholder
from carprice.evaluation.scores import rmse
from carprice.evaluation.segments import segments
from carprice.model.results import Prices

OTHER_UNIT = 3  # the factor between two models' typical prices


class Segment(msgspec.Struct, frozen=True):
    """Its interval allows for the number of segments, so that few stand out by chance."""

    by: str
    segment: str
    rows: int
    old_rmse_log: float
    new_rmse_log: float
    change: Change
    verdict: Verdict


class Contest(msgspec.Struct, frozen=True):
    """With no fair rows, or two kinds of price, there are no scores. With few, no `change`."""

    rows: int
    left_out: dict[str, int]
    absent: tuple[list[str], list[str]]
    old: Scores | None = None
    new: Scores | None = None
    change: Change | None = None
    segments: list[Segment] = []
    is_same_price: bool = True


def contest(old: Side, new: Side, segment_by: str | list[str] = "auto") -> Contest:
    """Both runs' scores and the change between them. `segment_by` is `evaluate.segments`.

    Errors are in log price. `log1p` is used only if both runs use it, as their metrics do.
    """
    fair = fair_rows(old, new)
    if not len(actual := fair.new.prices):
        return Contest(0, dict(+fair.left_out), fair.absent)
    prices = old.model.predictor.prices(fair.old), new.model.predictor.prices(fair.new)
    to_log = np.log1p if {s.model.saved.spec.transform for s in (old, new)} == {"log1p"} else np.log
    # A log1p model can predict 0, which has no log.
    logs = np.array([to_log(np.maximum(p.predicted_price, actual.min() / 100)) for p in prices])
    if not _is_same_price(old, new, logs):
        return Contest(0, {}, fair.absent, is_same_price=False)
    errors = logs - to_log(actual)
    real = ~(is_placeholder(actual, errors[0]) & is_placeholder(actual, errors[1]))
    fair.left_out["placeholder"] = int((~real).sum())

    expected = np.sqrt(prices[0].predicted_price * prices[1].predicted_price)
    found = segments(new.model, fair.new, expected, np.zeros(len(actual), bool), segment_by)
    masks = [(by, label, rows & real) for by, label, rows in found if 0 < rows.sum() < len(rows)]
    by_segment = []
    for by, label, rows in masks:
        before, after = errors[:, rows]
        if change := paired_change(before, after, fair.groups[rows], RISK / len(masks)):
            scores = len(before), rmse(before), rmse(after)
            by_segment.append(Segment(by, label, *scores, change, change.verdict))
    return Contest(
        rows=int(real.sum()),
        left_out=dict(+fair.left_out),
        absent=fair.absent,
        old=_scores(old, prices[0], actual, errors[0], real),
        new=_scores(new, prices[1], actual, errors[1], real),
        change=paired_change(errors[0, real], errors[1, real], fair.groups[real]),
        segments=by_segment,
    )


def _is_same_price(old: Side, new: Side, logs: Array) -> bool:
    """A target may have been renamed, but it must not be another column or in another unit."""
    before, schema = old.model.schema.target.name, new.model.schema
    is_other_column = before in {*schema.ignored, *schema.kinds}
    return not is_other_column and abs(np.median(logs[1] - logs[0])) < np.log(OTHER_UNIT)


def _scores(side: Side, prices: Prices, actual: Array, errors: Array, rows: Array) -> Scores:
    sums = Errors()
    sums.add(prices, actual, errors, rows)
    return sums.scores(has_ranges=bool(side.model.saved.ranges))
