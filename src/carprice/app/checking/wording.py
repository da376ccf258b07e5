"""A checkup in words."""

from collections.abc import Iterator

from carprice.app.checking.checkup import Checkup
from carprice.app.tables import aligned, score_rows
from carprice.evaluation.drift.findings import Finding

SHOWN_NOTES, BRIEF_ALARMS, NAMED_COLUMNS = 8, 4, 6
TOO_GOOD = 0.8  # of the test RMSE
LEFT_OUT = {
    "torn": "Rows that could not be read",
    "filtered": "Rows that data.filters sets aside",
    "fitted": "Rows that the model was fitted on, and so not scored",
    "placeholder": "Rows with a placeholder price, and so not scored",
}


def in_full(checkup: Checkup) -> Iterator[str]:
    """The lines of `carprice check`."""
    yield f"Rows checked in {checkup.file}: {checkup.rows:,}."
    yield from (f"{LEFT_OUT[why]}: {rows:,}." for why, rows in checkup.left_out.items())
    yield ""
    if not checkup.scores:
        yield "There are no new prices in the file to score the model on."
    elif checkup.test:
        yield from aligned(score_rows([("This file", checkup.scores), ("Test rows", checkup.test)]))
    else:
        yield from aligned(score_rows([("This file", checkup.scores)]))
        yield "No metrics/test.json beside models/ names this model, so there are no test figures."
    yield ""
    if checkup.alarm:
        yield "Alarms:"
        yield from (f"  {line}" for line in _alarms(checkup))
    else:
        yield "No alarm."
    if notes := [finding for finding in checkup.findings if not finding.alarm]:
        yield from ("", "Also seen, but usual or of little harm:")
        yield from (f"  {_line(finding)}" for finding in notes[:SHOWN_NOTES])
        if len(notes) > SHOWN_NOTES:
            yield f"  And {len(notes) - SHOWN_NOTES} more, which --json lists."


def in_brief(checkup: Checkup, is_sample: bool) -> Iterator[str]:
    """The lines that end `carprice predict FILE`."""
    rows = f"{'a sample of ' * is_sample}{checkup.rows:,} row{'s' * (checkup.rows != 1)}"
    if scores := checkup.scores:
        test = f" (test {checkup.test.rmse_log:.4f})" if checkup.test else ""
        held = "" if scores.coverage is None else f", {scores.coverage:.0%} within range"
        figures = f"RMSE {scores.rmse_log:.4f}{test}, bias {scores.bias_pct:+z.1f}%{held}"
        yield f"Against the file's own prices: {figures}."
        if checkup.test and scores.rmse_log < TOO_GOOD * checkup.test.rmse_log:
            yield "The model may have learned from these rows; `carprice check` leaves those out."
    yield from (f"Alarm: {line}" for line in _alarms(checkup)[:BRIEF_ALARMS])
    yield f"Checked {rows}: {'`carprice check` says more' if checkup.alarm else 'no alarm'}."


def _alarms(checkup: Checkup) -> list[str]:
    """Causes come before what they do to the scores."""
    return [_line(finding) for finding in checkup.findings if finding.alarm] + checkup.alarms


def _line(finding: Finding) -> str:
    names, more = finding.columns[:NAMED_COLUMNS], len(finding.columns) - NAMED_COLUMNS
    columns = ", ".join(names) + f" and {more} more" * (more > 0)
    if finding.kind == "mix":
        return f"{columns}: {finding.message}."
    return f"{columns}: {finding.message} (effect on price {finding.effect_pct:.1f}%)."
