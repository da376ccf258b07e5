"""The daily loop: experiments, diffs, plots and mistakes."""

import json
import re
import sys

import pytest

from projects import ROOT, stages_run


def assert_reads_well(table: str) -> None:
    assert max(len(line.rstrip()) for line in table.splitlines()) <= 100, table


def test_temp_and_queued_experiments_compare_in_100_columns(project):
    hot = project.run("dvc exp run --temp -n tiny -S tune.lambda_grid=[1e-6]")
    assert stages_run(hot) == ["tune_lambda", "train_final", "evaluate_test"]

    # A queued run must use the library as it was queued, not the workspace's later one.
    project.run("dvc exp run --queue -n wide -S features.top_k=10")
    (project / "src/carprice/members/ridge/solver/solve.py").write_text(
        "raise SystemExit('wrong library')"
    )
    project.variables["PYTHONPATH"] = str(project / "src")  # as an editable install does
    project.run("dvc exp run --run-all")
    del project.variables["PYTHONPATH"]

    params, metrics = (project.run(f"dvc {kind} diff tiny wide") for kind in ("params", "metrics"))
    assert re.search(r"features.top_k +5 +10\b", params)
    assert re.search(r"metrics/test.json +rmse_log +0\.\d+ +0\.\d+", metrics)
    project.run("dvc exp apply tiny")
    shown = project.run("dvc metrics show")
    assert "1e-06" in shown
    for table in (params, metrics, shown):
        assert_reads_well(table)
    json.loads(project.run("dvc metrics show --json"), parse_constant=pytest.fail)


def test_the_documented_way_to_vary_a_column_beyond_ascii(project):
    table = project / "data/cars.csv"
    header, *lines = table.read_text().splitlines()
    rows = [f"{line},{1 + number % 4}" for number, line in enumerate(lines)]
    table.write_text("\n".join([f"{header},Größe", *rows]), "utf-8")
    before = (project / "params.yaml").read_bytes()
    page = (ROOT / "docs/experiments.md").read_text("utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    # One value and the first stage are enough to show that the setting arrives.
    script = script.replace("(2, 3)", "[3]").replace('"--temp"', '"--temp", "clean"')
    project.run(f"{sys.executable} -c", script)
    assert (project / "params.yaml").read_bytes() == before
    project.run("dvc exp apply size-3")
    assert project.metrics("data")["rows_kept"] == len(rows) / 2


def test_plots_are_drawn_once_each(project):
    drawn = json.loads(project.run("dvc plots show --json"))
    assert not drawn.get("errors")
    assert [len(views) for views in drawn["data"].values()] == [1] * 5
    project.run("dvc plots show")
    page = (project / "dvc_plots/index.html").read_text()
    assert all(name in page for name in ("log10_lambda", "log1p_price", "log_actual", "residual"))


def assert_one_message(output: str, message: str) -> None:
    (line,) = (line for line in output.splitlines() if line.startswith("error: "))
    assert message in line
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("+features.topk=1", "features.topk is not a key; did you mean 'top_k'?"),
        ("features.top_k=lots", "features.top_k is 'lots'"),
    ],
)
def test_a_bad_param_is_refused_by_name(project, setting, message):
    assert_one_message(project.run("dvc exp run -S", setting, fails=True), message)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: "\n".join(text.splitlines()[:4]), "needs at least 20"),
        (lambda text: text.replace("MSRP", "Cost"), "has no column 'msrp'"),
    ],
)
def test_a_bad_table_gets_one_message(project, spoil, message):
    table = project / "data/cars.csv"
    table.write_text(spoil(table.read_text()))
    assert_one_message(project.run("python -m stages.clean", fails=True), message)


def test_a_missing_table_is_named(project):
    project.set("data.path", "data/absent.csv")
    output = project.run("dvc repro", fails=True)
    assert "data/absent.csv" in output.strip().splitlines()[-1]
    assert "Traceback" not in output
