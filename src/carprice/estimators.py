"""scikit-learn adapters over the functions that the pipeline's stages call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace
from narwhals.dependencies import is_into_dataframe
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.utils import validation
from threadpoolctl import threadpool_limits

from carprice.audit.columns import infer_columns
from carprice.audit.placeholders import find_placeholders
from carprice.audit.rows import audit_rows
from carprice.base import params
from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.base.params import convert
from carprice.cells.text import clean_name
from carprice.data.clean import clean_inputs
from carprice.data.history import find_date
from carprice.data.parse import Parser
from carprice.data.schema import Schema
from carprice.data.split import hold_out
from carprice.data.table import Table, concat
from carprice.features.design import Design
from carprice.features.spec import Spec
from carprice.files.frames import from_frame
from carprice.members.ridge.plan import Plan, learn_plan
from carprice.members.trees.fit import fit_trees
from carprice.training.final import train_final
from carprice.training.tune import tune

_TREES, _FINAL = params.TreeParams(), params.FinalParams()


@dataclass(kw_only=True, repr=False, eq=False)
class _TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Reads frames or arrays, and works out the kind of each column not named in `columns`.

    The rows are audited as the pipeline's are, under the arguments named as the keys of `data`.
    """

    columns: Mapping[str, str] | None = None
    top_k: int = params.FeatureParams().top_k
    features: Mapping[str, Any] | None = None
    placeholders: str = "auto"
    same_listing: str | Sequence[str] = "auto"
    keep_private: Sequence[str] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.positive_only = True
        return tags

    def _frame(self, x: Any, fitting: bool = False) -> Any:
        is_frame = is_into_dataframe(x)
        if is_frame and not fitting and hasattr(self, "feature_names_in_"):
            return x  # columns are found by name, in any order and spelling
        if not is_frame:
            x = validation.check_array(x, dtype=None, ensure_all_finite=False)
        validation.validate_data(self, x, skip_check_array=True, reset=fitting)
        if is_frame and hasattr(self, "feature_names_in_"):
            return x
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return pd.DataFrame(x).set_axis(list(names), axis=1)

    def _learn_table(self, frame: Any, y: Any, sample_weight: Any) -> tuple[Table, Schema]:
        prices, raw = _prices(frame, y), from_frame(frame)
        inferred = infer_columns(raw, prices)
        self.decisions_ = inferred.decisions
        kinds: dict[str, str] = {decision.name: decision.kind for decision in self.decisions_}
        for label, kind in (self.columns or {}).items():
            if clean_name(label) not in kinds:
                raise InputError(f"columns: there is no '{label}'; {suggest(label, kinds)}")
            kinds[clean_name(label)] = kind
        kept = inferred.keep_private if self.keep_private is None else self.keep_private
        data = self._section(
            params.DataParams, path="", target="", date="", columns=kinds, keep_private=kept
        )
        table, schema = clean_inputs(
            raw, data.columns, prices, data.keep_private, data.same_listing
        )
        table, self.same_listing_, self.placeholders_ = audit_rows(table, schema, data)
        if sample_weight is None:
            return table.without(self.placeholders_), schema
        table = replace(table, weights=_weights(frame, sample_weight)).without(self.placeholders_)
        table = table.take(np.flatnonzero(table.row_weights()))
        return replace(table, weights=table.row_weights() / table.row_weights().mean()), schema

    def _section(self, section: type[params.S], **given: Any) -> params.S:
        """A section of params, from `given` and the arguments of the same names."""
        own = {k: v for k, v in self.get_params().items() if k in section.__struct_fields__}
        # Grid searches hand out NumPy scalars.
        return convert({k: np.asarray(v).tolist() for k, v in own.items()} | given, section)

    def _learn_plan(self, table: Table, schema: Schema, later: Sequence[Table] = ()) -> Plan:
        features = self._section(params.FeatureParams, **self.features or {})
        return learn_plan(table, schema, features, later)


def _prices(x: Any, y: Any) -> Array:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None; give the prices")
    prices: Array = validation.column_or_1d(y, warn=True)
    prices = validation.check_array(prices, ensure_2d=False, dtype=np.float64)
    validation.check_consistent_length(x, prices)
    if len(prices) < 2:
        raise InputError("found 1 sample, and a model needs more; give more rows")
    for row in np.flatnonzero(prices <= 0)[:1]:
        raise InputError(f"row {row + 1}: the price is {prices[row]:g}; keep positive prices only")
    return np.ascontiguousarray(prices)


def _weights(x: Any, sample_weight: Any) -> Array:
    given = np.full(x.shape[0], sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Array = validation.check_array(given, ensure_2d=False, dtype=np.float64)
    if weights.shape != x.shape[:1] or weights.min() < 0 or not weights.any():
        raise InputError("give one sample_weight for each row, none negative and not all zero")
    return weights


@dataclass(kw_only=True, repr=False, eq=False)
class PriceRegressor(RegressorMixin, _TableEstimator):  # type: ignore[misc]
    """The whole recipe: ridge with learned penalties and crosses, blended with trees.

    `columns` maps names to kinds, as `data.columns` in params.yaml does, and `features` takes the
    keys of that section. The other arguments are the params of the same names, and `trees` is
    `trees.kind`. After `fit`, `model_` is the PriceModel and `decisions_` lists each column's kind.
    `directions_` has the columns along which prices only go up or down, `placeholders_` the
    positions of the rows that were set aside, and `same_listing_` the columns that copies share.
    `date` names the column that dates each price, or is None; `date_` is the one in use.
    """

    date: str | None = "auto"
    trees: str = _TREES.kind
    max_rounds: int = _TREES.max_rounds
    lambda_grid: Sequence[float] = tuple(params.TuneParams().lambda_grid)
    learn_validation_levels: bool = _FINAL.learn_validation_levels
    range_level: float = _FINAL.range_level
    val_share: float = params.SplitParams().val_share
    seed: int = _TREES.seed

    def fit(
        self, X: Any, y: Any, X_val: Any = None, y_val: Any = None, sample_weight: Any = None
    ) -> Self:
        """Without validation rows, `val_share` of the rows is held out for tuning and ranges.

        `sample_weight`, (rows,), is relative, and a row with 0 is left out.
        """
        trees = self._section(params.TreeParams, kind=self.trees)
        frame = self._frame(X, fitting=True)
        train, schema = self._learn_table(frame, y, sample_weight)
        self.date_ = self._date_column(train, schema)
        schema = replace(schema, date=self.date_ or "")
        if X_val is None:
            share = self._section(params.SplitParams).val_share
            train, val = map(train.take, hold_out(train, share, trees.seed))
        else:
            val = Parser(schema).parse(from_frame(self._frame(X_val))).warned()
            val = replace(val, prices=_prices(X_val, y_val))
            if self.placeholders == "auto":  # judged with the training rows, as they may be few
                found = find_placeholders(concat([train, val])) - len(train)
                val = val.without(found[found >= 0].tolist())
        with threadpool_limits(1, "blas"):
            plan = self._learn_plan(train, schema, [val])
            boosters, tree_logs = fit_trees(plan, train, val, trees)
            tuning = tune(plan, train, val, tree_logs, self._section(params.TuneParams))
            final = self._section(params.FinalParams)
            self.model_ = train_final(plan, boosters, tuning.choice, train, val, final)
        self.directions_ = plan.spec.directions()
        return self

    def _date_column(self, table: Table, schema: Schema) -> str | None:
        if self.date == "auto" or not self.date:
            return (self.date and find_date(table, schema.kinds)) or None
        if (field := schema.find(self.date, "date")).kind != "date":
            raise InputError(f"date: {field.name} is a {field.kind}; make it a date in `columns`")
        return field.name

    def predict(self, X: Any) -> Array:
        """Typical prices, (rows,)."""
        validation.check_is_fitted(self)
        prices: Array = self.model_.predict(self._frame(X))
        return prices

    def predict_range(self, X: Any) -> tuple[Array, Array]:
        """The low and the high end. Both are NaN when too few rows were there to calibrate."""
        validation.check_is_fitted(self)
        prices = self.model_.predictor.prices(self.model_.read(self._frame(X)))
        return prices.price_low, prices.price_high

    def save(self, path: str | Path) -> None:
        """Write model.json, which `PriceModel.load` and the command line read."""
        validation.check_is_fitted(self)
        self.model_.save(path)


class PriceFeaturizer(TransformerMixin, _TableEstimator):  # type: ignore[misc]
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
        weights = None if sample_weight is None else _weights(x, sample_weight)
        ridge.fit(x, self.spec_.to_log(_prices(x, y)), weights)
        self.intercept_, self.coef_ = float(ridge.intercept_), ridge.coef_
        return self

    def predict(self, X: Any) -> Array:
        """Typical prices, (rows,)."""
        validation.check_is_fitted(self)
        x = validation.validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self.spec_.to_price(x @ self.coef_ + self.intercept_)
