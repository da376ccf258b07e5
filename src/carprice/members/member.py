"""The interface behind which the blend, the metrics and the report see every member."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, TypeVar

import msgspec

from carprice.base.columns import Array
from carprice.features.design import Design, Layout
from carprice.features.encoder import EncodedRows

M = TypeVar("M")


class Attribution(NamedTuple):
    """`typical` plus all the `effects`, by column, is the log price. Each array is (rows,)."""

    typical: Array | float
    effects: dict[str, Array]


class Member(msgspec.Struct, frozen=True, dict=True):
    """Its fields are its settings and what it has learned, so to save it is to write them."""

    def fit(self, design: Design) -> Self:
        """A copy with the same settings that has learned these rows' log prices."""
        raise NotImplementedError

    def predict(self, rows: EncodedRows) -> Array:
        """Log prices, (rows,). A row's price never depends on the other rows."""
        raise NotImplementedError

    def attribute(self, rows: EncodedRows) -> Attribution:
        """Those log prices, shared out among the columns."""
        raise NotImplementedError

    def _prepared(self, rows: EncodedRows, prepare: Callable[[Layout], M]) -> M:
        """What `prepare` makes of the layout, once. A fitted member only ever meets one."""
        if "prepared" not in self.__dict__:
            self.__dict__["prepared"] = prepare(rows.layout)
        prepared: M = self.__dict__["prepared"]
        return prepared


def by_column(terms: Iterable[tuple[str, Array]]) -> dict[str, Array]:
    """Add up the terms that belong to the same column."""
    sums: dict[str, Array] = {}
    for column, term in terms:
        sums[column] = sums.get(column, 0) + term
    return sums
