"""Choose λ and the blend of ridge and trees on validation rows."""

import numpy as np

from carprice.base.params import Params
from carprice.base.writes import write_json
from carprice.data.store import load_table
from carprice.evaluation.validation import validation_metrics
from carprice.members.ridge.member import Trust
from carprice.members.ridge.plan import Plan
from carprice.training.tune import edge_warning, tune
from stages import common as io


def main(params: Params) -> None:
    plan, val = io.read_json(io.PLAN, Plan), load_table(io.VAL)
    tree_logs = {n: np.array(logs) for n, logs in io.read_json(io.TREE_LOGS, dict).items()}
    trust = io.read_json(io.TRUST, Trust) if plan.ridge.robust else None
    tuning = tune(plan, trust, load_table(io.TRAIN), val, tree_logs, params.tune)
    metrics = validation_metrics(plan.spec, plan.deflate(val).prices, tuning)
    write_json(io.CHOICE, tuning.choice)
    write_json(io.METRICS / "val.json", metrics)
    write_json(io.REPORTS / "lambda_curve.json", metrics["curve"])
    print(f"Chose lambda = {metrics['lambda']}; validation RMSE {metrics['rmse_log']:.5f}.")
    if warning := edge_warning(tuning.curve):
        print(f"{warning}.")


if __name__ == "__main__":
    io.run(main)
