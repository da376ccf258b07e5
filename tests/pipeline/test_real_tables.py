"""Published figures, on public tables that are not shipped with the project."""

import json
import re
import shlex
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from dvc.utils.hydra import apply_overrides

from carprice.app.cli import main
from carprice.model import PriceModel
from projects import ROOT, Project, stages_run

SIENNA_ROW = 9208
HOMEWORK = "## The homework"


def experiment_scores(project):
    """Validation RMSE by the experiment's name."""
    revisions = re.findall(r"(\w+) refs/exps/\w+/\w+/(\S+)", project.run("git show-ref"))
    return {
        name: json.loads(project.run("git show", f"{revision}:metrics/val.json"))["rmse_log"]
        for revision, name in revisions
    }


def validation_score(project, command):
    """What this `dvc exp run --temp` would score, in a fraction of the time."""
    settings, words = (project / "params.yaml").read_bytes(), shlex.split(command)
    overrides = [word for option, word in pairwise(words) if option == "-S"]
    apply_overrides(project / "params.yaml", overrides)
    project.run_stages("clean", "tune_lambda")
    (project / "params.yaml").write_bytes(settings)
    return words[words.index("-n") + 1], project.metrics("val")["rmse_log"]


def test_the_course_walk_through_gives_the_reference_figures(real_data, tmp_path):
    project = Project.from_repository(tmp_path / "course")
    project.run("carprice use course --data", real_data / "cars_msrp.csv")
    page = (ROOT / "docs/course.md").read_text()
    climb = page.partition(HOMEWORK)[0]
    commands = re.findall(r"^dvc .*", climb.replace("\\\n", ""), re.MULTILINE)
    reference = {
        "numbers": 0.761653, "age": 0.517206, "one-hots": 0.456517, "ridge": 0.456517,
        "heavy": 0.457751, "top-10": 0.442238, "final": 0.442238,
    }  # fmt: skip
    alike = [command for command in commands if "--temp tune_lambda" in command][1:]
    spare = project.copy(tmp_path / "spare")
    scores = dict(validation_score(spare, command) for command in alike)
    ran = stages_run("".join(project.run(command) for command in commands if command not in alike))
    assert ran.count("evaluate_test") == 1
    assert project.metrics("test")["rmse_log"] == pytest.approx(0.437064, abs=1e-5)
    assert project.metrics("val")["lambda"] == "0.1"
    assert scores | experiment_scores(project) == pytest.approx(reference, abs=1e-5)
    assert all(f"{score:.6f}" in page for score in reference.values())

    project.run("carprice use course")
    project.run_stages("clean", "evaluate_test")
    assert project.metrics("val")["lambda"] == "0.001"
    assert project.metrics("test")["rmse_log"] == pytest.approx(0.451775, abs=1e-5)
    sienna = pd.read_csv(real_data / "cars_msrp.csv").iloc[SIENNA_ROW].to_dict()
    price = PriceModel.load(project / "models/model.json").predict(sienna)
    assert price == pytest.approx(34_983.43, abs=1)


def test_the_homework_gives_the_reference_figures(real_data, tmp_path):
    page = (ROOT / "docs/course.md").read_text().partition(HOMEWORK)[2]
    (tmp_path / "california_housing.csv").symlink_to(real_data / "california_housing.csv")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    # One turn of the loop goes through DVC, and all ten are run below without it.
    script, loops = re.subn("in 0 1 2 3 4 5 6 7 8 9;", "in 0;", script)
    assert loops == 1
    printed = Project(tmp_path).run("bash -e -c", script)
    project = Project(tmp_path / "homework")

    def curve(name):
        revision = project.run("git for-each-ref --format=%(objectname)", f"refs/exps/*/*/{name}")
        scores = json.loads(project.run("git show", f"{revision.strip()}:metrics/val.json"))
        return [point["rmse_log"] for point in scores["curve"]]

    project.set("tune.lambda_grid", [0])
    seeds = []
    for seed in range(10):
        project.set("split.seed", seed)
        project.run_stages("split", "tune_lambda")
        seeds.append(project.metrics("val")["rmse_log"])
    assert seeds[0] == experiment_scores(project)["seed-0"]
    found = [*curve("penalised"), *curve("free"), np.mean(seeds), np.std(seeds)]
    found.append(project.metrics("test")["rmse_log"])
    reference = [
        0.329533, 0.333789, 0.340606, 0.329533, 0.329533, 0.329534, 0.339809, 0.004171, 0.345317,
    ]  # fmt: skip
    assert found == pytest.approx(reference, abs=1e-5), printed
    assert all(f"{figure:.6f}" in page for figure in reference)


@pytest.mark.parametrize(
    ("name", "target", "rows", "median"),
    [
        ("cars_msrp.csv", "MSRP", 11_914, 29_995),
        ("cardekho_v3.csv", "selling_price", 8_128, 450_000),
        ("us_used_cars.csv", "price", 4_009, 31_000),
        ("uk_audi.csv", "price", 10_668, 20_200),
        ("quikr_car.csv", "Price", 857, 299_999),
        ("carsells_semicolon.csv", "Price", 4_003, 11_500),
        ("laptops.csv", "Final Price", 2_160, 1_031.945),
        ("ames_housing.txt", "SalePrice", 2_930, 160_000),
    ],
)
def test_a_real_table_goes_through_init_untouched(real_data, tmp_path, name, target, rows, median):
    assert main(["init", str(tmp_path), "--data", str(real_data / name), "--target", target]) == 0
    project = Project(tmp_path)
    project.run_stages("clean", "clean")
    summary = project.metrics("data")
    assert (summary["rows_kept"], summary["price_median"]) == (rows, median)
