import pytest
from threadpoolctl import threadpool_limits

from carprice.estimators import PriceRegressor
from tables import KINDS, listings


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def models():
    """A model of each kind of trees, on the same synthetic listings."""
    frame, prices = listings()
    return {
        trees: PriceRegressor(columns=KINDS, trees=trees, max_rounds=60).fit(frame, prices).model_
        for trees in ("none", "forest", "boosting")
    }


@pytest.fixture(params=["none", "forest", "boosting"])
def model(models, request):
    return models[request.param]
