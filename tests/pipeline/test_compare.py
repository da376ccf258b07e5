"""`carprice compare` and `carprice repeat` on real commits, experiments and clones."""

import json
import shutil
import statistics
import tarfile

import pytest

from carprice.app.cli import main
from carprice.app.comparing.wording import _plain
from projects import ROOT, Project, contents


@pytest.fixture
def compare(monkeypatch, capfd):
    """The exit status, and the JSON or else the text. It runs in this process."""

    def run(project, *words):
        monkeypatch.chdir(project.path)
        capfd.readouterr()
        status = main(["compare", "--fail-if-worse", *words])
        out, err = capfd.readouterr()
        return status, json.loads(out) if "--json" in words and out else out + err

    return run


def test_the_gate_on_the_workspace_commits_experiments_and_a_clone(project, compare, tmp_path):
    assert compare(project)[1].endswith("workspace gives the same prices as HEAD.\n")
    project.run("git tag shipped")
    project.set("tune.lambda_grid", [1e12])
    status, found = compare(project, "--json")
    assert (status, found["verdict"], found["change"]) == (2, "stale", None)
    assert found["differences"][0].startswith("tune.lambda_grid: ")

    project.run("dvc exp run tune_lambda -n halfway")
    status, said = compare(project, "HEAD", "halfway")
    assert (status, "stale, as its run stopped before train_final" in said) == (2, True)

    project.run("dvc exp run -n blunt")
    before = contents(project.path)
    status, found = compare(project, "--json")
    assert (status, found["verdict"], found["warnings"]) == (1, "worse", [])
    assert compare(project, "shipped", "blunt", "--json")[1]["change"] == found["change"]
    status, said = compare(project, "blunt", "shipped", "--markdown")
    assert (status, said.startswith("**Better: shipped is better than blunt")) == (0, True)
    assert main(["compare"]) == 0
    after = contents(project.path)
    assert {name for name in after if after[name] != before.get(name)} <= {".dvc/tmp/btime"}

    (project / "metrics/test.json").write_text("{}")
    assert "test scores of workspace are stale" in compare(project)[1]
    project.commit()
    project.run("dvc remote add --default shelf", tmp_path / "shelf")
    shutil.copytree(project / ".dvc/cache", tmp_path / "shelf")  # as if each run had been pushed
    project.commit()
    clone = Project(tmp_path / "clone")
    project.run("git clone --depth 1", project.path.as_uri(), clone.path)
    status, said = compare(clone, "HEAD~2", "HEAD")
    assert (status, "shallow clone" in said) == (2, True)
    clone.run("git fetch --unshallow")
    assert compare(clone, "HEAD~2", "HEAD", "--json")[1]["change"] == found["change"]
    assert "is missing; run `dvc repro`" in compare(clone)[1]
    shutil.rmtree(tmp_path / "shelf")
    status, said = compare(clone, "HEAD~2", "HEAD")
    assert (status, "neither DVC's cache nor its remote" in said) == (2, True)
    assert "no commit, branch, tag or experiment" in compare(clone, "nothing")[1]


def test_a_run_by_the_first_release(compare, tmp_path):
    with tarfile.open(ROOT / "tests/released/format_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path / "format_1")
    project.run("git init")
    project.commit()
    status, found = compare(project, "--json")
    assert (status, found["rows"]) == (0, project.metrics("test")["details"][0]["rows"])
    assert found["old"]["scores"]["rmse_log"] == project.metrics("test")["rmse_log"]


def test_seeds_repeat_the_run_and_leave_the_project_alone(trained):
    before = contents(trained.path)
    found = json.loads(trained.run("carprice repeat --json --seeds 1-2"))
    scores = {run["seed"]: run["rmse_log"] for run in found["runs"]}
    assert scores[2] == trained.metrics("val")["rmse_log"] != scores[1]
    assert found["mean"] == pytest.approx(statistics.mean(scores.values()), abs=1e-6)
    assert found["std"] == pytest.approx(abs(scores[1] - scores[2]) / 2, abs=1e-6)
    assert contents(trained.path) == before


def test_a_tables_text_stays_text_in_markdown():
    assert _plain("fuel_type: 3 -> 4") == "fuel_type: 3 -> 4"
    assert _plain("@all <b> [a](b) www.a.b") == "`@all` `<b>` `[a](b)` `www.a.b`"
    assert _plain("a`|b") == "`` a`\N{DIVIDES}b ``"
