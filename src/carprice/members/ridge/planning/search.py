"""Alternate between learning penalties and adding crosses, on training rows alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.params import FeatureParams, Kind, Transform
from carprice.base.progress import progress
from carprice.data.table import Table, concat
from carprice.features.crosses import with_crosses
from carprice.features.design import Design
from carprice.features.learn import learn_spec
from carprice.features.spec import Spec
from carprice.members.ridge.noise import learn_weighting
from carprice.members.ridge.planning.candidates import choose_crosses, list_candidates
from carprice.members.ridge.planning.penalties import improve
from carprice.members.ridge.rows import merge_rows
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.solve import System
from carprice.members.ridge.solver.terms import Penalty, Solution, Weighting

SEARCH_ROWS = 20_000
ROWS_PER_LEVEL = 200
MAX_SHARED_COLUMNS = 2200
UPDATES_BY_ROUND = (3, 2, 2, 3)
FIRST_PENALTY, FIRST_BY_FAMILY = 3.0, {"curve": 30.0}
FADED_PENALTY, FADED_DEGREES = 3000.0, 0.3
WILD = 4.5  # median absolute errors


class Found(NamedTuple):
    """The crosses to keep, a penalty for every block, and the leave-one-out RMSE with them."""

    crosses: list[tuple[str, str]]
    penalties: dict[str, float]
    rmse: float


def search(
    spec: Spec,
    grouping: Sequence[str],
    table: Table,
    params: FeatureParams,
    fixed: Mapping[str, float],
) -> Found:
    """On a sample of the rows. The penalties in `fixed` are left as given."""
    table = search_sample(spec, grouping, table)
    rows = merge_rows(table, spec.to_log(table.prices))
    table, logs = table.take(rows.first), rows.logs - rows.logs.mean()
    given = [(cross.left, cross.right) for cross in spec.crosses]
    penalties = first_penalties(spec)
    spec = with_crosses(spec, table, given)
    floored = {name: max(value, 1e-6) for name, value in fixed.items()}
    candidates, errors = None, None
    for number, updates in enumerate(UPDATES_BY_ROUND, start=1):
        progress(f"Learning penalties and crosses: round {number} of {len(UPDATES_BY_ROUND)}")
        batches = Batches(Design(spec, table), grouping, MAX_SHARED_COLUMNS)
        weighting = Weighting(rows.weights, np.ones(batches.width))
        if errors is not None and params.robust:
            weighting = learn_weighting(batches, grouping, rows.weights, errors)
        for left in reversed(range(updates)):
            result = improve(batches, logs, weighting, penalties | floored, with_leverage=not left)
            penalties |= result.penalties
        weights, residuals, _ = result.solution
        errors = result.solution.scaled_errors()
        if params.crosses != "auto" or number == len(UPDATES_BY_ROUND):
            continue
        if candidates is None:
            candidates = list_candidates(batches.design, weights[:, 0])
        residuals[:, 0] /= np.sqrt(result.variance)
        new = choose_crosses(candidates, batches, residuals, weighting.rows)
        penalties |= {cross.name: penalty for cross, penalty in new}
        kept = [
            cross
            for cross in spec.crosses
            if penalties[cross.name] < FADED_PENALTY
            and result.degrees_of_freedom[cross.name] > FADED_DEGREES
        ]
        spec = replace(spec, crosses=[*kept, *(cross for cross, _ in new)])
    found = [(cross.left, cross.right) for cross in spec.crosses]
    rounded = {name: float(f"{penalty:.4g}") for name, penalty in penalties.items()}
    rmse = float(np.sqrt(np.mean(result.solution.left_out_errors() ** 2)))
    return Found(given or found, rounded | dict(fixed), float(f"{rmse:.4g}"))


def first_penalties(spec: Spec) -> dict[str, float]:
    """Where the search starts, by block."""
    return {block.name: FIRST_BY_FAMILY.get(block.family, FIRST_PENALTY) for block in spec.blocks()}


def first_fit(design: Design, grouping: Sequence[str], y: Array) -> Solution:
    """A ridge on the centred `y`, (rows,), with those penalties."""
    system = System(Batches(design, grouping, MAX_SHARED_COLUMNS), y[:, None])
    return system.solve_with_rows(Penalty.of(design.spec.blocks(), first_penalties(design.spec)))


def plain_spec(table: Table, kinds: Mapping[str, Kind], transform: Transform) -> Spec:
    """Features that are quick to learn, for a first look at the rows."""
    return learn_spec(table, kinds, FeatureParams(transform, knots=12, fill_by_group=False))


def wild_limit(errors: Array) -> float:
    """The size past which one of these errors, (rows,), is taken for a wild price."""
    return WILD * float(np.median(np.abs(errors)))


def search_sample(spec: Spec, grouping: Sequence[str], table: Table) -> Table:
    """As many of the rows as a search can afford."""
    if len(table) <= SEARCH_ROWS:
        return table
    return concat([table.take(_whole_levels(spec, grouping, table))])  # drops unused values


def _whole_levels(spec: Spec, grouping: Sequence[str], table: Table) -> Array:
    """A sample that keeps a level's rows together, as only those show how much levels differ."""
    random = np.random.default_rng(0)
    shuffled = random.permutation(len(table))
    if not grouping:
        return np.sort(shuffled[:SEARCH_ROWS])
    key = [feature for feature in spec.features if feature.name == grouping[-1]]
    design = Design(Spec(spec.transform, key), table)
    levels = design.variable(grouping[-1]).astype(np.intp)
    rows = shuffled[np.argsort(levels[shuffled], kind="stable")]
    levels = levels[rows]
    turn = (np.arange(len(rows)) - levels.searchsorted(levels)) // ROWS_PER_LEVEL
    priority = turn + random.random(levels[-1] + 1)[levels]
    return np.sort(rows[np.argsort(priority, kind="stable")[:SEARCH_ROWS]])
