"""The account of a table's rows: which are kept, and where the others are and why they are not."""

from collections.abc import Callable, Container, Iterator

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError, some_of
from carprice.files.raw import RawTable, part_of

MIN_ROWS = 20
MAX_LISTED = 10_000


class RowSetAside(msgspec.Struct, frozen=True, omit_defaults=True):
    """A row's number in its file, why it was left out, and that file if there are several."""

    row: int
    reason: str
    file: str = ""

    @property
    def place(self) -> str:
        """`row 14`, or `feb.csv, row 14`."""
        return f"{self.file}, " * bool(self.file) + f"row {self.row}"


class UnreadableCell(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cell that was taken as a gap."""

    row: int
    column: str
    cell: str
    file: str = ""


class Cause(msgspec.Struct, frozen=True):
    """How many rows were set aside for what is wrong with a column, or with the row as a whole."""

    column: str
    cause: str
    rows: int = 0


class Issues(msgspec.Struct, frozen=True):
    """The lists of rows stop at MAX_LISTED entries. The counts are complete.

    `reused_ids` are the files that give earlier files' ids to other things.
    """

    rows_set_aside: list[RowSetAside]
    unreadable_cells: list[UnreadableCell]
    missing: dict[str, int]
    unreadable: dict[str, int]
    mixed_units: dict[str, dict[str, int]]
    causes: list[Cause]
    rows_superseded: list[RowSetAside]
    reused_ids: list[str]


def describe_versions(
    issues: Issues, count: float, named: str, only: Container[str] | None = None
) -> Iterator[str]:
    """Lines on the `count` rows that came again, and on files that reuse the ids in `named`."""
    if count > 0:
        last = issues.rows_superseded[-1]
        yield (
            f"Rows that came again, and count once in their latest version: {count:,}, such as "
            f"{last.place}, {last.reason}."
        )
    if reused := [file for file in issues.reused_ids if only is None or file in only]:
        yield (
            f"{some_of(reused)}: {named} (data.id) has earlier files' ids for other things, so "
            "rows are matched by their content."
        )


class Account:
    """Which rows of a table are still kept, and why the others are not."""

    def __init__(self, raw: RawTable) -> None:
        self.keep, self._raw = np.ones(len(raw), bool), raw
        self.superseded, self.superseded_rows = list[RowSetAside](), 0
        self.reused_ids: list[str] = []
        self.causes: list[Cause] = []
        self._reasons: dict[int, str] = {}

    @property
    def set_aside(self) -> list[RowSetAside]:
        """The first of them, in the table's order."""
        return [self._entry(*item) for item in sorted(self._reasons.items())[:MAX_LISTED]]

    def leave_out(self, rows: Array, cause: Cause, reason: Callable[[int], str]) -> None:
        """A row's first reason counts."""
        if count := int(self.keep[rows].sum()):
            self.causes.append(replace(cause, rows=count))
        self._reasons |= {row: reason(row) for row in rows[self.keep[rows]][:MAX_LISTED].tolist()}
        self.keep[rows] = False

    def supersede(self, rows: Array, later: Array) -> None:
        """These rows give way to the `later` ones. That is no fault, so they are listed apart."""
        self.superseded = [
            self._entry(row, f"replaced by {self._raw.locate(number)}")
            for row, number in zip(rows[:MAX_LISTED], self._raw.row_numbers[later], strict=False)
        ]
        self.keep[rows], self.superseded_rows = False, len(rows)

    def check(self) -> None:
        """Refuse a table with too few rows left."""
        if (kept := self.keep.sum()) < MIN_ROWS:
            example = "".join(f" ({e.place}: {e.reason})" for e in self.set_aside[:1])
            raise InputError(
                f"{self._raw.source}: {kept} of {len(self._raw)} rows have a usable price"
                f"{example}; a model needs at least {MIN_ROWS}"
            )

    def _entry(self, row: int, reason: str) -> RowSetAside:
        file, number = part_of(self._raw.files, self._raw.row_numbers[row])
        return RowSetAside(number, reason, file)
