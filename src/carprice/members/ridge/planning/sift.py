"""In a very wide table, find the columns that say nothing about the price.

Columns are tested one at a time against the errors of a plain ridge: a number for a trend and for
its bands, and a category for its levels. The clear ones join the ridge, and the rest are tested
again. Under chance each test is a χ², and so is their sum. The rest are idle only if that sum is
also at chance, so many small effects, none clear alone, keep all their columns.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column
from carprice.base.params import FeatureParams, Kind
from carprice.base.progress import progress
from carprice.data.schema import Schema
from carprice.data.table import Table, sample
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.features.strength import bands, explained
from carprice.members.ridge.planning.search import SEARCH_ROWS, first_fit, plain_spec, wild_limit
from carprice.members.ridge.rows import merge_rows
from carprice.members.ridge.solver.grouping import choose_grouping

WIDE_COLUMNS, COLUMNS_A_PASS = 200, 40
ALONE_SIGMAS, TOGETHER_SIGMAS = 3.5, 3.0


class _Tests(NamedTuple):
    """For each column, a χ² for its trend and one for its groups. Both are (columns, 2)."""

    squares: Array
    degrees: Array


def idle_columns(table: Table, schema: Schema, params: FeatureParams) -> list[str]:
    """Empty unless the table is wide and `params` leave its columns to us."""
    kinds, named = schema.undated_kinds, _named(params)
    rest = [n for n, kind in kinds.items() if kind in ("number", "category") and n not in named]
    choices = params.numbers, params.categories, params.crosses, params.penalties
    if len(rest) <= WIDE_COLUMNS or any(choice != "auto" for choice in choices):
        return []
    table = sample(table, SEARCH_ROWS)
    rows = merge_rows(table, Spec(params.target_transform, []).to_log(table.prices))
    table, logs = table.take(rows.first), rows.logs - rows.logs.mean()
    groups = {name: _groups(table.columns[name]) for name in rest}
    while len(groups) - len(rest) <= WIDE_COLUMNS:
        progress(f"Sifting {len(rest):,} columns")
        kept = {name: kinds[name] for name in kinds if name not in rest}
        errors = _errors(table, logs, kept, params)
        found = [_test(groups[name], errors, kinds[name] == "number") for name in rest]
        tests = _Tests(*np.array(found).transpose(1, 0, 2))
        alone = _sigmas(*tests).max(axis=1)
        if alone.max() < ALONE_SIGMAS:
            together = _sigmas(tests.squares.sum(axis=0), tests.degrees.sum(axis=0))
            return rest if kept and together.max() < TOGETHER_SIGMAS else []
        clear = {rest[n] for n in np.argsort(-alone)[:COLUMNS_A_PASS] if alone[n] >= ALONE_SIGMAS}
        if not (rest := [name for name in rest if name not in clear]):
            break
    return []


def _named(params: FeatureParams) -> set[str | None]:
    """The columns that the user has said something about."""
    directed = params.directions if isinstance(params.directions, dict) else {}
    sources = [derived.column for derived in params.derived.values()]
    return {*directed, *sources, *params.fills, *(fill.by for fill in params.fills.values())}


def _groups(column: Column) -> Array:
    return column.codes if column.values.dtype == object else bands(column.cells()).astype(np.uint8)


def _errors(table: Table, logs: Array, kinds: Mapping[str, Kind], params: FeatureParams) -> Array:
    """Those of a ridge on these columns, tamed and with a variance of 1."""
    spec = plain_spec(table, kinds, params.target_transform)
    grouping = choose_grouping(spec, table, expect_crosses=False)
    errors = first_fit(Design(spec, table), grouping, logs).scaled_errors()
    limit = wild_limit(errors)
    errors = errors.clip(-limit, limit)
    return np.asarray(errors / (errors.std() + 1e-12))


def _test(groups: Array, errors: Array, is_ordered: bool) -> list[list[float]]:
    """One row of the squares, and one of the degrees."""
    steps = (groups - groups.mean()) * is_ordered
    trend = (steps @ errors) ** 2 / (steps @ steps) if steps.any() else 0.0
    degrees = np.count_nonzero(np.bincount(groups)) - 1
    return [[trend, explained(groups, errors)], [float(steps.any()), float(degrees)]]


def _sigmas(squares: Array, degrees: Array) -> Array:
    """A χ² on the scale of a standard normal, by Wilson and Hilferty's cube root."""
    degrees = np.maximum(degrees, 1)
    variance = 2 / (9 * degrees)
    return np.asarray((np.cbrt(squares / degrees) - 1 + variance) / np.sqrt(variance))
