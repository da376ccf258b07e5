"""From typed rows to the few numbers a row that prices, ranges and reasons are computed from."""

from collections.abc import Callable, Container, Iterator
from functools import cached_property

import numpy as np

from carprice.base.columns import ONE_CELL, Array, Column, Remembered
from carprice.data.table import Table
from carprice.features.design import Layout, chunks
from carprice.features.feature import total
from carprice.features.spec import Spec


class EncodedRows:
    """Some rows of a table, as three arrays that are `stacked` in one.

    `effects` and `noises` are each feature's share of two products X @ w, crosses aside: the log
    price and the log of its noise, (features, rows). `variables` is (variables, rows).
    """

    def __init__(self, layout: Layout, stacked: Array) -> None:
        self.layout, self.stacked, count = layout, stacked, len(layout.spec.features)
        self.effects, self.noises = stacked[:count], stacked[count : 2 * count]
        self.variables = stacked[2 * count :]

    @cached_property
    def crosses(self) -> tuple[Array, Array]:
        """The matrix column and the entry of each cross, both (crosses, rows)."""
        return self.layout.cross_entries(self.variables)

    def borrowing(self, others: "EncodedRows", lenders: Array, is_borrowed: Array) -> "EncodedRows":
        """Copies of these rows, end to end, in which some features are those of other rows.

        `lenders` is (rows, copies) of places among `others`, and `is_borrowed` (features, rows).
        """
        mask = np.concatenate([is_borrowed, is_borrowed, is_borrowed.take(self.layout.features, 0)])
        copies = np.where(mask[:, None], others.stacked.take(lenders.T, 1), self.stacked[:, None])
        return EncodedRows(self.layout, copies.reshape(len(mask), lenders.size))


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
        self._summary = Remembered(self._summarise)

    def encode(self, table: Table) -> Iterator[EncodedRows]:
        """All the rows, a run at a time."""
        return map(self.reader(table), chunks(len(table)))

    def reader(
        self, table: Table, skipped: Container[int] = ()
    ) -> Callable[[Array | slice], EncodedRows]:
        """A function from positions in the table to those rows. `skipped` features are zeros."""
        alike = ONE_CELL if len(table) == 1 else np.zeros(len(table), np.intp)
        parts = [
            (self._zeros[n], alike) if n in skipped else self._summary[n, *feature.inputs(table)]
            for n, feature in enumerate(self.layout.spec.features)
        ]

        def read(rows: Array | slice) -> EncodedRows:
            found = [
                summary if codes is ONE_CELL else summary.take(codes[rows], axis=1)
                for summary, codes in parts
            ]
            stacked = np.concatenate(found or [np.empty((0, len(alike[rows])))])
            return EncodedRows(self.layout, stacked.take(self._order, axis=0))

        return read

    def _summarise(self, which: int, *inputs: Column) -> tuple[Array, Array]:
        part = self.layout.encode(which, *inputs)
        terms = self._weights.take(part.places.T, axis=0) * part.value.T[..., None]
        shares = total(terms.reshape(len(terms), 2 * len(part.places))).reshape(-1, 2)
        return np.ascontiguousarray(np.concatenate([shares.T, part.variables.T])), part.codes
