"""Alternate between learning penalties and adding crosses, on training rows alone."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.params import FeatureParams
from carprice.data.table import Table, concat
from carprice.features.crosses import with_crosses
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.members.ridge.batches import Batches
from carprice.members.ridge.candidates import choose_crosses, list_candidates
from carprice.members.ridge.noise import learn_weighting
from carprice.members.ridge.penalties import improve
from carprice.members.ridge.rows import merge_rows
from carprice.members.ridge.solve import Weighting

SEARCH_ROWS = 20_000
ROWS_PER_LEVEL = 200
MAX_SHARED_COLUMNS = 2200
UPDATES_BY_ROUND = (3, 2, 2, 3)
FIRST_PENALTY, FIRST_BY_FAMILY = 3.0, {"curve": 30.0}
FADED_PENALTY, FADED_DEGREES = 3000.0, 0.3


def search(
    spec: Spec,
    grouping: Sequence[str],
    table: Table,
    params: FeatureParams,
    fixed: Mapping[str, float],
) -> tuple[list[tuple[str, str]], dict[str, float]]:
    """The crosses to keep, and a penalty for every block. Those in `fixed` are left as given."""
    if len(table) > SEARCH_ROWS:
        table = concat([table.take(_whole_levels(spec, grouping, table))])  # drops unused values
    rows = merge_rows(table, spec.to_log(table.prices))
    table, logs = table.take(rows.first), rows.logs - rows.logs.mean()
    given = [(cross.left, cross.right) for cross in spec.crosses]
    penalties = {b.name: FIRST_BY_FAMILY.get(b.family, FIRST_PENALTY) for b in spec.blocks()}
    spec = with_crosses(spec, table, given)
    floored = {name: max(value, 1e-6) for name, value in fixed.items()}
    candidates, errors = None, None
    for number, updates in enumerate(UPDATES_BY_ROUND, start=1):
        batches = Batches(Design(spec, table), grouping, MAX_SHARED_COLUMNS)
        weighting = Weighting(rows.weights, np.ones(batches.width))
        if errors is not None and params.robust:
            weighting = learn_weighting(batches, grouping, rows.weights, errors)
        for _ in range(updates):
            result = improve(batches, logs, weighting, penalties | floored)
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
    return given or found, {n: float(f"{p:.4g}") for n, p in penalties.items()} | dict(fixed)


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
