"""`--output` replaces an earlier output of the same command, and nothing else."""

import shutil
import tarfile
from pathlib import Path

import pytest

from projects import ROOT, contents


@pytest.fixture(autouse=True)
def project(carprice, tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/format_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "format_1")
    for name in ("new.csv", "other.csv"):
        Path(name).write_text("make,year\nelm,2018\n")
    Path("page.html").write_text("<title>Mine</title>")
    for ending in ("csv", "html"):
        Path(f"link.{ending}").symlink_to("params.yaml")
    Path("folder").symlink_to("data")
    Path("data/unpulled.csv.dvc").touch()


@pytest.mark.parametrize("command", [["report"], ["predict", "new.csv"]], ids=lambda c: c[0])
def test_no_table_model_or_project_file_is_replaced(carprice, command):
    before = contents(Path())
    others = ["a.pdf", "folder/table.csv", "absent/../other.csv", "data/unpulled.csv"]
    for output in [*before.keys() - {"released_prices.csv"}, *others]:
        error = carprice(*command, "--output", output, fails=True).err
        assert "overwrite" in error or "end its name in" in error
    assert contents(Path()) == before


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_an_earlier_output_is_replaced(carprice, output):
    for table in ("new.csv", "other.csv"):
        carprice("predict", table, "--output", output)
    assert "overwrite" in carprice("predict", output, "--output", output, fails=True).err


def test_an_earlier_output_that_became_the_table_is_kept(carprice):
    carprice("predict", "new.csv", "--output", "out.csv")
    shutil.copy("out.csv", "data/table.csv")
    Path("data/table.csv.dvc").unlink()
    error = carprice("predict", "new.csv", "--output", "folder/table.csv", fails=True).err
    assert "DVC tracks" in error
