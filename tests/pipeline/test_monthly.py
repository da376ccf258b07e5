"""The loop of docs/monthly.md, on synthetic sales."""

import json
import re

import pandas as pd

from carprice.base.params import parse_params
from projects import Project
from tables import sales


def sides(project):
    parts = (pd.read_feather(project / f"data/interim/{n}.arrow") for n in ("train", "val", "test"))
    return {price: side for side, part in enumerate(parts) for price in part.Price}


def test_a_project_goes_through_three_months(tmp_path):
    frame, prices = sales(900, 6, 0.01)
    frame = frame.assign(listing_id=range(7000, 7900), price=prices.round(2))
    months = [rows for _, rows in frame.groupby("sold")]
    (tmp_path / "inbox").mkdir()
    for number, rows in enumerate(months[:4], 1):
        rows.to_csv(tmp_path / f"inbox/2021-0{number}.csv", index=False)
    Project(tmp_path).run("carprice init prices --data inbox --target price")
    project = Project(tmp_path / "prices")
    project.set("trees.kind", "none")
    project.set("features.crosses", [])
    project.run("dvc remote add --default shared", tmp_path / "remote")
    project.repro()
    project.commit()
    first = sides(project)

    corrected = months[3][:10].assign(price=months[3].price[:10] + 100)
    may = pd.concat([months[4], corrected]).iloc[:, ::-1].rename(columns={"fuel": "Fuel Type"})
    may.to_csv(tmp_path / "may.csv", sep=";", decimal=",", index=False)
    printed = project.run("carprice add ../may.csv")
    assert "750 rows are kept now (+150)" in printed
    assert "enough history" not in printed
    project.run("dvc exp run --temp clean")
    project.repro()
    second = sides(project)
    assert set(corrected.price) <= second.keys()
    assert len(first.items() & second.items()) == 590
    comparison = json.loads(project.run("carprice compare --json --fail-if-worse"))
    assert comparison["rows"] > 100
    assert "fuel" not in project.run("carprice check ../may.csv").partition("Within range")[2]
    project.commit()

    months[5].to_parquet(tmp_path / "june.parquet")
    assert re.search(r"Rows scored +150", project.run("carprice check ../june.parquet"))
    assert "enough history for a time split" in project.run("carprice add ../june.parquet")
    columns = parse_params((project / "params.yaml").read_bytes(), "params.yaml").data.columns
    project.set("data.columns", columns | {"litres": "category"})  # so both tables are read again
    project.repro()
    project.run("carprice compare --fail-if-worse")
    project.commit()
    project.run("dvc push")

    project.run("git clone . ../clone")
    clone = Project(tmp_path / "clone")
    clone.run("dvc pull")
    assert clone.run("ls -A data/inbox") == project.run("ls -A data/inbox")
    clone.run("python -m stages.clean")
    rows = "data/interim/clean.arrow"
    assert (clone / rows).read_bytes() == (project / rows).read_bytes()
    similar = json.loads(clone.run("carprice explain model=model3 --json"))["comparables"][0]
    assert (clone / f"data/inbox/{similar['file']}").is_file()
