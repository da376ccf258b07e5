"""What a reader should know before trusting the headline figures."""

from collections.abc import Iterator

from carprice.app.report.run import Run
from carprice.training.tune import edge_warning

FEW_TEST_ROWS = 200
NOTABLE_SHARE = 0.02
# Smaller segments, and smaller shortfalls in coverage, are mostly chance.
SEGMENT_ROWS = 50
SHORTFALL = 0.05


def is_undercovered(segment: dict[str, float], level: float | None) -> bool:
    """Whether the segment's ranges held too seldom for it to be chance."""
    return bool(
        level and segment["rows"] >= SEGMENT_ROWS and segment["coverage"] < level - SHORTFALL
    )


def caveats(run: Run) -> Iterator[str]:
    """One sentence for each."""
    data, test = run.results["data"], run.results["test"]
    (details,) = test["details"]
    if run.is_synthetic:
        yield "The data is the synthetic sample, so these figures say nothing about real prices."
    if run.params_are_edited:
        yield "params.yaml has changed since this run. This report shows the params that were run."
    if (seen := details["seen_in_training"]) >= NOTABLE_SHARE:
        yield (
            f"{seen:.0%} of test rows have the same inputs as a training row, "
            "so the error on new ones may be larger."
        )
    if details["rows"] < FEW_TEST_ROWS:
        yield f"With only {details['rows']} test rows, every figure here is rough."
    if details["range_level"] is None:
        yield "Prices come without a range: there were too few validation rows to calibrate one."
    if weak := [s for s in test["segments"] if is_undercovered(s, details["range_level"])]:
        worst = min(weak, key=lambda segment: segment["coverage"])
        place = f"{worst['by']}: {worst['segment']}".replace("_", " ")
        yield f"The range held for only {worst['coverage']:.0%} of one segment ({place})."
    if data["rows_set_aside"] >= NOTABLE_SHARE * data["rows_read"]:
        yield f"{data['rows_set_aside']:,} of {data['rows_read']:,} rows were set aside unused."
    if placeholders := data.get("rows_placeholder"):
        yield f"Rows with a placeholder price, which these figures leave out: {placeholders:,}."
    if warning := edge_warning({p["lambda"]: p["rmse_log"] for p in run.results["val"]["curve"]}):
        yield f"{warning}."
    yield "Each estimate is a typical price, not a mean, so a sum of estimates tends to run low."
