"""A LightGBM model as a member of the blend."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.features.design import Design
from carprice.features.encoder import EncodedRows
from carprice.members.member import Attribution, Fit, Member, by_column
from carprice.members.trees.inputs import Input, InputReader, learn_inputs
from carprice.members.trees.native import needing_openmp
from carprice.members.trees.runner import TreeRunner

GivesUp = Callable[[int, float], bool]  # from the rounds so far and their validation RMSE


class Booster(Member, frozen=True):
    """It predicts the log price less `centre`. `settings` and `text` are LightGBM's own.

    A *broad* booster sees no fine category, so it holds up on models never seen. Any other sees
    each level as its mean price.
    """

    is_broad: bool = False
    settings: dict[str, Any] = {}
    inputs: list[Input] = []
    centre: float = 0.0
    text: str = ""

    def fit(self, design: Design) -> Fit[Self]:
        learned, trees, _ = self._grow(design, None, [])
        return Fit(replace(learned, text=trees.model_to_string()))

    def trial(self, train: Design, val: Design, gives_up: GivesUp) -> tuple[int, Array]:
        """The best number of rounds (0 for a forest), and the log prices of `val` with it."""

        def check(state: Any) -> None:
            for _, _, squares, *_ in state.evaluation_result_list:
                if gives_up(state.iteration + 1, squares**0.5):
                    raise _lightgbm().EarlyStopException(state.iteration, [])

        learned, trees, x = self._grow(train, val, [check])
        return trees.best_iteration, trees.predict(x, num_threads=1) + learned.centre

    def predict(self, rows: EncodedRows) -> Array:
        logs: Array = self._trees.predict(self._reader(rows).read(rows.variables)) + self.centre
        return logs

    def attribute(self, rows: EncodedRows) -> Attribution:
        """By the inputs' SHAP values."""
        shares = self._trees.contributions(self._reader(rows).read(rows.variables)).T
        columns = [rows.layout.variables[row].column for row in self._reader(rows).rows]
        return Attribution(shares[-1] + self.centre, by_column(zip(columns, shares, strict=False)))

    def _grow(
        self, train: Design, val: Design | None, checks: list[Any]
    ) -> tuple[Self, Any, Array | None]:
        lightgbm, centre = _lightgbm(), float(train.logs.mean())
        y = np.round(train.logs - centre, 6)  # so that the price's unit moves no split
        learned = replace(self, centre=centre, inputs=learn_inputs(train, y, self.is_broad))
        reader = InputReader(learned.inputs, train.layout)
        categorical = reader.looked_up.tolist() if self.is_broad else []
        rows = lightgbm.Dataset(
            reader.matrix(train), y, weight=train.table.weights, categorical_feature=categorical
        )
        x, watched = reader.matrix(val) if val else None, []
        if val and "early_stopping_round" in self.settings:
            actual = np.round(val.logs - centre, 6)
            watched = [lightgbm.Dataset(x, actual, weight=val.table.weights, reference=rows)]
        signs = {number.name: number.direction for number in train.spec.directed()}
        constraints = [signs.get(entry.variable, 0) for entry in learned.inputs]
        settings = self.settings | ({"monotone_constraints": constraints} if signs else {})
        return learned, lightgbm.train(settings, rows, valid_sets=watched, callbacks=checks), x

    @cached_property
    def _trees(self) -> TreeRunner:
        return TreeRunner(self.text, self.settings.get("boosting") == "rf")

    def _reader(self, rows: EncodedRows) -> InputReader:
        return self._prepared(rows, lambda layout: InputReader(self.inputs, layout))


Boosters = dict[str, Booster]


def _lightgbm() -> Any:
    with needing_openmp():
        import lightgbm
    return lightgbm
