"""The column types of Parquet files and of frames."""

import uuid
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from carprice.base.errors import InputError
from carprice.files.frames import from_frame
from carprice.files.read import read_file

KEY = uuid.UUID(int=7919**9)


def texts(raw):
    return [None if cell is None or cell != cell else str(cell) for cell in raw.columns[0].cells()]


@pytest.mark.parametrize(
    ("kind", "cell", "text"),
    [
        (pa.uuid(), KEY.bytes, str(KEY)),
        (pa.json_(), '{"a": 1}', '{"a": 1}'),
        (pa.binary(), "Škoda".encode(), "Škoda"),
        (pa.binary(2), b"\xff\x00", "ff00"),
        (pa.string_view(), "Kia", "Kia"),
        (pa.decimal32(5, 2), Decimal("1.60"), "1.60"),
        (pa.decimal64(12, 2), Decimal("1.60"), "1.60"),
        (pa.decimal256(50, 2), Decimal("1.60"), "1.60"),
        (pa.float32(), 1.6, "1.6"),
        (pa.float16(), np.float16(1.6), "1.6"),
        (pa.uint64(), 2**63, str(2**63)),
        (pa.time64("ns"), 3600 * 10**9 + 1, "01:00:00"),
        (pa.duration("ns"), 5400 * 10**9 + 1, "1.5 h"),
        (pa.date32(), 3_000_000, "10183-09-21"),
        (pa.list_(pa.string(), 1), ["abs"], "abs"),
        (pa.struct({"a": pa.int8()}), {"a": 1}, "{'a': 1}"),
        (pa.map_(pa.string(), pa.int8()), [("a", 1)], "('a', 1)"),
    ],
    ids=str,
)
@pytest.mark.parametrize("gaps", [0, 1])
def test_parquet_types(tmp_path, kind, cell, text, gaps):
    pq.write_table(pa.table({"x": pa.array([cell] + [None] * gaps, kind)}), tmp_path / "t")
    assert texts(read_file(tmp_path / "t")) == [text] + [None] * gaps


@pytest.mark.parametrize(
    ("series", "text"),
    [
        (pd.Series(["2024Q2", None], dtype="period[Q]"), "2024-04-01"),
        (pd.Series([1.6, None], dtype="float32"), "1.6"),
        (pd.Series([1.6, None], dtype="Float32"), "1.6"),
        (pd.Series([1.6, None], dtype="float16"), "1.6"),
        (pd.Series([1.6, None], dtype="float32[pyarrow]"), "1.6"),
        (pd.to_timedelta(pd.Series(["90min", None])), "1.5 h"),
    ],
)
def test_pandas_types_in_a_frame_and_in_its_parquet_file(tmp_path, series, text):
    frame = pd.DataFrame({"x": series})
    frame.to_parquet(tmp_path / "t")
    for raw in (from_frame(frame), read_file(tmp_path / "t")):
        cell, gap = texts(raw)
        assert (cell.removesuffix(" 00:00:00"), gap) == (text, None)


@pytest.mark.parametrize(
    ("kind", "cell", "text"),
    [
        (pl.String, "Kia", "Kia"),
        (pl.Categorical, "Kia", "Kia"),
        (pl.Enum(["BMW", "Kia"]), "Kia", "Kia"),
        (pl.Float32, 1.6, "1.6"),
        (pl.Int8, 4, "4"),
        (pl.Int128, 4, "4"),
        (pl.Boolean, True, "True"),
        (pl.Decimal(5, 2), Decimal("1.60"), "1.60"),
        (pl.Date, date(2024, 1, 31), "2024-01-31"),
        (pl.Datetime("ns"), datetime(2024, 1, 31, 9), "2024-01-31 09:00:00"),
        (pl.List(pl.String), ["abs", "gps"], "abs, gps"),
        (pl.Object, KEY, str(KEY)),
        (pl.Null, None, None),
    ],
    ids=str,
)
def test_polars_types(kind, cell, text):
    frame = pl.DataFrame({"x": pl.Series([cell, None], dtype=kind)})
    assert texts(from_frame(frame)) == [text, None]
    assert texts(from_frame(pl.concat([frame, frame], rechunk=False)[1:3])) == [None, text]
    assert texts(from_frame(frame.clear())) == []


def test_what_is_no_frame_is_refused():
    with pytest.raises(InputError, match=r"not a LazyFrame; call its collect\(\)"):
        from_frame(pl.LazyFrame({"x": [1]}))
    with pytest.raises(InputError, match="not a list"):
        from_frame([1])
