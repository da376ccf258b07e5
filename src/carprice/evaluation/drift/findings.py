"""What is new in a file, ranked by its effect on price."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.data.schema import Field
from carprice.data.table import Table, sample
from carprice.evaluation.drift.accuracy import SIGMAS
from carprice.evaluation.drift.shifts import Shift, divided, find_shifts
from carprice.evaluation.drift.tally import Tally
from carprice.evaluation.drift.usual import Usual, is_new
from carprice.evaluation.errors import percent

Kind = Literal["shift", "mix", "absent", "gaps", "unreadable", "unseen", "outside"]

MIN_EFFECT = 0.01  # in log price, over the whole file, for an alarm
MIN_EXCESS, MIN_ROWS = 0.02, 3  # of rows beyond the usual share, and in all
PRICED_ROWS, BLANKED_ROWS, MEASURED = 500, 60, 8
EXAMPLES = 3


class Finding(msgspec.Struct, frozen=True):
    """`effect_pct` is how far it moves prices: a root mean square over all the file's rows.

    `share` is that of the rows it touches. A shift's values are `factor` times too large.
    """

    columns: list[str]
    kind: Kind
    message: str
    share: float
    effect_pct: float
    alarm: bool
    factor: float | None = None


class _Lack(NamedTuple):
    """Some rows that tell the model nothing it can use of these fields."""

    fields: list[Field]
    kind: Kind
    message: str
    share: float
    is_unusual: bool


def find(tally: Tally, usual: Usual, only_alarms: bool = False) -> list[Finding]:
    """Alarms first, and then by effect. A column in another unit is reported as just that."""
    if not (rows := tally.sample):
        return []
    shifts = [s for s in find_shifts(rows, usual) if not (only_alarms and s.is_mix)]
    rescaled = [shift.field for shift in shifts if shift.factor]
    lacks = [
        lack
        for lack in _lacks(tally, rows, usual)
        if (lack.is_unusual or not only_alarms)
        and not (lack.kind == "outside" and lack.fields[0] in rescaled)
    ]
    lacks.sort(key=lambda lack: (not lack.is_unusual, -lack.share * _weight(lack, usual) ** 2))
    found = [_of_shift(shift, rows, usual) for shift in shifts]
    found = [shift for shift in found if shift.factor or shift.effect_pct >= 100 * MIN_EFFECT]
    found += [_of_lack(lack, rows, usual, rank < MEASURED) for rank, lack in enumerate(lacks)]
    found.sort(key=lambda finding: (not finding.alarm, -finding.effect_pct))
    return [finding for finding in found if finding.alarm or not only_alarms]


def _of_shift(shift: Shift, rows: Table, usual: Usual) -> Finding:
    name, predictor = shift.field.name, usual.model.predictor
    if shift.factor is None:
        move = float(usual.effects(rows, name).mean())
        message = f"{shift.message}, which accounts for {percent(move):+.1f}% in price"
        return Finding([name], "mix", message, 1.0, percent(abs(move)), False)
    rows = rows.take(slice(PRICED_ROWS))
    moves = predictor.logs(rows) - predictor.logs(divided(rows, name, shift.factor))
    effect, factor = _size(moves), float(f"{shift.factor:.4g}")
    message = f"{shift.message}. That moves prices by {percent(moves.mean()):+.1f}% on average"
    return Finding([name], "shift", message, 1.0, percent(effect), effect >= MIN_EFFECT, factor)


def _lacks(tally: Tally, seen: Table, usual: Usual) -> Iterator[_Lack]:
    model = tally.model
    # A row with no date is no fault: it gets the latest prices.
    fields = [field for field in model.fields if field.name != model.schema.date]
    if absent := [field for field in fields if field.name not in tally.headers]:
        known = {*model.schema.kinds, *model.schema.ignored, model.schema.target.name}
        others = [name for name in tally.headers if name not in known][:EXAMPLES]
        hint = f", which has {', '.join(others)} that the model does not know" * bool(others)
        yield _Lack(absent, "absent", f"not in the file{hint}", 1.0, True)
    for field in model.fields:
        cells, rows = tally.cells[field.name], tally.rows
        show = partial(model.display.value, field.name)
        examples = ", ".join(f"'{show(v)}'" for v, _ in cells.examples.most_common(EXAMPLES))
        if limits := model.saved.facts[field.name].limits:
            new = f"outside the training range, {' to '.join(map(show, limits))},"
        else:
            new = "unknown to the model"
        gaps = cells.gaps - cells.unreadable if field in fields and field not in absent else 0
        counts: list[tuple[Kind, int, str, str]] = [
            ("gaps", gaps, "blank", ""),
            ("unreadable", cells.unreadable, "unreadable", f"; {cells.first_unreadable}"),
            ("outside" if limits else "unseen", cells.new, new, f", such as {examples}"),
        ]
        for kind, count, what, detail in counts:
            if count:
                most = usual.new_share(field) if kind == "unseen" else 0.0
                if kind in ("gaps", "unreadable"):  # both were gaps in training
                    most = usual.gap_share(field, seen)
                most += MIN_EXCESS + SIGMAS * math.sqrt(most * (1 - most) / rows)
                message = f"{what} in {count:,} of {rows:,} rows{detail}"
                yield _Lack(
                    [field], kind, message, count / rows, count >= max(MIN_ROWS, most * rows)
                )


def _weight(lack: _Lack, usual: Usual) -> float:
    """The spread of the fields' effects in training, which costs nothing to look up."""
    return math.hypot(*(usual.model.saved.facts[field.name].importance for field in lack.fields))


def _of_lack(lack: _Lack, rows: Table, usual: Usual, is_measured: bool) -> Finding:
    """Its effect is how far the prices of rows that have the fields move when they lose them."""
    names, model, each = [field.name for field in lack.fields], usual.model, _weight(lack, usual)
    for table in filter(None, [rows, usual.rows] * is_measured):
        column = table.columns[names[0]]
        is_told = ~is_gap(column.values) & ~is_new(model, lack.fields[0], column.values)
        if len(told := sample(table.take(is_told[column.codes]), BLANKED_ROWS)) > BLANKED_ROWS / 3:
            each = _size(model.predictor.logs(told) - model.predictor.logs(told.blanked(names)))
            break
    effect = each * math.sqrt(lack.share)
    alarm = lack.is_unusual and effect >= MIN_EFFECT
    return Finding(names, lack.kind, lack.message, round(lack.share, 6), percent(effect), alarm)


def _size(moves: Array) -> float:
    return float(np.sqrt(np.mean(moves**2)))
