"""Writes that a crash cannot leave half done."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is complete."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: str | Path, content: bytes) -> None:
    """Write the whole file or nothing, and make its folder if need be."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: str | Path, content: object, indent: int = 2) -> None:
    """Save `content` as JSON, indented for a readable diff. An indent of -1 gives one line."""
    write_bytes(path, msgspec.json.format(msgspec.json.encode(content), indent=indent) + b"\n")
