"""The regular blocks of a large delimited file, read by Arrow as coded text."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from carprice.base.columns import Column, code_type, object_array
from carprice.base.threads import WORKERS
from carprice.files.arrow import view
from carprice.files.raw_cells import MAX_CELL_CHARACTERS


def read_blocks(blocks: Iterable[str], separator: str, width: int) -> Iterator[tuple[str, Any]]:
    """Each block of whole rows, in order, with its table of coded text, or None if it is irregular.

    Threads parse a few blocks ahead, while this one decodes the next or uses the last.
    """
    with ThreadPoolExecutor(WORKERS) as pool:
        ahead: deque[Future[tuple[str, Any]]] = deque()
        for block in blocks:
            ahead.append(pool.submit(lambda text: (text, _table(text, separator, width)), block))
            if len(ahead) > WORKERS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _table(block: str, separator: str, width: int) -> Any:
    """None for ragged rows, an open quote or an overlong cell."""
    names = [str(position) for position in range(width)]
    # This last row is swallowed if a quote is left open.
    end = ("" if block.endswith(("\n", "\r")) else "\n") + separator.join(["end"] * width)
    content = (block + end).encode()
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            # In one piece, since to cut it Arrow would first scan it for quotes.
            csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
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
    """The raw columns of `read_blocks`' tables, end to end. It empties the list to free them."""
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
