"""Finding the table among rows of cells, for text files and sheets alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from carprice.base.columns import encode
from carprice.base.errors import InputError
from carprice.cells.numbers import is_number
from carprice.cells.text import clean_text
from carprice.files.raw import RawTable, check_width
from carprice.files.raw_cells import encode_cells

Rows = Sequence[list[Any]]
TOP_ROWS = 100
TOTALS = {"total", "totals", "grand_total", "sum", "summe", "gesamt", "итого", "合计", "合計"}


def is_blank(cell: object) -> bool:
    """Whether a raw cell holds nothing but white space."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def usual_width(rows: Rows) -> tuple[int, int]:
    """How many rows have the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def find_header(source: str, rows: Rows) -> int:
    """The header's position: the row with most words, down to the first row that is full."""
    top = rows[:TOP_ROWS]
    check_width(source, usual_width(top)[1])
    filled = [{cell for cell in row if not is_blank(cell)} for row in top]
    if not any(filled):
        raise InputError(f"{source} is empty; give a table with a header and one row a price")
    full = min(max(map(len, filled)), usual_width(top)[1])
    last = next(n for n, cells in enumerate(filled) if len(cells) >= full)
    header = max(
        (n for n in range(last + 1) if filled[n]),
        key=lambda n: sum(not is_number(cell) for cell in filled[n]),
    )
    below = next((top[n] for n in range(header + 1, len(top)) if filled[n]), [])
    above_numbers = [
        label
        for label, cell in zip(top[header], below, strict=False)
        if is_number(cell) and not is_blank(label)
    ]
    if above_numbers and sum(map(is_number, above_numbers)) > len(above_numbers) / 2:
        raise InputError(
            f"{source} has no header: row {header + 1} holds values such as "
            f"'{next(filter(is_number, above_numbers))}'; add a first row that names the columns"
        )
    return header


def header_label(cell: object) -> str:
    """A header's cell as text. A sheet holds the year 2024 as 2024.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def start_table(source: str, header: list[Any], separator: str = "") -> RawTable:
    """A raw table with the cells of `header` as its headers, and no rows yet."""
    labels = list(map(header_label, header))
    columns = [encode([]) for _ in labels]
    return RawTable(source, labels, columns, np.arange(0), separator=separator)


def from_rows(start: RawTable, rows: Rows, first_number: int, cut_off: bool = False) -> RawTable:
    """The table `start` with these rows, which are numbered from `first_number`.

    Blank rows are dropped. Ragged rows are kept, padded and marked, as is a last one that was
    `cut_off` inside quotes.
    """
    width = len(start.headers)
    named = max(n for n, label in enumerate(start.headers, 1) if label.strip())
    kept: list[list[Any]] = []
    numbers, faults, overflow = [], {}, {}
    for number, row in enumerate(rows, first_number):
        if all(map(is_blank, row)):
            continue
        if len(row) != width:
            if not all(map(is_blank, row[width:])):
                overflow[len(kept)] = row[width:]
            if len(row) < named or len(kept) in overflow:
                cause = "is it cut off?" if len(row) < width else "is a separator not in quotes?"
                faults[len(kept)] = f"expected {width} cells and found {len(row)}; {cause}"
        kept.append(row if len(row) == width else (row + [""] * width)[:width])
        numbers.append(number)
    if cut_off and kept:
        faults[len(kept) - 1] = "the line is cut off inside quotes"
    return replace(
        start,
        columns=[encode_cells(cells) for cells in zip(*kept, strict=True)] or start.columns,
        row_numbers=np.array(numbers, np.int64),
        faults=faults,
        overflow=overflow,
    )


def mark_totals(table: RawTable) -> None:
    """Mark the table's last row as a fault if it sums up the others."""
    if len(table):
        cells = (clean_text(column.values[column.codes[-1]]) for column in table.columns)
        if next(filter(None, cells), "").rstrip(":") in TOTALS:
            table.faults.setdefault(len(table) - 1, "a row of totals")
