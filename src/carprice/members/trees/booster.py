"""A LightGBM model as a member of the blend."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.features.design import Design
from carprice.features.encoder import EncodedRows
from carprice.members.member import Attribution, Fit, Member, by_column
from carprice.members.trees.inputs import Input, InputReader, learn_inputs

PARALLEL_ROWS = 256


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
        learned, trees, _ = self._grow(design, None)
        return Fit(replace(learned, text=trees.model_to_string()))

    def trial(self, train: Design, val: Design) -> tuple[int, Array]:
        """The best number of rounds (0 for a forest), and the log prices of `val` with it."""
        learned, trees, x = self._grow(train, val)
        return trees.best_iteration, trees.predict(x, num_threads=1) + learned.centre

    def predict(self, rows: EncodedRows) -> Array:
        logs: Array = self._run(rows) + self.centre
        return logs

    def attribute(self, rows: EncodedRows) -> Attribution:
        """By the inputs' SHAP values."""
        shares = self._run(rows, pred_contrib=True).T
        if self.settings.get("boosting") == "rf":  # LightGBM sums a forest's shares
            shares /= self._trees.num_trees()
        columns = [rows.layout.variables[row].column for row in self._reader(rows).rows]
        return Attribution(shares[-1] + self.centre, by_column(zip(columns, shares, strict=False)))

    def _grow(self, train: Design, val: Design | None) -> tuple[Self, Any, Array | None]:
        lightgbm, centre = _lightgbm(), float(train.logs.mean())
        y = np.round(train.logs - centre, 6)  # so that the price's unit moves no split
        learned = replace(self, centre=centre, inputs=learn_inputs(train, y, self.is_broad))
        reader = InputReader(learned.inputs, train.layout)
        categorical = reader.looked_up.tolist() if self.is_broad else []
        rows = lightgbm.Dataset(reader.matrix(train), y, categorical_feature=categorical)
        x, watched = reader.matrix(val) if val else None, []
        if val and "early_stopping_round" in self.settings:
            watched = [lightgbm.Dataset(x, np.round(val.logs - centre, 6), reference=rows)]
        return learned, lightgbm.train(self.settings, rows, valid_sets=watched), x

    @cached_property
    def _trees(self) -> Any:
        return _lightgbm().Booster(model_str=self.text)

    def _reader(self, rows: EncodedRows) -> InputReader:
        # A spec may gain levels after the trees are grown, but its variables keep their places.
        if "reader" not in self.__dict__:
            self.__dict__["reader"] = InputReader(self.inputs, rows.layout)
        reader: InputReader = self.__dict__["reader"]
        return reader

    def _run(self, rows: EncodedRows, **options: bool) -> Any:
        x = self._reader(rows).read(rows.variables)
        return self._trees.predict(x, num_threads=0 if len(x) >= PARALLEL_ROWS else 1, **options)


Boosters = dict[str, Booster]


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM cannot load OpenMP ({error}); install the package libgomp1 on Debian or "
            "Ubuntu, libgomp on Fedora or Alpine, or libomp with Homebrew"
        ) from None
    return lightgbm
