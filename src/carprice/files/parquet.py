"""Parquet files, and Arrow's column types as cells."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from carprice.base.columns import Column, code_type, object_array
from carprice.files.arrow import view
from carprice.files.grid import start_table
from carprice.files.raw import RawTable
from carprice.files.raw_cells import as_written, encode_cells
from carprice.files.shown import show_duration

BATCH_ROWS = 2**18


def read_parquet(path: Path, batch_rows: float) -> Iterator[RawTable]:
    """The file's table in batches of at most `batch_rows` rows: at least one, perhaps empty."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, pre_buffer=False) as file:
        names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
        start, number = start_table(path.name, names), 1
        if not file.metadata.num_rows:
            yield start
        for batch in file.iter_batches(int(min(batch_rows, BATCH_ROWS)), columns=names):
            columns = [arrow_column(batch[name], batch.schema.field(name)) for name in names]
            yield replace(start, columns=columns, row_numbers=np.arange(len(batch)) + number)
            number += len(batch)


def arrow_column(array: Any, field: Any) -> Column:
    """An array of any Arrow type as raw cells. `field` is its entry in the schema."""
    if frequency := _period_frequency(field):
        return _periods(getattr(array, "storage", array), frequency)
    if field.type == pa.uuid():
        return encode_cells([cell and str(cell) for cell in array.to_pylist()])
    array = _plain(array)
    if pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return encode_cells(array.to_pylist())
    coded = array.dictionary_encode(null_encoding="encode")
    distinct = coded.dictionary
    is_number = pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
    if is_number and not distinct.null_count:
        values = as_written(view(distinct))
    else:
        values = object_array(_cells(distinct))
    return Column(values, view(coded.indices).astype(code_type(len(values))))


def _plain(array: Any) -> Any:
    """In a type that Arrow can encode and Python can hold. Nanoseconds have none."""
    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(array.storage)
    if types.is_dictionary(kind):
        return _plain(array.dictionary).take(array.indices)
    for applies, plain in (
        (types.is_timestamp, lambda: pa.timestamp("us", kind.tz)),
        (types.is_time64, lambda: pa.time64("us")),
        (types.is_duration, lambda: pa.duration("us")),
        (types.is_decimal32, lambda: pa.decimal128(kind.precision, kind.scale)),
        (types.is_decimal64, lambda: pa.decimal128(kind.precision, kind.scale)),
        (types.is_string_view, pa.large_string),
        (types.is_binary_view, pa.large_binary),
    ):
        if applies(kind):
            return array.cast(plain(), safe=False)
    return array


def _cells(distinct: Any) -> list[Any]:
    try:
        cells: list[Any] = distinct.to_pylist()
    except OverflowError:  # a date beyond the year 9999, which often stands for "never"
        cells = distinct.cast(pa.string()).to_pylist()
    if distinct.type in (pa.float16(), pa.float32()):
        numbers = as_written(np.array(cells, f"f{distinct.type.byte_width}"))
        return [None if np.isnan(number) else number for number in numbers.tolist()]
    example = next((cell for cell in cells if cell is not None), None)
    if isinstance(example, bytes | timedelta):
        convert: Any = _binary_text if isinstance(example, bytes) else show_duration
        return [None if cell is None else convert(cell) for cell in cells]
    return cells


def _binary_text(cell: bytes) -> str:
    """Older writers save text as bytes. Other bytes become hexadecimal digits."""
    try:
        return cell.decode()
    except UnicodeError:
        return cell.hex()


def _period_frequency(field: Any) -> str | None:
    """Arrow knows pandas' periods as a type only after pandas has used them."""
    if getattr(field.type, "extension_name", "") == "pandas.period":
        return str(field.type.freq)
    about = field.metadata or {}
    is_period = about.get(b"ARROW:extension:name") == b"pandas.period"
    return json.loads(about[b"ARROW:extension:metadata"])["freq"] if is_period else None


def _periods(ordinals: Any, frequency: str) -> Column:
    """Each period's first day."""
    from pandas import Period

    coded = encode_cells(ordinals.to_pylist())
    days = [
        None if ordinal is None else Period(ordinal=ordinal, freq=frequency).start_time.date()
        for ordinal in coded.values.tolist()
    ]
    return Column(object_array(days), coded.codes)
