"""Calling git and DVC, and putting a table in their care."""

import filecmp
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from carprice.base.errors import InputError
from carprice.base.writes import replacing

PIPELINE_FOLDER = "interim"


def git(project: Path, *args: str, check: bool = True) -> bool:
    """Whether git succeeded. With `check`, a failure is an error."""
    if not shutil.which("git"):
        raise InputError("git is not installed, and DVC needs it; install git")
    return _run(project, "git", ["git", *args], check)


def _run(project: Path, name: str, command: list[str], check: bool = True) -> bool:
    done = subprocess.run(
        command, cwd=project, capture_output=True, text=True, errors="replace", check=False
    )
    if check and done.returncode:
        raise InputError(f"{name} failed: {' '.join((done.stderr or done.stdout).split())}")
    return not done.returncode


def numbered(path: Path) -> Iterator[Path]:
    """cars.csv, cars-2.csv, cars-3.csv and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def adopt_table(project: Path, table: Path, path: str) -> None:
    """Copy it to `path` under DVC, where `--temp` runs find it. DVC needs params.yaml for that."""
    place = project / path
    is_new = not place.exists()
    if not is_new and git(project, "ls-files", "--error-unmatch", path, check=False):
        return
    try:
        if is_new:
            with replacing(place) as scratch:
                shutil.copyfile(table, scratch)
        _run(project, "dvc add", [sys.executable, "-m", "dvc", "add", path])
        # Experiments in a temporary folder see only the files that git knows.
        git(project, "add", f"{path}.dvc")
    except BaseException:
        for made in (place, Path(f"{place}.dvc")) if is_new else ():
            made.unlink(missing_ok=True)
        raise


def path_for(project: Path, table: Path) -> str:
    """A path in data/ that is safe in YAML, git and a shell, and that no other table has."""
    name = re.sub(r"[^\w.-]+", "_", table.name).strip("._-").removesuffix(".dvc") or "table"

    def is_free_or_same(place: Path) -> bool:
        if place.is_file():
            return filecmp.cmp(table, place, shallow=False)
        # A pointer alone stands for a table that has not been pulled.
        return place.name != PIPELINE_FOLDER and not Path(f"{place}.dvc").exists()

    return f"data/{next(filter(is_free_or_same, numbered(project / 'data' / name))).name}"
