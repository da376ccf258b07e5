import numpy as np
import pytest

from carprice.base.params import Filter, parse_params
from projects import Project, contents
from tables import used_cars


def month(seed, rows=100):
    frame, prices = used_cars(rows, seed)
    stock = {"stock_id": 1 + np.arange(rows), "dealer": "north", "sold": f"2024-{seed + 1:02}"}
    return frame.assign(**stock, price=prices.round())


@pytest.fixture
def project(carprice, tmp_path, monkeypatch):
    month(0).to_csv(tmp_path / "export.csv", index=False)
    carprice("init", "project", "--data", "export.csv", "--target", "price")
    monkeypatch.chdir(tmp_path / "project")
    return Project(tmp_path / "project")


def test_files_are_added_corrected_and_never_added_twice(carprice, project, tmp_path):
    def add(frame):
        frame.to_csv(tmp_path / "export.csv", index=False)
        return carprice("add", tmp_path / "export.csv").out

    project.set("data.filters", {"year": {"min": 2000}})
    february = month(1).rename(columns={"fuel": "Fuel Type"}).assign(dealer="south", doors=4)
    printed = add(february)
    for line in ("Added export-2.csv", "fuel_type is read as fuel", "doors is a new", "(+100)"):
        assert line in printed
    assert "stock_id (data.id) has earlier files' ids for other things" in printed
    data = parse_params((project / "params.yaml").read_bytes(), "params.yaml").data
    assert (data.path, data.date, data.filters) == ("data/table", "sold", {"year": Filter(2000)})
    assert (data.columns["doors"], data.columns["dealer"]) == ("ignore", "category")
    assert "dealer: category\n" in (project / "params.yaml").read_text()
    assert project.run("git ls-files data") == "data/table.dvc\n"

    assert "in the table already, as export-2.csv" in add(february)
    printed = add(february.assign(price=february.price + 1)[2:])
    assert "Replaced export-2.csv (100 rows) by a correction (98 rows)" in printed
    assert "198 rows are kept now (-2)" in printed


def test_a_failed_add_changes_nothing(carprice, project, tmp_path):
    def state():
        files = contents(project.path).items()
        return {name: data for name, data in files if not name.startswith((".git/", ".dvc/"))}

    good = tmp_path / "good.csv"
    month(1).to_csv(good, index=False)
    before = state()
    for frame, message in [
        (month(2).drop(columns="price"), "bad.csv has no column price"),
        (month(2).assign(price="ask"), "bad.csv, row 2: price is 'ask'"),
        (month(2)[:0], "no rows"),
    ]:
        frame.to_csv(tmp_path / "bad.csv", index=False)
        assert message in carprice("add", good, tmp_path / "bad.csv", fails=True).err
    assert "does not exist" in carprice("add", good, "absent.csv", fails=True).err
    assert state() == before

    (project / "broken.dvc").write_text("outs: [")
    before = state()
    assert "dvc add failed" in carprice("add", good, fails=True).err
    assert state() == before
    assert project.run("git status --short") == "?? broken.dvc\n"
