"""The synthetic sample is what its script writes, and is shaped like the public car table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import synthetic

SAMPLE = Path(__file__).parents[1] / "data" / "sample_cars.csv"


def read_as_spelt(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"Model": "str"})


def tags_of(cars: pd.DataFrame) -> set[str]:
    return set(cars["Market Category"].str.split(",").explode())


@pytest.fixture(scope="module")
def sample() -> pd.DataFrame:
    return read_as_spelt(SAMPLE)


def test_committed_sample_is_what_the_script_writes(tmp_path):
    synthetic.main(["--output", str(tmp_path / "cars.csv")])
    same_bytes = (tmp_path / "cars.csv").read_bytes() == SAMPLE.read_bytes()
    assert same_bytes, "run: python -m benchmarks.synthetic --output data/sample_cars.csv"


def test_file_written_in_chunks_holds_the_generated_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "CHUNK_ROWS", 300)
    synthetic.write_csv(tmp_path / "cars.csv", rows=1000, seed=3)
    pd.testing.assert_frame_equal(read_as_spelt(tmp_path / "cars.csv"), synthetic.generate(1000, 3))


def test_seed_changes_the_table():
    assert not synthetic.generate(100, seed=1).equals(synthetic.generate(100, seed=2))


@pytest.mark.parametrize("rows", [1, 2, 57])
def test_tiny_tables_have_the_rows_asked_for(rows):
    assert synthetic.generate(rows).shape == (rows, 16)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--rows", "0"], "--rows is 0"),
        (["--seed", "-1"], "--seed is -1"),
        (["--output", "absent/cars.csv"], "cannot write"),
    ],
)
def test_bad_option_is_named_and_writes_nothing(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        synthetic.main(["--output", "cars.csv", *words])
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_spellings_are_the_public_tables_and_names_are_not(sample, real_data):
    real = read_as_spelt(real_data / "cars_msrp.csv")
    assert list(sample) == list(real)
    for name in (
        "Engine Fuel Type",
        "Transmission Type",
        "Driven_Wheels",
        "Vehicle Size",
        "Vehicle Style",
    ):
        assert set(sample[name].dropna()) == set(real[name].dropna())
    assert tags_of(sample) == tags_of(real)
    shared_names = {*sample["Make"], *sample["Model"]} & {*real["Make"], *real["Model"]}
    assert all(name.isdigit() for name in shared_names)


def test_price_has_a_long_tail(sample):
    price = sample["MSRP"]
    assert price.min() > 0
    assert price.max() > 20 * price.median()
    assert price.skew() > 4
    assert abs(np.log1p(price).skew()) < 1


def test_sample_has_gaps_repeats_and_digit_names(sample):
    assert sample.shape == (10_000, 16)
    gaps = sample.isna().mean()
    assert set(gaps[gaps > 0].index) == {
        "Engine Fuel Type",
        "Engine HP",
        "Engine Cylinders",
        "Number of Doors",
    }
    assert 0.2 < (sample["Market Category"] == "N/A").mean() < 0.5
    assert 0.03 < sample.duplicated().mean() < 0.07
    assert 0.01 < sample["Model"].str.isdigit().mean() < 0.1


def test_equal_inputs_can_differ_in_price(sample):
    assert sample.drop_duplicates().drop(columns="MSRP").duplicated().sum() > 100


def test_price_steps_up_where_list_prices_begin(sample):
    median = sample.groupby("Year")["MSRP"].median()
    assert median[2001] > 3 * median[2000]


def test_power_costs_more_in_a_luxury_car(sample):
    cars = sample[sample["Year"] > 2000].dropna()

    def elasticity(rows: pd.DataFrame) -> float:
        logs = np.log(rows[["Engine HP", "MSRP"]])
        within_make = logs - logs.groupby(rows["Make"]).transform("mean")
        return np.polyfit(within_make["Engine HP"], within_make["MSRP"], 1)[0]

    luxury = cars["Market Category"].str.contains("Luxury|Exotic")
    assert elasticity(cars[luxury]) > elasticity(cars[~luxury]) + 0.15


def test_a_million_rows_are_distinct_with_a_long_tail_of_models():
    cars = synthetic.generate(1_000_000)
    rows_per_model = cars["Model"].value_counts()
    assert cars.duplicated().mean() < 0.01
    assert 45_000 < len(rows_per_model) < 55_000
    assert rows_per_model.max() > 50 * rows_per_model.median()
    assert cars["Make"].nunique() <= 300
