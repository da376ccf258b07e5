"""A LightGBM model as a member of the blend."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.progress import progress
from carprice.data.table import sample_rows
from carprice.features.design import Design
from carprice.features.encoder import EncodedRows
from carprice.members.member import Attribution, Member, by_column
from carprice.members.trees.inputs import Input, InputReader, learn_inputs
from carprice.members.trees.native import needing_openmp
from carprice.members.trees.runner import TreeRunner

GivesUp = Callable[[int, float], bool]  # from the rounds so far and their validation RMSE
WATCHED_ROWS = 50_000


class Booster(Member, frozen=True):
    """It predicts the log price less `centre`. `settings` and `text` are LightGBM's own.

    A *broad* booster sees no fine category, so it holds up on models never seen. Any other sees
    each level as its mean price. Those means are of all rows, and the trees grow on `max_rows`.
    """

    is_broad: bool = False
    settings: dict[str, Any] = {}
    max_rows: int | None = None
    inputs: list[Input] = []
    centre: float = 0.0
    text: str = ""

    def fit(self, design: Design) -> Self:
        return self._grow(design, None, [])[0]

    def trial(self, train: Design, val: Design, gives_up: GivesUp) -> tuple[Self, int]:
        """A copy grown on `train` while that helps `val`, and its rounds (0 for a forest)."""

        def check(state: Any) -> None:
            for _, _, squares, *_ in state.evaluation_result_list:
                if gives_up(state.iteration + 1, squares**0.5):
                    raise _lightgbm().EarlyStopException(state.iteration, [])

        return self._grow(train, val.take(sample_rows(val.height, WATCHED_ROWS)), [check])

    def logs_of(self, design: Design) -> Array:
        """As `predict`, for all of a design's rows."""
        x = InputReader(self.inputs, design.layout).matrix(design)
        return np.asarray(self._trees.predict(x) + self.centre)

    def predict(self, rows: EncodedRows) -> Array:
        logs: Array = self._trees.predict(self._reader(rows).read(rows.variables)) + self.centre
        return logs

    def attribute(self, rows: EncodedRows) -> Attribution:
        """By the inputs' SHAP values."""
        shares = self._trees.contributions(self._reader(rows).read(rows.variables)).T
        columns = [rows.layout.variables[row].column for row in self._reader(rows).rows]
        return Attribution(shares[-1] + self.centre, by_column(zip(columns, shares, strict=False)))

    def _grow(self, train: Design, val: Design | None, checks: list[Any]) -> tuple[Self, int]:
        lightgbm, centre = _lightgbm(), float(train.logs.mean())

        def target(design: Design) -> Array:
            return np.round(design.logs - centre, 6)  # so that the price's unit moves no split

        def show(state: Any) -> None:
            progress(f"{'Trying' if val else 'Growing'} trees: round {state.iteration + 1}")

        inputs = learn_inputs(train, target(train), self.is_broad)
        reader = InputReader(inputs, train.layout)

        def dataset(design: Design, **more: Any) -> Any:
            x, weights = reader.matrix(design), design.table.weights
            return lightgbm.Dataset(x, target(design), weight=weights, **more)

        train = train.take(sample_rows(train.height, self.max_rows or train.height))
        rows = dataset(train, categorical_feature=reader.looked_up.tolist() * self.is_broad)
        is_watched = "early_stopping_round" in self.settings
        watched = [dataset(val, reference=rows)] if val and is_watched else []
        signs = {number.name: number.direction for number in train.spec.directed()}
        constraints = [signs.get(entry.variable, 0) for entry in inputs]
        settings = self.settings | ({"monotone_constraints": constraints} if signs else {})
        # Unless the booster is kept, LightGBM writes its text and reads it back.
        trees = lightgbm.train(
            settings,
            rows,
            valid_sets=watched,
            callbacks=[show, *checks],
            keep_training_booster=True,
        )
        grown = replace(self, centre=centre, inputs=inputs, text=trees.model_to_string())
        return grown, trees.best_iteration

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
