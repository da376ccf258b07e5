"""The account of a table's rows: which are kept, and where the others are and why they are not."""

from collections.abc import Callable

import numpy as np

from carprice.base.columns import Array, Column, is_gap
from carprice.base.errors import InputError
from carprice.cells.private import scrub
from carprice.cells.text import shorten
from carprice.data.cleaning.issues import Cause, Issues, RowSetAside, UnreadableCell
from carprice.data.joining.versions import find_versions
from carprice.data.table import Table
from carprice.data.values.typed import Typed
from carprice.files.raw import RawTable, part_of

MIN_ROWS = 20
MAX_LISTED = 10_000


class Account:
    """Which rows of a raw table are still kept, in `keep`, (rows,), and why the others are not."""

    def __init__(self, raw: RawTable) -> None:
        self.keep, self.superseded_rows = np.ones(len(raw), bool), 0
        self._raw = raw
        self._causes: list[Cause] = []
        self._reasons: dict[int, str] = {}
        self._superseded: list[RowSetAside] = []
        self._reused_ids: list[str] = []

    def leave_out(self, rows: Array, name: str, verdict: str) -> None:
        """Set aside the rows at these positions for their cell in the column `name`."""
        self._note(
            rows, name, verdict, lambda row: f"{name} is '{self._cell(name, row)}', {verdict}"
        )

    def leave_out_unpriced(self, price: Typed) -> None:
        """Set aside the malformed rows, and those without a positive price."""
        name, prices, faults = price.field.name, price.column.cells(), self._raw.faults
        in_unit = f" in {price.field.unit}" if price.field.unit else ""
        self._note(np.array(list(faults), np.intp), "", "malformed", faults.__getitem__)
        self.leave_out(price.unreadable_rows, name, f"not a price{in_unit}")
        self._note(
            np.flatnonzero(np.isnan(prices)), name, "missing", lambda _: f"{name} is missing"
        )
        self.leave_out(np.flatnonzero(prices <= 0), name, "not a positive price")

    def leave_out_placeholders(self, price: Typed, places: list[int]) -> None:
        """Set aside the rows at these `places` among those that are still kept."""
        name, prices = price.field.name, price.column.cells()
        self._note(
            np.flatnonzero(self.keep)[places],
            name,
            "a placeholder",
            lambda row: f"{name} is {prices[row]:,.12g}, a placeholder (data.placeholders)",
        )

    def supersede(self, table: Table, ids: Column | None, date: str) -> None:
        """Keep only the latest version of a row that came again. `table` and `ids` have all rows.

        To be superseded is no fault, so such rows are listed apart.
        """
        rows = np.flatnonzero(self.keep)
        latest, reused = find_versions(table.take(rows), ids and ids.take(rows), date)
        is_older = latest != np.arange(len(rows))
        older, later = rows[is_older], table.row_numbers[rows[latest[is_older]]]
        self._superseded = [
            self._entry(row, f"replaced by {self._raw.locate(number)}")
            for row, number in zip(older[:MAX_LISTED], later, strict=False)
        ]
        self._reused_ids = [list(table.files)[place] for place in reused]
        self.keep[older], self.superseded_rows = False, len(older)

    def check(self) -> None:
        """Refuse a table with too few rows left."""
        if (kept := self.keep.sum()) < MIN_ROWS:
            example = "".join(f" ({e.place}: {e.reason})" for e in self._set_aside()[:1])
            raise InputError(
                f"{self._raw.source}: {kept} of {len(self._raw)} rows have a usable price"
                f"{example}; a model needs at least {MIN_ROWS}"
            )

    def issues(self, typed: dict[str, Typed], inputs: list[str]) -> Issues:
        """The rows left out so far, and the gaps and unreadable cells in the kept rows' inputs."""
        cells, missing, unreadable = [], {}, {}
        for name in inputs:
            column, rows = typed[name].column, typed[name].unreadable_rows
            rows = rows[self.keep[rows]]
            cells += [(row, name) for row in rows[:MAX_LISTED].tolist()]
            gaps = np.flatnonzero(is_gap(column.values)).tolist()  # at most one, as it is compact
            missing[name] = sum(int((self.keep & (column.codes == g)).sum()) for g in gaps) - len(
                rows
            )
            if len(rows):
                unreadable[name] = len(rows)
        listed = [
            UnreadableCell(number, name, self._cell(name, row), file)
            for row, name in sorted(cells, key=lambda cell: cell[0])[:MAX_LISTED]
            for file, number in [self._place(row)]
        ]
        mixed = {
            name: dict(entry.rows_by_unit.most_common(10))
            for name, entry in typed.items()
            if len(entry.rows_by_unit) > 1 and entry.field.unit
        }
        versions = self._superseded, self._reused_ids
        return Issues(
            self._set_aside(), listed, missing, unreadable, mixed, self._causes, *versions
        )

    def _note(self, rows: Array, name: str, cause: str, reason: Callable[[int], str]) -> None:
        """A row's first reason counts."""
        if len(rows := rows[self.keep[rows]]):
            self._causes.append(Cause(name, cause, len(rows)))
        self._reasons |= {row: reason(row) for row in rows[:MAX_LISTED].tolist()}
        self.keep[rows] = False

    def _set_aside(self) -> list[RowSetAside]:
        return [self._entry(*item) for item in sorted(self._reasons.items())[:MAX_LISTED]]

    def _entry(self, row: int, reason: str) -> RowSetAside:
        file, number = self._place(row)
        return RowSetAside(number, reason, file)

    def _place(self, row: int) -> tuple[str, int]:
        return part_of(self._raw.files, self._raw.row_numbers[row])

    def _cell(self, name: str, row: int) -> str:
        """Without its private parts, since the report shows it."""
        cells = self._raw.column(name)
        return shorten(scrub(str(cells.values[cells.codes[row]])))
