"""LightGBM's text format as arrays: every split of every tree, and the leaves on each side."""

import re
from typing import Any

import numpy as np

from carprice.base.columns import Array

_CATEGORICAL, _GAPS_GO_LEFT, _HAS_SEEN_GAPS = 1, 2, 8  # bits of a split's `decision_type`


class Splits:
    """Arrays of splits are (trees, splits), and `leaf_values` is (trees, leaves).

    A tree with fewer than the others is padded with splits whose entry in `inputs` is -1.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self.leaf_values, self.inputs = self._read("leaf_value", 0.0), self._read("split_feature")
        self._kinds = self._read("decision_type", 0)
        self._thresholds = self._read("threshold", 0.0)
        # The threshold of a categorical split only numbers its set of levels.
        self._is_categorical = self._kinds & _CATEGORICAL > 0
        self._levels, self._sets = self._read_sets(), np.zeros(self.inputs.shape, np.intp)
        self._sets[self._is_categorical] = np.arange(len(self._levels))

    def edges(self, which: int) -> Array:
        """The upper ends of this input's bins, rising to infinity. Gaps are one bin more."""
        own = self.inputs == which
        _, levels = self._levels[self._sets[own & self._is_categorical]].nonzero()
        codes = np.arange(levels.max(initial=-1) + 1)
        return np.unique([*self._thresholds[own & ~self._is_categorical], *codes, np.inf])

    def go_left(self, which: int, values: Array) -> Array:
        """Which way each value goes at each split on this input, (values, splits)."""
        own = self.inputs == which
        if self._is_categorical[own].any():
            codes = np.where(values < self._levels.shape[1], values, -1).astype(np.intp)
            return np.asarray(self._levels[self._sets[own]].T[codes])
        kinds, thresholds, values = self._kinds[own], self._thresholds[own], values[:, None]
        # A gap counts as 0 in an input that had none in training.
        gaps = np.where(kinds & _HAS_SEEN_GAPS, kinds & _GAPS_GO_LEFT > 0, thresholds >= 0)
        return np.asarray(np.where(np.isnan(values), gaps, values <= thresholds))

    def sides(self, leaves: Array) -> Array:
        """The union of the leaves' bits under each split's left and right child.

        From (leaves, words) to (2, trees, splits, words).
        """
        (trees, splits), each = self.inputs.shape, np.arange(len(self.inputs))
        children = np.array([self._read("left_child"), self._read("right_child")])
        # Child ~n is leaf n, so it counts from the end. Any other is a split after its parent.
        under = np.zeros((trees, splits + len(leaves), leaves.shape[1]), leaves.dtype)
        under[:, splits:] = leaves[::-1]
        for split in reversed(range(splits)):
            under[:, split] = np.bitwise_or(*under[each, children[..., split]])
        return np.asarray(under[each[:, None], children])

    def _lines(self, key: str) -> list[list[str]]:
        return [line.split() for line in re.findall(f"\n{key}=(.*)", self._text)]

    def _read(self, key: str, padding: Any = -1) -> Array:
        lines = self._lines(key)
        found = np.full((len(lines), max(map(len, lines))), padding)
        for row, words in zip(found, lines, strict=True):
            row[: len(words)] = words
        return found

    def _read_sets(self) -> Array:
        """Which levels go left at each categorical split, (splits, levels). The last never does."""
        sizes = [n for ends in self._lines("cat_boundaries") for n in np.diff(np.array(ends, int))]
        words = np.zeros((len(sizes), max(sizes, default=0) + 1), "<u4")
        is_given = np.arange(words.shape[1]) < np.array(sizes)[:, None]
        words[is_given] = [int(word) for line in self._lines("cat_threshold") for word in line]
        return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").view(bool)
