"""Learn a plan from the training rows."""

from collections.abc import Sequence

from msgspec.structs import replace

from carprice.base.errors import InputError, suggest
from carprice.base.params import FeatureParams
from carprice.base.progress import progress
from carprice.data.schema import Schema
from carprice.data.table import Table, concat
from carprice.data.twins import FEW_COLUMNS
from carprice.features.crosses import with_crosses
from carprice.features.learn import learn_spec
from carprice.features.spec import Spec
from carprice.members.ridge.member import Ridge
from carprice.members.ridge.plan import Plan, deflate, without
from carprice.members.ridge.planning.directions import with_directions
from carprice.members.ridge.planning.market import learn_market
from carprice.members.ridge.planning.search import search
from carprice.members.ridge.planning.sift import idle_columns
from carprice.members.ridge.solver.grouping import choose_grouping


def learn_plan(
    table: Table, schema: Schema, params: FeatureParams, later: Sequence[Table] = ()
) -> Plan:
    """From the training rows. Only the market's level is also learned from the `later` ones."""
    market = None
    if schema.date:
        progress("Learning the market level")
        market = learn_market(concat([table, *later]), schema, params.target_transform)
        table = deflate(table, Spec(params.target_transform, []), market)
        if params.directions != "free":
            given = params.directions if isinstance(params.directions, dict) else {}
            params = replace(params, directions=given | {schema.date: "free"})
    if len(schema.undated_kinds) <= FEW_COLUMNS:
        params = replace(params, robust=False)  # a far price is no slip, but a kind left unsaid
    idle = idle_columns(table, schema, params)
    progress("Learning the features")
    spec = learn_spec(table, without(schema.kinds, idle), params)
    grouping = choose_grouping(spec, table, expect_crosses=bool(params.crosses))
    if params.directions != "free" and (params.knots or params.directions != "auto"):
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
        pairs, learned, rmse = search(spec, grouping, table, params, fixed)
        spec = with_crosses(spec, table, pairs)
    penalties = {b.name: learned.get(b.name, 1.0) if is_learned else 1.0 for b in spec.blocks()}
    ridge = Ridge(
        penalties=penalties,
        w0_penalty=float(params.penalise_intercept),
        grouping=grouping,
        robust=params.robust,
    )
    return Plan(params, schema, spec, ridge, rmse, market, idle)
