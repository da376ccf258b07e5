"""Workbooks as a person sees them. All are synthetic."""

import re
import struct
import zipfile
from datetime import time, timedelta

import pytest
import xlsxwriter

from carprice.base.errors import InputError
from carprice.cells.numbers import parse_number
from carprice.files import packed
from carprice.files.raw_cells import ErrorCell
from carprice.files.read import read_file
from carprice.files.workbooks import places

HEADER = ["Make", "Fuel Type", "Price"]
ROWS = [["Kia", "petrol", 900], ["BMW", "diesel", 4500], ["Fiat", "petrol", 700]]


@pytest.fixture
def written(tmp_path):
    """Saves sheets of rows. `finish` gets the first sheet and the workbook."""

    def write(sheets, finish=lambda sheet, book: None):
        path = tmp_path / "cars.xlsx"
        with xlsxwriter.Workbook(path) as book:
            for name, rows in (sheets if isinstance(sheets, dict) else {"Stock": sheets}).items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            finish(book.worksheets()[0], book)
        return path

    return write


def merging(**values):
    def finish(sheet, book):
        for span, value in values.items():
            sheet.merge_range(span.replace("_", ":"), value, book.add_format())

    return finish


def cells(raw):
    return [list(row) for row in zip(*(c.cells().tolist() for c in raw.columns), strict=True)]


def rewrite(path, change):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in parts.items():
            book.writestr(name, change(content) if "worksheets/" in name else content)
    return path


def test_sheets_with_one_header_are_joined_and_the_rest_is_named(written):
    sheets = {
        "Notes": [["Prices exclude tax"]],
        "Jan": [HEADER, *ROWS, ["Total", "", 6100]],
        "Feb": [["February"], ["PRICE", "make", "fuelType"], [800, "Seat", "lpg", "sold?"]],
        "Mar": [HEADER],
        "Old": [HEADER, *ROWS * 9],
        "Summary": [["Make", "Cars"], *[["Kia", 2]] * 6],
        "Empty": [],
    }
    raw = read_file(written(sheets, lambda _, book: book.get_worksheet_by_name("Old").hide()))
    assert raw.headers == [*HEADER, ""]
    assert cells(raw)[-1] == ["Seat", "lpg", 800, "sold?"]
    assert raw.faults == {3: "a row of totals"}
    assert raw.row_numbers.tolist() == [1002, 1003, 1004, 1005, 2003]
    assert raw.locate(2003) == "sheet Feb, row 3"
    assert raw.notes == [
        "Read 3 sheets as one table: Jan, Feb, Mar. "
        "Row 2014 means row 14 of the second, Feb, and so on.",
        "Left out sheets with another header than Jan: Notes, Summary.",
        "Left out hidden sheets: Old.",
    ]


def test_a_fault_in_the_largest_sheet_is_not_hidden_by_a_smaller_one(written):
    with pytest.raises(InputError, match="sheet Stock has no header"):
        read_file(written({"Summary": [["Make", "Cars"], ["Kia", 2]], "Stock": ROWS}))


def test_merged_cells_fill_their_rows_but_a_heading_fills_nothing(written):
    rows = [[], HEADER, [], *ROWS]
    finish = merging(A1_C1="Stock", A3_C3="Small cars", A4_A5="Kia", A6_B6="unknown")
    raw = read_file(written(rows, finish))
    assert (raw.headers, raw.notes) == (HEADER, [])
    assert cells(raw) == [
        ["Small cars", "", ""],
        ["Kia", "petrol", 900],
        ["Kia", "diesel", 4500],
        ["unknown", "unknown", 700],
    ]


@pytest.mark.parametrize(
    ("lower", "merges", "headers"),
    [
        (
            ["", "Litres", "Power", "Doors", "Seats"],
            {"A2_A3": "Make", "B2_C2": "Engine", "D2_E2": "Body"},
            ["Make", "Litres", "Power", "Doors", "Seats"],
        ),
        (
            ["Make", "City", "Road", "City", "Road"],
            {"B2_C2": "MPG", "D2_E2": "Range"},
            ["Make", "MPG City", "MPG Road", "Range City", "Range Road"],
        ),
        (
            ["", 2021, 2022, 2023, 2024],
            {"A2_A3": "Make", "B2_E2": "Price"},
            ["Make", "Price 2021", "Price 2022", "Price 2023", "Price 2024"],
        ),
        ([], {f"{c}2_{c}3": c for c in "ABCDE"}, list("ABCDE")),
    ],
)
def test_a_header_of_two_merged_rows(written, lower, merges, headers):
    row = ["Kia", 1, 2, 3, 4]
    raw = read_file(written([[], [], lower, row, row], merging(A1_E1="Stock", **merges)))
    assert (raw.headers, cells(raw), raw.row_numbers.tolist()) == (headers, [row, row], [4, 5])


def test_a_merged_title_is_no_part_of_the_header(written):
    raw = read_file(written([[], ["#", "% off", "Price"], [1, 2, 3]], merging(A1_C1="Stock")))
    assert raw.headers == ["#", "% off", "Price"]


def test_a_column_widened_by_merging_is_not_repeated(written):
    raw = read_file(written([["Make"], ["Kia"]], merging(B1_C1="Price", B2_C2=900)))
    assert cells(raw) == [["Kia", 900]]


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("0%", 0.35, "35%"),
        ("0.00%", 0.07, "7%"),
        ("0%", 0.01234, "1.2340%"),
        ('0"%"', 35, "35%"),
        ("#,##0 [$€-407]", 1234.5678, "1234.5678 €"),
        ('#,##0.00\\ "€";[Red]\\-#,##0.00\\ "€"', -1.234, "-1.2340 €"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', 19000, "$19000"),
        ("[$CHF-807] #,##0", 2570, "CHF 2570"),
        ("£#,##0", 1e21, "£1" + "0" * 21),
        ('#,##0 "km"', 51000, "51000 km"),
        ('#,##0,"K"', 850000, "850000.0"),
        ('$0.0,,"M"', 1410000, "$1410000"),
        ("[$-409]#,##0.00", 1.5, "1.5"),
        ("0.00E+00", 1.5, "1.5"),
        ("0%", "ask", "ask"),
        ("h:mm", time(9, 5), "9:05"),
        ("hh:mm:ss", time(9, 5), "09:05:00"),
        ("h:mm AM/PM", time(13, 30), "1:30 PM"),
        ("[h]:mm", timedelta(hours=1250.5), "1250.5 h"),
        ("yyyy-mm-dd hh:mm", 45322.5, "2024-01-31 12:00:00"),
        ('yyyy"年"m"月"', 45322, "2024-01-31"),
    ],
)
def test_a_format_means_what_it_shows(written, code, value, text):
    def finish(sheet, book):
        sheet.write(2, 1, value, book.add_format({"num_format": code}))

    assert str(cells(read_file(written([HEADER, *ROWS], finish)))[1][1]) == text


def test_a_formatted_number_has_one_reading_among_decimal_commas(written):
    def finish(sheet, book):
        sheet.write(1, 2, 1234.5, book.add_format({"num_format": "0 €"}))

    cell = cells(read_file(written([HEADER, *ROWS], finish)))[0][2]
    assert parse_number(cell, "comma")[0] == parse_number(cell, "point")[0] == 1234.5


def test_errors_are_marked(written):
    def finish(sheet, _):
        sheet.write_formula(1, 1, "=NA()", None, "#N/A")
        sheet.write_string(2, 1, "#N/A")

    error, text, _ = read_file(written([HEADER, *ROWS], finish)).columns[1].cells()
    assert (error, type(error), type(text)) == ("#N/A", ErrorCell, str)


@pytest.mark.parametrize("address", ["XFD1048576", "CM1000001", "XFD2", "A1000000"])
def test_a_stray_cell_is_left_out_by_name(written, address):
    raw = read_file(written([HEADER, *ROWS], lambda sheet, _: sheet.write(address, "x")))
    assert cells(raw) == ROWS
    assert raw.notes == [f"Left out cells far from the table in Stock: {address}."]


def test_whole_rows_after_a_long_gap_are_kept(written):
    raw = read_file(written([HEADER, *ROWS], lambda sheet, _: sheet.write_row(5000, 0, ROWS[0])))
    assert (cells(raw), raw.notes) == ([*ROWS, ROWS[0]], [])


def test_cells_strewn_over_a_sheet_are_refused(written):
    def finish(sheet, _):
        for step in range(1, 300):
            sheet.write(900 * step, step, "x")

    with pytest.raises(InputError, match="as far as KN269101, over the limit"):
        read_file(written([HEADER, *ROWS], finish))


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb'<c (r="\w+") (s="\d+")', rb"<c\n\2 \1", xml).replace(b'"', b"'"),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b"><", b">\n  <"),
    ],
    ids=["no addresses", "another order", "prefixes", "indented"],
)
def test_formats_are_found_however_the_xml_is_written(written, monkeypatch, change):
    def finish(sheet, book):
        sheet.write(2, 2, 0.5, book.add_format({"num_format": "0%"}))

    monkeypatch.setattr(places, "SLICE", 100)
    raw = read_file(rewrite(written([HEADER, *ROWS], finish), change))
    assert list(map(str, raw.columns[2].cells())) == ["900.0", "50%", "700.0"]


def test_a_workbook_may_not_unpack_beyond_the_limit(written, monkeypatch):
    monkeypatch.setattr(packed, "ALWAYS_UNPACKED", 2**20)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read_file(rewrite(written([HEADER, *ROWS]), lambda xml: xml + b" " * 2**23))
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read_file(written([HEADER, *[["a" * 30_000]] * 200]))


def test_a_binary_workbook_loses_its_stray_cell_too(tmp_path):
    def record(kind, body=b""):
        return bytes([kind, 1] if kind >= 128 else [kind]) + bytes([len(body)]) + body

    def text(word):
        return struct.pack("<I", len(word)) + word.encode("utf-16-le")

    def row(number, words, first=0):
        cells = (record(6, struct.pack("<II", n, 0) + text(w)) for n, w in enumerate(words, first))
        return record(0, struct.pack("<I", number) + bytes(13)) + b"".join(cells)

    def read(rows):
        with zipfile.ZipFile(tmp_path / "cars.xlsb", "w") as book:
            sheet = record(156, bytes(8) + text("rId1") + text("Stock"))
            book.writestr("xl/workbook.bin", sheet + record(144) + record(132))
            link = '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>'
            book.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{link}</Relationships>")
            book.writestr("xl/worksheets/sheet1.bin", record(148, bytes(16)) + record(145) + rows)
        return read_file(tmp_path / "cars.xlsb")

    table = row(0, HEADER) + row(1, ["Kia", "petrol", "900"])
    raw = read(table + row(20_000, ["x"], 90) + record(146) + record(130))
    assert cells(raw) == [["Kia", "petrol", "900"]]
    assert raw.notes == ["Left out cells far from the table in Stock: CM20001."]
    with pytest.raises(InputError, match="cannot be read"):
        read(table + record(146)[:1])


def test_an_open_document_spreadsheet(tmp_path):
    rows = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p>'
            "</table:table-cell>"
            for cell in row
        )
        + "</table:table-row>"
        for row in [HEADER, ROWS[0]]
    )
    gap = (
        '<table:table-row table:number-rows-repeated="999998"><table:table-cell/></table:table-row>'
    )
    stray = (
        '<table:table-row><table:table-cell table:number-columns-repeated="90"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )

    def read(rows):
        with zipfile.ZipFile(tmp_path / "cars.ods", "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            book.writestr("content.xml", f'<table:table table:name="Stock">{rows}</table:table>')
        return read_file(tmp_path / "cars.ods")

    assert cells(read(rows + gap)) == [["Kia", "petrol", "900"]]
    with pytest.raises(InputError, match="as far as CM1000001"):
        read(rows + gap + stray)
    typed = (
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/>'
        '<table:table-cell office:value-type="percentage" office:value="0.355"/>'
        '<table:table-cell office:value-type="currency" office:currency="EUR" office:value="9"/>'
        "</table:table-row>"
    )
    shown = [list(map(str, row[1:])) for row in cells(read(rows + typed + gap))]
    assert shown == [["petrol", "900"], ["35.5%", "EUR 9"], ["35.5%", "EUR 9"]]
