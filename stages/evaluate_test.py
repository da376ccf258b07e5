"""Score the saved model, once, on rows that played no part in making it."""

from hashlib import sha256

from carprice.base.params import Params
from carprice.base.writes import write_json
from carprice.data.store import load_table
from carprice.evaluation.held_out import evaluate
from carprice.model import PriceModel
from stages import common as io


def main(params: Params) -> None:
    *fitted, test = map(load_table, (io.TRAIN, io.VAL, io.TEST))
    is_refitted = io.SCORED.stat().st_size > len(io.NO_MODEL)
    model = PriceModel.load(io.SCORED if is_refitted else io.MODEL)
    metrics, points, worst = evaluate(model, fitted, test, params.split, params.evaluate)
    (details,) = metrics["details"]
    details["placeholders"] = placeholders = io.read_json(io.SUMMARY, dict)["rows_placeholder"]
    if is_refitted:
        details["model_sha256"] = sha256(io.MODEL.read_bytes()).hexdigest()
        details["scored_before_refit_sha256"] = model.sha256
    write_json(io.METRICS / "test.json", metrics)
    write_json(io.REPORTS / "predictions.json", points, indent=-1)
    write_json(io.REPORTS / "worst_misses.json", worst)
    low, high = details["rmse_log_interval"]
    print(
        f"Test RMSE {metrics['rmse_log']:.5f} (95% interval {low:.4f} to {high:.4f}); "
        f"predicting the mean scores {details['baseline_rmse_log']:.4f}.\n"
        f"R2 {details['r2']:.4f}; {details['seen_in_training']:.0%} of test rows have inputs "
        "that also occur in training."
    )
    if is_refitted:
        print(f"The test rows are the newest. {io.MODEL} is this model, refitted with them.")
    if placeholders:
        print(f"Rows set aside for a placeholder price, and so not scored: {placeholders:,}.")


if __name__ == "__main__":
    io.run(main)
