"""Put a file through the model, and gather what there is to say of it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from carprice.app.terminal import warn
from carprice.base.columns import Array, Column
from carprice.base.errors import InputError
from carprice.base.params import Filter, parse_params
from carprice.base.progress import progress
from carprice.data.table import Table
from carprice.evaluation.drift.accuracy import score_alarms
from carprice.evaluation.drift.findings import Finding, find
from carprice.evaluation.drift.tally import Tally
from carprice.evaluation.drift.usual import Usual
from carprice.evaluation.errors import Errors, Scores
from carprice.files.raw import RawTable, join_batches
from carprice.files.read import read_batches
from carprice.model import PriceModel
from carprice.model.comparables import Comparables
from carprice.model.results import Prices

GLANCED_BYTES = 500_000  # some thousands of rows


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
    """How the model at `model_path` does on every row of the file, and what is new in them."""
    model = PriceModel.load(model_path)
    comparables = Comparables.beside(model_path, model)
    fitted = comparables.rows if comparables else None
    test, filters = _project_of(model_path, model)
    tally = Tally(model, filters, fitted)
    for raw in read_batches(table):
        for note in raw.notes:
            warn(note)
        tally.add(raw)
        progress(f"Checked {tally.rows:,} rows")
    if not tally.rows + tally.left_out.total():
        raise InputError(f"{table} has no rows; give a file with some")
    return _checkup(table, tally, test, fitted, only_alarms=False)


class Glance:
    """Keeps a random `share` of the rows that `predict` prices, and looks at them in the end.

    The share falls as the file grows, so the look costs the same time and memory for any file.
    """

    def __init__(self, model_path: Path, model: PriceModel, table: Path) -> None:
        self._model_path, self._model, self._table = model_path, model, table
        size = table.stat().st_size if table.is_file() else 0
        self.share, self._random = min(1, GLANCED_BYTES / (size + 1)), np.random.default_rng(0)
        self._drawn: list[RawTable] = []
        self._prices: list[Array] = []

    def add(self, raw: RawTable, added: dict[str, Array]) -> None:
        """A batch, and the columns that `PriceModel.quote_raw` gave for it."""
        is_drawn = self._random.random(len(raw)) < self.share
        is_drawn[list(raw.faults)] = False
        rows = np.flatnonzero(is_drawn)
        columns, numbers = [_picked(column, rows) for column in raw.columns], raw.row_numbers[rows]
        self._drawn.append(
            replace(raw, columns=columns, row_numbers=numbers, faults={}, overflow={})
        )
        self._prices.append(np.array([added[name][rows] for name in Prices._fields]))

    def checkup(self, is_scored: bool) -> Checkup:
        """With only those findings that are alarms. Prices for another date are not scored."""
        test, filters = _project_of(self._model_path, self._model)
        tally = Tally(self._model, filters)
        tally.add(join_batches(self._drawn), Prices(*np.hstack(self._prices)))
        tally.errors = tally.errors if is_scored else Errors()
        return _checkup(self._table, tally, test, None, only_alarms=True)


def _picked(column: Column, rows: Array) -> Column:
    """Without the values of the other rows, since each value is parsed."""
    used, codes = np.unique(column.codes[rows], return_inverse=True)
    return Column(column.values[used], codes)


def _checkup(
    table: Path, tally: Tally, test: Scores | None, fitted: Table | None, only_alarms: bool
) -> Checkup:
    ranges, errors = tally.model.saved.ranges, tally.errors
    level = ranges.level if ranges else None
    alarms = list(score_alarms(errors, test, level))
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
