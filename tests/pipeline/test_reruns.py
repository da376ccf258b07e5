"""An edit reruns exactly the stages it touches, and a rerun gives the same bytes."""

import hashlib

import numpy as np
import pandas as pd

from carprice.data.store import load_table
from carprice.estimators import PriceRegressor
from carprice.model import PriceModel
from projects import STAGES, Project, append_comment, write_sample

# The stage kills itself and DVC, at the moment when it would rename its first output into place.
KILLER = """
import os, signal, sys
if sys.orig_argv[-1] == "stages." + os.environ["KILLED_STAGE"]:
    os.replace = lambda *paths: os.killpg(0, signal.SIGKILL)
"""


def test_param_edits_rerun_only_their_stages_and_undoing_one_reruns_none(project):
    before, settings = project.results(), (project / "params.yaml").read_bytes()
    project.set("tune.lambda_grid", [3, 30])
    assert project.repro() == ["tune_lambda", "train_final", "evaluate_test"]
    project.set("features.top_k", 10)
    assert project.repro() == STAGES[2:]
    (project / "params.yaml").write_bytes(settings)
    assert project.repro() == []  # the run cache has them all
    assert project.results() == before


def test_only_code_that_a_stage_imports_reruns_it(project):
    assert list(project.path.glob("src/carprice/*/__pycache__"))
    (project / "src/carprice/members/ridge/__pycache__/other.pyc").write_bytes(b"new")
    append_comment(project / "src/carprice/app/cli.py")
    append_comment(project / "src/carprice/estimators/regressor.py")
    assert project.repro() == []
    append_comment(project / "src/carprice/members/ridge/solver/solve.py")
    assert project.repro() == STAGES[2:]


def test_a_clone_with_windows_line_ends_is_up_to_date(trained, tmp_path):
    trained.run("git clone --config core.autocrlf=true .", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.run("dvc cache dir --local", trained / ".dvc/cache")
    clone.run("dvc checkout")
    assert "up to date" in clone.run("dvc status")


def test_default_recipe_repeats_itself_ignores_test_prices_and_matches_the_estimator(tmp_path):
    table = write_sample(tmp_path / "cars.csv", 300)
    Project(tmp_path).run("carprice init project --target MSRP --data", table)
    project = Project(tmp_path / "project")
    project.set("trees.max_rounds", 20)
    project.repro()
    first = project.results()
    project.variables["OMP_NUM_THREADS"] = "2"
    assert project.repro("--force") == ["environment", "library", *STAGES]
    assert project.results() == first
    del project.variables["OMP_NUM_THREADS"]

    frame = pd.read_csv(table)
    train, val, test = (
        frame.iloc[load_table(project / f"data/interim/{part}.arrow").row_numbers - 2]
        for part in ("train", "val", "test")
    )
    model = PriceModel.load(project / "models/model.json")
    fitted = PriceRegressor(columns=model.schema.kinds, max_rounds=20).fit(
        train.drop(columns="MSRP"), train.MSRP, val.drop(columns="MSRP"), val.MSRP
    )
    np.testing.assert_allclose(
        fitted.predict(test), model.predict(test), rtol=1e-9, equal_nan=False
    )

    frame.loc[test.index, "MSRP"] *= 3
    frame.to_csv(project / "data/cars.csv", index=False)
    assert project.repro() == ["clean", "split", "evaluate_test"]
    assert (project / "models/model.json").read_bytes() == first["models/model.json"]
    assert (project / "metrics/test.json").read_bytes() != first["metrics/test.json"]


def test_a_run_killed_in_any_stage_loses_nothing(project, tmp_path):
    model, table = project / "models/model.json", project / "data/cars.csv"
    good_model, good_table = model.read_bytes(), table.read_bytes()
    (details,) = project.metrics("test")["details"]
    assert details["model_sha256"] == hashlib.sha256(good_model).hexdigest()
    project.set("data.filters", {"msrp": {"min": 5000}})
    unbroken = project.copy(tmp_path / "unbroken")
    unbroken.repro()

    (tmp_path / "sitecustomize.py").write_text(KILLER)
    for stage in STAGES:
        doomed = Project(project.path, PYTHONPATH=str(tmp_path), KILLED_STAGE=stage)
        assert doomed.run("dvc repro", fails=True).split()[-1] == f"stages.{stage}"
        if stage == "train_final":
            assert not model.exists()
            project.run("dvc checkout models/model.json")
            assert model.read_bytes() == good_model
    assert project.repro() == ["evaluate_test"]
    assert table.read_bytes() == good_table
    assert project.results() == unbroken.results()
