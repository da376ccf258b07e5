"""A pandas DataFrame as a raw table."""

from typing import Any

import numpy as np
import pandas as pd

from carprice.base.columns import Column
from carprice.files.raw import RawTable, encode_cells


def from_frame(frame: Any) -> RawTable:
    """Every row is kept, and rows are numbered from 1 whatever the index."""
    rows = np.arange(len(frame))
    columns = [_column(series) for _, series in frame.items()]
    return RawTable("the frame", [str(label) for label in frame.columns], columns, rows + 1)


def _column(series: Any) -> Column:
    if series.dtype.kind in "iuf":
        if not isinstance(series.dtype, np.dtype):
            series = pd.Series(series.to_numpy(float, na_value=np.nan))
        codes, numbers = pd.factorize(series.to_numpy(), use_na_sentinel=False)
        return Column(numbers, codes)
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):  # cells that are lists
        return encode_cells(series.tolist())
    values = np.append(np.asarray(distinct.astype(object)), np.array([None]))
    codes[codes < 0] = len(values) - 1
    return Column(values, codes)
