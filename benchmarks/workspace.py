"""Scratch projects and synthetic tables for the benchmarks."""

import shutil
import sys
from pathlib import Path

import yaml

from benchmarks.measure import Cost, run, typical

ROOT = Path(__file__).resolve().parent.parent
PROJECT_FILES = (".dvcignore", ".gitignore", "dvc.yaml", "params.yaml", "data/sample_cars.csv")
FULL_RUN = ("dvc", "repro", "--force", "--no-run-cache")


def synthetic_table(scratch: Path, rows: int) -> Path:
    path = scratch / f"synthetic_{rows}.csv"
    if not path.exists():
        arguments = ["--rows", str(rows), "--output", path]
        run([sys.executable, "-m", "benchmarks.synthetic", *arguments], ROOT)
    return path


def project(scratch: Path, recipe: str, table: Path) -> Path:
    """A copy of this repository's pipeline, set to a recipe and a table."""
    folder = scratch / f"{recipe}_{table.stem}"
    if not folder.exists():
        for name in ("src", "stages"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / "data").mkdir()
        for name in PROJECT_FILES:
            shutil.copy(ROOT / name, folder / name)
        _start_dvc(folder)
        run(["carprice", "use", recipe, "--data", table], folder)
    return folder


def trained(scratch: Path, recipe: str, table: Path) -> Path:
    folder = project(scratch, recipe, table)
    run(["dvc", "repro"], folder)
    return folder


def baseline(scratch: Path, table: Path) -> Path:
    """The course recipe on pandas and scikit-learn."""
    folder = scratch / f"baseline_{table.stem}"
    shutil.copytree(ROOT / "benchmarks/baseline", folder)
    (folder / "pipeline.yaml").rename(folder / "dvc.yaml")
    shutil.copy(table, folder / "cars.csv")
    _start_dvc(folder)
    return folder


def full_runs(*folders: Path, repeats: int = 1) -> list[Cost]:
    """The projects take turns, so that a slow spell of the machine falls on them all."""
    rounds = [[run(FULL_RUN, folder) for folder in folders] for _ in range(repeats)]
    return [typical(costs) for costs in zip(*rounds, strict=True)]


def with_param(folder: Path, key: str, value: object) -> Path:
    """A copy of a project, with one param changed."""
    copy = shutil.copytree(folder, folder.with_name(f"{folder.name}_{key}"))
    set_param(copy, key, value)
    return copy


def set_param(folder: Path, key: str, value: object) -> None:
    path = folder / "params.yaml"
    section = params = yaml.safe_load(path.read_text())
    *parents, name = key.split(".")
    for parent in parents:
        section = section[parent]
    section[name] = value
    path.write_text(yaml.safe_dump(params, sort_keys=False))


def _start_dvc(folder: Path) -> None:
    run(["git", "init", "--quiet"], folder)
    run(["dvc", "init", "--quiet"], folder)
    shutil.copy(ROOT / ".dvc/config", folder / ".dvc/config")
