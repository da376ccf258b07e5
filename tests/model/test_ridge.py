"""The batched solver against the plain dense equation, and what the search should find."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from carprice.base.params import FeatureParams
from carprice.features import design as design_module
from carprice.features.design import Design
from carprice.members.ridge import member as fit_module
from carprice.members.ridge.planning import search as search_module
from carprice.members.ridge.planning.learn import learn_plan
from carprice.members.ridge.solver import batches as batches_module
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.solve import System
from carprice.members.ridge.solver.terms import Penalty, Weighting
from tables import PLAIN, listings, typed

CROSSES = [("model", "fuel"), ("model", "power"), ("make", "year:step"), ("year", "power")]


def problem(crosses, seed=0, rows=600):
    table, schema = typed(*listings(rows, seed))
    plan = learn_plan(table, schema, FeatureParams(crosses=crosses, penalties="identity", knots=8))
    return table, plan, Design(plan.spec, table)


def solved(plan, table, lam):
    return replace(plan.ridge, lam=lam).fit(Design(plan.spec, table)).weights


def dense(penalty):
    return (
        np.diag(penalty.diagonal) - np.diag(penalty.link[:-1], 1) - np.diag(penalty.link[:-1], -1)
    )


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("crosses", "order"),
    [([], []), (CROSSES, []), (CROSSES, ["make", "model"]), (CROSSES, ["fuel"])],
    ids=["narrow", "unsorted", "wide batches", "tall batches"],
)
def test_solver_matches_the_dense_normal_equation(crosses, order, streamed, monkeypatch):
    if streamed:
        monkeypatch.setattr(batches_module, "KEPT_ROWS", 0)
    table, plan, design = problem(crosses)
    random, y = np.random.default_rng(1), np.log(table.prices)
    blocks, weights = plan.spec.blocks(), random.uniform(0.2, 2, len(table))
    penalty = Penalty.of(blocks, {block.name: random.uniform(0.1, 10) for block in blocks})
    trust = Weighting(weights, np.ones(design.layout.width))
    found = System(Batches(design, order), y[:, None], trust).solve_with_rows(penalty)

    x = design.matrix().toarray()
    inverse = np.linalg.inv(x.T * weights @ x + dense(penalty))
    expected = inverse @ (x.T * weights @ y)
    assert found.weights[:, 0] == pytest.approx(expected, abs=1e-5)
    assert found.residuals[:, 0] == pytest.approx(y - x @ expected, abs=1e-6)
    assert found.leverage == pytest.approx(weights * (x @ inverse * x).sum(axis=1), abs=1e-6)


@pytest.mark.parametrize("crosses", [[], CROSSES])
@pytest.mark.parametrize("lam", [0, 5e-324, 1e-15])
def test_a_vanishing_lambda_gives_the_least_squares_fit(crosses, lam):
    table, schema = typed(*listings(900))
    plan = learn_plan(table, schema, replace(PLAIN, crosses=crosses[:1]))
    x, y = Design(plan.spec, table).matrix().toarray(), np.log(table.prices)
    weights = solved(plan, table, lam)
    assert x @ weights == pytest.approx(x @ np.linalg.lstsq(x, y)[0], abs=1e-3)
    assert np.abs(weights).max() < 100


def test_the_intercept_is_not_penalised():
    table, schema = typed(*listings(200))
    weights = solved(learn_plan(table, schema, PLAIN), table, 1e30)
    assert weights[0] == pytest.approx(np.log(table.prices).mean())
    assert weights[1:] == pytest.approx(0, abs=1e-12)


def test_sorted_and_direct_cross_lookups_agree(monkeypatch):
    table, plan, design = problem(CROSSES)
    other, _ = typed(*listings(300, seed=5))
    direct = Design(plan.spec, other).matrix()
    monkeypatch.setattr(design_module, "MAX_LOOKUP_CELLS", 0)
    assert (Design(plan.spec, other).matrix() != direct).nnz == 0
    crossed = design.matrix()[:, design.layout.first_cross :]
    assert crossed.nnz == len(CROSSES) * len(table)


@pytest.mark.parametrize("search_rows", [20_000, 1000], ids=["all rows", "a sample"])
def test_search_finds_the_planted_cross_and_its_variances(search_rows, monkeypatch):
    monkeypatch.setattr(search_module, "SEARCH_ROWS", search_rows)
    table, schema = typed(*listings(2000))
    plan = learn_plan(table, schema, FeatureParams())
    assert plan.ridge.grouping == ["make", "model"]
    assert plan.ridge.penalties["fuel × make"] < 1
    # A cross of the model with its own make is the model again, so the two share its variance.
    variances = plan.block_variances()
    of_models = variances["model"] + variances.get("make × model", 0)
    assert 0.4 < of_models / (0.2 / 0.05) ** 2 < 2.5


def test_given_penalties_and_crosses_are_kept():
    table, schema = typed(*listings(400))
    params = FeatureParams(crosses=[("make", "fuel")], penalties={"model": 7.0})
    plan = learn_plan(table, schema, params)
    assert [cross.name for cross in plan.spec.crosses] == ["make × fuel"]
    assert plan.ridge.penalties["model"] == 7.0
    assert plan.ridge.penalties["make"] != 1.0


def test_a_robust_fit_shrugs_off_wild_prices():
    frame, prices = listings(1500)
    wild = prices * np.where(np.arange(len(prices)) % 40 == 0, 100, 1)
    table, schema = typed(frame, wild)
    errors = {}
    for robust in (True, False):
        plan = learn_plan(table, schema, FeatureParams(robust=robust))
        fitted = Design(plan.spec, table).matrix() @ solved(plan, table, 1)
        errors[robust] = np.sqrt(np.mean((fitted - np.log(prices)) ** 2))
    assert errors[True] < 0.6 * errors[False]


@pytest.mark.parametrize("robust", [False, True])
def test_levels_past_the_dense_systems_size_get_their_weights(robust, monkeypatch):
    random = np.random.default_rng(0)
    make, model = random.integers(250, size=(2, 4000))
    logs = 9 + random.normal(0, 0.3, 250)[make] + random.normal(0, 0.3, 250)[model]
    frame = pd.DataFrame({"make": [f"a{n}" for n in make], "model": [f"b{n}" for n in model]})
    table, schema = typed(frame, np.exp(logs + random.normal(0, 0.05, len(logs))))
    plan = learn_plan(table, schema, replace(PLAIN, robust=robust))
    x = Design(plan.spec, table).matrix()
    exact = x @ solved(plan, table, 0.1)
    monkeypatch.setattr(fit_module, "Batches", partial(Batches, max_shared=50))
    assert x @ solved(plan, table, 0.1) == pytest.approx(exact, abs=0.02)


def test_rows_are_trusted_alike_when_a_sample_sets_the_shared_weights(monkeypatch):
    frame, prices = listings(6000)
    is_wild = np.arange(len(prices)) % 50 == 0
    table, schema = typed(frame, prices * np.where(is_wild, 20, 1))
    plan = learn_plan(table, schema, FeatureParams(crosses=CROSSES, knots=8))
    exact = plan.learn_trust(table).rows.array
    monkeypatch.setattr(fit_module, "TRUST_ROWS", 2000)
    sampled = plan.learn_trust(table).rows.array
    assert 0.8 < np.corrcoef(np.log(exact), np.log(sampled))[0, 1] < 0.9999
    assert np.sum(sampled < 0.3) == pytest.approx(np.sum(exact < 0.3), rel=0.1)


def test_a_curve_that_the_dense_system_cuts_short_is_solved_as_far_as_it_goes():
    table, plan, design = problem(CROSSES)
    batches, y = Batches(design, ["make", "model"], max_shared=5), np.log(table.prices)
    penalty = Penalty.of(plan.spec.blocks(), plan.ridge.penalties)
    used = np.flatnonzero(batches.is_own | batches.is_shared)
    x = design.matrix().toarray()[:, used]
    expected = np.linalg.solve(x.T @ x + dense(penalty)[np.ix_(used, used)], x.T @ y)
    assert System(batches, y[:, None]).solve(penalty)[used, 0] == pytest.approx(expected, abs=1e-5)


def test_a_sample_of_batches_misses_no_level():
    *_, design = problem(CROSSES, rows=6000)
    batches = Batches(design, ["make", "model"])
    numbers = batches.sample(300)
    touched = {column for lane in batches.lanes(numbers) for b in lane for column in b.shared}
    assert len(numbers) < 0.7 * len(batches.rows)
    assert {*batches.shared[batches.shared < design.layout.first_cross]} <= touched
