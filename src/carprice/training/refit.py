"""Learn again from more rows, with the settings that were chosen without them."""

from msgspec.structs import replace

from carprice.data.table import Table
from carprice.features.crosses import with_crosses
from carprice.features.learn import learn_spec
from carprice.features.number import Number
from carprice.features.spec import Spec
from carprice.members.ridge.plan import Plan, without
from carprice.members.ridge.planning.market import learn_market
from carprice.members.ridge.planning.search import first_penalties
from carprice.members.trees.booster import Boosters
from carprice.members.trees.fit import regrow


def refit(plan: Plan, trees: Boosters, table: Table) -> tuple[Plan, Boosters]:
    """A new market level, features and trees. Crosses, penalties, directions and rounds stay.

    The curves are learned anew because the newest rows bring new numbers, such as a model year.
    """
    plan = replace(plan, market=learn_market(table, plan.schema, plan.spec.transform))
    kinds = without(plan.schema.kinds, plan.idle)
    spec = _like(learn_spec(plan.deflate(table), kinds, plan.params), plan.spec)
    trees = regrow(replace(plan, spec=spec), trees, table)
    names = {variable.name for variable in spec.variables()}
    pairs = [(c.left, c.right) for c in plan.spec.crosses if {c.left, c.right} <= names]
    spec = with_crosses(spec, table, pairs)
    first = first_penalties(spec) if plan.is_learned else {b.name: 1.0 for b in spec.blocks()}
    penalties = {name: plan.ridge.penalties.get(name, value) for name, value in first.items()}
    return replace(plan, spec=spec, ridge=replace(plan.ridge, penalties=penalties)), trees


def _like(spec: Spec, old: Spec) -> Spec:
    """The old spec's features, each as the new one has learned it, with its old direction."""
    learned = {feature.name: feature for feature in spec.features}
    features = []
    for feature in old.features:
        new = learned.get(feature.name, feature)
        if isinstance(new, Number) and isinstance(feature, Number):
            new = replace(new, direction=feature.direction)
        features.append(new)
    return replace(spec, features=features)
