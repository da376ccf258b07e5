"""Everything that training rows decide before λ is tuned: features, crosses and penalties."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from carprice.base.errors import InputError, suggest
from carprice.base.params import FeatureParams
from carprice.data.schema import Schema
from carprice.data.table import Table, concat
from carprice.data.twins import FEW_COLUMNS
from carprice.features.crosses import with_crosses
from carprice.features.design import Design
from carprice.features.learn import learn_spec
from carprice.features.market import Market
from carprice.features.spec import Spec
from carprice.members.ridge.grouping import choose_grouping
from carprice.members.ridge.member import Ridge, Trust


class Plan(msgspec.Struct, frozen=True):
    """The params that were given, how the table was read, the spec, and the ridge's settings."""

    params: FeatureParams
    schema: Schema
    spec: Spec
    ridge: Ridge
    ridge_rmse: float | None = None  # leave-one-out, if the search ran
    market: Market | None = None

    def deflate(self, table: Table) -> Table:
        """The rows as the members learn them: with the market's level taken out of the prices."""
        return _deflate(table, self.spec, self.market)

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


def learn_plan(
    table: Table, schema: Schema, params: FeatureParams, later: Sequence[Table] = ()
) -> Plan:
    """From the training rows. Only the market's level is also learned from the `later` ones."""
    market = None
    if schema.date:
        from carprice.members.ridge.market import learn_market  # loads SciPy

        market = learn_market(concat([table, *later]), schema, params.target_transform)
        table = _deflate(table, Spec(params.target_transform, []), market)
        if params.directions != "free":
            given = params.directions if isinstance(params.directions, dict) else {}
            params = replace(params, directions=given | {schema.date: "free"})
    if (
        len(schema.undated_kinds) <= FEW_COLUMNS
    ):  # a far price is then no slip, but a kind left unsaid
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
    ridge = Ridge(
        penalties=penalties,
        w0_penalty=float(params.penalise_intercept),
        grouping=grouping,
        robust=params.robust,
    )
    return Plan(params, schema, spec, ridge, rmse, market)


def _deflate(table: Table, spec: Spec, market: Market | None) -> Table:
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
