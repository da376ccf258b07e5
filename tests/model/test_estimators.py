import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.tasks import TASKS
from carprice.base.errors import InputError
from carprice.estimators import PriceFeaturizer, PriceRegressor, PriceRidge
from tables import KINDS, listings, rmse_log, used_cars

FRAME, PRICES = listings(500)
QUICK = {"crosses": []}
PLAIN = QUICK | {"robust": False}
EXEMPT = dict.fromkeys(
    [
        "check_transformer_general",
        "check_transformer_data_not_an_array",
        "check_transformer_preserve_dtypes",
    ],
    "the check ignores the positive_only target tag, and gives a price of 0",
)
NOT_A_COUNT = {
    "check_sample_weight_equivalence_on_dense_data": "repeated rows are twins, which count as one"
}


@parametrize_with_checks(
    [PriceRegressor(max_rounds=5, features=QUICK), PriceFeaturizer(features=QUICK), PriceRidge()],
    expected_failed_checks=lambda estimator: {
        PriceRegressor: NOT_A_COUNT,
        PriceFeaturizer: EXEMPT | NOT_A_COUNT,
        PriceRidge: {},
    }[type(estimator)],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_featurizer_then_ridge_prices_as_the_regressor_does():
    features = {"robust": False, "directions": "free", "unknowns": "fill"}
    whole = PriceRegressor(trees="none", features=features, lambda_grid=[1])
    whole.fit(FRAME, PRICES, FRAME, PRICES)
    # The regressor refits on training plus validation rows: here, each row twice.
    steps = make_pipeline(PriceFeaturizer(features=features), PriceRidge(alpha=0.5)).fit(
        FRAME, PRICES
    )
    other = listings(100, seed=3)[0]
    assert steps.predict(other) == pytest.approx(whole.predict(other), rel=1e-4)
    assert len(steps[0].get_feature_names_out()) == len(steps[1].coef_)


@pytest.mark.parametrize("lam", [0, 1e-3, 2])
def test_ridge_matches_the_normal_equation_on_unscaled_and_dependent_columns(lam):
    x = np.column_stack([FRAME.year, FRAME.year**2, pd.get_dummies(FRAME.make)]).astype(float)
    stacked = np.vstack([x - x.mean(axis=0), np.sqrt(lam) * np.eye(x.shape[1])])
    logs = np.log(PRICES)
    weights = np.linalg.lstsq(stacked, np.append(logs - logs.mean(), np.zeros(x.shape[1])))[0]
    expected = np.exp(logs.mean() + stacked[: len(x)] @ weights)
    for given in (x, sparse.csr_array(x)):
        assert PriceRidge(lam).fit(given, PRICES).predict(x) == pytest.approx(expected, rel=1e-5)


def test_grid_search_and_cross_validation():
    regressor = PriceRegressor(trees="none", features=QUICK)
    search = GridSearchCV(regressor, {"top_k": np.array([0, 500])}, cv=2).fit(FRAME, PRICES)
    assert search.best_params_ == {"top_k": 500}
    assert cross_val_score(regressor, FRAME, PRICES, cv=2).min() > 0.8


def test_the_prices_unit_does_not_change_the_model():
    dollars, lakh = (
        PriceRegressor(columns=KINDS, max_rounds=30).fit(FRAME, PRICES / u) for u in (1, 1e5)
    )
    assert lakh.predict(FRAME) * 1e5 == pytest.approx(dollars.predict(FRAME), rel=1e-4)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"same": ["a"] * 200}),
        pd.DataFrame({"flag": [True, False] * 100}),
        pd.DataFrame({"rare": [1.0] + [np.nan] * 198 + [2.0], "size": np.arange(200) % 7 * 1e12}),
        pd.DataFrame({"sold": pd.date_range("2020-01-01", periods=200, freq="3D")}),
    ],
    ids=["constant", "two inputs only", "nearly empty", "dates"],
)
@pytest.mark.parametrize("prices", [PRICES[:200], np.full(200, 5.0)], ids=["varied", "equal"])
def test_degenerate_tables_give_prices_among_the_known_ones(frame, prices):
    regressor = PriceRegressor(max_rounds=10).fit(frame, prices)
    predicted = regressor.predict(frame)
    assert prices.min() * 0.999 <= predicted.min() <= predicted.max() <= prices.max() * 1.001
    low, high = regressor.predict_range(frame)
    if len(frame.drop_duplicates()) > 10 or frame.columns[0] == "same":
        assert (low <= predicted).all()
        assert (predicted <= high).all()


def test_bad_arguments_are_refused_by_name():
    with pytest.raises(InputError, match="row 3: the price is 0"):
        PriceRegressor().fit(FRAME.head(3), [1, 2, 0])
    with pytest.raises(InputError, match="did you mean 'power'"):
        PriceRegressor(columns={"powr": "number"}).fit(FRAME, PRICES)
    with pytest.raises(InputError, match="choose from none, forest, boosting"):
        PriceRegressor(trees="oak").fit(FRAME, PRICES)


@pytest.mark.parametrize(("task", "best_peer"), [("msrp_new_spec", 0.082), ("laptops", 0.2261)])
def test_the_defaults_beat_the_best_peer_on_real_tables(real_data, task, best_peer):
    train, test = TASKS[task]()
    regressor = PriceRegressor().fit(train.drop(columns="price"), train.price)
    assert rmse_log(test.price, regressor.predict(test)) < best_peer


def test_the_featurizer_gives_a_frame_when_asked():
    frame, prices = listings(200)
    frame.index += 1000
    featurizer = PriceFeaturizer(top_k=5).fit(frame, prices)
    matrix = featurizer.transform(frame)
    named = featurizer.set_output(transform="pandas").transform(frame)
    assert list(named) == featurizer.get_feature_names_out().tolist()
    assert named.index.equals(frame.index)
    np.testing.assert_array_equal(named, matrix.toarray())


@pytest.mark.parametrize("options", [{"max_rounds": 100}, {"trees": "none", "features": PLAIN}])
def test_rows_count_by_their_weight(options):
    (frame, prices), (other, real) = used_cars(800), used_cars(200, seed=1)
    is_inflated = np.arange(800) % 2 == 0
    prices = prices * np.where(is_inflated, 1.5, 1)

    def bias(weights):
        fitted = PriceRegressor(**options).fit(frame, prices, sample_weight=weights)
        return np.log(fitted.predict(other) / real).mean()

    assert bias(None) == pytest.approx(bias(np.full(800, 7.0)), abs=1e-6)
    assert bias(None) > 0.15
    assert abs(bias(np.where(is_inflated, 0.01, 1))) < 0.04
    assert abs(bias(~is_inflated)) < 0.02
    with pytest.raises(InputError, match="none negative"):
        bias(-np.ones(800))
