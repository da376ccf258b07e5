"""Saved trees, run through leaf masks where those are faster. LightGBM gives the same bits."""

from functools import cached_property

from carprice.base.columns import Array
from carprice.members.trees.masks import LeafMasks
from carprice.members.trees.native import NativeTrees
from carprice.members.trees.splits import Splits


class TreeRunner:
    """From LightGBM's text format. Safe to share between threads."""

    def __init__(self, text: str, is_forest: bool) -> None:
        self._text, self._is_forest = text, is_forest

    def predict(self, x: Array) -> Array:
        """(rows,), from C-ordered float32 inputs, (rows, inputs)."""
        return self._masks.sums(x) if self._masks else self._native.predict(x)

    def contributions(self, x: Array) -> Array:
        """Each input's SHAP value and then the average prediction, (rows, inputs + 1)."""
        shares = self._native.contributions(x)  # LightGBM sums a forest's
        return shares / self._native.count if self._is_forest else shares

    @cached_property
    def _masks(self) -> LeafMasks | None:
        """A forest's trees have too many leaves, so its long text is not even read."""
        try:
            return None if self._is_forest else LeafMasks.of(Splits(self._text))
        except (ValueError, LookupError):
            return None  # LightGBM will say what is damaged

    @cached_property
    def _native(self) -> NativeTrees:
        return NativeTrees(self._text)
