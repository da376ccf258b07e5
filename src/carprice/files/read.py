"""One reader for training and prediction. A file's content, not its name, tells its format."""

import codecs
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

from carprice.base.errors import InputError
from carprice.files.delimited import read_delimited
from carprice.files.grid import mark_totals
from carprice.files.packed import check_gzip, open_unpacked
from carprice.files.raw import RawTable, join_batches
from carprice.files.records import read_json

BATCH_ROWS = 50_000
FORMATS = "CSV, TSV, xlsx, Parquet or JSON Lines"
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32",
    "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030",
]  # fmt: skip
DETECTED_BYTES = 1 << 24  # as far into a file as its encoding is judged
_JSON_LINE = re.compile(r'^[\s\[]*\{\s*"', re.MULTILINE)


def read_file(path: str | Path) -> RawTable:
    """The whole table in a file of any format, with its cells as they were saved."""
    return join_batches(list(read_batches(path, inf)))


def read_batches(path: str | Path, batch_rows: float = BATCH_ROWS) -> Iterator[RawTable]:
    """A file's table in batches of about `batch_rows` rows: at least one, perhaps with no rows.

    Sheets and JSON come as a single batch.
    """
    batches = _read_any(Path(path), batch_rows)
    last = next(batches)
    for batch in filter(len, batches):
        yield last
        last = batch
    mark_totals(last)
    yield last


def _read_any(path: Path, batch_rows: float) -> Iterator[RawTable]:
    try:
        if path.is_fifo() or path.is_char_device():  # the file is opened more than once
            raise InputError(f"{path} is a pipe or a device; save the table to a file first")
        check_gzip(path)
        with open_unpacked(path) as file:
            start = file.read(DETECTED_BYTES)
        if start.startswith(b"PAR1"):
            from carprice.files.parquet import read_parquet

            yield from read_parquet(path, batch_rows)
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from carprice.files.workbooks.workbook import read_workbook

            yield read_workbook(path, is_zip=start.startswith(b"PK"))
        else:
            encoding = _encoding(start)
            with io.TextIOWrapper(open_unpacked(path), encoding, newline="") as text:
                if _JSON_LINE.search(top := start[:1024].decode(encoding, "ignore")):
                    yield read_json(path.name, text, is_list=top.lstrip().startswith("["))
                else:
                    yield from read_delimited(path.name, text, batch_rows)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path, or run `dvc pull`") from None
    except UnicodeError:
        raise InputError(f"{path.name} mixes text encodings; save it as UTF-8") from None
    except (OSError, EOFError, ValueError, OverflowError, NotImplementedError, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error}); give a whole {FORMATS} file") from None


def _encoding(start: bytes) -> str:
    """Most files are valid UTF-8, which spares chardet's 60 ms. With NULs, one may be UTF-16."""
    if b"\0" not in start:
        with suppress(UnicodeError):
            codecs.getincrementaldecoder("utf-8")().decode(start, len(start) < DETECTED_BYTES)
            return "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else "utf-8"
    import chardet

    found = chardet.detect(start, max_bytes=DETECTED_BYTES, include_encodings=ENCODINGS)["encoding"]
    return "utf-8" if found is None or found == "ascii" else found
