import json
import math
import os
import re
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path
from statistics import median

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from carprice.app.project.template import SAMPLE, project_files
from carprice.app.report import write_report
from carprice.app.report.axes import Axis
from carprice.app.report.market import index
from carprice.base.errors import InputError
from carprice.features.market import Market
from tables import sales

HOSTILE = "</svg><img/src=x/onerror=document.title=1>"


def dvc(project, *words):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["dvc", *words], cwd=project, env=os.environ | {"PATH": path}, check=True)


def run_pipeline(project, frame, path, columns, trees, **sections):
    for name, content in (project_files() | {path: frame.to_csv(index=False).encode()}).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content)
    params = {
        "data": {"path": path, "target": "price", "columns": columns},
        "split": {"method": "shuffle"},
        "features": {"crosses": []},
        "trees": {"kind": trees, "max_rounds": 20},
        "tune": {"lambda_grid": [0, 0.125, 1]},
        "final": {"range_level": 0.8},
        "evaluate": {"segments": "auto", "questions": [["year"]]},
    }
    (project / "params.yaml").write_text(
        yaml.safe_dump({k: v | sections.get(k, {}) for k, v in params.items()})
    )
    subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
    dvc(project, "repro")
    return project


@pytest.fixture(scope="module")
def finished(tmp_path_factory, cars):
    columns = {"make": "category", "model": "category", "year": "number"}
    return run_pipeline(tmp_path_factory.mktemp("run"), cars, SAMPLE, columns, "boosting")


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def show(page, project):
    write_report(project, project / "report.html")
    page.goto((project / "report.html").as_uri())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_report_shows_the_runs_figures_with_their_caveats(page, project):
    show(page, project)
    test = json.loads((project / "metrics/test.json").read_text())
    points = json.loads((project / "reports/predictions.json").read_text())
    miss = median(abs(point["predicted"] / point["actual"] - 1) for point in points)
    typical, reach, held, gain = page.locator(".tiles b").all_inner_texts()
    assert (typical, held) == (f"{miss:.1%}", f"{test['coverage']:.0%}")
    assert re.fullmatch(r"−[\d.]+% to \+[\d.]+% \d+% closer", f"{reach} {gain}")
    expect(page.locator("header").first).to_contain_text(f"{date.today():%B %Y}")
    expect(page.locator(".alarm")).to_have_count(0)
    manager = page.locator("main").inner_text().partition("For the engineer")[0]
    assert not re.search(r"RMSE|\blog\b|λ|ridge", manager)
    expect(page.locator("h1")).to_contain_text("synthetic")
    expect(page.locator("#caveats")).to_contain_text("same details as a row")
    expect(page.locator("#choice")).to_contain_text("Blend (used)")
    expect(page.locator("#choice .marked")).to_have_count(1)
    expect(page.locator(".dots circle")).to_have_count(2 * test["details"][0]["rows"])
    expect(page.locator("#segments")).to_contain_text("Douglas Fir")
    assert [question["fields"][-1] for question in test["questions"]] == ["year"]
    expect(page.locator("#questions tr").last).to_contain_text(
        f"{test['questions'][0]['median_miss_pct'] / 100:.1%}"
    )
    expect(page.locator("#drivers tbody").first).to_contain_text(re.compile(r"earlier\s*−[78]\."))
    expect(page.locator("script")).to_have_count(0)


def test_a_tiny_hostile_table_in_euros_is_reported_as_text(page, tmp_path, cars):
    frame = cars.head(30).astype(str).rename(columns={"make": HOSTILE})
    frame[HOSTILE] = HOSTILE + frame[HOSTILE]
    frame["price"] = "€" + frame["price"]
    frame.loc[0, "price"] = frame.loc[1, "year"] = HOSTILE
    columns = {HOSTILE: "category", "year": "number"}
    show(page, run_pipeline(tmp_path, frame, "data/own.csv", columns, "none"))
    for section in ("cells", "drivers", "misses", "params"):
        expect(page.locator(f"#{section}")).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("body")).not_to_contain_text("synthetic")
    expect(page.locator(".tiles p").first).to_contain_text("€")
    expect(page.locator("#data")).to_contain_text(re.compile(r"its Price: not a price.*−1"))
    expect(page.locator("#caveats")).to_contain_text("without a range")
    expect(page.locator("#choice")).to_contain_text("Ridge (no trees)")


def test_a_dated_table_has_its_market_and_a_bad_model_its_warning(page, tmp_path):
    frame, prices = sales(900, months=12, rise=0.02)
    newest = frame["sold"] >= "2021-11"
    frame["price"] = np.where(newest, prices.min() * prices.max() / prices, prices).round()
    columns = {"model": "category", "year": "number", "sold": "date"}
    sections = {"data": {"date": "sold"}, "split": {"method": "time", "by": ["sold"]}}
    show(page, run_pipeline(tmp_path, frame, "data/own.csv", columns, "none", **sections))
    expect(page.locator("main > *").first).to_contain_text("Do not use this model")
    expect(page.locator("#basis")).to_contain_text("January 2021 to December 2021")
    expect(page.locator("#caveats")).to_contain_text("before its refit")
    expect(page.locator("#market polyline")).to_have_count(2)

    page.emulate_media(media="print")
    expect(page.locator("td mark").first).to_have_css("print-color-adjust", "exact")
    expect(page.locator("td mark").first).to_have_css("border-top-style", "solid")
    page.emulate_media(media="screen")


def test_the_index_starts_at_100_and_looks_a_quarter_ahead():
    market = Market("sold", 2020, 2021, [2019, 2022], [0, 3 * math.log(1.1)], [0, 0])
    found = index(market)
    assert [value for _, value in found.past] == pytest.approx([100, 110])
    assert found.last_quarter == pytest.approx(1.1**0.25 - 1)
    assert found.ahead[-1] == pytest.approx((2021.25, 100 * 1.1**1.25))
    assert found.ticks()[:2] == [(2020, "Jan 2020"), (2020.25, "Apr")]


def test_a_table_edited_since_the_run_is_marked_at_the_top(page, project):
    edit(project / SAMPLE, "Alder", "Aspen")
    (warning,) = write_report(project, project / "report.html")
    assert warning.startswith(f"Out of date. {SAMPLE} has changed")
    page.goto((project / "report.html").as_uri())
    expect(page.locator(".alarm")).to_be_in_viewport()


def test_params_edited_since_the_run_are_not_presented(project):
    edit(project / "params.yaml", "0.125", "0.987654")
    write_report(project, project / "report.html")
    html = (project / "report.html").read_text(encoding="utf-8")
    assert "params.yaml has changed" in html
    assert "[0, 0.125, 1]" in html
    assert "0.987654" not in html


def test_a_run_that_stopped_halfway_is_refused(project):
    edit(project / "params.yaml", "shuffle", "distinct")
    dvc(project, "repro", "--single-item", "split")
    with pytest.raises(InputError, match="the last run stopped before"):
        write_report(project, project / "report.html")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("models/model.json", lambda text: text + " ", "not from the run"),
        ("metrics/val.json", lambda text: text + " ", "not from the run"),
        ("metrics/test.json", lambda text: "[]", "not from the run"),
        ("metrics/data.json", lambda text: text[:9], "not from the run"),
        ("dvc.lock", lambda text: "<<<<<<< HEAD", "no dvc.lock with a model"),
        ("reports/predictions.json", None, "predictions.json"),
    ],
)
def test_missing_or_mismatched_results_are_refused_with_the_remedy(project, name, change, cause):
    path = project / name
    text = path.read_text(encoding="utf-8")
    path.unlink()
    if change:
        path.write_text(change(text), encoding="utf-8")
    with pytest.raises(InputError, match=f"{cause}.*`dvc repro`"):
        write_report(project, project / "report.html")
    assert not (project / "report.html").exists()


def test_a_folder_is_refused_as_the_output(finished, tmp_path):
    with pytest.raises(InputError, match="choose another file"):
        write_report(finished, tmp_path)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[0], [5, 5], [0, 3], [0.4565, 0.4566], [0.01, 1e12], [7, 80]])
def test_an_axis_holds_its_values_and_has_distinct_ticks(values, log):
    axis = Axis(values, 0, 100, log)
    places, labels = zip(*axis.ticks(), strict=True)
    assert all(0 <= place <= 100 for place in (*places, *map(axis, values)))
    assert 2 <= len(set(labels)) == len(labels) <= 8
