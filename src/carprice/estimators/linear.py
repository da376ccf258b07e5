"""The ridge in two steps, features and weights, either of which may be swapped for another."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.utils import validation
from threadpoolctl import threadpool_limits

from carprice.base import params
from carprice.base.columns import Array
from carprice.base.params import convert
from carprice.data.parse import Parser
from carprice.estimators.inputs import TableEstimator, checked_prices, checked_weights
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.files.frames import from_frame


class PriceFeaturizer(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """The recipe's features as a sparse matrix, to put before any linear model.

    Columns are scaled so that the plain penalty λ‖w‖² is the learned λ·w'Dw. `PriceRidge` after
    this therefore prices as the pipeline's ridge does with `features.robust` off.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the features from rows X and their prices y, (rows,)."""
        frame = self._frame(X, fitting=True)
        with threadpool_limits(1, "blas"):
            self.plan_ = self._learn_plan(*self._learn_table(frame, y, sample_weight))
        return self

    def transform(self, X: Any) -> Any:
        """A sparse matrix, (rows, columns), or the dense frame that `set_output` asks for.

        Unreadable cells count as missing, with a warning.
        """
        validation.check_is_fitted(self)
        spec, penalties = self.plan_.spec, self.plan_.ridge.penalties
        table = Parser(self.plan_.schema).parse(from_frame(self._frame(X))).warned()
        scales = [sparse.csr_array((1, 0))]  # drops the intercept's column
        for block in spec.blocks():
            # A curve's weights are sums of steps, and it is the steps that are penalised.
            basis = np.tri(block.size) if block.family == "curve" else sparse.eye_array(block.size)
            scales.append(sparse.csr_array(basis / max(penalties[block.name], 1e-9) ** 0.5))
        x = Design(spec, table).matrix() @ sparse.block_diag(scales, "csr")
        own = getattr(self, "_sklearn_output_config", {})  # where set_output keeps its choice
        is_frame = own.get("transform", get_config()["transform_output"]) != "default"
        return x.toarray() if is_frame else x

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of the matrix."""
        validation.check_is_fitted(self)
        spec = self.plan_.spec
        cells = (f"{cross.name}#{key}" for cross in spec.crosses for key in cross.keys)
        return np.array([*spec.labels(), *cells], object)


class PriceRidge(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Ridge on the log of the price, with a free intercept. `alpha` is λ, and may be 0."""

    def __init__(self, alpha: float = 1.0, *, target_transform: str = "log") -> None:
        self.alpha = alpha
        self.target_transform = target_transform

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """X is dense or sparse, (rows, columns), and y the prices, (rows,)."""
        x = validation.validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        (lam,) = convert(
            {"lambda_grid": np.ravel(self.alpha).tolist()}, params.TuneParams
        ).lambda_grid
        features = convert({"target_transform": self.target_transform}, params.FeatureParams)
        self.spec_ = Spec(features.target_transform, [])
        # A bare matrix has no grouping for our solver to use. LSQR needs none, and is stable at 0.
        ridge = Ridge(lam, solver="lsqr", tol=1e-14, max_iter=100_000)
        weights = None if sample_weight is None else checked_weights(x, sample_weight)
        ridge.fit(x, self.spec_.to_log(checked_prices(x, y)), weights)
        self.intercept_, self.coef_ = float(ridge.intercept_), ridge.coef_
        return self

    def predict(self, X: Any) -> Array:
        """Typical prices, (rows,)."""
        validation.check_is_fitted(self)
        x = validation.validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self.spec_.to_price(x @ self.coef_ + self.intercept_)
