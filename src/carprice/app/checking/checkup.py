"""Put a file through the model, and gather what there is to say of it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from carprice.app.terminal import show_progress, warn
from carprice.base.columns import Array, Column
from carprice.base.errors import InputError
from carprice.base.params import Filter, parse_params
from carprice.data.table import Table
from carprice.evaluation.drift.accuracy import Scores
from carprice.evaluation.drift.findings import Finding, find
from carprice.evaluation.drift.tally import Tally
from carprice.evaluation.drift.usual import Usual
from carprice.files.raw import RawTable
from carprice.files.read import read_batches
from carprice.model import PriceModel
from carprice.model.comparables import Comparables
from carprice.model.results import Prices

GLANCED_ROWS = 4000  # of each full batch


class Checkup(msgspec.Struct, frozen=True):
    """What `check --json` prints. `scores` are the file's, and `alarms` are sentences on them."""

    file: str
    rows: int
    left_out: dict[str, int]
    scores: Scores | None
    test: Scores | None
    range_level: float | None
    alarms: list[str]
    findings: list[Finding]
    alarm: bool


def check_file(model_path: Path, table: Path) -> Checkup:
    """Every row is looked at, a batch at a time."""
    model = PriceModel.load(model_path)
    comparables = Comparables.beside(model_path, model)
    fitted = comparables.rows if comparables else None
    test, filters = _project_of(model_path, model)
    tally = Tally(model, filters, fitted)
    try:
        for raw in read_batches(table):
            for note in raw.notes:
                warn(note)
            tally.add(raw)
            show_progress(f"Checked {tally.rows:,} rows")
    finally:
        show_progress("")
    if not tally.rows + tally.left_out.total():
        raise InputError(f"{table} has no rows; give a file with some")
    return _checkup(table, tally, test, fitted, only_alarms=False)


class Glance:
    """Looks at a random part of the rows that `predict` prices, which costs next to no time."""

    def __init__(self, model_path: Path, model: PriceModel) -> None:
        self._test, filters = _project_of(model_path, model)
        self._tally, self._random = Tally(model, filters), np.random.default_rng(0)
        self.share = 0.0

    def add(self, raw: RawTable, added: dict[str, Array]) -> None:
        """A batch, and the columns that `PriceModel.quote_raw` gave for it."""
        self.share = self.share or min(1, GLANCED_ROWS / max(len(raw), 1))
        is_drawn = self._random.random(len(raw)) < self.share
        is_drawn[list(raw.faults)] = False
        columns = [_picked(column, is_drawn) for column in raw.columns]
        drawn = replace(raw, columns=columns, row_numbers=raw.row_numbers[is_drawn], faults={})
        self._tally.add(drawn, Prices(*(added[name][is_drawn] for name in Prices._fields)))

    def checkup(self, table: Path) -> Checkup:
        """With only those findings that are alarms."""
        return _checkup(table, self._tally, self._test, None, only_alarms=True)


def _picked(column: Column, rows: Array) -> Column:
    """Without the values of the other rows, since each value is parsed."""
    used, codes = np.unique(column.codes[rows], return_inverse=True)
    return Column(column.values[used], codes)


def _checkup(
    table: Path, tally: Tally, test: Scores | None, fitted: Table | None, only_alarms: bool
) -> Checkup:
    ranges, errors = tally.model.saved.ranges, tally.errors
    level = ranges.level if ranges else None
    alarms = list(errors.alarms(test, level))
    findings = find(tally, Usual.of(tally.model, fitted), only_alarms)
    return Checkup(
        file=str(table),
        rows=tally.rows,
        left_out=dict(+tally.left_out),
        scores=errors.scores(bool(ranges)) if errors.rows else None,
        test=test,
        range_level=level,
        alarms=alarms,
        findings=findings,
        alarm=bool(alarms) or any(finding.alarm for finding in findings),
    )


def _project_of(model_path: Path, model: PriceModel) -> tuple[Scores | None, dict[str, Filter]]:
    """The test figures and filters of the project around the model, if they are this model's."""
    project, test, filters = model_path.absolute().parent.parent, None, {}
    with suppress(OSError, ValueError, LookupError, TypeError, msgspec.MsgspecError):
        metrics = msgspec.json.decode((project / "metrics/test.json").read_bytes())
        if (details := metrics["details"][0])["model_sha256"] == model.sha256:
            test = msgspec.convert(details | metrics, Scores)
            filters = parse_params((project / "params.yaml").read_bytes(), "").data.filters
    return test, filters
