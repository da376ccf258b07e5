"""Refit the ridge on training plus validation rows, and put the whole model together."""

import numpy as np
from msgspec.structs import replace

from carprice.base.params import FinalParams
from carprice.data.schema import Schema
from carprice.data.table import Table, concat, sample, sample_rows
from carprice.members.ridge.fit import Ridge
from carprice.members.ridge.noise import SAMPLE_ROWS
from carprice.members.ridge.plan import Plan, extend_plan
from carprice.members.trees.boosters import SavedBooster
from carprice.model import PriceModel
from carprice.model.predictor import Predictor
from carprice.model.saved import FieldFacts, SavedModel, encode
from carprice.training.ranges import calibrate
from carprice.training.tune import Choice, HeldOut

FACT_ROWS = 10_000
# No price is given that lies further than this factor outside all training prices.
PRICE_LIMIT_FACTOR = 100.0


def train_final(
    schema: Schema,
    plan: Plan,
    boosters: list[SavedBooster],
    choice: Choice,
    train: Table,
    val: Table,
    held_out: HeldOut,
    params: FinalParams,
) -> PriceModel:
    both = concat([train, val])
    if params.learn_validation_levels:
        plan = extend_plan(plan, both)
    ridge = Ridge(plan, both)
    weights, errors = ridge.solve(choice.lam), ridge.errors
    del ridge
    if plan.is_learned:
        weights = np.round(weights, 9)  # halves the file
    extremes = np.array(
        [both.prices.min() / PRICE_LIMIT_FACTOR, both.prices.max() * PRICE_LIMIT_FACTOR]
    )
    low, high = plan.spec.to_log(extremes).tolist()
    saved = SavedModel(
        lam=choice.lam,
        w0=float(weights[0]),
        w=weights[1:].tolist(),
        feature_order=plan.spec.labels(),
        schema=replace(schema, target=schema.target.seeing(both.prices)),  # not test prices
        spec=plan.spec,
        penalties=plan.penalties,
        log_limits=(low, high),
        boosters=boosters,
        blend=choice.blend,
    )
    predictor = Predictor(saved)
    saved = replace(saved, facts=_facts(predictor, both))
    rows = sample_rows(len(train), SAMPLE_ROWS)
    train = train.take(rows)
    errors = (
        plan.spec.to_log(train.prices) - predictor.table_logs(train)
        if errors is None
        else errors[rows]
    )
    ranges = calibrate(saved, plan, train, errors, val, held_out, params.range_level)
    return PriceModel(encode(replace(saved, ranges=ranges)))


def _facts(predictor: Predictor, rows: Table) -> dict[str, FieldFacts]:
    states = predictor.scorer.states(sample(rows, FACT_ROWS))
    effects = np.concatenate([predictor.ridge_effects(state) for state in states], axis=1)
    facts = {}
    for field, effect in zip(predictor.fields, effects, strict=True):
        values, limits = rows.columns[field.name].values, None
        if field.is_numeric and not np.isnan(values).all():
            limits = float(np.nanmin(values)), float(np.nanmax(values))
        facts[field.name] = FieldFacts(float(effect.mean()), float(effect.std()), limits)
    return facts
