"""Columns to and from Arrow. It avoids `to_numpy` and `pa.array`, which import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa

from carprice.base.columns import Array, Column, code_type, object_array
from carprice.files.raw import MAX_CELL_CHARACTERS


def read_csv_block(block: str, separator: str, width: int) -> Any:
    """A table of coded text, or None for ragged rows, an open quote or an overlong cell."""
    from pyarrow import csv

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
        indices = [view(chunk.indices) for chunk in chunks]
        codes = np.concatenate(indices, dtype=code_type(len(values)), casting="unsafe")
        columns.append(Column(values, codes))
    pa.default_memory_pool().release_unused()
    return columns


def view(array: Any) -> Array:
    """Arrow numbers without nulls as a read-only NumPy array."""
    return np.from_dlpack(array)


def numbers_to_arrow(numbers: Array, is_known: Array | None = None) -> Any:
    """Null wherever `is_known` is false. Both are (rows,)."""
    bits = None if is_known is None else pa.py_buffer(np.packbits(is_known, bitorder="little"))
    buffers = [bits, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def to_arrow(column: Column) -> Any:
    """A compact typed column as a dictionary array. A missing number is a null."""
    values, is_known = column.values, None
    if values.dtype == object:
        texts = [text.encode() for text in values.tolist()]
        ends = pa.py_buffer(np.cumsum([0, *map(len, texts)], dtype=np.int64))
        distinct = pa.LargeStringArray.from_buffers(len(texts), ends, pa.py_buffer(b"".join(texts)))
    else:
        distinct = numbers_to_arrow(values[~np.isnan(values)])  # NaN sorts last
        is_known = column.codes < len(distinct) if len(distinct) < len(values) else None
    codes = numbers_to_arrow(column.codes, is_known)
    return pa.DictionaryArray.from_arrays(codes, distinct, safe=False)


def from_arrow(array: Any) -> Column:
    """The reverse of `to_arrow`."""
    distinct, (bits, indices) = array.dictionary, array.indices.buffers()
    codes = np.frombuffer(indices, f"u{array.indices.type.byte_width}", len(array))
    if distinct.type == pa.large_string():
        return Column(object_array(distinct.to_pylist()), codes)
    if not array.null_count:
        return Column(view(distinct), codes)
    is_known = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(array), bitorder="little")
    return Column(np.append(view(distinct), np.nan), np.where(is_known, codes, len(distinct)))
