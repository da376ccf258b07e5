import csv
import io
import json
import os
import pty
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from carprice.app.cli import main
from carprice.app.pricing.batches import round_prices
from carprice.estimators import PriceRegressor
from carprice.files import writers
from carprice.files.read import read_file
from carprice.model import PriceModel
from carprice.model.comparables import FILE_NAME, save_comparables
from projects import SAMPLE, write_sample

ADDED = ["predicted_price", "price_low", "price_high", "notes"]
COMMAND = [sys.executable, "-m", "carprice"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "{=1}", "<r>x</r>"]


@pytest.fixture(scope="module")
def cars():
    return pd.read_csv(SAMPLE, nrows=600)[["Make", "Year", "Engine HP", "MSRP"]]


@pytest.fixture(scope="module")
def fitted(cars):
    return PriceRegressor(trees="none").fit(cars.drop(columns="MSRP"), cars.MSRP).model_


@pytest.fixture(autouse=True)
def model(fitted, tmp_path) -> PriceModel:
    fitted.save(tmp_path / "models/model.json")
    return fitted


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_a_long_file_keeps_its_rows_and_gets_pythons_prices(carprice, model, tmp_path):
    outcome = carprice("predict", SAMPLE)  # more than one batch
    header, *rows = rows_of(outcome.out)
    own_header, *own_rows = rows_of(SAMPLE.read_text())
    assert header == own_header + ADDED
    assert [row[:16] for row in rows] == own_rows
    expected = model.quote(pd.read_csv(SAMPLE))[ADDED[:3]]
    np.testing.assert_allclose(
        np.array([row[16:19] for row in rows], float), expected, atol=0.0051, equal_nan=False
    )
    # There is no progress in a pipe.
    assert re.fullmatch(r"Checked a sample of [\d,]+ rows: no alarm\.\n", outcome.err)


def test_bad_rows_get_a_reason_and_asking_prices_a_verdict(carprice, tmp_path):
    (tmp_path / "a=b.csv").write_text(
        "Year;Engine HP;Price;Notes;predicted_price\n"
        '2015;lots;1;"two\nlines";7\n2015;200;;a;b;spill\n2015;200;99000000;x, "y";8\nTotal;;;;\n'
    )
    outcome = carprice("predict", "a=b.csv")
    cheap, torn, dear, total = csv.DictReader(io.StringIO(outcome.out))
    assert (cheap["Notes"], cheap["predicted_price"], dear["Notes"]) == (
        "two\nlines",
        "7",
        'x, "y"',
    )
    assert "engine_hp is 'lots'" in cheap["new_notes"]
    assert (cheap["verdict"], cheap["gap_pct"], dear["verdict"]) == ("below", "-100", "above")
    assert torn["new_predicted_price"] == total["new_predicted_price"] == ""
    assert "spill" in torn["new_notes"]
    assert total["new_notes"] == "a row of totals"
    assert "the added one is new_notes" in outcome.err


def test_text_never_becomes_a_formula(carprice, tmp_path):
    harmless = ["-5", "-1,5", "+3.2e+06", "-", "007", "a=b"]
    pd.DataFrame({"year": 2015, "=own": FORMULAS + harmless}).to_csv("in.csv", index=False)
    own = [row[1] for row in rows_of(carprice("predict", "in.csv").out)]
    assert own == ["'=own", *(f"'{text}" for text in FORMULAS[:5]), *FORMULAS[5:], *harmless]
    carprice("predict", "in.csv", "--output", "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert not re.search(rb"<f[ >]|<r>", book.read("xl/worksheets/sheet1.xml"))
    cells = pd.read_excel("out.xlsx", engine="calamine", dtype=object)["=own"].tolist()
    assert cells[:6] == FORMULAS[:6]
    assert cells[7:] == [-5, *harmless[1:]]


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("output", ["csv", "xlsx", "parquet"])
def test_any_format_in_and_out(carprice, model, cars, source, output):
    frame = cars.head(30).assign(seen=pd.Timestamp("2024-01-31"), mixed=[None, "a"] * 15)
    {
        "csv": lambda path: frame.to_csv(path, index=False),
        "xlsx": lambda path: frame.to_excel(path, index=False),
        "parquet": frame.to_parquet,
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    }[source](f"in.{source}")
    carprice("predict", f"in.{source}", "--output", f"out.{output}")
    read = {
        "csv": pd.read_csv,
        "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
        "parquet": pd.read_parquet,
    }[output](f"out.{output}")
    assert list(read) == [*frame, *ADDED]
    assert read.Year.astype(int).tolist() == frame.Year.tolist()
    assert (pd.to_datetime(read.seen) == frame.seen).all()
    np.testing.assert_allclose(
        read.predicted_price, model.predict(frame), atol=0.0051, equal_nan=False
    )


def test_parquet_batches_share_one_schema(carprice):
    rows = 50_010
    late = pd.array([None] * (rows - 1) + [3], "Int32")
    pd.DataFrame({"year": np.full(rows, 2015), "late": late}).to_parquet("in.parquet")
    carprice("predict", "in.parquet", "--output", "out.parquet")
    read = pd.read_parquet("out.parquet")
    assert (len(read), read.late.count(), int(read.late.iloc[-1])) == (rows, 1, 3)


def test_the_input_and_an_earlier_output_are_safe(carprice, tmp_path, monkeypatch):
    table = write_sample(tmp_path / "in.csv", 5)
    before = table.read_bytes()
    (tmp_path / "soft.csv").symlink_to(table)
    (tmp_path / "hard.csv").hardlink_to(table)
    for output in ("in.csv", "soft.csv", "hard.csv", "new/../in.csv"):
        assert "overwrite" in carprice("predict", table, "--output", output, fails=True).err
    assert table.read_bytes() == before
    carprice("predict", table, "--output", "out.xlsx")
    earlier = (tmp_path / "out.xlsx").read_bytes()
    monkeypatch.setattr(writers, "SHEET_ROWS", 3)
    assert "a sheet holds" in carprice("predict", table, "--output", "out.xlsx", fails=True).err
    assert (tmp_path / "out.xlsx").read_bytes() == earlier
    assert not list(tmp_path.glob(".*partial"))


def test_rounding_follows_the_unit():
    prices = np.array([34983.43217, 5.51234567, 0.00123456789, 123456789.123, 0, np.nan])
    expected = [34983.43, 5.512346, 0.001234568, 123456789.12, 0, np.nan]
    np.testing.assert_array_equal(round_prices(prices), expected)


def test_one_car(carprice, model):
    quote = model.quote({"year": 2015, "engine_hp": 200})
    printed = carprice("predict", "Year=2015", "Engine HP= 200").out
    assert f"Price: {round(quote.predicted_price, -2):,.0f}\nRange: " in printed
    assert "Note: Make is missing" in printed
    reply = json.loads(carprice("predict", "year=2015", "--json", "engine_hp=200").out)
    assert reply == {name: getattr(quote, name) for name in ADDED}


def test_explain(carprice, model, cars, tmp_path):
    words = ["explain", "make=\x1b[2J\x9bx", "year=2015", "engine_hp=400"]
    assert "No comparable rows" in carprice(*words).out
    rows = model.read(cars.rename(columns={"MSRP": "price"}))
    save_comparables(tmp_path / "models" / FILE_NAME, model, rows)
    printed = carprice(*words).out
    assert re.search(r"^  Engine HP = 400: \+\d+% \(\+[\d,]+\)$", printed, re.MULTILINE)
    assert len(printed.split("how they differ:\n")[1].splitlines()) == 5
    assert printed.replace("\n", "").isprintable()
    reply = json.loads(carprice(*words, "--json").out)
    total = reply["typical_log"] + sum(step["log_effect"] for step in reply["adjustments"])
    assert np.exp(total) == pytest.approx(reply["predicted_price"])
    assert len(reply["comparables"]) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["yeer=2015"], "did you mean 'year'?"),
        (["year=lots"], "year is 'lots'"),
        (["year=1", "year=2"], "given twice"),
        (["make=land", "rover"], "'rover' is not KEY=VALUE"),
        (["year=1", "--output", "a.csv"], "--output is for a file"),
        (["year=1", "--model", "absent.json"], "dvc repro"),
        (["year=1", "--model", SAMPLE], "not a whole carprice model"),
        (["absent\x1b\n.csv"], r"absent\x1b\n.csv does not exist"),
        ([SAMPLE, "--json"], "--json is for one car"),
        ([SAMPLE, "--output", "a.pdf"], ".csv, .xlsx, .parquet"),
        ([SAMPLE, "--output", "models/model.json/a.csv"], "models/model.json"),
    ],
)
def test_mistakes_get_one_line(carprice, words, message):
    assert message in carprice("predict", *words, fails=True).err


def test_a_closed_pipe_is_quiet(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "predict", SAMPLE], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_is_quiet(monkeypatch, capfd):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(PriceModel, "load", interrupt)
    assert main(["predict", "year=2015"]) == 130
    assert capfd.readouterr() == ("", "")


def test_a_terminal_gets_no_control_characters(tmp_path):
    (tmp_path / "in.csv").write_text("year,own\n2015,\x1b[2J\n")
    screen, terminal = pty.openpty()
    subprocess.run(
        [*COMMAND, "predict", "in.csv"], cwd=tmp_path, stdout=terminal, stderr=terminal, check=True
    )
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert rb"2015,\x1b[2J," in shown


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "msgspec"}),
        (["predict", "make=Škoda"], {"pandas", "pyarrow", "scipy", "sklearn", "lightgbm"}),
    ],
)
def test_quick_commands_import_little_and_suit_an_ascii_terminal(tmp_path, words, unwanted):
    variables = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*COMMAND, *words], cwd=tmp_path, env=variables, capture_output=True, text=True, check=True
    )
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "carprice" in imported
    assert not imported & unwanted


def test_a_workbook_comes_back_with_its_sheets_named_and_its_formats(carprice, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stock.xlsx") as book:
        for name in ("Jan", "Feb", "Old"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["Year", "Wear"])
            sheet.write(1, 0, 2015)
            sheet.write(1, 1, 0.355, book.add_format({"num_format": "0%"}))
        sheet.hide()
    outcome = carprice("predict", "stock.xlsx")
    assert "Left out hidden sheets: Old." in outcome.err
    shown = [(row[1], row[-1]) for row in rows_of(outcome.out)]
    assert shown == [("Wear", "sheet"), ("35.5%", "Jan"), ("35.5%", "Feb")]
    for name in ("out.xlsx", "out.parquet"):
        carprice("predict", "stock.xlsx", "--output", name)
    cell = read_file(tmp_path / "out.xlsx").column("wear").values[0]
    assert (cell.value, cell.format) == (0.355, "0%")
    assert pd.read_parquet(tmp_path / "out.parquet").Wear.tolist() == [0.355] * 2


def test_a_name_and_a_value_may_both_hold_an_equals_sign(carprice, cars, tmp_path):
    named = cars.set_axis(["a", "a=b", "-hp (1=low)", "MSRP"], axis=1)
    model = PriceRegressor(trees="none").fit(named.drop(columns="MSRP"), cars.MSRP).model_
    model.save(tmp_path / "models/model.json")
    car = {"a": "x=y", "a=b": 2015, "-hp (1=low)": 200}
    for command in ("predict", "explain"):
        outcome = carprice(command, "--json", "--", *(f"{k}={v}" for k, v in car.items()))
        assert json.loads(outcome.out)["predicted_price"] == model.predict(car)


def test_a_polars_frame_is_priced_as_a_pandas_one(model, cars):
    frame = pl.from_pandas(cars)
    np.testing.assert_array_equal(model.predict(frame), model.predict(cars))
    assert abs(model.prepare_x(frame) - model.prepare_x(cars)).max() == 0
    pd.testing.assert_frame_equal(model.quote(frame).to_pandas(), model.quote(cars))
