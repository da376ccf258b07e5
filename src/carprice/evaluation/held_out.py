"""Score the saved model on test rows, as users will call it."""

from typing import Any, NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.base.ordered import is_among
from carprice.base.params import EvaluateParams, SplitParams
from carprice.base.progress import progress
from carprice.cells.text import clean_name
from carprice.data.keys import listing_keys, row_keys
from carprice.data.table import Table, sample_rows
from carprice.evaluation.errors import is_covered
from carprice.evaluation.questions import score_questions
from carprice.evaluation.scores import median_miss_pct, price_scores, rmse, rmse_interval
from carprice.evaluation.segments import segments
from carprice.files.raw import part_of
from carprice.model import PriceModel

PLOTTED_ROWS = 2000
WORST_MISSES = 10


class Evaluation(NamedTuple):
    """`metrics` holds no row of the user's table, so it may go into git. The other two do."""

    metrics: dict[str, Any]
    points: list[dict[str, float]]
    worst: list[dict[str, Any]]


def evaluate(
    model: PriceModel, fitted: list[Table], test: Table, split: SplitParams, params: EvaluateParams
) -> Evaluation:
    """The scores, plot data and worst misses on `test`, for a model that learned from `fitted`."""
    spec, ranges = model.saved.spec, model.saved.ranges
    progress(f"Pricing {len(test):,} test rows")
    prices = model.predictor.prices(test)
    predicted = prices.predicted_price
    actual, logs = spec.to_log(test.prices), spec.to_log(predicted)
    errors, covered = logs - actual, is_covered(prices, test.prices)

    def coverage(rows: Array | slice) -> dict[str, float]:
        return {"coverage": round(float(covered[rows].mean()), 4)} if ranges else {}

    progress("Scoring each segment")
    keys, known = listing_keys(test), np.sort(np.concatenate([listing_keys(t) for t in fitted]))
    is_seen = is_among(keys, known)
    groups = row_keys(test, map(clean_name, split.by)) if split.method == "group" else keys
    mean = sum(spec.to_log(t.prices).sum() for t in fitted) / len(known)
    details = {
        "rows": len(test),
        "median_miss_pct": median_miss_pct(predicted, test.prices),
        "rmse_log_interval": rmse_interval(errors, groups),
        "r2": round(1 - float(np.mean(errors**2) / (actual.var() or 1)), 6),
        "baseline_rmse_log": rmse(actual - mean),
        "seen_in_training": round(float(is_seen.mean()), 4),
        "range_level": ranges.level if ranges else None,
        "model_sha256": model.sha256,
    }
    by_segment = [
        {"by": by, "segment": label, "rows": int(rows.sum()), "rmse_log": rmse(errors[rows])}
        | coverage(rows)
        for by, label, rows in segments(model, test, predicted, is_seen, params.segments)
        if rows.any()
    ]
    # `dvc metrics show` gives each scalar a column and skips lists, so the details sit in one.
    metrics = price_scores(spec, test.prices, logs) | coverage(slice(None))
    questions = list(score_questions(model, test, params.questions))
    lists = {"details": [details], "questions": questions, "segments": by_segment}
    points, worst = _points(test, predicted, actual, logs), _worst(model, test, predicted, errors)
    return Evaluation(metrics | lists, points, worst)


def _points(test: Table, predicted: Array, actual: Array, logs: Array) -> list[dict[str, float]]:
    """A sample to plot. `actual` and `logs` are the real and the predicted log prices."""
    return [
        {
            "actual": float(test.prices[row]),
            "predicted": float(f"{predicted[row]:.6g}"),
            "log_actual": round(float(actual[row]), 4),
            "log_predicted": round(float(logs[row]), 4),
            "residual": round(float(actual[row] - logs[row]), 4),
        }
        for row in sample_rows(len(test), PLOTTED_ROWS)
    ]


def _worst(model: PriceModel, test: Table, predicted: Array, errors: Array) -> list[dict[str, Any]]:
    return [
        {
            **({"file": file} if file else {}),
            "row": number,
            "actual": float(test.prices[row]),
            "predicted": float(f"{predicted[row]:.6g}"),
            "values": model.show(test, row),
        }
        for row in np.argsort(-np.abs(errors))[:WORST_MISSES]
        for file, number in [part_of(test.files, test.row_numbers[row])]
    ]
