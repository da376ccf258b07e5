"""One reader for training and prediction. A file's content, not its name, tells its format."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from math import inf
from pathlib import Path
from typing import IO, Any, TextIO, cast

import chardet
import msgspec
import numpy as np

from carprice.base.errors import InputError
from carprice.cells.text import clean_text
from carprice.files.delimited import read_delimited
from carprice.files.grid import find_header, from_rows, start_table
from carprice.files.raw import RawTable, check_width, from_records, join_batches

__all__ = ["RawTable", "read_batches", "read_file"]

BATCH_ROWS = 50_000
FORMATS = "CSV, TSV, xlsx, Parquet or JSON Lines"
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32",
    "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030",
]  # fmt: skip
DETECTED_BYTES = 1 << 24  # as far into a file as its encoding is judged
TOTALS = {"total", "totals", "grand_total", "sum", "summe", "gesamt", "итого", "合计", "合計"}
_JSON_LINE = re.compile(r'^[\s\[]*\{\s*"', re.MULTILINE)


def read_file(path: str | Path) -> RawTable:
    """The whole table."""
    return join_batches(list(read_batches(path, inf)))


def read_batches(path: str | Path, batch_rows: float = BATCH_ROWS) -> Iterator[RawTable]:
    """At least one batch, perhaps with no rows. Sheets and JSON come as a single batch."""
    batches = _read_any(Path(path), batch_rows)
    last = next(batches)
    for batch in filter(len, batches):
        yield last
        last = batch
    if len(last):
        cells = (clean_text(column.values[column.codes[-1]]) for column in last.columns)
        if next(filter(None, cells), "").rstrip(":") in TOTALS:
            last.faults.setdefault(len(last) - 1, "a row of totals")
    yield last


def _read_any(path: Path, batch_rows: float) -> Iterator[RawTable]:
    try:
        if path.is_fifo() or path.is_char_device():  # the file is opened more than once
            raise InputError(f"{path} is a pipe or a device; save the table to a file first")
        with _open(path) as file:
            start = file.read(DETECTED_BYTES)
        if start.startswith(b"PAR1"):
            from carprice.files.arrow import read_parquet

            yield from read_parquet(path, batch_rows)
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            yield _read_sheet(path)
        else:
            found = chardet.detect(start, max_bytes=DETECTED_BYTES, include_encodings=ENCODINGS)
            encoding = found["encoding"] if found["encoding"] not in (None, "ascii") else "utf-8"
            with io.TextIOWrapper(_open(path), encoding, newline="") as text:
                if _JSON_LINE.search(start[:1024].decode(encoding, "ignore")):
                    yield _read_json(path.name, text)
                else:
                    yield from read_delimited(path.name, text, batch_rows)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path, or run `dvc pull`") from None
    except UnicodeError:
        raise InputError(f"{path.name} mixes text encodings; save it as UTF-8") from None
    except (OSError, EOFError, ValueError, NotImplementedError, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error}); give a whole {FORMATS} file") from None


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_gzip else path.open("rb")


def _read_sheet(path: Path) -> RawTable:
    """The sheet with most cells, since notes and summaries often come first."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with _open(path) as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise ValueError(error) from None
    check_width(path.name, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    header = find_header(path.name, rows)
    return from_rows(start_table(path.name, rows[header]), rows[header + 1 :], header + 2)


def _read_json(source: str, text: TextIO) -> RawTable:
    """One object a line, or one list of objects. Any line may bring a new key."""
    first = text.readline()
    records: dict[int, dict[str, Any]] = {}
    faults = {}
    if first.lstrip().startswith("["):
        objects = msgspec.json.decode(first + text.read(), type=list[dict[str, Any]])
        records = dict(enumerate(objects, 1))
    else:
        for number, line in enumerate(chain([first], text), 1):
            try:
                if line.strip():
                    # Unlike msgspec, the standard parser takes the NaN that Python writes.
                    records[number] = dict(json.loads(line).items())
            except (ValueError, AttributeError, RecursionError):
                faults[len(records)] = "the line is not a whole JSON object; is it cut off?"
                records[number] = {}
    raw = from_records(source, list(records.values()))
    if not raw.headers:
        raise InputError(f"{source} has no line that is a JSON object; write one object a line")
    raw.row_numbers, raw.faults = np.array(list(records)), faults
    return raw
