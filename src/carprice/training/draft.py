"""Draft the final model: do all the slow work that holds whichever λ validation chooses.

A change of the λ grid then costs one more solve, or none at λ = 1, and new pools only far from it.
"""

from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.params import FinalParams
from carprice.data.table import Table, concat
from carprice.features.design import Design
from carprice.members.ridge.member import RIDGE, Ridge, Trust
from carprice.members.ridge.plan import Plan, extend_plan
from carprice.members.trees.booster import Boosters
from carprice.model.blend import Blend
from carprice.model.saved import SavedModel
from carprice.model.unknown.pools import Pools
from carprice.model.whole import WholeModel
from carprice.training.unknown.fit import learn_pools


class Draft(msgspec.Struct, frozen=True):
    """A model's plan, trees and trust in its rows.

    If it averages over unknown fields, it also has its `ridge` at λ = 1, and the `pools` of that.
    """

    plan: Plan
    boosters: Boosters
    trust: Trust | None
    ridge: Ridge | None = None
    pools: Pools | None = None

    def fit_ridge(self, table: Table, lam: float) -> Ridge:
        """At this λ. `table` has the draft's rows, deflated."""
        if self.ridge and self.ridge.lam == lam:
            return self.ridge
        ridge = replace(self.plan.ridge, lam=lam)
        weights = ridge.solver(Design(self.plan.spec, table), self.trust)(lam)
        # Rounding halves the file.
        return ridge.with_weights(np.round(weights, 9) if self.plan.is_learned else weights)

    def learn_pools(self, table: Table, ridge: Ridge) -> Pools | None:
        """From this ridge's effects on the same rows."""
        plan, alone = self.plan, {RIDGE: 1.0}
        saved = SavedModel(ridge, plan.schema, plan.spec, (0, 0), {}, Blend(None, alone, alone))
        filled = {n.column for n in plan.spec.numbers() if n.name in plan.params.fills}
        return learn_pools(WholeModel(saved), table, filled)


class FinalRows(NamedTuple):
    """`both` are the training and validation rows. After a time split, `every` adds the newest."""

    train: Table
    val: Table
    both: Table
    every: Table

    @classmethod
    def of(cls, train: Table, val: Table, newest: Table | None = None) -> "FinalRows":
        """Each joined once, as that is slow on a large table."""
        both = concat([train, val])
        return cls(train, val, both, concat([both, newest]) if newest else both)


def draft_models(
    plan: Plan, boosters: Boosters, rows: FinalRows, params: FinalParams
) -> list[Draft]:
    """One from `rows.both`, on which the boosters were grown.

    A dated table's newest rows get a second, which learns everything again with the same settings.
    """
    extended = extend_plan(plan, rows.both) if params.learn_validation_levels else plan
    drafts = [_draft(extended, boosters, rows.both)]
    if plan.market and params.refit_on_newest and len(rows.every) > len(rows.both):
        from carprice.training.refit import refit  # few tables need it

        drafts.append(_draft(*refit(plan, boosters, rows.every), rows.every))
    return drafts


def _draft(plan: Plan, boosters: Boosters, rows: Table) -> Draft:
    found = Draft(plan, boosters, plan.learn_trust(rows))
    if not plan.params.averages_unknowns:
        return found
    rows = plan.deflate(rows)
    ridge = found.fit_ridge(rows, 1.0)
    return replace(found, ridge=ridge, pools=found.learn_pools(rows, ridge))
