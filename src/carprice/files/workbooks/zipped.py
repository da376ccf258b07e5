"""What calamine does not do for a zipped workbook: bound its memory, and keep number formats.

calamine allocates every cell from a sheet's first to its last, and trusts the zip. So it is given
an unpacked copy, of a known size and without stray cells.
"""

import re
from itertools import count
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np

from carprice.base.columns import Array
from carprice.files.packed import check_unpacked, open_unpacked
from carprice.files.shown import DURATION_FORMAT, shower
from carprice.files.workbooks import xlsb
from carprice.files.workbooks.layout import Formatted, Layout
from carprice.files.workbooks.ods import survey_ods
from carprice.files.workbooks.places import filled_cells
from carprice.files.workbooks.strays import stray_cells

# Formats that a workbook need not spell out. Its unspelt currencies are the reader's own.
BUILT_IN = {
    "9": "0%", "10": "0.00%", "18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm",
    "21": "h:mm:ss", "45": "mm:ss", "46": DURATION_FORMAT, "47": "mm:ss.0",
}  # fmt: skip


def unpack(path: Path, copy: IO[bytes]) -> dict[str, Layout]:
    """Write a zipped workbook to `copy`, and give its sheets' layouts by name."""
    with open_unpacked(path) as file, ZipFile(file) as book, ZipFile(copy, "w") as unpacked:
        check_unpacked(path, sum(part.file_size for part in book.infolist()))
        layouts = survey_ods(path.name, _read(book, "content.xml"))
        sheets, formats = _visible_sheets(book), _formats(book)
        texts = re.split(rb"<(?:\w+:)?si\b", _read(book, "xl/sharedStrings.xml"))
        lengths = np.array([*map(len, texts[1:]), 0])
        del texts
        for part in dict.fromkeys(book.namelist()):
            if name := sheets.get(PurePosixPath(part).name.lower()):
                sheet, content = f"{path.name}, sheet {name}", _read(book, part)
                if part.lower().endswith(".bin"):
                    content, strays = xlsb.without_strays(sheet, content)
                    layouts[name] = Layout([], strays)
                else:
                    _check_shared_text(path, content, lengths)
                    content, layouts[name] = _survey(sheet, content, formats)
                unpacked.writestr(part, content)
            elif not part.endswith("/"):
                with book.open(part) as source, unpacked.open(part, "w") as target:
                    copyfileobj(source, target)
    return layouts


def _read(book: ZipFile, name: str) -> bytes:
    """No more than the part's stated size, and nothing if it is absent."""
    for part in book.infolist():
        if part.filename.lower() == name.lower():
            with book.open(part) as file:
                return file.read(part.file_size)
    return b""


def _elements(book: ZipFile, name: str, query: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(_read(book, name) or "<absent/>").findall(query)


def _visible_sheets(book: ZipFile) -> dict[str, str]:
    """Their names, by the name of the file that holds each."""
    names = xlsb.visible_sheets(_read(book, "xl/workbook.bin")) or {
        link: sheet.get("name", "")
        for sheet in _elements(book, "xl/workbook.xml", "{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and sheet.get("state", "visible") == "visible"
    }
    return {
        PurePosixPath(link.get("Target", "")).name.lower(): names[link.attrib["Id"]]
        for form in ("xml", "bin")
        for link in _elements(book, f"xl/_rels/workbook.{form}.rels", "{*}Relationship")
        if link.get("Id") in names
    }


def _formats(book: ZipFile) -> dict[str, list[int]]:
    """The numbers of the styles that have each number format."""
    spelt = _elements(book, "xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in spelt}
    formats: dict[str, list[int]] = {}
    for number, style in enumerate(_elements(book, "xl/styles.xml", "{*}cellXfs/{*}xf")):
        formats.setdefault(codes.get(style.get("numFmtId", ""), ""), []).append(number)
    return formats


def _check_shared_text(path: Path, xml: bytes, lengths: Array) -> None:
    """A long text is saved once, but calamine copies it for every cell that uses it."""
    if lengths.max() > 1_000:
        used = re.findall(rb"t=.s.[^<]*<(?:\w+:)?v>(\d{1,9})<", xml)
        check_unpacked(path, lengths.take(list(map(int, used)), mode="clip").sum())


def _survey(source: str, xml: bytes, formats: dict[str, list[int]]) -> tuple[bytes, Layout]:
    """A sheet's XML without its stray cells, and its layout."""
    start = re.search(rb"<(\w+:|)sheetData\b", xml)
    prefix = start[1] if start else b""
    rows, columns, styles = np.hstack([np.zeros((3, 0), np.int32), *filled_cells(xml, prefix)])
    if strays := stray_cells(source, rows, columns):
        places = count()
        cell = rb"(?s)<%bc\b[^>]*+(?<!/)>\s*+<%b[vfi].*?(?:</%bc\s*>|\Z)" % ((prefix,) * 3)
        xml = re.sub(cell, lambda found: b"" if next(places) in strays else found[0], xml)
        rows, columns, styles = (np.delete(of, list(strays)) for of in (rows, columns, styles))
    formatted = []
    for code, numbers in formats.items():
        if show := shower(code):
            has_it = np.isin(styles, numbers)
            formatted.append(Formatted(rows[has_it].tolist(), columns[has_it].tolist(), show))
    return xml, Layout(formatted, list(strays.values()))
