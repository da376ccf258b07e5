"""The files of a folder, oldest first. Only names decide that, as a clone keeps no file times."""

import re
from collections.abc import Iterable
from pathlib import Path

from carprice.base.errors import InputError
from carprice.cells.text import fold

ORDER = ".order"  # a name a line, in the order in which the files were added
SUFFIXES = {
    ".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods",
    ".parquet", ".pq", ".json", ".jsonl", ".ndjson",
}  # fmt: skip


def list_folder(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The tables by their names in the folder, and the names of the other files.

    Those that `ORDER` lists come first, and the rest follow by name, with 9 before 10.
    """
    found = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if not p.is_dir()}
    listed = found[ORDER].read_text("utf-8", "replace").splitlines() if ORDER in found else []
    shown = sorted((n for n in found if not re.search(r"(^|/)(\.|~\$|__MACOSX/)", n)), key=_natural)
    names = [*listed, *(name for name in shown if found[name].suffix.lower() in SUFFIXES)]
    tables = {name: found[name] for name in names if name in found}
    if not tables:
        raise InputError(f"{folder} holds no table; give CSV, xlsx, Parquet or JSON Lines files")
    return tables, [name for name in shown if name not in tables]


def order_text(names: Iterable[str]) -> bytes:
    """The content of `ORDER`."""
    return "".join(f"{name}\n" for name in names).encode()


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", fold(name))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name
