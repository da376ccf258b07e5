import csv
import gzip
import io
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from carprice.base.errors import InputError
from carprice.files import delimited, packed, read, records
from carprice.files.raw import join_batches
from carprice.files.read import read_batches, read_file

HEADER = ["Make", "Trim", "Price"]
ROWS = [["Citroën", 'C3, 15" rims', "4500"], ["Škoda", "two\nlines", "900"], ["BMW", "", "7"]]


def as_text(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def cells(raw):
    return [list(row) for row in zip(*(c.cells().tolist() for c in raw.columns), strict=True)]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "cars.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_separators_and_line_ends(saved, separator, line_end):
    text = as_text([HEADER, *ROWS], delimiter=separator).replace("\r\n", line_end)
    raw = read_file(saved(text))
    assert (raw.headers, cells(raw), raw.row_numbers.tolist()) == (HEADER, ROWS, [2, 3, 4])


@pytest.mark.parametrize("plain_rows", [0, 40_000])
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "Škoda 罕桓盗肚"),
        ("utf-8-sig", "Лада"),
        ("utf-16", "Citroën 🚗"),
        ("cp1252", "Škoda 5 €"),
        ("cp1252", "500 €"),
        ("utf-8", "Citro\0ën"),
        ("utf-32", "Citroën"),
        ("latin-1", "Citroën Mégane"),
    ],
)
def test_encodings_wherever_the_first_accent_is(saved, encoding, word, plain_rows):
    text = "make,price\n" + "plain,100\n" * plain_rows + f"{word},200\n" * 3
    raw = read_file(saved(text.encode(encoding)))
    assert (raw.headers[0], raw.columns[0].cells()[-1]) == ("make", word)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "Ford Focus £4500"),
        ("cp1250", "Łódź używany"),
        ("cp1251", "Лада Нива дизель"),
        ("cp932", "ホンダのフィット、修復歴なし"),
        ("cp949", "현대 자동차 서울"),
        ("gb18030", "北京的大众汽车价格"),
    ],
)
def test_a_legacy_code_page_is_told_from_its_text(saved, encoding, word):
    raw = read_file(saved(("make,price\n" + f"{word},200\n" * 300).encode(encoding)))
    assert raw.columns[0].cells()[-1] == word


def test_an_accent_past_the_judged_bytes_is_utf_8_or_refused(saved, monkeypatch):
    monkeypatch.setattr(read, "DETECTED_BYTES", 1000)
    text = "make,price\n" + "plain,100\n" * 200 + "Citroën,200\n"
    assert read_file(saved(text)).columns[0].cells()[-1] == "Citroën"
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_file(saved(text.encode("cp1252")))


def test_titles_and_blank_rows_are_skipped_but_counted(saved):
    raw = read_file(saved("Stock, May\nRows:;2;\n\nMake;Size;Price\nBMW;1,5;9\n;;\n \nKia;2;8\n"))
    assert (raw.names, raw.row_numbers.tolist()) == (["make", "size", "price"], [5, 8])


def test_a_space_after_each_separator(saved):
    assert cells(read_file(saved('a, b, c\nx, "y, z", 1\n'))) == [["x", "y, z", "1"]]


def test_ragged_and_cut_off_lines_are_kept_and_marked(saved):
    raw = read_file(saved('a,b,c\nx,1,2,3\nx,1,2,\nx,1\nx,1,"$10,3'))
    assert list(raw.faults) == [0, 2, 3]
    assert raw.overflow == {0: ["3"]}
    assert cells(raw)[2:] == [["x", "1", ""], ["x", "1", "$10,3"]]


def test_the_fast_reader_agrees_with_the_careful_one(saved, monkeypatch):
    rows = [[*ROWS[n % 3][:2], str(n)] for n in range(3000)]
    rows[700], rows[900], rows[1500] = [], ["", " ", ""], ["short"]
    path = saved(as_text([HEADER, *rows]) + 'a,b,"cut')
    careful = read_file(path)
    for name, size in (("FIRST_BLOCK", 500), ("BLOCK", 2000), ("WORTH_ARROW", 1)):
        monkeypatch.setattr(delimited, name, size)
    batches = list(read_batches(path, 200))
    assert max(map(len, batches)) < 400
    for fast in (read_file(path), join_batches(batches)):
        assert (cells(fast), fast.faults) == (cells(careful), careful.faults)
        assert fast.row_numbers.tolist() == careful.row_numbers.tolist()


def test_other_formats(saved, tmp_path):
    assert cells(read_file(saved(gzip.compress(as_text([HEADER, *ROWS]).encode())))) == ROWS
    objects = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    assert cells(read_file(saved(json.dumps(objects, indent=2)))) == ROWS
    raw = read_file(saved("".join(json.dumps(record) + "\n" for record in objects) + '{"Ma'))
    assert (cells(raw)[:3], list(raw.faults)) == (ROWS, [3])

    with xlsxwriter.Workbook(tmp_path / "cars.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet()
        for number, row in enumerate([["Stock"], [], HEADER, *ROWS], 1):
            sheet.write_row(number, 0, row)
    raw = read_file(tmp_path / "cars.xlsx")
    assert (cells(raw), raw.row_numbers.tolist()) == (ROWS, [5, 6, 7])


def test_parquet_keeps_types_and_gaps(tmp_path):
    columns = {
        "make": pa.array(["a", None, "a"]).dictionary_encode(),
        "hp": [1.5, None, 2.0],
        "year": [2001, 2002, 2001],
        "sold": [True, False, None],
        "tags": [["x", "y"], [], None],
    }
    pq.write_table(pa.table(columns), tmp_path / "cars.parquet")
    raw = join_batches(list(read_batches(tmp_path / "cars.parquet", 2)))
    assert cells(raw) == [
        ["a", 1.5, 2001, True, "x, y"],
        [None, None, 2002, False, ""],
        ["a", 2.0, 2001, None, None],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("BMW,2011,4500\nKia,2012,900\n", "has no header"),
        ("make,Price,price \nBMW,1,2\n", "'price' is repeated"),
        (",".join(f"c{n}" for n in range(2001)), "limit is 2,000"),
        ("a,b\nx,1\n" + "x" * 100_001 + ",2\n", "row 3: a cell is over the limit"),
        ('a,b\nx,"1\ny,2\nz,3\n', "row 2: a quote is never closed"),
        (gzip.compress(b"a,b\nx,1\n" * 99, mtime=0)[:-12], "cannot be read"),
        (b"PAR1 cut short", "cannot be read"),
        (b"PK\x03\x04 cut short", "cannot be read"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_file(saved(content))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_file(tmp_path / "cars.csv")


def test_stages_do_not_pay_for_pandas(saved):
    path = saved("make,hp,price\n" + "".join(f"m{n % 7},{n},{n + 1}\n" for n in range(200_000)))
    script = """
import sys
from carprice.base.params import DataParams, SplitParams
from carprice.data import clean, parse, split, store
from carprice.files import read
params = DataParams("", "price", {"make": "category", "hp": "number"})
store.save_table(sys.argv[2], clean.clean(read.read_file(sys.argv[1]), params).table)
split.split_rows(store.load_table(sys.argv[2]), SplitParams())
assert {"pyarrow", "pandas", "scipy"} & set(sys.modules) == {"pyarrow"}
"""
    subprocess.run([sys.executable, "-c", script, path, path.with_name("table")], check=True)


def test_a_column_is_found_whatever_its_spacing_unless_two_fit(saved):
    raw = read_file(saved("fuelType,a b,ab,price\nx,y,z,1\n"))
    assert [raw.find(label, "") for label in ("Fuel Type", "A B")] == ["fueltype", "a_b"]
    with pytest.raises(InputError, match="no column 'a__b'"):
        raw.find("a__b", "")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "start", [b'{"make": "', b'{"a": 1}\n{"make": "', b'[{"a": 1}, {"make": "', b"a,b\nx,", b""]
)
def test_an_endless_line_is_refused_by_the_limit(saved, monkeypatch, pack, start):
    for module in (delimited, records):
        monkeypatch.setattr(module, "MAX_LINE", 1000)
    with pytest.raises(InputError, match="limit of 1,000 characters"):
        read_file(saved(pack(start + b"a" * 300_000)))


def test_a_json_list_may_be_one_line_of_any_length(saved, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE", 100)
    text = json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS * 50])
    assert cells(read_file(saved(text))) == ROWS * 50
    with pytest.raises(InputError, match=r"row 150: .* cut off"):
        read_file(saved(text[:-5]))


def test_a_gzipped_file_may_not_unpack_beyond_the_limit(saved, monkeypatch):
    monkeypatch.setattr(packed, "ALWAYS_UNPACKED", 2**20)
    with pytest.raises(InputError, match="over 200 times its size"):
        read_file(saved(gzip.compress(b"a,b\n" + b"\n" * 2**21)))
