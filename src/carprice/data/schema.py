"""How the training file's columns were read. It is saved with the model."""

from datetime import MAXYEAR, date, timedelta

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError, suggest
from carprice.base.params import Kind
from carprice.cells.dates import DateOrder
from carprice.cells.numbers import DecimalMark
from carprice.cells.text import clean_name, shorten


class Field(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """`name` is the cleaned form of `label`, the header as the user wrote it.

    The last three settle cells with two readings, such as 1.234 and 01/02/2024. `thousands` says
    that the column held whole numbers only, some of them 1,000 or more.
    """

    name: str
    label: str
    kind: Kind
    unit: str = ""
    decimal_mark: DecimalMark = "point"
    date_order: DateOrder | None = None
    thousands: bool = False
    scrubs: bool = False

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
        """An estimate as people write it, with its unit. Four digits keep a year whole."""
        if isinstance(value, str) or self.kind == "date":
            return self.show(value)
        digits = 4 if 1000 <= value < 3000 else 3
        return f"{self.show(float(f'{value:.{digits}g}'))} {self.unit}".strip()

    def seeing(self, numbers: Array) -> "Field":
        """This field, with `thousands` as these numbers show it."""
        known = numbers[~np.isnan(numbers)]
        return replace(self, thousands=bool((known % 1 == 0).all() and (known >= 1000).any()))


class Schema(msgspec.Struct, frozen=True):
    """The inputs, the price, and the training file's other columns."""

    fields: list[Field]
    target: Field
    ignored: list[str] = []

    def find(self, label: str, wanted_by: str) -> Field:
        """The input that a param names."""
        fields, name = {field.name: field for field in self.fields}, clean_name(label)
        if name not in fields:
            raise InputError(f"{wanted_by}: '{name}' is not an input; {suggest(name, fields)}")
        return fields[name]

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each input's kind, by name."""
        return {field.name: field.kind for field in self.fields}
