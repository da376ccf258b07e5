"""Driving real git, DVC and carprice in scratch projects."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path

from dvc.utils.serialize import modify_yaml

from carprice.base.params import parse_params

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "data" / "sample_cars.csv"
STAGES = [
    "clean", "split", "featurize", "train_trees", "tune_lambda", "draft_final", "train_final",
    "evaluate_test",
]  # fmt: skip
ROOT_FILES = [
    ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore", "dvc.yaml",
    "params.yaml", "data/sample_cars.csv", "pyproject.toml", "requirements.txt", "Makefile",
    "LICENSE", "README*", ".dvc/plots/*",
]  # fmt: skip


def isolate(patch, home: Path) -> None:
    """This environment first on PATH, and nothing from the user's own git or DVC settings."""
    identity = home / "gitconfig"
    identity.write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    for name in [name for name in os.environ if name.startswith(("GIT_", "DVC_"))]:
        patch.delenv(name)
    patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name, value in {
        "GIT_CONFIG_GLOBAL": identity,
        "GIT_CONFIG_NOSYSTEM": 1,
        "DVC_GLOBAL_CONFIG_DIR": home / "dvc",
        "DVC_SITE_CACHE_DIR": home / "site",
        "DVC_NO_ANALYTICS": 1,
        "OMP_NUM_THREADS": 1,
        "COLUMNS": 100,
        "no_proxy": "127.0.0.1",
    }.items():
        patch.setenv(name, str(value))


def write_sample(path: Path, rows: int = 400, start: int = 0) -> Path:
    """A few rows of the synthetic sample."""
    header, *lines = SAMPLE.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(lines[start : start + rows]))
    return path


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


class Project:
    def __init__(self, path: Path, **variables: str) -> None:
        self.path, self.variables = path, variables

    @classmethod
    def from_repository(cls, path: Path) -> "Project":
        """The repository as a newcomer gets it, before any run."""
        for name in ("src", "stages"):
            shutil.copytree(ROOT / name, path / name)  # any bytecode saves a second of compiling
        for pattern in ROOT_FILES:
            for file in ROOT.glob(pattern):
                copy = path / file.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
        project = cls(path)
        project.run("git init")
        project.commit()
        return project

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def copy(self, path: Path) -> "Project":
        return Project(shutil.copytree(self.path, path), **self.variables)

    def run(self, command: str, *more: object, fails: bool = False) -> str:
        """Everything that the command printed."""
        words = [*shlex.split(command), *map(str, more)]
        done = subprocess.run(
            words,
            cwd=self.path,
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
            start_new_session=True,  # a test that kills the run must not kill pytest
        )
        assert bool(done.returncode) == fails, done.stdout
        return done.stdout

    def repro(self, *options: str) -> list[str]:
        """The stages that ran."""
        return stages_run(self.run("dvc repro", *options))

    def run_stages(self, first: str, last: str) -> None:
        """These and those between, in this process. Through DVC they would take seconds."""
        with chdir(self.path):
            params = parse_params(Path("params.yaml").read_bytes(), "params.yaml")
            for stage in STAGES[STAGES.index(first) : STAGES.index(last) + 1]:
                import_module(f"stages.{stage}").main(params)

    def commit(self) -> None:
        self.run("git add --all")
        self.run("git commit --allow-empty -m Save")

    def set(self, key: str, value: object) -> None:
        section, name = key.split(".")
        with modify_yaml(self / "params.yaml") as params:
            params[section][name] = value

    def metrics(self, name: str) -> dict:
        return json.loads((self / f"metrics/{name}.json").read_text())

    def draws_plots_offline(self) -> bool:
        """Whether `dvc plots show` fills the page that tests/web/test_plots.py tries out."""
        self.run("dvc plots show")
        return "function vegaEmbed" in (self / "dvc_plots/index.html").read_text("utf-8")

    def results(self) -> dict[str, bytes]:
        folders = ("data/interim", "metrics", "models", "reports")
        return {f"{f}/{name}": data for f in folders for name, data in contents(self / f).items()}


def stages_run(output: str) -> list[str]:
    return re.findall(r"Running stage '(\w+)'", output)


def append_comment(path: Path) -> None:
    path.write_text(path.read_text() + "# edited\n")
