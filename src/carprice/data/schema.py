"""How the training file's columns were read. It is saved with the model."""

from collections.abc import Iterable, Mapping
from datetime import MAXYEAR, date, timedelta
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, value_counts
from carprice.base.errors import CarError, InputError, suggest
from carprice.base.params import DateOrder, DecimalMark, Kind
from carprice.cells.text import WORD, clean_name, name_key, shorten
from carprice.data.table import Table

SIZE_SHARES = (0.005, 0.5, 0.995)
REACH = 10


def rough(number: float) -> float:
    """A number to three digits. Four keep a year whole."""
    return float(f"{number:.{4 if 1000 <= number < 3000 else 3}g}")


class Field(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """`name` is the cleaned form of `label`, the header as the user wrote it.

    Bare numbers are in `unit`, and may carry `words`, as 築22年 does. `gap_word` is the training
    file's own word for a gap. `scrubs` takes private parts out of text.

    The rest settle cells with two readings, such as 1.234, 01/02/2024 and 2M. `thousands` says that
    the column held whole numbers only, some of them 1,000 or more. `sizes` are a low, a middle and
    a high one of its numbers, roughly and without sign.
    """

    name: str
    label: str
    kind: Kind
    unit: str = ""
    decimal_mark: DecimalMark = "point"
    date_order: DateOrder | None = None
    thousands: bool = False
    scrubs: bool = False
    words: str = ""
    gap_word: str = ""
    is_price: bool = False
    sizes: tuple[float, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether its typed values are floats, as opposed to text."""
        return self.kind in ("number", "date")

    def show(self, value: float | str) -> str:
        """A typed value as people write it."""
        if isinstance(value, str) or value != value:
            return shorten(value) if value and value == value else "missing"
        if self.kind == "date" and 1 <= value < MAXYEAR:  # a fill of 0 is no date
            start, end = date(int(value), 1, 1), date(int(value), 12, 31)
            return str(start + timedelta(int(value % 1 * ((end - start).days + 1) + 1e-6)))
        return f"{value:.10g}"

    def show_roughly(self, value: float | str) -> str:
        """An estimate as people write it, with its unit."""
        if isinstance(value, str) or self.kind == "date":
            return self.show(value)
        return f"{self.show(rough(value))} {self.unit}".strip()

    def seeing(self, numbers: Array, counts: Array | None = None) -> "Field":
        """This field, with `thousands` and `sizes` as these numbers show them.

        `counts` are the rows that have each number, if not one.
        """
        used = np.isfinite(numbers) & (numbers != 0) & (counts is None or counts > 0)
        if not used.any():
            return replace(self, thousands=False, sizes=())
        known, weights = np.abs(numbers[used]), None if counts is None else counts[used]
        sizes = np.quantile(known, SIZE_SHARES, weights=weights, method="inverted_cdf")
        thousands = bool((known % 1 == 0).all() and known.max() >= 1000)
        return replace(self, thousands=thousands, sizes=tuple(float(f"{s:.1g}") for s in sizes))

    def fits(self, numbers: Array) -> Array:
        """Which numbers are of the training values' order of size."""
        low, _, high = self.sizes or (0, 1, np.inf)
        sizes = np.abs(numbers)
        fits: Array = (sizes == 0) | (low / REACH <= sizes) & (sizes <= high * REACH)
        return fits

    def distance(self, numbers: Array) -> Array:
        """How many times each number is larger or smaller than the middle one, as a log."""
        if not self.sizes:
            return np.zeros(numbers.shape)
        return np.asarray(np.abs(np.log((np.abs(numbers) + 1e-300) / self.sizes[1])))


class Style(msgspec.Struct, frozen=True, omit_defaults=True):
    """`words` has, by column, each word that the table does not write in lower case.

    An amount of money stands between `before` and `after`.
    """

    words: dict[str, dict[str, str]] = {}
    before: str = ""
    after: str = ""

    def within(self, vocabulary: Mapping[str, Iterable[str]]) -> Self:
        """This style with only the words of these cleaned values, so it gives away no others."""
        words = {}
        for name, spelt in self.words.items():
            known = set(WORD.findall(" ".join(vocabulary.get(name, ()))))
            words[name] = {word: spelt[word] for word in sorted(known & spelt.keys())}
        return replace(self, words={name: spelt for name, spelt in words.items() if spelt})


class Schema(msgspec.Struct, frozen=True, dict=True):
    """The inputs, the price, and the training file's other columns.

    `date` names the input that dates each price, if any. `renamed` has a column's name by each
    other header that it has come under.
    """

    fields: list[Field]
    target: Field
    ignored: list[str] = []
    date: str = ""
    style: Style = Style()
    renamed: dict[str, str] = {}

    def name_of(self, label: object) -> str:
        """The name of the column that a header stands for, in any case or spacing, or its own."""
        names = self._names
        return (
            names.get(label) or names.get(own := clean_name(label)) or names.get(name_key(own), own)
        )

    @cached_property
    def _names(self) -> dict[object, str]:
        """By the name itself, by its `name_key`, and by that of each other header."""
        names = [*self.ignored, *(field.name for field in (*self.fields, self.target))]
        keys = [*self.renamed.items(), *zip(names, names, strict=True)]
        return {**{name_key(header): name for header, name in keys}, **{n: n for n in names}}

    def find(self, label: str, wanted_by: str = "", among: Iterable[Field] | None = None) -> Field:
        """The input that `label` stands for, as `name_of` reads it, perhaps `among` some only.

        The error for any other label names the param that it is `wanted_by`, or else is a car's.
        """
        fields = {field.name: field for field in (self.fields if among is None else among)}
        if (name := self.name_of(label)) in fields:
            return fields[name]
        remedy = suggest(shorten(name), fields)
        if wanted_by:
            raise InputError(f"{wanted_by}: '{name}' is not an input; {remedy}")
        raise CarError(f"the model has no field '{shorten(label)}'; {remedy}")

    def seeing(self, table: Table) -> "Schema":
        """This schema with each number's sizes from these rows alone, so no test row shapes it."""
        fields = [
            f.seeing(column.values, value_counts(column)) if f.kind == "number" else f
            for f in self.fields
            for column in [table.columns[f.name]]
        ]
        return replace(self, fields=fields, target=self.target.seeing(table.prices))

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each input's kind, by name."""
        return {field.name: field.kind for field in self.fields}

    @property
    def undated_kinds(self) -> dict[str, Kind]:
        """Those of the inputs that describe the thing, which is all but `date`."""
        return {field.name: field.kind for field in self.fields if field.name != self.date}
