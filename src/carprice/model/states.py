"""From typed rows to the few numbers a row that prices, ranges and reasons are computed from."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.design import Design, Layout, chunks
from carprice.features.spec import NO_ENTRY, Encoded, Number, total

STATE_ROWS = 1024
CACHED_VALUES = 512
CACHED_CHARACTERS = 200


class State(NamedTuple):
    """Each has one column a row: the features' shares of log price and of log noise, and atoms."""

    effects: Array
    noises: Array
    atoms: Array


class Scorer:
    """A feature's share depends on its value alone, so it is worked out once for each value."""

    def __init__(self, layout: Layout, weights: Array, noise: Array | None = None) -> None:
        self.layout, self.weights = layout, np.append(weights, 0.0)
        self._noise = np.zeros(layout.first_cross + 1) if noise is None else np.append(noise, 0.0)
        features = layout.spec.features
        sizes = np.array([len(feature.atoms()) for feature in features], np.intp)
        self._count = len(features)
        starts = np.cumsum(sizes + 2) - sizes - 2
        atoms = np.setdiff1d(np.arange((sizes + 2).sum()), [starts, starts + 1])
        self._order = np.concatenate([starts, starts + 1, atoms])[:, None]
        self._readers = [
            (feature.column, getattr(feature, "fill_by", None), lru_cache(CACHED_VALUES)(read))
            for which, feature in enumerate(features)
            for read in [partial(self._read_value, which)]
        ]

    def states(self, table: Table) -> Iterator[State]:
        """In chunks that stay in the processor's cache."""
        parts = [(self._summarise(part), codes) for part, codes in Design(self.layout, table).parts]
        for rows in chunks(len(table), STATE_ROWS):
            found = [summary.take(codes[rows], axis=0) for summary, codes in parts]
            stacked = np.concatenate([np.empty((len(table.prices[rows]), 0)), *found], axis=1)
            yield self._split(stacked.T[self._order[:, 0]])

    def state(self, record: Mapping[str, float | str]) -> State:
        found = [np.empty(0)]
        for column, group, read in self._readers:
            value = record[column]
            if isinstance(value, str) and len(value) > CACHED_CHARACTERS:
                found.append(read.__wrapped__(value))
            else:
                found.append(
                    read(value, record[group]) if group and value != value else read(value)
                )
        return self._split(np.concatenate(found)[self._order])

    def cross_terms(self, state: State) -> Array:
        index, value = self.layout.cross_entries(state.atoms)
        value *= self.weights.take(index)
        return value

    def ridge(self, state: State) -> Array:
        logs: Array = total(state.effects) + self.weights[0]
        if self.layout.spec.crosses:
            logs += total(self.cross_terms(state))
        return logs

    def log_noise(self, state: State) -> Array:
        noise: Array = total(state.noises) + self._noise[0]
        return noise

    def _read_value(self, which: int, value: float | str, group: str | None = None) -> Array:
        feature, fills = self.layout.spec.features[which], []
        if group is not None and isinstance(feature, Number):
            fills = [np.array([feature.group_fills.get(group, feature.fill)])]
        values = np.array([value], object if isinstance(value, str) else float)
        summary: Array = self._summarise(self.layout.encode(which, values, *fills))[0]
        return summary

    def _summarise(self, part: Encoded) -> Array:
        return np.column_stack([part.dot(self.weights), part.dot(self._noise), part.atoms])

    def _split(self, stacked: Array) -> State:
        count = self._count
        return State(stacked[:count], stacked[count : 2 * count], stacked[2 * count :])


class Novelty:
    """The prior variance of all the weights that a row would need and the model lacks."""

    def __init__(self, layout: Layout, variances: Mapping[str, float]) -> None:
        self._layout = layout
        levels = [a.name for a in layout.atoms if a.levels > 1 and a.name in variances]
        self._rows = np.array([layout.atom_rows[name] for name in levels], np.intp)
        names = [*levels, *(cross.name for cross in layout.spec.crosses)]
        self._variances = np.array([variances.get(name, 0.0) for name in names])[:, None]

    def of(self, state: State) -> Array:
        index, value = self._layout.cross_entries(state.atoms)
        unseen = [state.atoms.take(self._rows, axis=0) == 0, (index == NO_ENTRY) * value**2]
        return total(np.concatenate(unseen) * self._variances)
