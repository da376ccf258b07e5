"""A project made by version 0.1.0, and upgrades of the packages under a project."""

import importlib.util
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from carprice import __version__
from projects import ROOT, STAGES, Project, append_comment, contents

REMEDY = "run `carprice upgrade`"


@pytest.fixture
def released(carprice, tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/format_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path / "format_1")
    project.run("git init")
    project.commit()
    monkeypatch.chdir(project.path)
    return project


def test_an_old_project_prices_cars_and_says_to_upgrade(carprice, released):
    assert "Price: " in carprice("predict", "year=2018").out
    for words in (["use", "default"], ["report"], ["fetch"]):
        assert REMEDY in carprice(*words, fails=True).err
    for command in ("dvc repro", "python -m stages.clean"):
        said = released.run(command, fails=True)
        assert REMEDY in said
        assert "Traceback" not in said


def test_upgrade_loses_nothing_and_a_fresh_run_is_up_to_date(carprice, released):
    for name in ("stages/clean.py", "dvc.yaml", "params.yaml", ".gitignore", ".dvc/config"):
        append_comment(released / name)
    params = (released / "params.yaml").read_text()
    (released / "params.yaml").write_text(params.replace("  tolerance:", "  #"))
    (released / "data/interim").mkdir()
    (released / "data/interim/train.table").touch()
    before = contents(released.path)

    said = carprice("upgrade").out
    for name in ("stages/clean.py", "dvc.yaml", "params.yaml"):
        assert f"before_upgrade/{name}.old" in said
        assert (released / f"before_upgrade/{name}.old").read_bytes() == before[name]
    after = contents(released.path)
    for name in ("params.yaml", ".gitignore", ".dvc/config"):
        assert set(before[name].splitlines()) <= set(after[name].splitlines())
    assert b"  tolerance: 1.0e-06  # the largest" in after["params.yaml"]
    assert "before_upgrade" not in released.run("git status --short")

    append_comment(released / "stages/clean.py")
    before = contents(released.path)
    assert "Nothing to update" in carprice("upgrade").out
    assert contents(released.path) == before

    assert released.repro() == ["environment", "library", *STAGES]
    released.run("dvc status -q")
    assert not list(released.path.rglob("*.table"))
    assert released.draws_plots_offline()
    for _ in range(2):  # the second replaces the first
        carprice("report")


@pytest.mark.parametrize(("recipe", "rule"), [("course", "keep"), ("default", "auto")])
def test_an_upgraded_course_project_still_removes_no_row(carprice, released, recipe, rule):
    path = released / "params.yaml"
    path.write_text(f"# Last recipe used: {recipe}\n{path.read_text()}")
    carprice("upgrade")
    assert f"  placeholders: {rule}" in path.read_text()


def test_another_lightgbm_or_environment_is_noticed(carprice, tmp_path):
    carprice("init", "cars")
    packages = tmp_path / "packages"
    (packages / "lightgbm").mkdir(parents=True)
    (packages / "lightgbm/__init__.py").touch()
    real = Path(importlib.util.find_spec("lightgbm").origin)
    version = Path(shutil.copy(real.with_name("VERSION.txt"), packages / "lightgbm"))
    project = Project(tmp_path / "cars", PYTHONPATH=f"{packages}{os.pathsep}{ROOT / 'src'}")
    project.repro("library")
    before = contents(project / "data/interim/library")
    version.write_text("99.0.0")
    assert project.repro("library") == ["library"]
    after = contents(project / "data/interim/library")
    assert {stage for stage in after if after[stage] == before[stage]} == {"clean", "split"}

    (project / "data/interim/installed/prefix").write_text("another")
    assert REMEDY in project.run("python -m stages.clean", fails=True)
    shutil.rmtree(packages)
    project.run("carprice upgrade")
    assert project.repro("library") == []  # DVC restores the first run's fingerprints
    assert contents(project / "data/interim/library") == before


def test_upgrade_leaves_other_folders_alone(carprice, tmp_path, monkeypatch):
    assert "no dvc.yaml" in carprice("upgrade", fails=True).err
    repository = Project.from_repository(tmp_path / "repository")
    monkeypatch.chdir(repository.path)
    before = contents(repository.path)
    assert "not made by `carprice init`" in carprice("upgrade", fails=True).err
    assert contents(repository.path) == before


def test_the_version_is_the_changelogs_newest(carprice, capfd):
    with pytest.raises(SystemExit):
        carprice("--version")
    assert capfd.readouterr().out == f"carprice {__version__}\n"
    assert (ROOT / "CHANGELOG.md").read_text().startswith(f"# Changelog\n\n## {__version__}\n")
