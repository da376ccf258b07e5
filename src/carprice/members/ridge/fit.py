"""A plan's ridge on some rows, ready to be solved for any λ."""

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.design import Design, Layout
from carprice.members.ridge.batches import Batches
from carprice.members.ridge.noise import learn_trust
from carprice.members.ridge.plan import Plan
from carprice.members.ridge.rows import merge_rows, unmerged
from carprice.members.ridge.solve import Penalty, System, Trust


class Ridge:
    """A robust fit weighs rows by their held-out `errors`.

    `errors` has one entry for each row of the table, with the model's own uncertainty scaled out.
    """

    def __init__(self, plan: Plan, table: Table) -> None:
        logs = plan.spec.to_log(table.prices)
        rows = (merge_rows if plan.params.robust else unmerged)(table, logs)
        self.errors: Array | None = None
        self._centre = rows.logs.mean()
        self._penalty = Penalty.of(plan.spec.blocks(), plan.penalties)
        batches = Batches(Design(Layout(plan.spec), rows.table), plan.order)
        y, trust = (rows.logs - self._centre)[:, None], None
        if plan.params.robust:
            trust = Trust(rows.weights, np.ones(batches.width))
            plain = System(batches, y, trust, fits_all_levels=True)
            _, residuals, freedom = plain.solve_with_rows(self._penalty)
            self.errors = logs - (rows.logs - residuals[:, 0] / np.sqrt(freedom))[rows.members]
            merged_errors = np.bincount(rows.members, self.errors) / np.bincount(rows.members)
            trust = learn_trust(batches, plan.order, rows, merged_errors)
        self._system = System(batches, y, trust, fits_all_levels=True)

    def solve(self, lam: float) -> Array:
        """The intercept, then the other weights, for the penalty λD."""
        weights = self._system.solve(self._penalty.times(lam))[:, 0]
        weights[0] += self._centre
        return weights
