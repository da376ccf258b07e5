"""Everything that training rows decide before λ is tuned: features, crosses and penalties."""

import msgspec
from msgspec.structs import replace

from carprice.base.errors import InputError, suggest
from carprice.base.params import FeatureParams
from carprice.data.schema import Schema
from carprice.data.table import Table
from carprice.data.twins import FEW_COLUMNS
from carprice.features.crosses import with_crosses
from carprice.features.learn import learn_spec
from carprice.features.spec import Spec
from carprice.members.ridge.grouping import choose_grouping
from carprice.members.ridge.member import Ridge


class Plan(msgspec.Struct, frozen=True):
    """The params that were given, how the table was read, the spec, and the ridge's settings."""

    params: FeatureParams
    schema: Schema
    spec: Spec
    ridge: Ridge
    ridge_rmse: float | None = None  # leave-one-out, if the search ran

    @property
    def is_learned(self) -> bool:
        """Whether the penalties were, so that 1/D is each block's variance."""
        return self.params.penalties != "identity"

    def block_variances(self) -> dict[str, float]:
        """How much an unseen level of each block adds, in units of the noise's variance."""
        names = [b.name for b in self.spec.blocks() if b.family in ("levels", "cross")]
        return {n: 1 / max(self.ridge.penalties[n], 1e-3) for n in names if self.is_learned}


def learn_plan(table: Table, schema: Schema, params: FeatureParams) -> Plan:
    """From the training rows."""
    if len(table.columns) <= FEW_COLUMNS:  # a far price is then no slip, but a kind left unsaid
        params = replace(params, robust=False)
    spec = learn_spec(table, schema.kinds, params)
    grouping = choose_grouping(spec, table, expect_crosses=bool(params.crosses))
    if params.directions != "free" and (params.knots or params.directions != "auto"):
        from carprice.members.ridge.directions import with_directions  # loads SciPy

        spec = with_directions(spec, grouping, table, params)
    if params.crosses != "auto":
        spec = with_crosses(spec, table, params.crosses)
    fixed = params.penalties if isinstance(params.penalties, dict) else {}
    names = [block.name for block in spec.blocks()]
    for name in fixed.keys() - names:
        raise InputError(f"features.penalties: '{name}' is not a block; {suggest(name, names)}")
    is_learned = params.penalties != "identity"
    learned: dict[str, float] = {}
    rmse = None
    if is_learned or params.crosses == "auto":
        from carprice.members.ridge.search import search  # loads SciPy, unlike the course

        pairs, learned, rmse = search(spec, grouping, table, params, fixed)
        spec = with_crosses(spec, table, pairs)
    penalties = {b.name: learned.get(b.name, 1.0) if is_learned else 1.0 for b in spec.blocks()}
    ridge = Ridge(penalties=penalties, grouping=grouping, robust=params.robust)
    return Plan(params, schema, spec, ridge, rmse)


def extend_plan(plan: Plan, table: Table) -> Plan:
    """The same plan, with columns for the levels and cells that only this table has."""
    pairs = [(cross.left, cross.right) for cross in plan.spec.crosses]
    features = [feature.extended(table, plan.params) for feature in plan.spec.features]
    spec = with_crosses(Spec(plan.spec.transform, features), table, pairs)
    return replace(plan, spec=spec)
