"""What a reader should know before trusting the headline figures."""

from collections.abc import Iterator

from carprice.app.report.run import FinishedRun
from carprice.app.report.study import Study

FEW_TEST_ROWS = 200
NOTABLE_SHARE = 0.02
SHORTFALL = 0.05


def alarms(run: FinishedRun, study: Study) -> Iterator[tuple[str, str]]:
    """Reasons not to act on this report or this model, each with its heading."""
    test, details = run.results["test"], run.details
    if edited := run.first_edit():
        yield (
            "Out of date.",
            f"{edited} has changed since the model was made, and these figures are from before "
            "that. Run `dvc repro`, then `carprice report`.",
        )
    if study.miss >= study.one_price_miss:
        yield (
            "Do not use this model.",
            "It is no better than one price for all rows, which typically misses by "
            f"{study.one_price_miss:.1%} against the model's {study.miss:.1%}.",
        )
    elif not study.beats_one_price_in_rmse:
        yield (
            "Do not use this model.",
            "Counting its large misses, it is no better than one price for all rows.",
        )
    elif study.gain < 0:
        yield "A plain look-up does better.", "Its typical miss is smaller than this model's."
    if (level := details["range_level"]) and _is_short(test["coverage"], level, details["rows"]):
        yield (
            "The ranges are too narrow.",
            f"They held {test['coverage']:.0%} of real prices, and should hold {level:.0%}.",
        )


def _is_short(held: float, level: float, rows: int) -> bool:
    return bool(level - held > max(SHORTFALL, 2 * (level * (1 - level) / rows) ** 0.5))


def caveats(run: FinishedRun) -> Iterator[str]:
    """A sentence or two for each."""
    data, details = run.results["data"], run.details
    if run.is_synthetic:
        yield "The data is the synthetic sample, so these figures say nothing about real prices."
    if run.scored is not run.model:
        yield (
            "The test rows are the newest, and the scores come from the model before its refit. "
            "The model in use has since learned from those rows too."
        )
    if (seen := details["seen_in_training"]) >= NOTABLE_SHARE:
        yield (
            f"{seen:.0%} of test rows have the same details as a row that the model learned from, "
            "so it may miss new ones by more."
        )
    if details["rows"] < FEW_TEST_ROWS:
        yield f"With only {details['rows']} test rows, every figure here is rough."
    if details["range_level"] is None:
        yield "Prices come without a range, as there were too few rows to work one out."
    if data["rows_set_aside"] >= NOTABLE_SHARE * data["rows_read"]:
        yield f"{data['rows_set_aside']:,} of {data['rows_read']:,} rows were set aside unused."
    if placeholders := data["rows_placeholder"]:
        yield f"Rows with a placeholder price, which these figures leave out: {placeholders:,}."
    if not run.model.saved.market:
        yield "The model knows no dates of sale. Its prices are those of when the table was made."
    yield "An estimate is a typical price, not an average, so a total of many tends to run low."
