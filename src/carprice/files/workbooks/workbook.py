"""A workbook as a person sees it: its visible sheets with one header, as one table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import python_calamine as calamine

from carprice.base.errors import InputError, some_of
from carprice.cells.text import name_key
from carprice.files.grid import find_header, from_rows, is_blank, mark_totals, start_table
from carprice.files.packed import open_unpacked
from carprice.files.raw import RawTable, check_width, join_batches, row_starts
from carprice.files.raw_cells import ErrorCell, blank
from carprice.files.workbooks.layout import Layout
from carprice.files.workbooks.merges import Merge, fill_merges, flatten_header
from carprice.files.workbooks.zipped import unpack


def read_workbook(path: Path, is_zip: bool) -> RawTable:
    """One table of the sheets that share the header with most cells, as summaries are smaller.

    `is_zip` tells xlsx, xlsb and ods from the older xls.
    """
    try:
        if not is_zip:
            with open_unpacked(path) as file:
                return _read(path.name, calamine.CalamineWorkbook.from_filelike(file), {})
        with TemporaryDirectory() as folder:
            copy = Path(folder, "book")
            with copy.open("wb") as file:
                layouts = unpack(path, file)
            with calamine.CalamineWorkbook.from_path(copy) as book:
                return _read(path.name, book, layouts)
    except (calamine.CalamineError, BadZipFile, ParseError, RuntimeError) as error:
        raise ValueError(error) from None


def _read(source: str, book: calamine.CalamineWorkbook, layouts: dict[str, Layout]) -> RawTable:
    hidden, sizes = [], {}
    tables: dict[str, RawTable] = {}
    refusals: dict[str, InputError] = {}
    for about in book.sheets_metadata:
        name = about.name
        if about.visible != calamine.SheetVisibleEnum.Visible:
            hidden.append(name)
        elif about.typ == calamine.SheetTypeEnum.WorkSheet:
            rows, merges = _load(book, name, layouts.get(name))
            if size := sum(len(row) - row.count("") for row in rows):
                sizes[name] = size
                place = f"{source}, sheet {name}" if len(book.sheet_names) > 1 else source
                try:
                    tables[name] = _find_table(place, rows, merges)
                except InputError as error:  # notes and summaries need not be tables
                    refusals[name] = error
    if not sizes:
        remedy = f"unhide {some_of(hidden)}" if hidden else "give a table with a header"
        raise InputError(f"{source} is empty as far as it is visible; {remedy}")

    groups: dict[object, list[str]] = {}
    for name in sizes:
        groups.setdefault(_header_key(tables[name]) if name in tables else name, []).append(name)
    chosen = max(groups.values(), key=lambda names: sum(sizes[name] for name in names))
    if chosen[0] in refusals:
        raise refusals[chosen[0]]
    table = _join(source, {name: tables[name] for name in chosen})
    if others := [name for name in sizes if name not in chosen]:
        table.notes.append(
            f"Left out sheets with another header than {chosen[0]}: {some_of(others)}."
        )
    if hidden:
        table.notes.append(f"Left out hidden sheets: {some_of(hidden)}.")
    for name in chosen:
        if name in layouts and (strays := layouts[name].strays):
            table.notes.append(f"Left out cells far from the table in {name}: {some_of(strays)}.")
    return table


def _load(
    book: calamine.CalamineWorkbook, name: str, layout: Layout | None
) -> tuple[list[list[Any]], list[Merge]]:
    """A sheet's cells from A1 on, and its merges as far as they lie among them."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        corners = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, corners = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    error = calamine.CellError
    for row in rows:
        if error in map(type, row):
            row[:] = [ErrorCell(cell.value) if type(cell) is error else cell for cell in row]
    height, width = len(rows), len(rows[0]) if rows else 0
    for numbers, columns, show in layout.formatted if layout else ():
        for number, column in zip(numbers, columns, strict=True):
            if number < height and column < width:  # a formula may have no saved result
                rows[number][column] = show(rows[number][column])
    merges = (
        Merge(range(height)[top : bottom + 1], range(width)[left : right + 1])
        for (top, left), (bottom, right) in corners
    )
    return rows, [merge for merge in merges if merge.rows and merge.columns]


def _find_table(source: str, rows: list[list[Any]], merges: list[Merge]) -> RawTable:
    check_width(source, len(rows[0]))
    flatten_header(rows, merges)
    header = find_header(source, rows)
    fill_merges(rows, merges, header)
    table = from_rows(start_table(source, rows[header]), rows[header + 1 :], header + 2)
    mark_totals(table)
    return table


def _header_key(table: RawTable) -> tuple[str, ...]:
    return tuple(sorted(name_key(label) for label in table.headers if not is_blank(label)))


def _join(source: str, sheets: dict[str, RawTable]) -> RawTable:
    """In the first sheet's order of columns. Row 14 of the second sheet becomes row 2014."""
    first, *others = sheets.values()
    if not others:
        return first
    labels = dict(zip(first.names, first.headers, strict=True))
    labels |= {name: "" for table in others for name in _unnamed(table) if name not in labels}
    starts, second = row_starts(sheets), list(sheets)[1]
    parts = [
        replace(
            table,
            source=source,
            headers=list(labels.values()),
            columns=[
                table.column(table.find(name, "a sheet's header"))
                if name in table.positions or not is_blank(label)
                else blank(len(table))
                for name, label in labels.items()
            ],
            row_numbers=table.row_numbers + starts[sheet],
        )
        for sheet, table in sheets.items()
    ]
    note = (
        f"Read {len(sheets)} sheets as one table: {some_of(list(sheets))}. "
        f"Row {starts[second] + 14} means row 14 of the second, {second}, and so on."
    )
    return replace(join_batches(parts), sheets=starts, notes=[note])


def _unnamed(table: RawTable) -> Iterator[str]:
    """The names of the columns that have cells but no header."""
    for name, label, column in zip(table.names, table.headers, table.columns, strict=True):
        if is_blank(label) and not all(map(is_blank, column.values)):
            yield name
