"""The whole recipe as one regressor."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace
from sklearn.base import RegressorMixin
from sklearn.utils import validation
from threadpoolctl import threadpool_limits

from carprice.audit.placeholders import find_placeholders
from carprice.base import params
from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.data.history import find_date
from carprice.data.parse import Parser
from carprice.data.schema import Schema
from carprice.data.split import hold_out
from carprice.data.table import Table, concat
from carprice.estimators.inputs import TableEstimator, checked_prices
from carprice.files.frames import from_frame
from carprice.members.trees.fit import fit_trees
from carprice.training.draft import FinalRows, draft_models
from carprice.training.final import train_final
from carprice.training.tune import tune

_TREES, _FINAL = params.TreeParams(), params.FinalParams()


@dataclass(kw_only=True, repr=False, eq=False)
class PriceRegressor(RegressorMixin, TableEstimator):  # type: ignore[misc]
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
            val = replace(val, prices=checked_prices(X_val, y_val))
            if self.placeholders == "auto":  # judged with the training rows, as they may be few
                found = find_placeholders(concat([train, val])) - len(train)
                val = val.without(found[found >= 0].tolist())
        with threadpool_limits(1, "blas"):
            plan = self._learn_plan(train, schema, [val])
            boosters, tree_logs = fit_trees(plan, train, val, trees)
            trust, rows = plan.learn_trust(train), FinalRows.of(train, val)
            tuning = tune(plan, trust, train, val, tree_logs, self._section(params.TuneParams))
            final = self._section(params.FinalParams)
            drafts = draft_models(plan, boosters, rows, final)
            (self.model_,) = train_final(drafts, tuning.choice, rows, final)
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
