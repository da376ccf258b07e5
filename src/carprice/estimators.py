"""scikit-learn adapters over the functions that the pipeline's stages call."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)
from threadpoolctl import threadpool_limits

from carprice.audit.columns import infer_columns
from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.base.params import (
    DataParams,
    FeatureParams,
    FinalParams,
    SplitParams,
    TreeParams,
    TuneParams,
    convert,
)
from carprice.cells.text import clean_name
from carprice.data.clean import clean_inputs
from carprice.data.parse import parse_table
from carprice.data.schema import Schema
from carprice.data.split import hold_out
from carprice.data.table import Table
from carprice.features.design import Design, Layout
from carprice.features.spec import Spec
from carprice.files.frames import from_frame
from carprice.members.ridge.matrix import solve_matrix
from carprice.members.ridge.plan import learn_plan
from carprice.members.trees.fit import fit_trees
from carprice.training.final import train_final
from carprice.training.tune import tune

_FEATURES, _TREES, _FINAL, _SPLIT = FeatureParams(), TreeParams(), FinalParams(), SplitParams()


class _TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Reads frames or arrays, and works out the kind of each column not named in `columns`."""

    columns: Mapping[str, str] | None
    top_k: int
    features: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.positive_only = True
        return tags

    def _frame(self, x: Any, fitting: bool = False) -> pd.DataFrame:
        if isinstance(x, pd.DataFrame) and not fitting and hasattr(self, "feature_names_in_"):
            return x  # columns are found by name, in any order and spelling
        if not isinstance(x, pd.DataFrame):
            x = check_array(x, dtype=None, ensure_all_finite=False)
        validate_data(self, x, skip_check_array=True, reset=fitting)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return pd.DataFrame(x).set_axis(list(names), axis=1)

    def _learn_table(self, frame: pd.DataFrame, prices: Array) -> tuple[Table, Schema]:
        raw = from_frame(frame)
        self.decisions_ = infer_columns(raw, prices)
        kinds: dict[str, str] = {decision.name: decision.kind for decision in self.decisions_}
        for label, kind in (self.columns or {}).items():
            if clean_name(label) not in kinds:
                raise InputError(f"columns: there is no '{label}'; {suggest(label, kinds)}")
            kinds[clean_name(label)] = kind
        data = convert({"path": "", "target": "", "columns": kinds}, DataParams)
        return clean_inputs(raw, data.columns, prices)

    def _feature_params(self) -> FeatureParams:
        given = {"top_k": _plain(self.top_k), **(self.features or {})}
        return convert(given, FeatureParams, "features")


def _plain(value: Any) -> Any:
    """Grid searches hand out NumPy scalars."""
    return np.asarray(value).tolist()


def _prices(x: Any, y: Any) -> Array:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None; give the prices")
    prices: Array = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64)
    check_consistent_length(x, prices)
    if len(prices) < 2:
        raise InputError("found 1 sample, and a model needs more; give more rows")
    for row in np.flatnonzero(prices <= 0)[:1]:
        raise InputError(f"row {row + 1}: the price is {prices[row]:g}; keep positive prices only")
    return np.ascontiguousarray(prices)


class PriceRegressor(RegressorMixin, _TableEstimator):  # type: ignore[misc]
    """The whole recipe: ridge with learned penalties and crosses, blended with trees.

    `columns` maps names to kinds, as `data.columns` in params.yaml does, and `features` takes the
    keys of that section. The other arguments are the params of the same names, and `trees` is
    `trees.kind`. After `fit`, `model_` is the PriceModel and `decisions_` lists each column's kind.
    """

    def __init__(
        self,
        *,
        columns: Mapping[str, str] | None = None,
        top_k: int = _FEATURES.top_k,
        features: Mapping[str, Any] | None = None,
        trees: str = _TREES.kind,
        max_rounds: int = _TREES.max_rounds,
        lambda_grid: Sequence[float] = tuple(TuneParams().lambda_grid),
        learn_validation_levels: bool = _FINAL.learn_validation_levels,
        range_level: float = _FINAL.range_level,
        val_share: float = _SPLIT.val_share,
        seed: int = _TREES.seed,
    ) -> None:
        self.columns = columns
        self.top_k = top_k
        self.features = features
        self.trees = trees
        self.max_rounds = max_rounds
        self.lambda_grid = lambda_grid
        self.learn_validation_levels = learn_validation_levels
        self.range_level = range_level
        self.val_share = val_share
        self.seed = seed

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Without validation rows, `val_share` of the rows is held out for tuning and ranges."""
        given = {name: _plain(value) for name, value in self.get_params().items()}
        trees = convert(
            {"kind": given["trees"], "max_rounds": given["max_rounds"], "seed": given["seed"]},
            TreeParams,
        )
        final = convert({name: given[name] for name in FinalParams.__struct_fields__}, FinalParams)
        grid = convert({"lambda_grid": given["lambda_grid"]}, TuneParams)
        frame = self._frame(X, fitting=True)
        train, schema = self._learn_table(frame, _prices(frame, y))
        if X_val is None:
            share = convert({"val_share": given["val_share"]}, SplitParams).val_share
            train, val = map(train.take, _hold_out(train, share, trees.seed))
        else:
            val = parse_table(from_frame(self._frame(X_val)), schema).table
            val = Table(val.columns, val.row_numbers, _prices(X_val, y_val))
        with threadpool_limits(1, "blas"):
            plan = learn_plan(train, schema.kinds, self._feature_params())
            boosters, tree_logs = fit_trees(plan.spec, train, val, trees)
            tuning = tune(plan, train, val, tree_logs, grid)
            self.model_ = train_final(
                schema, plan, boosters, tuning.choice, train, val, tuning.held_out, final
            )
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.model_.predict(self._frame(X))

    def predict_range(self, X: Any) -> tuple[Array, Array]:
        """The low and the high end. Both are NaN when too few rows were there to calibrate."""
        check_is_fitted(self)
        _, low, high = self.model_.price_table(self.model_.read_frame(self._frame(X)))
        return low, high

    def save(self, path: str | Path) -> None:
        """Write model.json, which `PriceModel.load` and the command line read."""
        check_is_fitted(self)
        self.model_.save(path)


def _hold_out(table: Table, share: float, seed: int) -> tuple[Array, Array]:
    if not table.columns:  # every column was left out, so the model is one typical price
        rows = np.arange(len(table))
        return rows[::2], rows[1::2]
    return hold_out(table, share, seed)


class PriceFeaturizer(TransformerMixin, _TableEstimator):  # type: ignore[misc]
    """The recipe's features as a sparse matrix, to put before any linear model.

    Columns are scaled so that the plain penalty λ‖w‖² is the learned λ·w'Dw. `PriceRidge` after
    this therefore prices as the pipeline's ridge does with `features.robust` off.
    """

    def __init__(
        self,
        *,
        columns: Mapping[str, str] | None = None,
        top_k: int = _FEATURES.top_k,
        features: Mapping[str, Any] | None = None,
    ) -> None:
        self.columns = columns
        self.top_k = top_k
        self.features = features

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, fitting=True)
        table, self.schema_ = self._learn_table(frame, _prices(frame, y))
        with threadpool_limits(1, "blas"):
            self.plan_ = learn_plan(table, self.schema_.kinds, self._feature_params())
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        spec, table = self.plan_.spec, parse_table(from_frame(self._frame(X)), self.schema_).table
        scales = [sparse.csr_array((1, 0))]  # drops the intercept's column
        for block in spec.blocks():
            # A curve's weights are sums of steps, and it is the steps that are penalised.
            basis = np.tri(block.size) if block.family == "curve" else sparse.eye_array(block.size)
            scales.append(
                sparse.csr_array(basis / max(self.plan_.penalties[block.name], 1e-9) ** 0.5)
            )
        return Design(Layout(spec), table).matrix() @ sparse.block_diag(scales, "csr")

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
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

    def fit(self, X: Any, y: Any) -> Self:
        x = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        (lam,) = convert({"lambda_grid": [_plain(self.alpha)]}, TuneParams).lambda_grid
        params = convert({"target_transform": self.target_transform}, FeatureParams)
        self.spec_ = Spec(params.target_transform, [])
        weights = solve_matrix(sparse.csr_array(x), self.spec_.to_log(_prices(x, y)), lam)
        self.intercept_, self.coef_ = float(weights[0]), weights[1:]
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        x = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self.spec_.to_price(x @ self.coef_ + self.intercept_)
