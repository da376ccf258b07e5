"""Compressed files, and the limit on what they may unpack to."""

import gzip
from pathlib import Path
from typing import IO, cast

from carprice.base.errors import InputError

ALWAYS_UNPACKED = 2**28
MAX_RATIO = 200  # tables shrink 3 to 30 times, and deflate at most about 1,000 times
CHUNK = 2**22


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a small file that unpacks to `size` bytes, if that is beyond any real table."""
    if size > max(ALWAYS_UNPACKED, MAX_RATIO * path.stat().st_size):
        raise InputError(
            f"{path.name} unpacks to over {ALWAYS_UNPACKED // 2**20} MB and over {MAX_RATIO} times "
            "its size, which is the limit; if it is a table, save it as plain CSV"
        )


def check_gzip(path: Path) -> None:
    """Unpack a gzipped file once and keep nothing, since it does not state its size."""
    if _is_gzip(path):
        with gzip.open(path) as file:
            while file.read(CHUNK):
                check_unpacked(path, file.tell())


def open_unpacked(path: Path) -> IO[bytes]:
    """The file's bytes, whether it is gzipped or not."""
    return cast(IO[bytes], gzip.open(path)) if _is_gzip(path) else path.open("rb")


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"
