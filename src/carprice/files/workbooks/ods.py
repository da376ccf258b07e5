"""The size of an OpenDocument sheet, in which one tag can stand for a million rows."""

import re

from carprice.files.workbooks.strays import check_extent

_MANY_ROWS = re.compile(rb'number-rows-repeated="\d{3}')
_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)\b(?!-)([^>]*)")
_REPEATS = re.compile(rb'-repeated="(\d{1,9})')


def check_ods(source: str, xml: bytes) -> None:
    """Refuse a content.xml with cells so far apart that calamine would run out of memory."""
    for sheet in xml.split(b"</table:table>"):
        end = sheet.rfind(b"value-type=")
        if not _MANY_ROWS.search(sheet, 0, end):
            continue
        rows = columns = width = filled = 0
        for tag, attributes in _TAG.findall(sheet, 0, end + len(b"value-type=")):
            repeats = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
            if tag == b"row":
                rows, columns = rows + repeats, 0
            else:
                columns += repeats
                if b"value-type=" in attributes:
                    width, filled = max(width, columns), filled + 1
        check_extent(source, rows - 1, width - 1, filled)
