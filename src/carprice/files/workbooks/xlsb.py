"""The sheets of a binary workbook, and where their cells are. calamine reads what is in them.

Each part is a run of records: a type, a length and that many bytes, as [MS-XLSB] lays out.
"""

from array import array
from collections.abc import Iterator

import numpy as np

from carprice.files.workbooks.strays import stray_cells

ROW, FILLED_CELLS, SHEET = 0, range(2, 12), 156  # types of record


def visible_sheets(workbook: bytes) -> dict[str, str]:
    """The names of the visible sheets in a workbook.bin, by the id of the link to each."""
    names = {}
    for kind, _, body in _records(workbook):
        if kind == SHEET and _number(body) == 0:
            link, rest = _text(body[8:])
            names[link] = _text(rest)[0]
    return names


def without_strays(source: str, sheet: bytes) -> tuple[bytes, list[str]]:
    """A sheet's records less those of its stray cells, and the addresses of these."""
    cells, row = array("q"), 0
    for kind, (start, end), body in _records(sheet):
        if kind == ROW:
            row = _number(body)
        elif kind in FILLED_CELLS:
            cells.extend((row, _number(body), start, end))
    found = np.asarray(cells).reshape(-1, 4)
    strays = stray_cells(source, found[:, 0], found[:, 1])
    kept = np.array([0, *found[list(strays), 2:].flat, len(sheet)]).reshape(-1, 2)
    return b"".join(sheet[start:end] for start, end in kept), list(strays.values())


def _records(part: bytes) -> Iterator[tuple[int, tuple[int, int], bytes]]:
    """Each one's type, where it starts and ends, and its body."""
    start = 0
    while start < len(part):
        kind, at = _packed_number(part, start)
        size, at = _packed_number(part, at)
        yield kind, (start, at + size), part[at : at + size]
        start = at + size


def _packed_number(part: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends. A byte holds seven bits, and an eighth if more follow."""
    number = 0
    for place, byte in enumerate(part[at : at + 4]):
        number |= (byte & 127) << 7 * place
        if byte < 128:
            return number, at + place + 1
    raise ValueError("a record is cut off")


def _number(body: bytes) -> int:
    return int.from_bytes(body[:4], "little")


def _text(body: bytes) -> tuple[str, bytes]:
    """The text that `body` starts with, and the rest."""
    end = 4 + 2 * _number(body)
    return body[4:end].decode("utf-16-le", "replace"), body[end:]
