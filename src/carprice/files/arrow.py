"""Columns to and from Arrow. It avoids `to_numpy` and `pa.array`, which import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa

from carprice.base.columns import Array, Column, object_array


def view(array: Any) -> Array:
    """Arrow numbers without nulls as a read-only NumPy array."""
    return np.from_dlpack(array)


def numbers_to_arrow(numbers: Array, is_known: Array | None = None) -> Any:
    """An Arrow array of the numbers, null wherever `is_known` is false. Both are (rows,)."""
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
