"""What each column is worth: the model is asked about the same rows with one thing changed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap, object_array, value_counts
from carprice.cells.text import split_tags
from carprice.data.keys import unrepeated
from carprice.data.table import Table, sample
from carprice.evaluation.study.keys import Key, kin_keys
from carprice.features.levels import count_parts
from carprice.model import PriceModel

SHOWN_COLUMNS, SHOWN_LEVELS = 12, 4
ASKED_ROWS, LEAST_ROWS = 300, 5
LEAST_SHARE = 0.01  # of rows, for a level to be compared
LEAST_COVERED = 0.2  # of rows, for the commonest levels to speak for their column
MOST_ROWS = 0.8  # for a number to have one direction, or only a few values
TELLS, TWINS = 0.9, 0.98
YEARS = (1800, 2200)


class Change(NamedTuple):
    """What an edit does to the median row's price, and to the middle half. 0.1 is +10%."""

    wording: str
    share: float
    low: float
    high: float


class Effect(NamedTuple):
    """A column with too many values, or no one direction, has no `changes`.

    `along` are the columns that cannot stay as they are when this one changes.
    """

    label: str
    changes: list[Change]
    along: list[str]


class _Edit(NamedTuple):
    wording: str
    before: Table
    after: Table


def effects(model: PriceModel, rows: Table) -> list[Effect]:
    """For the columns that move the price most, strongest first.

    A column that another takes along is not listed again, or its worth would be counted twice.
    """
    rows = rows.take(unrepeated(rows))
    found = {name: _effect(model, rows, name) for name in model.saved.ranked()[:SHOWN_COLUMNS]}
    for name, effect in list(found.items()):
        if name in found and effect.changes:
            found = {other: kept for other, kept in found.items() if other not in effect.along}
    return list(found.values())


def _effect(model: PriceModel, rows: Table, name: str) -> Effect:
    kind, kin, key = model.schema.kinds[name], kin_keys(model), Key(name)
    along: list[str] = []
    if kind in ("number", "date"):
        slopes = _twins(model, rows, name)
        edits, along = _steps(model, rows, name, slopes), list(slopes)
    elif kind == "tags":
        edits = _tags(model, rows, name)
    elif kin and kin[0].column == name:
        key, along = kin[0], list(_tellers(model, rows, kin[0]))
        edits = _swaps(model, rows.blanked(along), key)
    else:
        edits = _swaps(model, rows, key) if kind == "category" else iter([])
    changes = []
    may_turn = kind == "number" and not model.saved.spec.directions().keys() & {name, *along}
    for wording, *tables in (edit for edit in edits if len(edit.before) >= LEAST_ROWS):
        before, after = (model.predictor.logs(sample(table, ASKED_ROWS)) for table in tables)
        moves = np.expm1(after - before)
        if not may_turn or max(np.mean(moves >= 0), np.mean(moves <= 0)) >= MOST_ROWS:
            changes.append(Change(wording, *np.quantile(moves, [0.5, 0.25, 0.75]).tolist()))
    changes.sort(key=lambda change: -change.share)
    return Effect((key if changes else Key(name)).label(model), changes, along)


def _steps(model: PriceModel, rows: Table, name: str, twins: dict[str, float]) -> Iterator[_Edit]:
    """A round step up, or a year back, for the rows that it leaves inside the known range."""
    cells = rows.columns[name].cells()
    if len(values := np.unique(cells[~np.isnan(cells)])) < 2:
        return
    least, low, high, most = np.nanquantile(cells, [0.05, 0.25, 0.75, 0.95])
    is_year = (values % 1 == 0).all() and YEARS[0] < least and most < YEARS[1]
    if (is_year and not model.display.unit(name)) or model.schema.kinds[name] == "date":
        step, wording = -1.0, "one year earlier"
    else:
        step = 10.0 ** math.floor(math.log10((high - low or np.nanstd(cells)) / 2))
        step = max(step, float(f"{np.diff(values).min():.6g}"))
        wording = f"{model.display.value(name, step)} more"
        if not twins and _comes_in_sizes(cells, step):
            yield from _swaps(model, rows, Key(name))
            return
    moved = rows = rows.take((values[0] <= cells + step) & (cells + step <= values[-1]))
    for each, slope in {name: 1, **twins}.items():
        column = rows.columns[each]
        moved = _with(moved, each, Column(column.values + slope * step, column.codes))
    yield _Edit(wording, rows, moved)


def _comes_in_sizes(cells: Array, step: float) -> bool:
    """Whether most rows have one of a few numbers, which are not a step apart: 8, 16 and 32."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    common = np.argsort(-counts)[: SHOWN_LEVELS + 1]
    has_next = np.isin(values[common] + step, values[common])
    is_few = counts[common].sum() >= MOST_ROWS * counts.sum()
    return bool(is_few and counts[common] @ has_next < counts.sum() / 2)


def _twins(model: PriceModel, rows: Table, name: str) -> dict[str, float]:
    """The numbers that say the same thing, as an age does of a year, each with its slope."""
    slopes = {}
    for other in model.saved.ranked():
        if other != name and model.schema.kinds[other] == "number":
            pairs = np.array([rows.columns[each].cells() for each in (name, other)])
            pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
            if pairs.shape[1] >= LEAST_ROWS:
                (own, shared), (_, its) = np.cov(pairs)
                if shared**2 > TWINS**2 * own * its:
                    slopes[other] = shared / own
    return slopes


def _swaps(model: PriceModel, rows: Table, key: Key) -> Iterator[_Edit]:
    """Each common level against the usual one, on the rows that have either."""
    column = key.of(rows)
    counts = value_counts(column) * ~is_gap(column.values)
    codes = np.argsort(-counts, kind="stable")[: SHOWN_LEVELS + 1]
    codes = codes[counts[codes] >= max(LEAST_SHARE * len(rows), 1)]
    if len(codes) < 2 or counts[codes].sum() < LEAST_COVERED * len(rows):
        return
    usual, second = (np.median(rows.prices[column.codes == code]) for code in codes[:2])
    is_close = 2 * counts[codes[1]] > counts[codes[0]]  # then the cheaper one reads as the usual
    base = codes[int(is_close and second < usual)]
    for code in codes[codes != base]:
        either = rows.take(np.isin(column.codes, [base, code]))
        before, after = (
            _with(
                either, key.column, Column(column.values[[level]], np.zeros(len(either), np.uint8))
            )
            for level in (base, code)
        )
        old, new = (model.display.value(key.column, v) for v in column.values[[base, code]])
        yield _Edit(f"{new} instead of {old}", before, after)


def _tellers(model: PriceModel, rows: Table, key: Key) -> Iterator[str]:
    """The columns that give this one away, as a model does its make: there is no BMW Corolla.

    A number with a direction, such as power, is a quality in its own right. And a model without
    pools cannot leave a column open.
    """
    column, kept = key.of(rows), {key.column, *model.saved.spec.directions()}
    by_chance = np.square(value_counts(column) / len(rows)).sum()
    for name in (n for n in model.saved.ranked() if n not in kept and model.saved.pools):
        other = rows.columns[name].codes.astype(np.intp)
        alike, agreeing = map(_equal_pairs, (other, other * len(column.values) + column.codes))
        if alike >= LEAST_ROWS and agreeing / alike > max(TELLS, 1.5 * by_chance):
            yield name


def _equal_pairs(codes: Array) -> int:
    counts = np.unique(codes, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _tags(model: PriceModel, rows: Table, name: str) -> Iterator[_Edit]:
    """Each common tag added to the lists that lack it."""
    column = Key(name).of(rows)
    for tag, _ in count_parts(column, split_tags).most_common(SHOWN_LEVELS):
        lacks = np.array([bool(tags) and tag not in split_tags(tags) for tags in column.values])
        added = Column(object_array([f"{tags},{tag}" for tags in column.values]), column.codes)
        before, after = (t.take(lacks[column.codes]) for t in (rows, _with(rows, name, added)))
        yield _Edit(f"with {model.display.value(name, tag)}", before, after)


def _with(rows: Table, name: str, column: Column) -> Table:
    return replace(rows, columns=rows.columns | {name: column})
