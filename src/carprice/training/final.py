"""Refit the ridge on training plus validation rows, and put the whole model together."""

import numpy as np
from msgspec.structs import replace

from carprice.base.params import FinalParams
from carprice.data.table import Table, concat, sample, sample_rows
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.members.ridge.noise import SAMPLE_ROWS
from carprice.members.ridge.plan import Plan, extend_plan
from carprice.members.trees.booster import Boosters
from carprice.model import PriceModel
from carprice.model.pairings import learn_pairings
from carprice.model.saved import FieldFacts, SavedModel, encode
from carprice.model.what_if import usual_steps
from carprice.model.whole import WholeModel
from carprice.training.ranges import calibrate, with_gap_variances
from carprice.training.tune import Choice
from carprice.training.unknown.fit import learn_pools

FACT_ROWS = 10_000
# No price is given that lies further than this factor outside all training prices.
PRICE_LIMIT_FACTOR = 100.0


def train_final(
    plan: Plan,
    trees: Boosters,
    choice: Choice,
    train: Table,
    val: Table,
    params: FinalParams,
    newest: Table | None = None,
) -> PriceModel:
    """The whole model. `trees` were grown on the training and validation rows.

    With `newest` rows, every part is fitted again on all three, with the same settings.
    """
    priced = concat([train, val, newest] if newest else [train, val])
    train, val = plan.deflate(train), plan.deflate(val)  # as they were when `choice` was made
    if newest:
        from carprice.training.refit import refit

        plan, trees = refit(plan, trees, priced)
    both = plan.deflate(priced)
    if params.learn_validation_levels and not newest:
        plan = extend_plan(plan, both)
    spec, schema = plan.spec, plan.schema
    ridge, loo = replace(plan.ridge, lam=choice.lam).fit(Design(spec, both))
    if plan.is_learned:
        ridge = ridge.with_weights(np.round(ridge.weights, 9))  # halves the file
    extremes = [both.prices.min() / PRICE_LIMIT_FACTOR, both.prices.max() * PRICE_LIMIT_FACTOR]
    low, high = spec.to_log(np.array(extremes)).tolist()
    schema = replace(schema.seeing(priced), style=schema.style.within(_vocabulary(spec)))
    saved = SavedModel(ridge, schema, spec, (low, high), trees, choice.blend)
    saved = _described(replace(saved, market=plan.market), both)
    model, rows = WholeModel(saved), sample_rows(len(train), SAMPLE_ROWS)
    train = train.take(rows)
    errors = spec.to_log(train.prices) - model.estimate(train).logs if loo is None else loo[rows]
    ranges, pools = calibrate(plan, train, errors, val, choice, params.range_level), None
    if plan.params.averages_unknowns:
        filled = {number.column for number in spec.numbers() if number.name in plan.params.fills}
        pools = learn_pools(model, both, filled)
    if ranges and not pools:
        ranges = with_gap_variances(saved, train, ranges)
    return PriceModel(encode(replace(saved, ranges=ranges, pools=pools)))


def _vocabulary(spec: Spec) -> dict[str, list[str]]:
    """The cleaned values that the model holds anyway, by column."""
    values: dict[str, list[str]] = {}
    for feature in spec.features:
        values.setdefault(feature.column, []).extend(feature.choices())
    return values


def _described(saved: SavedModel, table: Table) -> SavedModel:
    """With what reasons and notes need to know of the training rows."""
    few = sample(table, FACT_ROWS)
    facts, effects = {}, WholeModel(saved).ridge_effects(few)
    for name, effect in effects.items():
        values, limits, steps = table.columns[name].values, None, []
        if values.dtype != object and not np.isnan(values).all():
            limits = float(np.nanmin(values)), float(np.nanmax(values))
            steps = usual_steps(few.columns[name].cells())
        facts[name] = FieldFacts(float(effect.std()), limits, steps)
    if market := saved.market:
        spread = float(market.of_training_rows(table).std())
        facts[market.column] = FieldFacts(spread, (market.first, market.latest))
    means = {name: float(effect.mean()) for name, effect in effects.items()}
    saved = replace(saved, ridge=replace(saved.ridge, mean_effects=means), facts=facts)
    textual = [name for name in saved.ranked() if saved.schema.kinds[name] in ("category", "text")]
    return replace(saved, pairings=learn_pairings(table, textual))
