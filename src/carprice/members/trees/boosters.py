"""Saved LightGBM models, and how they read a spec's atoms."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.features.design import Layout

PARALLEL_ROWS = 256


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    """An atom as it is, or looked up by its code. A code past the lookup's end is a gap."""

    atom: str
    lookup: list[float | None] | None = None


class SavedBooster(msgspec.Struct, frozen=True):
    """It predicts the log price less `centre`. `text` is LightGBM's own format."""

    inputs: list[Input]
    centre: float
    text: str


class InputReader:
    def __init__(self, inputs: Sequence[Input], layout: Layout) -> None:
        self.rows = np.array([layout.atom_rows[entry.atom] for entry in inputs], np.intp)
        lookups = {place: entry.lookup for place, entry in enumerate(inputs) if entry.lookup}
        self._places = np.array(list(lookups), np.intp)
        self._ends = np.array([len(lookup) for lookup in lookups.values()], np.intp)[:, None]
        self._starts = np.cumsum(self._ends + 1, axis=0) - self._ends - 1
        self._lookups = np.array([v for found in lookups.values() for v in (*found, None)], float)

    def read(self, atoms: Array) -> Array:
        """LightGBM's matrix, (rows, inputs), from atoms of shape (atoms, rows)."""
        values = atoms.take(self.rows, axis=0)
        codes = np.minimum(values.take(self._places, axis=0).astype(np.intp), self._ends)
        values[self._places] = self._lookups.take(codes + self._starts)
        return np.ascontiguousarray(values.T, np.float32)


class Booster:
    def __init__(self, saved: SavedBooster, layout: Layout) -> None:
        self.saved, self.reader = saved, InputReader(saved.inputs, layout)

    @cached_property
    def _trees(self) -> Any:
        import lightgbm

        try:
            return lightgbm.Booster(model_str=self.saved.text)
        except lightgbm.basic.LightGBMError:
            raise InputError("the model's trees are damaged; train it again") from None

    def predict(self, atoms: Array) -> Array:
        logs: Array = self._run(atoms) + self.saved.centre
        return logs

    def contributions(self, atoms: Array) -> tuple[Array, Array]:
        """The average prediction, and each input's SHAP value, (rows, inputs)."""
        shares = self._run(atoms, pred_contrib=True)
        if "\naverage_output\n" in self.saved.text[:500]:  # LightGBM sums a forest's shares
            shares = shares / self._trees.num_trees()
        return shares[:, -1] + self.saved.centre, shares[:, :-1]

    def _run(self, atoms: Array, **options: bool) -> Any:
        threads = 0 if atoms.shape[1] >= PARALLEL_ROWS else 1
        return self._trees.predict(self.reader.read(atoms), num_threads=threads, **options)
