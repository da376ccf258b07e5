"""A pandas DataFrame as a raw table."""

from typing import Any

import numpy as np

from carprice.base.columns import Column
from carprice.base.errors import InputError
from carprice.files.raw import RawTable, encode_cells


def from_frame(frame: Any) -> RawTable:
    """Every row is kept, and rows are numbered from 1 whatever the index."""
    if not hasattr(frame, "columns"):
        raise InputError(f"give a dict for one row or a DataFrame, not a {type(frame).__name__}")
    rows = np.arange(len(frame))
    columns = [_column(series) for _, series in frame.items()]
    return RawTable("the frame", [str(label) for label in frame.columns], columns, rows + 1)


def _column(series: Any) -> Column:
    if series.dtype.kind in "iuf":
        plain = series if isinstance(series.dtype, np.dtype) else series.astype(float)
        codes, numbers = plain.factorize(use_na_sentinel=False)
        return Column(numbers.to_numpy(), codes)
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):  # cells that are lists
        return encode_cells(series.tolist())
    values = np.append(np.asarray(distinct.astype(object)), np.array([None]))
    if series.dtype == object and not set(map(type, values)) <= {str, type(None)}:
        return encode_cells(series.tolist())  # pandas takes True for 1, and a tuple for a value
    codes[codes < 0] = len(values) - 1
    return Column(values, codes)
