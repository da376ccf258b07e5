"""The files that stages hand to each other. Equal content gives equal bytes.

A file is one line of JSON that lists each array's name, type, shape and size, and then the
arrays, each padded to 8 bytes. An array of text is a JSON list.
"""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from carprice.base.columns import Array, Column, code_type, compact, object_array
from carprice.base.errors import InputError
from carprice.base.writes import replacing
from carprice.data.table import Table

_Entry = tuple[str, str, tuple[int, ...], int]


def save_arrays(path: str | Path, arrays: Mapping[str, Array]) -> None:
    """Arrays of any shape, of numbers or of text."""
    contents = [_as_bytes(array) for array in arrays.values()]
    entries = [
        (name, array.dtype.str, array.shape, len(content))
        for (name, array), content in zip(arrays.items(), contents, strict=True)
    ]
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(msgspec.json.encode(entries) + b"\n")
        for content in contents:
            file.write(content.data)
            file.write(bytes(-len(content) % 8))


def _as_bytes(array: Array) -> Array:
    if array.dtype == object:
        return np.frombuffer(msgspec.json.encode(array.ravel().tolist()), np.uint8)
    return array.ravel().view(np.uint8)


def load_arrays(path: str | Path) -> dict[str, Array]:
    arrays = {}
    try:
        with Path(path).open("rb") as file:
            for name, dtype, shape, size in msgspec.json.decode(file.readline(), type=list[_Entry]):
                content = np.fromfile(file, np.uint8, size + -size % 8)[:size]
                if np.dtype(dtype) == object:
                    array = object_array(msgspec.json.decode(content.data))
                else:
                    array = content.view(dtype)
                arrays[name] = array.reshape(shape)
    except FileNotFoundError:
        raise InputError(f"{path} is missing; run `dvc repro` or `dvc pull`") from None
    except (ValueError, TypeError, msgspec.DecodeError):
        raise InputError(f"{path} is damaged; delete it and run `dvc repro`") from None
    return arrays


def save_table(path: str | Path, table: Table) -> None:
    """The file depends on the table's own rows only, so it says nothing about other parts."""
    row_type = code_type(int(table.row_numbers.max(initial=0)) + 1)
    arrays = {"row_numbers": table.row_numbers.astype(row_type), "prices": table.prices}
    for name, column in table.columns.items():
        own = compact(column)
        arrays |= {f"values/{name}": own.values, f"codes/{name}": own.codes}
    save_arrays(path, arrays)


def load_table(path: str | Path) -> Table:
    arrays = load_arrays(path)
    names = [key.removeprefix("codes/") for key in arrays if key.startswith("codes/")]
    columns = {name: Column(arrays[f"values/{name}"], arrays[f"codes/{name}"]) for name in names}
    return Table(columns, arrays["row_numbers"].astype(np.int64), arrays["prices"])
