"""The feature for a number: a line, a step and a curve, and what stands in for a gap."""

from functools import cached_property

import numpy as np

from carprice.base.columns import Array, Column, Remembered
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.features import text
from carprice.features.curves import Curve
from carprice.features.feature import Block, Encoded, Feature, Variable

_has_gaps = Remembered(lambda column: bool(np.isnan(column.values)[column.codes].any()))


class Number(Feature, frozen=True, tag="number"):
    """A column's number, `reference` minus it, or the quantity with `unit` inside its text.

    With a `direction` of 1 the price never falls as this number grows, and with -1 it never rises.
    """

    fill: float
    flag_gaps: bool = False
    curve: Curve | None = None
    reference: float | None = None
    unit: str | None = None
    fill_by: str | None = None
    group_fills: dict[str, float] = {}
    direction: int = 0

    @cached_property
    def _shape(self) -> tuple[Array, Array, Array, list[Array]]:
        assert self.curve
        points, cuts = np.array(self.curve.points), self.curve.cuts.values()
        steps = np.arange(len(points) - 2, dtype=float)
        return points, np.array(self.curve.line), steps, [np.array(edges) for edges in cuts]

    @property
    def knots(self) -> list[float]:
        """Where the curve bends. Two knots would only repeat the line, so then there are none."""
        return self.curve.points[1:-1] if self.curve and len(self.curve.points) > 4 else []

    def blocks(self) -> list[Block]:
        blocks = [
            Block(self.name, 1, "line" if self.curve else "raw"),
            Block(f"{self.name}:missing", int(self.flag_gaps), "gap"),
            Block(f"{self.name}:step", int(bool(self.knots)), "step"),
            Block(f"{self.name}:curve", len(self.knots), "curve"),
        ]
        return [block for block in blocks if block.size]

    def labels(self) -> list[str]:
        single = [block.name for block in self.blocks() if block.family != "curve"]
        return [*single, *(f"{self.name}@{knot:.10g}" for knot in self.knots)]

    def variables(self) -> list[Variable]:
        name, column, cuts = self.name, self.column, self.curve.cuts if self.curve else {}
        bands = [Variable(f"{name}:{c}", name, column, c, len(at) + 1) for c, at in cuts.items()]
        flag = [Variable(f"{name}:missing", name, column, "flag", 1)] * self.flag_gaps
        return [Variable(name, name, column, "number"), *bands, *flag]

    def moving(self) -> list[str]:
        """The variables that change with the number, which is all but the flag for a gap."""
        return [variable.name for variable in self.variables() if variable.role != "flag"]

    @property
    def sense(self) -> int:
        """-1 if the number runs against its column, as an age does against its year, or else 1."""
        return 1 if self.reference is None else -1

    def columns(self) -> list[str]:
        return [self.column, self.fill_by] if self.fill_by else [self.column]

    def inputs(self, table: Table) -> tuple[Column, ...]:
        column = table.columns[self.column]
        if self.fill_by and _has_gaps[column,]:
            return column, table.columns[self.fill_by]
        return (column,)

    def read(self, values: Array) -> Array:
        """The number in each of the column's values, with NaN for a gap."""
        if self.unit is not None:
            return text.quantity(values.tolist(), self.unit)
        return values if self.reference is None else self.reference - values

    def encode(self, column: Column, *others: Column) -> Encoded:
        number, codes = self.read(column.values), column.codes
        gaps = np.isnan(number)
        number = np.where(gaps, self.fill, number)
        for groups in others:  # each group's gap becomes a value of its own
            fills = [self.group_fills.get(group, self.fill) for group in groups.values.tolist()]
            codes = np.where(gaps.take(codes), groups.codes.astype(np.intp) + len(number), codes)
            number, gaps = np.append(number, fills), np.append(gaps, np.ones(len(fills), bool))
        value, variables = [number], [number]
        if self.curve:
            points, line, steps, cuts = self._shape
            value = [np.interp(number, points, line)]
            variables = [*value, *(edges.searchsorted(number) + 1 for edges in cuts)]
        if self.flag_gaps:
            value.append(gaps)
            variables.append(gaps)
        singles = len(value) + bool(self.knots)
        index = np.zeros((len(number), 1), np.intp) + np.arange(singles + 2 * bool(self.knots))
        if self.knots:
            place = np.interp(number, points[1:-1], steps)
            left = np.minimum(place.astype(np.intp), len(steps) - 2)
            value += [variables[1] - 1, left + 1 - place, place - left]
            index[:, singles:] += left[:, None]
        return Encoded(index, np.array(value).T, np.array(variables).T, codes)

    def usual(self) -> float | str:
        if self.unit is not None or not self.fill:  # a fill of 0 may be the recipe's rule
            return ""
        return float(f"{self.read(np.array(self.fill)):.4g}")  # reading undoes a reference

    def describe_fill(self, field: Field) -> str:
        first = f"typical of its {self.fill_by} if known, else " if self.fill_by else ""
        if self.reference is not None:
            return f", so {self.name} was taken as {first}{self.fill:.6g}"
        shown = field.show(float(f"{self.fill:.7g}"))
        return "" if self.unit else f", so it was taken as {first}{shown}"
