"""LightGBM's text format as arrays, and the leaves that its splits leave open, as bits."""

import re
from functools import cached_property

import numpy as np

from carprice.base.columns import Array

WORD, WORD_BITS = "<u4", 32
_CATEGORICAL, _GAPS_GO_LEFT, _HAS_SEEN_GAPS = 1, 2, 8  # bits of a split's `decision_type`


class Splits:
    """`leaf_values` is (trees, leaves), and `used` are the inputs that some split reads.

    A set of one tree's leaves takes so many `words`. Arrays of splits are (trees, splits), and a
    smaller tree is padded with splits on input -1.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self.leaf_values, inputs = self._read("leaf_value", 0.0), self._read("split_feature")
        self.words = -(-self.leaf_values.shape[1] // WORD_BITS)
        self.used = np.flatnonzero(np.bincount(inputs[inputs >= 0])).tolist()
        self._on = {which: np.nonzero(inputs == which) for which in self.used}
        self._kinds = self._read("decision_type", 0)
        self._thresholds = self._read("threshold", 0.0)
        # The threshold of a categorical split only numbers its set of levels.
        self._is_categorical = self._kinds & _CATEGORICAL > 0
        self._levels, self._sets = self._read_sets(), np.zeros(inputs.shape, np.intp)
        self._sets[self._is_categorical] = np.arange(len(self._levels))

    def edges(self, which: int) -> Array:
        """The upper ends of this input's bins, rising to infinity. Gaps are one bin more."""
        own = self._on[which]
        if self._is_categorical[own].any():
            last = self._levels[self._sets[own]].nonzero()[1].max(initial=-1)
            return np.append(np.arange(last + 1), np.inf)
        return np.array(sorted({*self._thresholds[own].tolist(), np.inf}))

    def open_leaves(self, which: int, edges: Array) -> Array:
        """The leaves that an input's splits leave open in each bin, (bins, words, trees)."""
        own, every_leaf = self._on[which], np.bitwise_or(*self._sides[:, :, 0])
        (left, right), trees = (side[own] for side in self._sides), own[0]
        ruled_out = np.zeros((len(edges) + 1, *every_leaf.shape), WORD)
        if self._is_categorical[own].any():
            go_left = self._levels[self._sets[own]].T[[*range(len(edges) - 1), -1, -1]]
        else:
            kinds, thresholds = self._kinds[own], self._thresholds[own]
            bins, shape = edges.searchsorted(thresholds), ruled_out.shape
            ruled_out[:-1] = _from_bin_on(bins + 1, trees, left, shape)[:-1]
            ruled_out[:-1] |= _from_bin_on(len(edges) - bins, trees, right, shape)[:0:-1]
            # That leaves the gaps, which count as 0 in an input that had none in training.
            go_left = np.where(kinds & _HAS_SEEN_GAPS, [kinds & _GAPS_GO_LEFT], thresholds >= 0)
        starts = np.flatnonzero(np.diff(trees, prepend=-1))
        passed_by = np.where(go_left[..., None], right, left)
        ruled_out[-len(go_left) :, trees[starts]] = np.bitwise_or.reduceat(passed_by, starts, 1)
        return np.ascontiguousarray((every_leaf & ~ruled_out).transpose(0, 2, 1))

    @cached_property
    def _sides(self) -> Array:
        """The leaves under each split's left and right child, (2, trees, splits, words)."""
        alone = np.eye(self.leaf_values.shape[1], self.words * WORD_BITS, dtype=bool)
        leaves = np.packbits(alone, axis=1, bitorder="little").view(WORD)
        (trees, splits), nodes = self._kinds.shape, self._kinds.shape[1] + len(leaves)
        # Child ~n is leaf n, so it counts from the end. Any other is a split after its parent.
        children = np.array([self._read("left_child"), self._read("right_child")]) % nodes
        places = children * trees + np.arange(trees)[:, None]
        under = np.zeros((nodes, trees, leaves.shape[1]), WORD)
        under[splits:], flat = leaves[::-1, None], under.reshape(nodes * trees, -1)
        for split in reversed(range(splits)):
            under[split] = np.bitwise_or(*flat.take(places[..., split], axis=0))
        return np.asarray(flat.take(places, axis=0))

    def _read(self, key: str, padding: float = -1) -> Array:
        """The numbers on each line with this key, (lines, most numbers)."""
        lines = re.findall(f"\n{key}=(.*)", self._text)
        sizes = np.array([line.count(" ") + bool(line) for line in lines])[:, None]
        found = np.full((len(lines), int(sizes.max(initial=0))), padding)
        numbers = np.fromstring(" ".join(filter(None, lines)), found.dtype, sep=" ")
        found[np.arange(found.shape[1]) < sizes] = numbers
        return found

    def _read_sets(self) -> Array:
        """Which levels go left at each categorical split, (splits, levels). The last never does."""
        sizes = np.diff(self._read("cat_boundaries"))
        sizes, given = sizes[sizes > 0], self._read("cat_threshold")
        words = np.zeros((len(sizes), sizes.max(initial=0) + 1), WORD)
        words[np.arange(words.shape[1]) < sizes[:, None]] = given[given >= 0]
        return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").view(bool)


def _from_bin_on(bins: Array, trees: Array, leaves: Array, shape: tuple[int, ...]) -> Array:
    """Each split's `leaves` in its own bin and all later ones, (bins, trees, words)."""
    found = np.zeros(shape, WORD)
    places = (bins * shape[1] + trees)[:, None] * shape[2] + np.arange(shape[2])
    np.bitwise_or.at(found.ravel(), places.ravel(), leaves.ravel())
    for later in range(1, len(found)):  # several times quicker than `accumulate`
        found[later] |= found[later - 1]
    return found
