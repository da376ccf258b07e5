"""Learn the market's level apart from the mix of what was sold.

One plain ridge gets a free weight for each period beside the inputs (a hedonic index with time
dummies), so a month of dearer goods is not taken for a dearer month.
"""

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, object_array
from carprice.base.params import Transform
from carprice.data.history import believable
from carprice.data.schema import Schema
from carprice.data.table import Table, concat, sample_rows
from carprice.features.design import Design
from carprice.features.levels import Levels
from carprice.features.market import Market
from carprice.features.trend import smooth
from carprice.members.ridge.planning.search import (
    MAX_SHARED_COLUMNS,
    first_penalties,
    plain_spec,
    wild_limit,
)
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.grouping import choose_grouping
from carprice.members.ridge.solver.solve import System
from carprice.members.ridge.solver.terms import Penalty, Weighting

MAX_ROWS, MAX_PERIODS, ROWS_PER_PERIOD = 60_000, 120, 15
FREE = 1e-3  # a period's penalty
YEARS_AHEAD = np.array([1 / 52, *np.arange(1, 7) / 12, 0.75, 1, 1.5, 2, 3, 5, 10])


def learn_market(table: Table, schema: Schema, transform: Transform) -> Market | None:
    """From the rows that have a date, or None if none has."""
    column = schema.date
    days = believable(table.columns[column].cells())
    dated = np.flatnonzero(~np.isnan(days))
    if not len(dated):
        return None
    first, latest = float(days[dated].min()), float(days[dated].max())
    rows = dated[sample_rows(len(dated), MAX_ROWS)]
    table, days = concat([table.take(rows)]), days[rows]
    periods = _periods(days)
    weights = table.row_weights()
    counts = np.bincount(periods, weights)
    adjusted, variance = _adjusted_prices(table, schema, transform, periods)
    times, levels = (np.bincount(periods, weights * values) / counts for values in (days, adjusted))
    asked = np.unique([*first - YEARS_AHEAD, first, *times, latest, *latest + YEARS_AHEAD])
    levels, variances = smooth(times, levels, variance / counts + 1e-8, asked)
    levels -= np.interp(days, asked, levels).mean()
    rounded = (np.round(values, 7).tolist() for values in (asked, levels, variances))
    return Market(column, first, latest, *rounded)


def _periods(days: Array) -> Array:
    """Each row's period, counted from 0: its own date if those are few, or else an equal span."""
    distinct, periods = np.unique(days, return_inverse=True)
    most = int(np.clip(len(days) // ROWS_PER_PERIOD, 2, MAX_PERIODS))
    if len(distinct) <= most:
        return periods
    spans = np.minimum((days - distinct[0]) / np.ptp(distinct) * most, most - 1).astype(np.intp)
    return np.unique(spans, return_inverse=True)[1]


def _adjusted_prices(
    table: Table, schema: Schema, transform: Transform, periods: Array
) -> tuple[Array, float]:
    """Each row's log price less what its inputs explain, (rows,), and the variance of its noise."""
    spec = plain_spec(table, schema.undated_kinds, transform)
    column, names = schema.date, list(map(str, range(periods.max() + 1)))
    grouping = choose_grouping(spec, table, expect_crosses=False)
    period = Levels("Period", column, names)  # no other name has a capital
    spec = replace(spec, features=[period, *spec.features])
    table = replace(table, columns=table.columns | {column: Column(object_array(names), periods)})
    logs = spec.to_log(table.prices)
    batches = Batches(Design(spec, table), grouping, MAX_SHARED_COLUMNS)
    penalty = Penalty.of(spec.blocks(), first_penalties(spec) | {period.name: FREE})
    weighting = Weighting(table.row_weights(), np.ones(batches.width))
    solution = System(batches, (logs - logs.mean())[:, None], weighting).solve_with_rows(penalty)
    errors = solution.scaled_errors()
    limit = wild_limit(errors)
    own = solution.weights[1 : len(names) + 1, 0][periods]
    variance = float(errors.clip(-limit, limit).var())
    return own + solution.residuals[:, 0].clip(-limit, limit), variance
