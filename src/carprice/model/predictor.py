"""A saved model's arithmetic: log prices, their spread, and each column's share of them."""

from collections.abc import Iterator

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.design import Layout, chunks
from carprice.features.spec import total
from carprice.members.trees.boosters import Booster
from carprice.model.saved import Blend, SavedModel
from carprice.model.states import STATE_ROWS, Novelty, Scorer, State


def is_unseen(key: str | None, layout: Layout, state: State) -> Array:
    if key is None:
        return np.zeros(state.atoms.shape[1], bool)
    unseen: Array = state.atoms[layout.atom_rows[key]] == 0
    return unseen


def tree_shares(blend: Blend, unseen: Array) -> Array:
    """Each booster's weight for each row, (boosters, rows)."""
    return np.array([blend.seen, blend.unseen]).T.take(unseen.astype(np.intp), axis=1)


def mix(ridge: Array, trees: Array, shares: Array) -> Array:
    blended: Array = ridge + total(shares * (trees - ridge))
    return blended


class Predictor:
    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.layout = saved, Layout(saved.spec)
        ranges = saved.ranges
        weights = np.array([saved.w0, *saved.w])
        if len(weights) != self.layout.width or len(saved.blend.seen) != len(saved.boosters):
            raise ValueError("its weights do not match its features")
        self.scorer = Scorer(self.layout, weights, np.array(ranges.noise) if ranges else None)
        self.boosters = [Booster(booster, self.layout) for booster in saved.boosters]
        self.novelty = Novelty(self.layout, ranges.block_variances if ranges else {})
        used = {f.column for f in saved.spec.features}
        used |= {getattr(f, "fill_by", "") for f in saved.spec.features}
        self.fields = [field for field in saved.schema.fields if field.name in used]

    def logs(self, state: State) -> Array:
        logs = self.scorer.ridge(state)
        if self.boosters:
            trees = np.array([booster.predict(state.atoms) for booster in self.boosters])
            logs = mix(logs, trees, self._shares(state))
        low, high = self.saved.log_limits
        bounded: Array = np.minimum(np.maximum(logs, low), high)
        return bounded

    def table_logs(self, table: Table) -> Array:
        logs = np.empty(len(table))
        for rows, state in self.states(table):
            logs[rows] = self.logs(state)
        return logs

    def states(self, table: Table) -> Iterator[tuple[Array | slice, State]]:
        """Rows and their state. Like rows take like branches, which halves the trees' time."""
        parts, key = chunks(len(table), STATE_ROWS), self.saved.blend.key
        if not self.boosters or key is None:
            return zip(parts, self.scorer.states(table), strict=True)
        column = table.columns[self.layout.atoms[self.layout.atom_rows[key]].column]
        order = np.argsort(column.codes, kind="stable")
        states = self.scorer.states(table.take(order))
        return zip((order[part] for part in parts), states, strict=True)

    def variance(self, state: State) -> Array:
        """Before gaps are counted, and up to the ranges' `multiple`."""
        assert self.saved.ranges
        low, high = self.saved.ranges.noise_limits
        noise = np.minimum(np.maximum(self.scorer.log_noise(state), low), high)
        variance: Array = np.exp(2 * noise) + self.novelty.of(state)
        return variance

    def ridge_effects(self, state: State) -> Array:
        """Each field's share of the ridge, (fields, rows). A cross is halved between its two."""
        effects = self._by_field([f.column for f in self.saved.spec.features], state.effects)
        halves = self.scorer.cross_terms(state) / 2
        for side in self.layout.sides:
            effects += self._by_field([self.layout.atoms[row].column for row in side], halves)
        return effects

    def effects(self, state: State) -> tuple[Array, Array]:
        """A typical log price, and each field's step away from it, trees included."""
        means = np.array([self.saved.facts[field.name].mean_effect for field in self.fields])
        shares = self._shares(state)
        rest = 1 - shares.sum(axis=0)
        typical = rest * (self.saved.w0 + means.sum())
        effects = rest * (self.ridge_effects(state) - means[:, None])
        for booster, share in zip(self.boosters, shares, strict=True):
            average, by_input = booster.contributions(state.atoms)
            columns = [self.layout.atoms[row].column for row in booster.reader.rows]
            typical += share * average
            effects += share * self._by_field(columns, by_input.T)
        return typical, effects

    def _shares(self, state: State) -> Array:
        return tree_shares(self.saved.blend, is_unseen(self.saved.blend.key, self.layout, state))

    def _by_field(self, columns: list[str], terms: Array) -> Array:
        places = {field.name: place for place, field in enumerate(self.fields)}
        sums = np.zeros((len(places), terms.shape[1]))
        for column, term in zip(columns, terms, strict=True):
            sums[places[column]] += term
        return sums
