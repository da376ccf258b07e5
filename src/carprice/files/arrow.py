"""Everything that calls Arrow. It avoids `to_numpy` and `pa.array`, which import pandas."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from carprice.base.columns import Array, Column, code_type, object_array
from carprice.files.grid import start_table
from carprice.files.raw import MAX_CELL_CHARACTERS, RawTable, encode_cells

PARQUET_BATCH_ROWS = 2**18


def read_csv_block(block: str, separator: str, width: int) -> Any:
    """A table of coded text, or None for ragged rows, an open quote or an overlong cell."""
    names = [str(position) for position in range(width)]
    # This last row is swallowed if a quote is left open.
    end = ("" if block.endswith(("\n", "\r")) else "\n") + separator.join(["end"] * width)
    try:
        table = csv.read_csv(
            pa.BufferReader((block + end).encode()),
            csv.ReadOptions(column_names=names, block_size=2**21),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    texts = [chunk.dictionary for column in table.columns for chunk in column.chunks]
    ends = (np.frombuffer(text.buffers()[1], np.int32, len(text) + 1) for text in texts)
    if any(np.diff(offsets).max(initial=0) > MAX_CELL_CHARACTERS for offsets in ends):
        return None
    return table.slice(0, len(table) - 1) if table[-1][-1].as_py() == "end" else None


def drain_columns(tables: list[Any]) -> list[Column]:
    """Join coded tables a column at a time, freeing each as it goes."""
    chunked = pa.concat_tables(tables).columns
    tables.clear()
    columns = []
    while chunked:
        chunks = chunked.pop(0).unify_dictionaries().chunks
        values = object_array(chunks[0].dictionary.to_pylist())
        indices = [_view(chunk.indices) for chunk in chunks]
        codes = np.concatenate(indices, dtype=code_type(len(values)), casting="unsafe")
        columns.append(Column(values, codes))
    pa.default_memory_pool().release_unused()
    return columns


def read_parquet(path: Path, batch_rows: float) -> Iterator[RawTable]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, pre_buffer=False) as file:
        names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
        start, number = start_table(path.name, names), 1
        if not file.metadata.num_rows:
            yield start
        for batch in file.iter_batches(int(min(batch_rows, PARQUET_BATCH_ROWS)), columns=names):
            columns = [_column(array) for array in batch.columns]
            yield replace(start, columns=columns, row_numbers=np.arange(len(batch)) + number)
            number += len(batch)


def _column(array: Any) -> Column:
    if pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return encode_cells(array.to_pylist())
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_timestamp(array.type):  # nanoseconds have no Python type
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    coded = array.dictionary_encode(null_encoding="encode")
    distinct = coded.dictionary
    is_number = pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
    is_plain = is_number and not distinct.null_count
    values = _view(distinct) if is_plain else object_array(distinct.to_pylist())
    return Column(values, _view(coded.indices).astype(code_type(len(values))))


def _view(array: Any) -> Array:
    return np.from_dlpack(array)
