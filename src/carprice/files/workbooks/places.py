"""Where the cells of an xlsx sheet are, and their styles. calamine reads what is in them.

A sheet is `<row r="2"><c r="B2" s="1"><v>0.35</v></c>...`. An XML parser would take twice as long
as the rest of the reading, so the tags are found by NumPy, among the bytes.
"""

from collections.abc import Iterator

import numpy as np

from carprice.base.columns import Array

SLICE = 2**20
LONGEST_ADDRESS = len("XFD1048576")


def filled_cells(xml: bytes, prefix: bytes) -> Iterator[Array]:
    """Each cell's row, column and style from 0, (3, cells), for some whole rows at a time.

    `prefix` is what stands before each tag's name, such as b"x:", or nothing.
    """
    start, row = 0, -1
    while start < len(xml):
        end = xml.find(b"<%brow" % prefix, start + SLICE) % (len(xml) + 1)
        signs = np.frombuffer(xml[start:end] + bytes(len(prefix) + 2 * LONGEST_ADDRESS), np.uint8)
        start = end
        tags = np.flatnonzero(signs == ord("<")) + 1 + len(prefix)
        initials = np.where(signs[tags - len(prefix)] == ord("/"), 0, signs[tags])
        is_cell = (initials == ord("c")) & (signs[tags + 1] < ord("A"))
        is_row = (initials == ord("r")) & (signs[tags + 1] == ord("o"))
        rows, columns = _attribute(signs, tags, "r") - 1
        styles = _attribute(signs, tags, "s")[0]
        # A cell with content is followed by its value, formula or inline string.
        is_filled = is_cell & np.isin(np.roll(initials, -1), list(b"vfi"))
        kept = np.flatnonzero(is_cell | is_row)
        rows, columns, is_row = rows[kept], columns[kept], is_row[kept]
        for at in np.flatnonzero(rows < 0).tolist():  # with no address, it follows the one before
            rows[at] = (rows[at - 1] if at else row) + is_row[at]
            columns[at] = -1 if is_row[at] else columns[at - 1] + 1
        row = rows[-1] if len(rows) else row
        cells = np.stack([rows, columns, styles[kept]])[:, is_filled[kept]]
        yield cells.clip(0, 2**30).astype(np.int32)


def _attribute(signs: Array, tags: Array, name: str) -> Array:
    """The number and the letters' number in each tag's attribute, (2, tags): AB12 is 12 and 28."""
    equals = np.flatnonzero(signs == ord("="))
    equals = equals[(signs[equals - 1] == ord(name)) & (signs[equals - 2] <= ord(" "))]
    number, letters = np.zeros((2, len(equals)), np.int64)
    is_open = np.ones(len(equals), bool)
    for offset in range(2, 2 + LONGEST_ADDRESS):
        sign = signs[equals + offset]
        is_open &= sign >= ord("0")  # until the closing quote
        if not is_open.any():
            break
        is_letter = sign > ord("9")
        number = np.where(is_open & ~is_letter, 10 * number + sign % 16, number)
        letters = np.where(is_open & is_letter, 26 * letters + sign % 32, letters)
    found = np.zeros((2, len(tags) + 1), np.int64)
    found[:, np.searchsorted(tags, equals)] = number, letters
    return found[:, 1:]
