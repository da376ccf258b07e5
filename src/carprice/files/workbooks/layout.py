"""What a sheet's own file says of its cells, beyond the values that calamine reads."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Formatted(NamedTuple):
    """The cells of one number format, by row and column from 0, and what it makes of each."""

    rows: list[int]
    columns: list[int]
    show: Callable[[Any], Any]


class Layout(NamedTuple):
    """A sheet's formatted cells, and the addresses of the stray cells that were removed."""

    formatted: list[Formatted]
    strays: list[str]
