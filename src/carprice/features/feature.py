"""What every kind of feature answers for.

A feature reads one column. It owns some *blocks*, which are runs of matrix columns that share a
penalty, and it offers some *variables*, a level code or a number a row, to crosses and to trees.
"""

from typing import Literal, NamedTuple, Self

import msgspec
import numpy as np

from carprice.base.columns import Array, Column
from carprice.base.params import FeatureParams
from carprice.data.schema import Field
from carprice.data.table import Table

NO_ENTRY = -1
Cut = Literal["step", "band", "value"]


def total(terms: Array) -> Array:
    """Sums of (terms, rows), added in order, so a row gets the same bits alone as in a batch."""
    if terms.shape[1] < 8 and len(terms):  # `sum` is slow on a few, and pairwise on one
        return np.asarray(np.add.accumulate(terms)[-1])
    return np.asarray(np.ascontiguousarray(terms).sum(axis=0))


class Block(NamedTuple):
    """`size` matrix columns. A `line` is on a standard scale, and `raw` in its own unit."""

    name: str
    size: int
    family: Literal["line", "raw", "gap", "step", "curve", "levels", "cross"] = "levels"


class Variable(NamedTuple):
    """Codes run from 1 to `levels`, with 0 for none. A flag has one level and a number none."""

    name: str
    feature: str
    column: str
    role: Literal["number", "flag", "category", "leading_words"] | Cut
    levels: int = 0

    @property
    def is_factor(self) -> bool:
        """Whether each of its levels has a matrix column of its own."""
        return self.role in ("category", "leading_words")


class Encoded(NamedTuple):
    """A feature on a column: its matrix columns (`places`) and entries, and its variables.

    Each has one row for each distinct value, and row i of the table takes row `codes[i]`.
    """

    places: Array
    value: Array
    variables: Array
    codes: Array

    def dot(self, weights: Array) -> Array:
        """Each distinct value's share of X @ weights, (values,)."""
        return total((weights[self.places] * self.value).T)


class Feature(msgspec.Struct, frozen=True, dict=True, tag_field="kind", forbid_unknown_fields=True):
    """What was learned about a column. It is saved in model.json as it is."""

    name: str
    column: str

    def blocks(self) -> list[Block]:
        """Its runs of matrix columns, in order."""
        raise NotImplementedError

    def labels(self) -> list[str]:
        """A name for each of its matrix columns."""
        raise NotImplementedError

    def variables(self) -> list[Variable]:
        """In the order of the columns of `Encoded.variables`."""
        raise NotImplementedError

    def encode(self, column: Column, *others: Column) -> Encoded:
        """Its `inputs`, with places counted within its own blocks."""
        raise NotImplementedError

    def names(self) -> set[str]:
        """Those of its blocks and variables, which no other feature may use."""
        return {b.name for b in self.blocks()} | {v.name for v in self.variables()}

    def columns(self) -> list[str]:
        """The names of all the columns that it may read."""
        return [self.column]

    def inputs(self, table: Table) -> tuple[Column, ...]:
        """The columns that it needs for these rows."""
        return (table.columns[self.column],)

    def extended(self, table: Table, params: FeatureParams) -> Self:
        """With this table's new levels. Existing codes stay, so trees still read them."""
        return self

    def choices(self) -> list[str]:
        """The values that one may type, commonest first, if it has a list of them."""
        return []

    def unseen(self, value: str) -> list[str]:
        """The parts of a cell that are not among its choices."""
        return []

    def usual(self) -> float | str:
        """A typical value of the column, or "" if it knows none."""
        return ""

    def describe_unseen(self) -> str:
        """What to say of a value that it has no weight for, if it may yet have been in training."""
        return ""

    def describe_fill(self, field: Field) -> str:
        """What it takes a gap for, as a clause, or ""."""
        return ""
