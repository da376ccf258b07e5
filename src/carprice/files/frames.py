"""A DataFrame of pandas, polars or another library that narwhals knows, as a raw table."""

from typing import Any

import numpy as np

from carprice.base.columns import Array, Column
from carprice.base.errors import InputError
from carprice.files.raw import RawTable
from carprice.files.raw_cells import as_written, encode_cells
from carprice.files.shown import show_duration


def from_frame(frame: Any) -> RawTable:
    """The frame as a raw table. Every row is kept, and numbered from 1 whatever the index."""
    if _is_pandas(frame):
        columns = [_pandas_column(series) for _, series in frame.items()]
    else:
        frame = _wrap(frame)
        columns = list(map(_other_column, frame.iter_columns()))
    labels = [str(label) for label in frame.columns]
    return RawTable("the frame", labels, columns, np.arange(len(frame)) + 1)


def frame_like(frame: Any, columns: dict[str, Array]) -> Any:
    """These columns as a frame of the same library, with the same index if it has one."""
    if _is_pandas(frame):
        from pandas import DataFrame

        return DataFrame(columns, index=frame.index)
    import narwhals
    import pyarrow as pa

    arrays = {
        name: pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)
        for name, values in columns.items()
    }
    return narwhals.from_arrow(pa.table(arrays), backend=_wrap(frame).implementation).to_native()


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc") and hasattr(frame, "columns")


def _wrap(frame: Any) -> Any:
    import narwhals

    try:
        return narwhals.from_native(frame, eager_only=True)
    except TypeError:
        remedy = "; call its collect() first" if hasattr(frame, "collect") else ""
        raise InputError(
            f"give a dict for one row or a DataFrame, not a {type(frame).__name__}{remedy}"
        ) from None


def _other_column(series: Any) -> Column:
    import narwhals
    import pyarrow as pa

    from carprice.files.parquet import arrow_column

    if series.dtype in (narwhals.Object, narwhals.Int128, narwhals.UInt128):  # not Arrow's
        return encode_cells(series.to_list())
    array = series.to_arrow()
    return arrow_column(array, pa.field(series.name, array.type))


def _pandas_column(series: Any) -> Column:
    if series.dtype.kind in "iuf":
        # A column that can hold pandas' NA is read as floats, as narrow as its own.
        floats = f"f{series.dtype.itemsize}" if series.dtype.kind == "f" else float
        plain = series if isinstance(series.dtype, np.dtype) else series.astype(floats)
        codes, numbers = plain.array.factorize(use_na_sentinel=False)
        return Column(as_written(numbers.to_numpy(plain.dtype)), codes)
    if series.dtype.name.startswith("period"):
        series = series.dt.start_time
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):  # cells that are lists
        return encode_cells(series.tolist())
    values = np.append(np.asarray(distinct.astype(object)), np.array([None]))
    if series.dtype.kind == "m":
        values[:-1] = list(map(show_duration, values[:-1]))
    if series.dtype == object and not set(map(type, values)) <= {str, type(None)}:
        return encode_cells(series.tolist())  # pandas takes True for 1, and a tuple for a value
    codes[codes < 0] = len(values) - 1
    return Column(values, codes)
