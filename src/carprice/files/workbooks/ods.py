"""The size and units of an OpenDocument sheet, in which one tag can stand for a million rows."""

import re
from collections import defaultdict
from html import unescape
from itertools import product

from carprice.files.shown import shower
from carprice.files.workbooks.layout import Formatted, Layout
from carprice.files.workbooks.strays import check_extent

_WORTH_A_LOOK = re.compile(rb'number-rows-repeated="\d{3}|value-type="(?:percentage|currency)')
_NAME = re.compile(rb'<table:table\s[^>]*?table:name="([^"]*)')
_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)\b(?!-)([^>]*)")
_REPEATS = re.compile(rb'-repeated="(\d{1,9})')
_CURRENCY = re.compile(rb'office:currency="([A-Z]{3})"')


def survey_ods(source: str, xml: bytes) -> dict[str, Layout]:
    """By sheet of a content.xml, its percentages and currencies.

    Refuses cells so far apart that calamine would run out of memory.
    """
    layouts = {}
    for sheet in xml.split(b"</table:table>"):
        end = sheet.find(b">", sheet.rfind(b"value-type="))
        if _WORTH_A_LOOK.search(sheet, 0, end):
            name = b"".join(_NAME.findall(sheet)[:1]).decode(errors="replace")
            layouts[unescape(name)] = _survey_sheet(source, sheet[:end])
    return layouts


def _survey_sheet(source: str, xml: bytes) -> Layout:
    rows, columns, width, filled = range(0), range(0), 0, 0
    blocks: dict[str, list[tuple[range, range]]] = defaultdict(list)  # by number format
    for tag, attributes in _TAG.findall(xml):
        repeats = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
        if tag == b"row":
            rows, columns = range(rows.stop, rows.stop + repeats), range(0)
            continue
        columns = range(columns.stop, columns.stop + repeats)
        if b"value-type=" in attributes:
            width, filled = max(width, columns.stop), filled + 1
        if b'value-type="percentage"' in attributes:
            blocks["0%"].append((rows, columns))
        elif currency := _CURRENCY.search(attributes):
            blocks[f"[${currency[1].decode()}] 0"].append((rows, columns))
    check_extent(source, rows.stop - 1, width - 1, filled)
    formatted = []
    for code, found_blocks in blocks.items():
        if show := shower(code):
            cells = [cell for block in found_blocks for cell in product(*block)]
            formatted.append(Formatted([c[0] for c in cells], [c[1] for c in cells], show))
    return Layout(formatted, [])
