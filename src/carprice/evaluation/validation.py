"""The scores on validation rows: of the blend, of each member and of each λ."""

import math
from typing import Any

import numpy as np

from carprice.base.columns import Array
from carprice.evaluation.scores import price_scores, rmse
from carprice.features.spec import Spec
from carprice.members.ridge.member import RIDGE
from carprice.training.tune import Tuning


def validation_metrics(spec: Spec, prices: Array, tuning: Tuning) -> dict[str, Any]:
    """What metrics/val.json holds, from the validation rows' real prices, (rows,).

    λ is text, because `dvc metrics show` would print 1e-06 as 0.0.
    """
    shares = tuning.choice.blend.seen
    metrics: dict[str, Any] = price_scores(spec, prices, np.frombuffer(tuning.choice.val_logs))
    metrics["lambda"] = f"{tuning.choice.lam:g}"
    errors = {name: logs - spec.to_log(prices) for name, logs in tuning.member_logs.items()}
    if trees := [name for name in errors if name != RIDGE]:
        metrics["ridge"] = rmse(errors[RIDGE])
        metrics["trees"] = rmse(np.mean([errors[name] for name in trees], axis=0))
        metrics["blend"] = metrics["rmse_log"]
        metrics["tree_weights"] = [shares[name] for name in trees]
    metrics["members"] = [
        {"name": n, "rmse_log": rmse(e), "weight": shares[n]} for n, e in errors.items()
    ]
    # A log axis has no place for 0, so it is drawn one step left of the smallest other λ.
    floor = min((value for value in tuning.curve if value), default=1) / 10
    metrics["curve"] = [
        {
            "lambda": value,
            "log10_lambda": round(math.log10(value or floor or 5e-324), 4),
            "rmse_log": round(score, 8),
        }
        for value, score in tuning.curve.items()
    ]
    return metrics
