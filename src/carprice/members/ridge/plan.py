"""Everything that training rows decide before λ is tuned: features, crosses and penalties."""

from collections.abc import Mapping

import msgspec

from carprice.base.errors import InputError, suggest
from carprice.base.params import FeatureParams, Kind
from carprice.data.table import Table
from carprice.features.crosses import with_crosses
from carprice.features.learn import extend_levels, learn_spec
from carprice.features.spec import Spec
from carprice.members.ridge.order import choose_order


class Plan(msgspec.Struct, frozen=True):
    """`penalties` is D, by block. `is_learned` says that 1/D is each block's variance."""

    params: FeatureParams
    spec: Spec
    order: list[str]
    penalties: dict[str, float]
    is_learned: bool

    def block_variances(self) -> dict[str, float]:
        """How much an unseen level of each block adds, in units of the noise's variance."""
        blocks = (
            b for b in self.spec.blocks() if b.family in ("levels", "cross") and self.is_learned
        )
        return {block.name: 1 / max(self.penalties[block.name], 1e-3) for block in blocks}


def learn_plan(table: Table, kinds: Mapping[str, Kind], params: FeatureParams) -> Plan:
    spec = learn_spec(table, kinds, params)
    order = choose_order(spec, table, expect_crosses=bool(params.crosses))
    if params.crosses != "auto":
        spec = with_crosses(spec, table, params.crosses)
    fixed = params.penalties if isinstance(params.penalties, dict) else {}
    names = [block.name for block in spec.blocks()]
    for name in fixed.keys() - names:
        raise InputError(f"features.penalties: '{name}' is not a block; {suggest(name, names)}")
    is_learned = params.penalties != "identity"
    learned: dict[str, float] = {}
    if is_learned or params.crosses == "auto":
        from carprice.members.ridge.search import (
            search,  # loads SciPy, which the course does without
        )

        pairs, learned = search(spec, order, table, params, fixed)
        spec = with_crosses(spec, table, pairs)
    penalties = {b.name: learned.get(b.name, 1.0) if is_learned else 1.0 for b in spec.blocks()}
    return Plan(params, spec, order, penalties, is_learned)


def extend_plan(plan: Plan, table: Table) -> Plan:
    """The same plan, with columns for the levels and cells that only this table has."""
    pairs = [(cross.left, cross.right) for cross in plan.spec.crosses]
    spec = with_crosses(extend_levels(plan.spec, table, plan.params), table, pairs)
    return msgspec.structs.replace(plan, spec=spec)
