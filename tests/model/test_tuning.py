import numpy as np
import pytest
from msgspec.structs import replace

from carprice.base.errors import InputError
from carprice.base.params import FeatureParams, FinalParams, TreeParams, TuneParams, parse_params
from carprice.evaluation.scores import rmse, rmse_interval
from carprice.features.design import Design
from carprice.members.ridge.planning.learn import learn_plan
from carprice.members.trees import fit as trees_module
from carprice.members.trees.fit import fit_trees
from carprice.training import path
from carprice.training.draft import FinalRows, draft_models
from carprice.training.final import train_final
from carprice.training.tune import edge_warning, tune
from tables import PLAIN, listings, typed

TRAIN, VAL = (typed(*listings(800, seed))[0] for seed in (0, 1))
PLAN = learn_plan(*typed(*listings(800)), replace(PLAIN, top_k=10))
NO_TREES = {}


def test_the_largest_lambda_within_tolerance_wins():
    tuning = tune(PLAN, None, TRAIN, VAL, NO_TREES, TuneParams([1e-9, 0, 1e-8, 1e6]))
    assert tuning.choice.lam == 1e-8
    assert tuning.curve[1e-8] == pytest.approx(
        rmse(np.frombuffer(tuning.choice.val_logs) - np.log(VAL.prices)), abs=1e-6
    )


def test_the_blend_follows_whichever_part_is_better():
    actual, noise = np.log(VAL.prices), np.random.default_rng(0).standard_normal(len(VAL))
    good, bad = (
        tune(PLAN, None, TRAIN, VAL, {"other": actual + s * noise}, TuneParams()).choice
        for s in (0.01, 3)
    )
    assert good.blend.seen["other"] > 0.8
    assert bad.blend.seen["other"] < 0.1


def test_only_a_material_fall_at_the_edge_is_reported():
    assert "larger" in edge_warning({1: 0.5, 10: 0.4})
    assert "smaller" in edge_warning({1: 0.4, 10: 0.5})
    for curve in ({1: 0.5, 10: 0.49999}, {0: 0.4, 1: 0.5}, {1: 0.5, 2: 0.4, 3: 0.5}, {1: 0.5}):
        assert edge_warning(curve) is None


def test_the_bootstrap_interval_matches_theory_and_widens_for_twins():
    errors = np.random.default_rng(0).standard_normal(5000)
    low, high = rmse_interval(errors, np.arange(5000, dtype=np.uint64))
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(2 * 5000), rel=0.15)
    twins = rmse_interval(errors[:50].repeat(100), np.arange(50, dtype=np.uint64).repeat(100))
    assert twins[1] - twins[0] > 5 * (high - low)


DATA = "data: {path: a.csv, target: no, columns: {on: number}}\n"


def test_the_declared_type_decides_a_params_value():
    params = parse_params(DATA + "tune: {lambda_grid: [1e-05, 0]}", "params.yaml")
    assert (params.data.target, params.data.columns) == ("no", {"on": "number"})
    assert params.tune.lambda_grid == [1e-5, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("features: {topk: 5}", "features.topk is not a key; did you mean 'top_k'"),
        ("features: {top_k: many}", "features.top_k is 'many'; expected int"),
        ("features: {fills: {hp: {rule: mode}}}", "fills.hp.rule is 'mode'; choose from zero"),
        ("tune: {lambda_grid: [-1]}", "tune.lambda_grid is .*>= 0"),
        ("tune: {lambda_grid: [nan]}", "tune.lambda_grid is"),
        ("tune: {lambda_grid: []}", "tune.lambda_grid is"),
        ("trees: {kind: xgboost}", "choose from none, forest, boosting"),
        ("split: [", "line .: not valid YAML"),
    ],
)
def test_a_bad_param_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=rf"params\.yaml.*{message}"):
        parse_params(DATA + text, "params.yaml")


def test_only_trees_that_are_well_ahead_of_the_ridge_go_past_the_usual_rounds(monkeypatch):
    monkeypatch.setattr(trees_module, "USUAL_ROUNDS", 20)
    for ridge_rmse, rounds in ((0.01, 20), (10, 50)):
        trees = fit_trees(
            replace(PLAN, ridge_rmse=ridge_rmse), TRAIN, VAL, TreeParams(max_rounds=50)
        )
        assert [b.text.count("\nTree=") for b in trees.boosters.values()] == [rounds] * 2


@pytest.mark.parametrize(
    ("ridge_rmse", "key", "rows"), [(0.01, "make", 200), (10, "make", 1600), (0.01, "model", 1600)]
)
def test_on_a_large_table_only_trees_far_behind_the_ridge_stay_with_a_sample(
    ridge_rmse, key, rows, monkeypatch
):
    """Top-K leaves most models new to the plan, and for those the trees count."""
    plan = replace(PLAN, ridge_rmse=ridge_rmse, ridge=replace(PLAN.ridge, grouping=[key]))
    monkeypatch.setattr(trees_module, "SAMPLE_ROWS", 200)
    trees = fit_trees(plan, TRAIN, VAL, TreeParams(max_rounds=5))
    for name, booster in trees.boosters.items():
        assert f"\ninternal_count={rows} " in booster.text
        assert len(trees.val_logs[name]) == len(VAL)


@pytest.mark.parametrize(("lam", "keeps_pools"), [(1, True), (2, True), (4, False)])
def test_a_draft_is_finished_with_the_ridge_of_the_chosen_lambda(lam, keeps_pools):
    plan, rows = (
        learn_plan(*typed(*listings(800)), FeatureParams(crosses=[])),
        FinalRows.of(TRAIN, VAL),
    )
    choice = tune(plan, plan.learn_trust(TRAIN), TRAIN, VAL, NO_TREES, TuneParams([lam])).choice
    (draft,) = draft_models(plan, {}, rows, FinalParams())
    (model,) = train_final([draft], choice, rows, FinalParams())
    direct = replace(plan.ridge, lam=lam).fit(Design(draft.plan.spec, rows.both))
    assert model.saved.ridge.weights == pytest.approx(direct.weights, abs=1e-8)
    assert (model.saved.pools.moments == draft.pools.moments) == keeps_pools


@pytest.mark.parametrize("levels", [2, 1000], ids=["whole levels", "single rows"])
def test_a_large_table_compares_lambdas_on_a_sample_and_fits_the_best_on_all(levels, monkeypatch):
    (train, schema), (val, _) = typed(*listings(3000)), typed(*listings(3000, seed=1))
    plan = learn_plan(train, schema, FeatureParams(crosses=[("model", "fuel")]))
    given = plan.ridge, plan.learn_trust(train), Design(plan.spec, train), Design(plan.spec, val)
    whole = path.walk_grid(*given, TuneParams([1, 300]))
    for name, value in {
        "SAMPLE_ROWS": 1000,
        "MIN_SCORED_ROWS": 1,
        "MIN_SAMPLED_LEVELS": levels,
    }.items():
        monkeypatch.setattr(path, name, value)
    sampled = path.walk_grid(*given, TuneParams([1, 300]))
    assert sampled.lam == whole.lam == 1
    assert sampled.curve[1] != whole.curve[1]
    assert sampled.curve[1] == pytest.approx(whole.curve[1], rel=0.3)
    assert (sampled.weights == whole.weights).all()
