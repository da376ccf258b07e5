"""Saved trees, run in whichever of two ways is faster. Both give the same bits."""

from threading import Lock

from carprice.base.columns import Array
from carprice.members.trees.masks import LeafMasks
from carprice.members.trees.native import NativeTrees
from carprice.members.trees.splits import Splits

MIN_MASKED_ROWS = 48  # LightGBM is quicker for fewer at a time
REPAYING_ROWS = 4000  # it takes as long over these as the masks take to make


class TreeRunner:
    """From LightGBM's text format. Safe to share between threads.

    The masks are made only once enough rows have come, so a few cars never wait for them.
    """

    def __init__(self, text: str, inputs: int, is_forest: bool) -> None:
        self._text, self._native = text, NativeTrees(text, inputs)
        self._divisor = self._native.count if is_forest else 1
        self._masks: LeafMasks | None = None
        self._rows_to_go, self._lock = REPAYING_ROWS, Lock()

    def predict(self, x: Array) -> Array:
        """(rows,), from C-ordered float32 inputs, (rows, inputs)."""
        if len(x) >= MIN_MASKED_ROWS and (masks := self._masks_for(len(x))):
            return masks.sums(x) / self._divisor
        return self._native.predict(x)

    def contributions(self, x: Array) -> Array:
        """Each input's SHAP value and then the average prediction, (rows, inputs + 1)."""
        return self._native.contributions(x) / self._divisor  # LightGBM sums a forest's

    def _masks_for(self, rows: int) -> LeafMasks | None:
        with self._lock:
            if 0 < self._rows_to_go <= rows:
                self._masks = LeafMasks.of(Splits(self._text))
            self._rows_to_go -= rows
            return self._masks
