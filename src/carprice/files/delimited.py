"""CSV and its kin, read in blocks.

Python's csv module reads the top of a file, small files and any irregular block. Arrow, which is
slower to import and much faster to run, reads the regular blocks of large files.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np

from carprice.base.columns import Column
from carprice.base.errors import InputError
from carprice.files.grid import TOP_ROWS, find_header, from_rows, is_blank, start_table, usual_width
from carprice.files.raw import RawTable
from carprice.files.raw_cells import MAX_CELL_CHARACTERS

SEPARATORS = ",|;\t"  # a tie goes to the later one, which is less likely to be part of a cell
FIRST_BLOCK = 2**18
BLOCK = 2**22
WORTH_ARROW = 2**21
MAX_LINE = 2**24


def read_delimited(source: str, text: TextIO, batch_rows: float) -> Iterator[RawTable]:
    """The table in `text`, in batches of about `batch_rows` rows. The first may be empty."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    top = _next_block(source, text, FIRST_BLOCK)
    separator = max(reversed(SEPARATORS), key=lambda choice: _regularity(top, choice))
    spaced = bool(re.search(rf'[{separator}] +"[^"\r\n{separator}]', top))
    rows, cut_off = _split(source, top, separator, spaced, 1)
    header = find_header(source, rows)
    start = start_table(source, rows[header], separator)
    yield from_rows(start, rows[header + 1 :], header + 2, cut_off)

    number = len(rows) + 1
    regular: list[Any] = []
    for block, table in _later_blocks(start, text, spaced):
        if table is not None:
            regular.append(table)
            number += len(table)
        if regular and (table is None or sum(map(len, regular)) >= batch_rows):
            yield _from_arrow(start, regular, number)
        if table is None:
            rows, cut_off = _split(source, block, separator, spaced, number)
            yield from_rows(start, rows, number, cut_off)
            number += len(rows)
    if regular:
        yield _from_arrow(start, regular, number)


def _later_blocks(start: RawTable, text: TextIO, spaced: bool) -> Iterator[tuple[str, Any]]:
    """Each block after the top one, with Arrow's table of it or else None."""
    blocks = iter(lambda: _next_block(start.source, text, BLOCK), "")
    for block in blocks:
        if len(block) >= WORTH_ARROW and not spaced:
            from carprice.files.blocks import read_blocks

            yield from read_blocks(chain([block], blocks), start.separator, len(start.headers))
        else:
            yield block, None


def next_line(source: str, text: TextIO) -> str:
    """The rest of the current line, or "" at the file's end. An endless line is refused."""
    line = text.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise InputError(
            f"{source} has a line over the limit of {MAX_LINE:,} characters; is it a table?"
        )
    return line


def _next_block(source: str, text: TextIO, size: int) -> str:
    """Whole lines, that do not stop inside a quoted cell."""
    lines = [text.read(size), next_line(source, text)]
    quotes, extra = sum(line.count('"') for line in lines), 0
    # An odd count can also be a stray inch sign, so look no further than a cell can reach.
    while quotes % 2 and lines[-1] and extra <= MAX_CELL_CHARACTERS:
        lines.append(next_line(source, text))
        quotes, extra = quotes + lines[-1].count('"'), extra + len(lines[-1])
    return "".join(lines)


def _regularity(block: str, separator: str) -> tuple[int, int]:
    reader = csv.reader(io.StringIO(block, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return usual_width(list(islice(reader, TOP_ROWS)))
    except csv.Error:
        return 0, 1


def _split(
    source: str, block: str, separator: str, spaced: bool, first_number: int
) -> tuple[list[list[str]], bool]:
    """The rows, and whether the last one stops inside quotes."""
    # One more line comes out as a row of its own, unless an open quote swallows it.
    lines = [*io.StringIO(block, newline=""), "\n"]
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=spaced))
    except csv.Error:
        raise InputError(
            f"{source}, row {first_number + len(rows)}: a cell is over the limit of "
            f"{MAX_CELL_CHARACTERS:,} characters; shorten it, or close its quote"
        ) from None
    if not rows[-1]:
        return rows[:-1], False
    rows[-1][-1] = rows[-1][-1].rstrip("\r\n")
    if len(rows[-1][-1].splitlines()) > 1:
        number = first_number + len(rows) - 1
        raise InputError(f"{source}, row {number}: a quote is never closed; close or remove it")
    return rows, True


def _from_arrow(start: RawTable, tables: list[Any], next_number: int) -> RawTable:
    """Empties `tables`, to free their memory."""
    from carprice.files.blocks import drain_columns

    columns = drain_columns(tables)
    rows = len(columns[0].codes)
    blank = np.arange(rows)
    for column in columns:
        if len(blank):
            is_empty = np.fromiter(map(is_blank, column.values), bool, len(column.values))
            blank = blank[is_empty[column.codes[blank]]]
    numbers = np.arange(next_number - rows, next_number)
    if len(blank):
        columns = [Column(column.values, np.delete(column.codes, blank)) for column in columns]
    return replace(start, columns=columns, row_numbers=np.delete(numbers, blank))
