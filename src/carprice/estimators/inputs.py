"""From what scikit-learn hands an estimator to our typed table and params."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from narwhals.dependencies import is_into_dataframe
from sklearn.base import BaseEstimator
from sklearn.utils import validation

from carprice.audit.columns import infer_columns
from carprice.audit.rows import audit_rows
from carprice.base import params
from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.base.params import convert
from carprice.cells.text import clean_name
from carprice.data.clean import clean_inputs
from carprice.data.schema import Schema
from carprice.data.table import Table
from carprice.files.frames import from_frame
from carprice.members.ridge.plan import Plan
from carprice.members.ridge.planning.learn import learn_plan


@dataclass(kw_only=True, repr=False, eq=False)
class TableEstimator(BaseEstimator):  # type: ignore[misc]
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
        prices, raw = checked_prices(frame, y), from_frame(frame)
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
        table = replace(table, weights=checked_weights(frame, sample_weight)).without(
            self.placeholders_
        )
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


def checked_prices(x: Any, y: Any) -> Array:
    """`y` as positive numbers, one for each row of `x`, (rows,)."""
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


def checked_weights(x: Any, sample_weight: Any) -> Array:
    """`sample_weight` as a number for each row of `x`, (rows,). A scalar stands for all."""
    given = np.full(x.shape[0], sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Array = validation.check_array(given, ensure_2d=False, dtype=np.float64)
    if weights.shape != x.shape[:1] or weights.min() < 0 or not weights.any():
        raise InputError("give one sample_weight for each row, none negative and not all zero")
    return weights
