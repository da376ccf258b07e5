"""The frozen spec: what was learned about each column, and how it encodes that column's values.

A feature reads one column. It owns some *blocks* (runs of matrix columns that share a penalty)
and offers some *atoms* (a level code or a number for each row) to crosses and to trees.
"""

from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.base.params import Transform
from carprice.features import text

NO_ENTRY = -1
WORD_ATOMS = 30


def total(terms: Array) -> Array:
    """Column sums, added in order, so that a row gets the same bits alone as in a batch."""
    is_single = terms.shape[1] == 1 and len(terms)
    sums: Array = (
        np.add.accumulate(terms)[-1] if is_single else np.ascontiguousarray(terms).sum(axis=0)
    )
    return sums


class Block(NamedTuple):
    name: str
    size: int
    family: Literal["line", "gap", "step", "curve", "levels", "cross"] = "levels"


class Atom(NamedTuple):
    """Codes run from 1 to `levels`, with 0 for none. A flag has one level and a number none."""

    name: str
    column: str
    levels: int = 0


class Encoded(NamedTuple):
    """One row for each value. `places` count within the feature's own blocks."""

    places: Array
    value: Array
    atoms: Array

    def dot(self, weights: Array) -> Array:
        return total((weights[self.places] * self.value).T)


class Named(msgspec.Struct, frozen=True, dict=True, tag_field="kind", forbid_unknown_fields=True):
    name: str
    column: str


class Levels(Named, frozen=True, tag="levels"):
    """One-hots of a category, or of a text's leading words. `is_cut` if top-K left some out."""

    levels: list[str]
    leading: int = 0
    is_cut: bool = False

    @cached_property
    def position(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    def blocks(self) -> list[Block]:
        return [Block(self.name, len(self.levels))]

    def labels(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    def atoms(self) -> list[Atom]:
        return [Atom(self.name, self.column, len(self.levels))]

    def encode(self, values: Array) -> Encoded:
        find, keys = self.position.get, values.tolist()
        if self.leading:
            keys = [text.leading_words(key, self.leading) for key in keys]
        index = np.array([find(key, NO_ENTRY) for key in keys], dtype=np.intp)[:, None]
        return Encoded(index, np.ones(index.shape), index + 1.0)


class Words(Named, frozen=True, tag="words"):
    """One column for each word of a text, or for each tag of a list."""

    words: list[str]
    are_tags: bool

    @cached_property
    def position(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    def blocks(self) -> list[Block]:
        return [Block(self.name, len(self.words))]

    def labels(self) -> list[str]:
        return [f"{self.column}~{word}" for word in self.words]

    def atoms(self) -> list[Atom]:
        return [Atom(f"{self.column}~{word}", self.column, 1) for word in self.words[:WORD_ATOMS]]

    def encode(self, values: Array) -> Encoded:
        split, position = text.tags if self.are_tags else text.words, self.position
        found = [[position[w] for w in split(value) if w in position] for value in values.tolist()]
        index = np.full((len(found), max(map(len, found), default=0)), NO_ENTRY)
        for row, places in zip(index, found, strict=True):
            row[: len(places)] = places
        common = min(len(self.words), WORD_ATOMS)
        flags = np.zeros((len(found), common + 1))
        np.put_along_axis(flags, np.minimum(index, common), 1.0, axis=1)
        return Encoded(index, np.ones(index.shape), flags[:, :common])


class Curve(msgspec.Struct, frozen=True):
    """A number's shape. `line` maps `points` to a standard scale and is flat beyond them.

    The inner points are the knots of the curve. The outer two let a trend run on a little past
    the training range, so that next year is priced and a typo is not taken literally.
    `cuts` divide the number into bands, and the first is the step that matters most.
    """

    points: list[float]
    line: list[float]
    cuts: dict[str, list[float]]


class Number(Named, frozen=True, tag="number"):
    """A column's number, `reference` minus it, or the quantity with `unit` inside its text."""

    fill: float
    flag_gaps: bool = False
    curve: Curve | None = None
    reference: float | None = None
    unit: str | None = None
    fill_by: str | None = None
    group_fills: dict[str, float] = {}

    @cached_property
    def shape(self) -> tuple[Array, Array, Array, list[Array]]:
        assert self.curve
        points, cuts = np.array(self.curve.points), self.curve.cuts.values()
        steps = np.arange(len(points) - 2, dtype=float)
        return points, np.array(self.curve.line), steps, [np.array(edges) for edges in cuts]

    @property
    def knots(self) -> list[float]:
        return self.curve.points[1:-1] if self.curve and len(self.curve.points) > 4 else []

    def blocks(self) -> list[Block]:
        blocks = [
            Block(self.name, 1, "line"),
            Block(f"{self.name}:missing", int(self.flag_gaps), "gap"),
            Block(f"{self.name}:step", int(bool(self.knots)), "step"),
            Block(f"{self.name}:curve", len(self.knots), "curve"),
        ]
        return [block for block in blocks if block.size]

    def labels(self) -> list[str]:
        flag = [f"{self.name}:missing"] * self.flag_gaps
        step = [f"{self.name}:step"] * bool(self.knots)
        return [self.name, *flag, *step, *(f"{self.name}@{knot:.10g}" for knot in self.knots)]

    def atoms(self) -> list[Atom]:
        cuts = self.curve.cuts if self.curve else {}
        bands = [Atom(name, self.column, len(edges) + 1) for name, edges in cuts.items()]
        flag = [Atom(f"{self.name}:missing", self.column, 1)] * self.flag_gaps
        return [Atom(self.name, self.column), *bands, *flag]

    def read(self, values: Array) -> Array:
        """The number in each of the column's values, with NaN for a gap."""
        if self.unit is not None:
            return np.array([text.quantities(v).get(self.unit, np.nan) for v in values.tolist()])
        return values if self.reference is None else self.reference - values

    def encode(self, values: Array, fills: Array | None = None) -> Encoded:
        number = self.read(values)
        gaps = np.isnan(number)
        number = np.where(gaps, self.fill if fills is None else fills, number)
        value, atoms = [number], [number]
        if self.curve:
            points, line, steps, cuts = self.shape
            value = [np.interp(number, points, line)]
            atoms = [*value, *(edges.searchsorted(number) + 1 for edges in cuts)]
        if self.flag_gaps:
            value.append(gaps)
            atoms.append(gaps)
        index = [np.full(len(number), place) for place in range(len(value) + bool(self.knots))]
        if self.knots:
            place = np.interp(number, points[1:-1], steps)
            left = np.minimum(place.astype(np.intp), len(steps) - 2)
            value += [atoms[1] - 1, left + 1 - place, place - left]
            index += [left + len(index), left + len(index) + 1]
        return Encoded(np.array(index).T, np.array(value).T, np.array(atoms).T)


Feature = Number | Levels | Words


class Cross(msgspec.Struct, frozen=True):
    """One column for each pair of levels seen together; a number scales it, giving a slope.

    A pair's key is `left code * (right levels + 1) + right code`, where a number's code is 0.
    """

    left: str
    right: str
    keys: list[int]

    @property
    def name(self) -> str:
        return f"{self.left} × {self.right}"


class Spec(msgspec.Struct, frozen=True):
    """Matrix columns run: the intercept, each feature's blocks in order, then the crosses."""

    transform: Transform
    features: list[Feature]
    crosses: list[Cross] = []

    def blocks(self) -> list[Block]:
        own = [block for feature in self.features for block in feature.blocks()]
        return [*own, *(Block(cross.name, len(cross.keys), "cross") for cross in self.crosses)]

    def labels(self) -> list[str]:
        """A name for each of the features' own columns. A cross's columns follow its keys."""
        return [label for feature in self.features for label in feature.labels()]

    def atoms(self) -> list[Atom]:
        return [atom for feature in self.features for atom in feature.atoms()]

    def to_log(self, prices: Array) -> Array:
        logs: Array = np.log(prices) if self.transform == "log" else np.log1p(prices)
        return logs

    def to_price(self, logs: Array) -> Array:
        prices: Array = np.exp(logs) if self.transform == "log" else np.expm1(logs)
        return prices
