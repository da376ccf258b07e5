"""From typed rows to the few numbers a row that prices, ranges and reasons are computed from."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from carprice.base.columns import ONE_CELL, Array, Column, remembered
from carprice.data.table import Table
from carprice.features.design import Layout, chunks
from carprice.features.feature import total
from carprice.features.spec import Spec


@dataclass
class EncodedRows:
    """Some rows of a table.

    `effects` and `noises` are each feature's share of two products X @ w, crosses aside: the log
    price and the log of its noise, (features, rows). `variables` is (variables, rows).
    """

    layout: Layout
    effects: Array
    noises: Array
    variables: Array

    @cached_property
    def crosses(self) -> tuple[Array, Array]:
        """The matrix column and the entry of each cross, both (crosses, rows)."""
        return self.layout.cross_entries(self.variables)

    def borrowing(self, others: "EncodedRows", lenders: Array, is_borrowed: Array) -> "EncodedRows":
        """Copies of these rows, end to end, in which some features are those of other rows.

        `lenders` is (rows, copies) of places among `others`, and `is_borrowed` (features, rows).
        """

        def splice(own: Array, lent: Array, mask: Array) -> Array:
            copies = np.where(mask[:, None], lent.take(lenders.T, axis=1), own[:, None])
            return copies.reshape(len(own), lenders.size)

        effects = splice(self.effects, others.effects, is_borrowed)
        noises = splice(self.noises, others.noises, is_borrowed)
        variables = splice(self.variables, others.variables, is_borrowed[self.layout.features])
        return EncodedRows(self.layout, effects, noises, variables)


class Encoder:
    """A feature's shares depend on its value alone, so they are worked out once for each value."""

    def __init__(self, spec: Spec, weights: Array, noise: Array | None = None) -> None:
        self.layout = layout = Layout(spec)
        if len(weights) != layout.width:
            raise ValueError("its weights do not match its features")
        noise = np.zeros(layout.first_cross) if noise is None else noise
        self._weights = np.zeros((layout.width + 1, 2))
        self._weights[:-1, 0], self._weights[: len(noise), 1] = weights, noise
        sizes = np.array([len(feature.variables()) + 2 for feature in spec.features], np.intp)
        starts = np.cumsum(sizes) - sizes
        variables = np.setdiff1d(np.arange(sizes.sum()), [starts, starts + 1])
        self._order = np.concatenate([starts, starts + 1, variables])
        self._zeros = [np.zeros((size, 1)) for size in sizes]
        self._summary = remembered(self._summarise)

    def encode(self, table: Table) -> Iterator[EncodedRows]:
        """All the rows, a run at a time."""
        return map(self.reader(table), chunks(len(table)))

    def reader(
        self, table: Table, skipped: Container[int] = ()
    ) -> Callable[[Array | slice], EncodedRows]:
        """A function from positions in the table to those rows. `skipped` features are zeros."""
        alike = ONE_CELL if len(table) == 1 else np.zeros(len(table), np.intp)
        parts = [
            (self._zeros[n], alike) if n in skipped else self._summary(n, *feature.inputs(table))
            for n, feature in enumerate(self.layout.spec.features)
        ]
        count = len(parts)

        def read(rows: Array | slice) -> EncodedRows:
            found = [
                summary if codes is ONE_CELL else summary.take(codes[rows], axis=1)
                for summary, codes in parts
            ]
            stacked = np.concatenate(found or [np.empty((0, len(alike[rows])))])
            stacked = stacked.take(self._order, axis=0)
            effects, noises = stacked[:count], stacked[count : 2 * count]
            return EncodedRows(self.layout, effects, noises, stacked[2 * count :])

        return read

    def _summarise(self, which: int, *inputs: Column) -> tuple[Array, Array]:
        part = self.layout.encode(which, *inputs)
        terms = self._weights.take(part.places.T, axis=0) * part.value.T[..., None]
        shares = total(terms.reshape(len(terms), 2 * len(part.places))).reshape(-1, 2)
        return np.ascontiguousarray(np.concatenate([shares.T, part.variables.T])), part.codes
