"""Writing batches of rows as CSV, xlsx or Parquet. Work on text is done once for each value."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from functools import cache
from itertools import chain
from math import isfinite
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from carprice.base.columns import Array, Column, object_array
from carprice.base.errors import InputError
from carprice.cells.text import printable
from carprice.files.shown import Shown

SHEET_ROWS, SHEET_CELL_CHARACTERS = 1_048_576, 32_767
_FORMULA = r"^[\t\r]|^\s*[-+=@]"
_SIGNED_NUMBER_OR_DASH = r"^ *[-+]+[$€£]?[\d., ]*(\d[eE][-+]?\d+)?%? *$"
# As numbers, padded codes and long ids would lose digits, and 12.500 may mean thousands.
_PLAIN_NUMBER = re.compile(r"(?=.{1,15}$)-?(0|[1-9]\d*)(\.\d\d?|\.\d{4,})?", re.ASCII)


class Batch(NamedTuple):
    """Some rows of the output."""

    headers: list[str]
    columns: list[Column]


def stream_csv(batches: Iterator[Batch], file: BinaryIO) -> None:
    """Write each batch to `file` as it arrives, in UTF-8 with commas."""
    is_terminal = file.isatty()
    for number, (headers, columns) in enumerate(batches):
        if not number:
            names = _csv_cells(object_array(headers), is_terminal).to_pylist()
            file.write(",".join(names).encode() + b"\n")
        cells = [_csv_cells(c.values, is_terminal).take(c.codes) for c in columns]
        lines = pc.binary_join_element_wise(*cells, ",")
        if len(lines):
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.writelines([text[0].as_buffer(), b"\n"])
        file.flush()


def _csv_cells(values: Array, is_terminal: bool) -> Any:
    """Quoted where needed, and with an apostrophe before what a spreadsheet would run."""
    if values.dtype != object:
        return pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")
    plain: Iterable[str] = map(_text, values.tolist())
    texts = _strings(map(printable, plain) if is_terminal else plain)
    runs = pc.and_not(
        *(pc.match_substring_regex(texts, p) for p in (_FORMULA, _SIGNED_NUMBER_OR_DASH))
    )
    texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    # Spreadsheets in many countries split at semicolons.
    return pc.if_else(pc.match_substring_regex(texts, r'[",;\t\r\n]'), quoted, texts)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0") if cell == cell else ""
    return "" if cell is None else str(cell)


def _strings(texts: Iterable[str]) -> Any:
    # JSON can spell half a character, which UTF-8 cannot hold.
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


def stream_parquet(batches: Iterator[Batch], file: BinaryIO) -> None:
    """Write each batch to `file` as a row group, all with the types of the first."""
    from pyarrow.parquet import ParquetWriter

    tables = (
        pa.table([_typed(c.values).take(c.codes) for c in columns], names=_parquet_names(headers))
        for headers, columns in batches
    )
    first = next(tables)
    with ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _parquet_names(headers: list[str]) -> list[str]:
    return [name or f"column_{number}" for number, name in enumerate(headers, 1)]


def _typed(values: Array) -> Any:
    """Cells keep their type if they share one, in a form that later batches also fit."""
    cells = values
    if values.dtype == object and any(not isinstance(cell, str) for cell in values):
        plain = (cell.value if isinstance(cell, Shown) else cell for cell in values)
        cells = object_array([None if cell == "" else cell for cell in plain])  # a sheet's gaps
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return _strings(map(_text, values))
    if pa.types.is_decimal(array.type):
        return array.cast(pa.decimal128(38, array.type.scale))
    return array.cast(pa.string()) if pa.types.is_null(array.type) else array


def stream_xlsx(batches: Iterator[Batch], file: BinaryIO) -> None:
    """Write the batches to `file` as one sheet, in which text is never a formula."""
    from xlsxwriter import Workbook

    first = next(batches)
    options = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd",
        "remove_timezone": True,
    }
    with Workbook(file, options) as book:
        sheet = book.add_worksheet("prices")
        sheet.freeze_panes(1, 0)
        styled = cache(lambda code: book.add_format({"num_format": code}))
        rows = chain(
            [first.headers], chain.from_iterable(map(_sheet_rows, chain([first], batches)))
        )
        for number, row in enumerate(rows):
            if number == SHEET_ROWS:
                raise InputError(f"a sheet holds {SHEET_ROWS:,} rows; write .csv or .parquet")
            for place, cell in enumerate(row):
                if type(cell) is str:  # unlike `write`, this never makes a formula or a link
                    sheet.write_string(number, place, cell)
                elif type(cell) is Shown:
                    sheet.write(number, place, cell.value, styled(cell.format))
                else:
                    sheet.write(number, place, cell)


def _sheet_rows(batch: Batch) -> Iterable[Any]:
    cells = (
        object_array(list(map(_sheet_cell, c.values.tolist())))[c.codes] for c in batch.columns
    )
    return zip(*cells, strict=True)


def _sheet_cell(cell: object) -> object:
    if isinstance(cell, date | time | bool | Shown) or (
        isinstance(cell, float | Decimal) and isfinite(cell)
    ):
        return cell
    text = _text(cell).encode(errors="replace").decode()
    if len(text) > SHEET_CELL_CHARACTERS:
        raise InputError(
            f"a sheet's cell holds {SHEET_CELL_CHARACTERS:,} characters; write .csv or .parquet"
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        return f"{text} "  # XlsxWriter would take it for ready-made XML
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else text or None


WRITERS: dict[str, Callable[[Iterator[Batch], BinaryIO], None]] = {
    ".csv": stream_csv,
    ".xlsx": stream_xlsx,
    ".parquet": stream_parquet,
}
