"""The basis in which rows are compared and regressed: a few numbers for each field's value."""

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.base.packed import Packed
from carprice.features import text


def level_key(value: str | float, words: int) -> str:
    """A value's name among a column's levels, by its leading words, or whole if `words` is 0."""
    return f"{words}:{text.leading_words(str(value), words)}"


class Basis(msgspec.Struct, frozen=True, dict=True, tag_field="kind"):
    """Some of the basis, read from one column. A `direction` is that of a directed number."""

    column: str
    direction: int

    def read(self, values: Array) -> Array:
        """(values, width), from a column's typed values."""
        raise NotImplementedError

    def read_with_doubts(self, values: Array) -> tuple[Array, Array]:
        """That, and the share of the field's spread that each value leaves open, (values,)."""
        return self.read(values), np.zeros(len(values))


class Ramps(Basis, frozen=True, tag="ramps"):
    """A number, or a text's quantity in `unit`, as steps that rise from knot to knot.

    Those of a number that lowers the price fall, so that no step ever needs a negative weight.
    """

    knots: list[float]
    flag_gaps: bool
    unit: str | None = None

    def read(self, values: Array) -> Array:
        numbers = text.quantity(values.tolist(), self.unit) if self.unit else values
        steps, gaps = np.arange(len(self.knots)), np.isnan(numbers)
        place = np.where(gaps, len(steps) / 2, np.interp(numbers, self.knots, steps))
        ramps: Array = (place[:, None] - steps[:-1]).clip(0, 1) * (self.direction or 1)
        return np.column_stack([ramps, gaps]) if self.flag_gaps else ramps


class LevelVectors(Basis, frozen=True, tag="levels"):
    """A level's vector, or else that of its longest known start, or else the last, of zeros.

    `words` are the numbers of leading words to try, and `keys` name the vectors but the last.
    """

    words: list[int]
    keys: dict[str, int]
    vectors: Packed
    open_shares: Packed

    def read(self, values: Array) -> Array:
        return self.read_with_doubts(values)[0]

    def read_with_doubts(self, values: Array) -> tuple[Array, Array]:
        places = list(map(self._place, values.tolist()))
        return self.vectors.array.take(places, axis=0), self.open_shares.array.take(places)

    def _place(self, value: str | float) -> int:
        for words in reversed(self.words):
            if (key := level_key(value, words)) in self.keys:
                return self.keys[key]
        return -1
