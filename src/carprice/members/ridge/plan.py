"""Everything that training rows decide before λ is tuned: features, crosses and penalties."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec.structs import replace

from carprice.base.params import FeatureParams, Kind
from carprice.data.schema import Schema
from carprice.data.table import Table
from carprice.features.crosses import with_crosses
from carprice.features.design import Design
from carprice.features.market import Market
from carprice.features.spec import Spec
from carprice.members.ridge.member import Ridge, Trust


class Plan(msgspec.Struct, frozen=True):
    """The params that were given, how the table was read, the spec, and the ridge's settings."""

    params: FeatureParams
    schema: Schema
    spec: Spec
    ridge: Ridge
    ridge_rmse: float | None = None  # leave-one-out, if the search ran
    market: Market | None = None
    idle: list[str] = []  # the columns of a very wide table that say nothing of the price

    def deflate(self, table: Table) -> Table:
        """The rows as the members learn them: at one market level."""
        return deflate(table, self.spec, self.market)

    def learn_trust(self, table: Table) -> Trust | None:
        """How far to trust each of these rows, if the ridge is robust."""
        if not self.ridge.robust:
            return None
        return self.ridge.learn_trust(Design(self.spec, self.deflate(table)))

    @property
    def is_learned(self) -> bool:
        """Whether the penalties were, so that 1/D is each block's variance."""
        return self.params.penalties != "identity"

    def block_variances(self) -> dict[str, float]:
        """How much an unseen level of each block adds, in units of the noise's variance."""
        names = [b.name for b in self.spec.blocks() if b.family in ("levels", "cross")]
        return {n: 1 / max(self.ridge.penalties[n], 1e-3) for n in names if self.is_learned}


def without(kinds: Mapping[str, Kind], idle: Collection[str]) -> dict[str, Kind]:
    """The kinds of the other columns."""
    return {name: kind for name, kind in kinds.items() if name not in idle}


def deflate(table: Table, spec: Spec, market: Market | None) -> Table:
    """The rows with the market's level taken out of their prices."""
    if market is None:
        return table
    logs = spec.to_log(table.prices) - market.of_training_rows(table)
    return replace(table, prices=spec.to_price(logs))


def extend_plan(plan: Plan, table: Table) -> Plan:
    """The same plan, with columns for the levels and cells that only this table has."""
    pairs = [(cross.left, cross.right) for cross in plan.spec.crosses]
    features = [feature.extended(table, plan.params) for feature in plan.spec.features]
    spec = with_crosses(Spec(plan.spec.transform, features), table, pairs)
    return replace(plan, spec=spec)
