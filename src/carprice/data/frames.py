"""A pandas DataFrame as a raw table."""

from typing import Any

import numpy as np

from carprice.data.raw import RawTable, encode_cells
from carprice.data.table import Array, Column


def from_frame(frame: Any) -> RawTable:
    """Every row is kept, and rows are numbered from 1 whatever the index."""
    rows = np.arange(len(frame))
    columns = [_column(series, rows) for _, series in frame.items()]
    return RawTable("the frame", [str(label) for label in frame.columns], columns, rows + 1)


def _column(series: Any, rows: Array) -> Column:
    if series.dtype.kind in "iuf":
        if isinstance(series.dtype, np.dtype):
            return Column(series.to_numpy(), rows)
        return Column(series.to_numpy(float, na_value=np.nan), rows)
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):  # cells that are lists
        return encode_cells(series.tolist())
    values = np.append(np.asarray(distinct.astype(object)), np.array([None]))
    codes[codes < 0] = len(values) - 1
    return Column(values, codes)
