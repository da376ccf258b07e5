"""The frozen spec: the features and crosses that were learned, in the matrix's order."""

import msgspec
import numpy as np

from carprice.base.columns import Array
from carprice.base.params import Transform
from carprice.data.schema import Field, Schema
from carprice.features.feature import Block, Variable
from carprice.features.levels import Levels, Words
from carprice.features.number import Number

AnyFeature = Number | Levels | Words


class Cross(msgspec.Struct, frozen=True):
    """One column for each pair of levels seen together; a number scales it, giving a slope.

    A pair's key is `left code * (right levels + 1) + right code`, where a number's code is 0.
    """

    left: str
    right: str
    keys: list[int]

    @property
    def name(self) -> str:
        """As `features.penalties` names its block."""
        return f"{self.left} × {self.right}"


class Spec(msgspec.Struct, frozen=True):
    """Matrix columns run: the intercept, each feature's blocks in order, then the crosses."""

    transform: Transform
    features: list[AnyFeature]
    crosses: list[Cross] = []

    def blocks(self) -> list[Block]:
        """Every run of columns after the intercept."""
        own = [block for feature in self.features for block in feature.blocks()]
        return [*own, *(Block(cross.name, len(cross.keys), "cross") for cross in self.crosses)]

    def labels(self) -> list[str]:
        """A name for each of the features' own columns. A cross's columns follow its keys."""
        return [label for feature in self.features for label in feature.labels()]

    def variables(self) -> list[Variable]:
        """All the features' variables, in order."""
        return [variable for feature in self.features for variable in feature.variables()]

    def numbers(self) -> list[Number]:
        """The features that are a column's number, as opposed to a quantity in its text."""
        return [f for f in self.features if isinstance(f, Number) and f.unit is None]

    def directed(self) -> list[Number]:
        """The numbers along which the price runs one way."""
        return [number for number in self.numbers() if number.direction]

    def directions(self) -> dict[str, str]:
        """By column, as params.yaml spells them."""
        return {n.column: "up" if n.direction == n.sense else "down" for n in self.directed()}

    def fields(self, schema: Schema) -> list[Field]:
        """The schema's inputs that some feature reads."""
        used = {name for feature in self.features for name in feature.columns()}
        return [field for field in schema.fields if field.name in used]

    def to_log(self, prices: Array) -> Array:
        """Prices on the scale that the model predicts."""
        logs: Array = np.log(prices) if self.transform == "log" else np.log1p(prices)
        return logs

    def to_price(self, logs: Array) -> Array:
        """The reverse of `to_log`."""
        prices: Array = np.exp(logs) if self.transform == "log" else np.expm1(logs)
        return prices
