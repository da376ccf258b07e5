"""Refit the ridge on training plus validation rows, and put the whole model together."""

import numpy as np
from msgspec.structs import replace

from carprice.base.params import FinalParams
from carprice.data.schema import Schema
from carprice.data.table import Table, concat, sample, sample_rows
from carprice.features.design import Design
from carprice.features.encoder import Encoder
from carprice.features.spec import Spec
from carprice.members.ridge.member import Ridge
from carprice.members.ridge.noise import SAMPLE_ROWS, fit_noise
from carprice.members.ridge.plan import Plan, extend_plan
from carprice.members.trees.booster import Boosters
from carprice.model import PriceModel
from carprice.model.predictor import Predictor
from carprice.model.saved import FieldFacts, SavedModel, encode
from carprice.training.ranges import calibrate, with_gap_variances
from carprice.training.tune import Choice

FACT_ROWS = 10_000
# No price is given that lies further than this factor outside all training prices.
PRICE_LIMIT_FACTOR = 100.0


def train_final(
    plan: Plan, trees: Boosters, choice: Choice, train: Table, val: Table, params: FinalParams
) -> PriceModel:
    """The model that is shipped, with the boosters that were grown on the same rows."""
    both = concat([train, val])
    if params.learn_validation_levels:
        plan = extend_plan(plan, both)
    spec, schema = plan.spec, plan.schema
    ridge, loo = replace(plan.ridge, lam=choice.lam).fit(Design(spec, both))
    if plan.is_learned:
        ridge = ridge.with_weights(np.round(ridge.weights, 9))  # halves the file
    ridge, facts = _describe(ridge, spec, schema, both)
    extremes = [both.prices.min() / PRICE_LIMIT_FACTOR, both.prices.max() * PRICE_LIMIT_FACTOR]
    low, high = spec.to_log(np.array(extremes)).tolist()
    schema = replace(schema, target=schema.target.seeing(both.prices))  # not test prices
    saved = SavedModel(ridge, schema, spec, (low, high), trees, choice.blend, facts=facts)
    rows = sample_rows(len(train), SAMPLE_ROWS)
    train = train.take(rows)
    own = spec.to_log(train.prices) - Predictor(saved).logs(train) if loo is None else loo[rows]
    noise = fit_noise(spec, ridge.grouping, train, own)
    if ranges := calibrate(plan, noise, val, choice, params.range_level):
        saved = replace(saved, ranges=with_gap_variances(saved, train, ranges))
    return PriceModel(encode(saved))


def _describe(
    ridge: Ridge, spec: Spec, schema: Schema, table: Table
) -> tuple[Ridge, dict[str, FieldFacts]]:
    """The ridge with each column's mean effect, and the columns' facts."""
    encoded = Encoder(spec, ridge.weights).encode(sample(table, FACT_ROWS))
    runs = [ridge.attribute(rows).effects for rows in encoded]
    effects = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
    facts = {}
    for field in spec.fields(schema):
        values, limits = table.columns[field.name].values, None
        if field.is_numeric and not np.isnan(values).all():
            limits = float(np.nanmin(values)), float(np.nanmax(values))
        facts[field.name] = FieldFacts(float(np.std(effects.get(field.name, 0))), limits)
    means = {name: float(effect.mean()) for name, effect in effects.items()}
    return replace(ridge, mean_effects=means), facts
