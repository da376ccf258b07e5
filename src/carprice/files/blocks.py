"""The regular blocks of a large delimited file, read by Arrow as coded text."""

from typing import Any

import numpy as np
import pyarrow as pa

from carprice.base.columns import Column, code_type, object_array
from carprice.files.arrow import view
from carprice.files.raw_cells import MAX_CELL_CHARACTERS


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
