"""What cleaning left out or could not read, as reports/data_issues.json has it."""

from collections.abc import Container, Iterator

import msgspec

from carprice.base.errors import some_of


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
    rows: int


class Issues(msgspec.Struct, frozen=True):
    """The lists of rows stop at `account.MAX_LISTED` entries. The counts are complete.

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
    """Lines on the `count` rows that came again, and on files that reuse the ids in `named`.

    With `only`, no other file is mentioned for its ids.
    """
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
