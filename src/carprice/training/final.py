"""Finish a draft with what validation chose, and put the whole model together."""

import numpy as np
from msgspec.structs import replace

from carprice.base.params import FinalParams
from carprice.base.progress import progress
from carprice.data.table import Table, sample, sample_rows
from carprice.features.spec import Spec
from carprice.members.ridge.noise import SAMPLE_ROWS
from carprice.model import PriceModel
from carprice.model.saved import FieldFacts, SavedModel, encode
from carprice.model.what_if import usual_steps
from carprice.model.whole import WholeModel
from carprice.training.draft import Draft, FinalRows
from carprice.training.pairings import learn_pairings
from carprice.training.ranges import calibrate, with_gap_variances
from carprice.training.tune import Choice
from carprice.training.unknown.fit import with_typical_effects

FACT_ROWS = 10_000
# No price is given that lies further than this factor outside all training prices.
LIMIT_FACTOR = 100.0
# Between these, the fields' effects are so like those at λ = 1 that the draft's pools serve.
NEAR_LAMBDAS = (0.5, 2.0)


def train_final(
    drafts: list[Draft], choice: Choice, rows: FinalRows, params: FinalParams
) -> list[PriceModel]:
    """A whole model for each of the drafts that `draft_models` made of these rows."""
    train, val = map(drafts[0].plan.deflate, (rows.train, rows.val))  # as `choice` saw them
    return [
        _finish(draft, choice, fitted, train, val, params)
        for draft, fitted in zip(drafts, (rows.both, rows.every), strict=False)
    ]


def _finish(
    draft: Draft, choice: Choice, rows: Table, train: Table, val: Table, params: FinalParams
) -> PriceModel:
    plan = draft.plan
    spec, schema, deflated = plan.spec, plan.schema, plan.deflate(rows)
    ridge = draft.fit_ridge(deflated, choice.lam)
    progress("Calibrating the ranges")
    lowest, highest = deflated.prices.min() / LIMIT_FACTOR, deflated.prices.max() * LIMIT_FACTOR
    low, high = spec.to_log(np.array([lowest, highest])).tolist()
    schema = replace(schema.seeing(rows), style=schema.style.within(_vocabulary(spec)))
    saved = SavedModel(ridge, schema, spec, (low, high), draft.boosters, choice.blend)
    saved = _described(replace(saved, market=plan.market), deflated)
    model, sampled = WholeModel(saved), sample_rows(len(train), SAMPLE_ROWS)
    train = train.take(sampled)
    if draft.trust:
        errors = draft.trust.errors.array[sampled]
    else:
        errors = spec.to_log(train.prices) - model.estimate(train).logs
    ranges, pools = calibrate(plan, train, errors, val, choice, params.range_level), draft.pools
    if pools and not NEAR_LAMBDAS[0] <= choice.lam <= NEAR_LAMBDAS[1]:
        pools = draft.learn_pools(deflated, ridge)
    if pools:
        pools = with_typical_effects(pools, model, deflated)
    elif ranges:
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
