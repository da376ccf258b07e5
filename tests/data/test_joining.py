"""Several files as one table: their columns, their spellings, and rows that come again."""

import numpy as np
import pandas as pd
import pytest

from carprice.audit.rows import audit_rows
from carprice.base.errors import InputError
from carprice.base.params import DataParams, Filter, SplitParams
from carprice.data.clean import clean
from carprice.data.joining.corrections import is_correction
from carprice.data.joining.join import join_files, read_table
from carprice.data.split import split_rows
from carprice.files.folder import ORDER, list_folder
from carprice.files.frames import from_frame
from tables import used_cars

KINDS = {
    "model": "category", "year": "number", "mileage": "number", "litres": "number",
    "fuel": "category",
}  # fmt: skip


def month(seed, rows=120, first_id=None):
    frame, prices = used_cars(rows, seed)
    frame = frame[list(KINDS)].assign(price=prices.round(-1))
    return frame if first_id is None else frame.assign(id=first_id + np.arange(rows))


def joined(*frames, **params):
    params = DataParams(**{"path": "", "target": "price", "columns": KINDS} | params)
    files = {f"{n}.csv": from_frame(frame.reset_index(drop=True)) for n, frame in enumerate(frames)}
    found = join_files(files, params)
    return clean(found.raw, params, audit_rows), "\n".join(found.describe())


def cells(cleaned, name):
    return cleaned.table.columns[name].cells()


def test_a_folder_is_read_in_the_order_of_its_list_and_then_of_names(tmp_path):
    for name in ("10.csv", "9.csv", "z.xlsx", "~$z.xlsx", ".hidden.csv", "README.md"):
        (tmp_path / name).touch()
    (tmp_path / ORDER).write_text("z.xlsx\ngone.csv\n../outside.csv\n")
    tables, others = list_folder(tmp_path)
    assert (list(tables), others) == (["z.xlsx", "9.csv", "10.csv"], ["README.md"])


def test_formats_orders_and_spellings_may_differ_and_faults_name_their_file(tmp_path):
    frames = [month(seed) for seed in range(3)]
    frames[0].to_parquet(tmp_path / "1.parquet")
    frames[1].iloc[:, ::-1].rename(columns=str.upper).to_csv(
        tmp_path / "2.csv", sep=";", decimal=",", index=False
    )
    faulty = frames[2].astype(object)
    faulty.loc[3, "price"], faulty.loc[5, "year"] = 0, "old"
    faulty.to_csv(tmp_path / "3.csv", index=False)
    params = DataParams("", "price", KINDS)
    cleaned = clean(read_table(tmp_path, params), params)
    litres = [*frames[0].litres, *frames[1].litres, *frames[2].litres.drop(3)]
    assert cells(cleaned, "litres").tolist() == litres
    assert [entry.place for entry in cleaned.issues.rows_set_aside] == ["3.csv, row 5"]
    assert [(cell.file, cell.row) for cell in cleaned.issues.unreadable_cells] == [("3.csv", 7)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "spellings",
    [
        ("{:.0f}", "{:_.0f}"),
        ("{:,.0f}", "{:_.0f}"),
        ("{:,.2f}", "{:_.0f} km"),
        ("{:,.0f} km", "{:_.0f},00"),
        ("{:,.0f}", "{:.0f} km"),
    ],
)
def test_each_file_has_its_own_decimal_mark(spellings, order):
    frames = [month(0), month(1, 900)]
    spelt = [
        frame.assign(mileage=[spelling.format(km).replace("_", ".") for km in frame.mileage])
        for frame, spelling in zip(frames, spellings[::order], strict=True)
    ]
    marks = {"mileage": "comma"} if order < 0 and spellings[0] == "{:,.0f}" else {}
    cleaned, _ = joined(*spelt, decimal_marks=marks)
    assert cells(cleaned, "mileage").tolist() == pd.concat(frames).mileage.tolist()


def test_each_file_has_its_own_date_order():
    days = pd.date_range("2024-01-01", periods=120)
    frames = [
        month(seed).assign(sold=days.strftime(spelling))
        for seed, spelling in enumerate(["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d"])
    ]
    cleaned, _ = joined(*frames, columns=KINDS | {"sold": "date"})
    assert cells(cleaned, "sold").tolist() == [2024 + day / 366 for day in range(120)] * 3


@pytest.mark.parametrize("is_in_header", [True, False])
def test_the_first_files_unit_stays_however_many_rows_have_another(is_in_header):
    old, new = month(0), month(1, 900)
    miles = new.mileage / 1.609344
    if is_in_header:
        frames = [
            old.rename(columns={"mileage": "mileage_km"}),
            new.drop(columns="mileage").assign(**{"Mileage (miles)": miles}),
        ]
    else:
        frames = [
            old.assign(mileage=old.mileage.map("{} km".format)),
            new.assign(mileage=miles.map("{:.2f} mi".format)),
        ]
    name = frames[0].columns[2]
    cleaned, notes = joined(*frames, columns={"year": "number", name: "number"})
    assert cells(cleaned, name) == pytest.approx([*old.mileage, *new.mileage], abs=0.1)
    assert "converted from mi to km" in notes


def test_another_currency_is_set_aside_and_another_scale_is_named():
    old, new = month(0), month(1, 900)
    cleaned, notes = joined(
        old.assign(price=old.price.map("€{:.0f}".format)),
        new.assign(price=new.price.map("${:.0f}".format)),
    )
    assert cleaned.table.prices.tolist() == old.price.tolist()
    assert "1.csv: price is in $, not €" in notes
    assert "check its unit or currency" in joined(old, new.assign(price=new.price * 90))[1]


@pytest.mark.parametrize(
    "renaming",
    [{"fuel": "Fuel Type"}, {"fuel": "Kraftstoff", "mileage": "odometer", "price": "Preis"}],
)
def test_a_renamed_column_keeps_its_cells(renaming):
    old, new = month(0, 400), month(1, 400)
    cleaned, notes = joined(old, new.rename(columns=renaming))
    assert (cleaned.summary["rows_kept"], cleaned.summary["cells_missing"]) == (800, 0)
    assert all(f"is read as {name} " in notes for name in renaming)


def test_an_unrelated_column_is_new_and_the_old_one_missing():
    flags = ["yes", "no"] * 60
    old, new = month(0).assign(sunroof=flags), month(1).assign(towbar=flags, doors=[3, 5] * 60)
    cleaned, notes = joined(old, new.drop(columns="litres"))
    assert cleaned.issues.missing["litres"] == 120
    for finding in ("litres is missing", "sunroof is missing", "towbar is a new", "doors is a new"):
        assert f"1.csv: {finding}" in notes
    with pytest.raises(InputError, match=r"1\.csv has no column price"):
        joined(old, old.drop(columns="price"))


def test_a_row_that_comes_again_counts_once_but_repeats_within_a_file_stay():
    rows = month(0, 200)
    cleaned, _ = joined(rows.iloc[[0, 0, *range(120)]], rows[100:].sample(frac=1), rows[:1])
    assert (cleaned.summary["rows_kept"], cleaned.summary["rows_superseded"]) == (202, 21)
    assert (cleaned.summary["rows_set_aside"], cleaned.summary["rows_repeated"]) == (0, 2)


def test_equal_rows_of_a_coarse_table_are_other_sales_unless_they_come_in_a_run():
    old, new = (month(seed, 300).round({"price": -3}) for seed in (0, 1))
    columns = {"fuel": "category", "litres": "number"}
    assert joined(old, new, columns=columns)[0].summary["rows_kept"] == 600
    assert joined(old, pd.concat([old[250:], new]), columns=columns)[0].summary["rows_kept"] == 600


def test_by_id_the_latest_version_wins_and_filters_judge_it():
    old = month(0, first_id=500)
    new = old[:3].assign(price=[7000, 8000, 20], mileage=5)
    cleaned, _ = joined(old, new, id="id", filters={"price": Filter(min=100)})
    assert cleaned.table.prices.tolist() == [*old.price[3:], 7000, 8000]
    assert cleaned.issues.rows_superseded[0].reason == "replaced by 1.csv, row 1"


def test_a_later_date_outranks_a_later_file():
    rows = month(0, first_id=500)
    frames = rows.assign(sold="2024-02-01"), rows.assign(sold="2024-01-01", price=rows.price + 10)
    cleaned, _ = joined(*frames, id="id", date="sold", columns=KINDS | {"sold": "date"})
    assert cleaned.table.prices.tolist() == rows.price.tolist()


@pytest.mark.parametrize("order", [[], ["fuel", "litres", "year", "model"]])
def test_ids_that_restart_merge_only_equal_rows(order):
    old, new = month(0), pd.concat([month(1), month(0)[:5]])
    frames = [(f.sort_values(order) if order else f).assign(id=range(len(f))) for f in (old, new)]
    cleaned, _ = joined(*frames, id="id")
    assert (cleaned.summary["rows_kept"], cleaned.issues.reused_ids) == (240, ["1.csv"])


def test_old_rows_keep_their_side_when_a_file_first_shows_relistings():
    old = month(0, 400).assign(seen="2024-01-01")
    again = old[:150].assign(seen="2024-02-01", price=old.price[:150] * 0.97)
    tables = [
        joined(*frames, columns=KINDS | {"seen": "date"})[0].table
        for frames in ([old], [old, again])
    ]
    assert (tables[0].listings, len(set(tables[1].listings))) == (None, 400)
    before, after = (split_rows(table, SplitParams()) for table in tables)
    assert [part[part < 400].tolist() for part in after] == [part.tolist() for part in before]


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda rows: rows.assign(price=rows.price + 10), True),
        (lambda rows: rows.drop([4, 9]), True),
        (lambda rows: pd.concat([month(1), rows]), True),
        (lambda rows: month(1), False),
        (lambda rows: pd.concat([rows[6:], month(1, 6)]), False),  # the stock, a week later
        (lambda rows: rows[:10], False),
    ],
)
def test_a_correction_is_told_from_another_file_of_the_same_name(change, verdict):
    old, new = (from_frame(f.reset_index(drop=True)) for f in (month(0), change(month(0))))
    assert is_correction(old, new, DataParams("", "price", KINDS)) == verdict
