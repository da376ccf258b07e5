"""Calling git and DVC, and putting a table in their care."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from carprice.app.project.arrivals import Sources
from carprice.base.errors import InputError
from carprice.base.progress import progress
from carprice.base.writes import replacing, write_bytes
from carprice.files.folder import ORDER, order_text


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


def has_pointer(table: Path) -> bool:
    """Whether `dvc add` has taken it."""
    return Path(f"{table}.dvc").exists()


@contextmanager
def undoing(path: Path) -> Iterator[None]:
    """If the block fails, a file is as it was before, and a new file or folder is gone."""
    with TemporaryDirectory(prefix="carprice-") as scratch:
        is_new = not path.exists()
        kept = shutil.copyfile(path, Path(scratch, "kept")) if path.is_file() else None
        try:
            yield
        except BaseException:
            if kept:
                _copy(kept, path)
            elif is_new and path.is_dir():
                shutil.rmtree(path)
            elif is_new:
                path.unlink(missing_ok=True)
            raise


def adopt_table(project: Path, sources: Sources, path: str, is_folder: bool) -> None:
    """Copy it to `path` under DVC, where `--temp` runs find it. DVC needs params.yaml for that."""
    place = project / path
    if place.is_file() and git(project, "ls-files", "--error-unmatch", path, check=False):
        return
    progress(f"Putting {path} under DVC")
    with ExitStack() as changes:
        for changed in (Path(f"{place}.dvc"), *[place, place / ORDER] * is_folder):
            changes.enter_context(undoing(changed))
        for name, source in sources.items():
            copy = place / name if is_folder else place
            if not (copy.exists() and copy.samefile(source)):
                changes.enter_context(undoing(copy))
                _copy(source, copy)
        if is_folder:
            write_bytes(place / ORDER, order_text(sources))
        _run(project, "dvc add", [sys.executable, "-m", "dvc", "add", path])
        # Experiments in a temporary folder see only the files that git knows.
        git(project, "add", f"{path}.dvc")


def release(project: Path, path: str) -> None:
    """Remove a file that `adopt_table` once copied, and has now copied into a folder."""
    if Path(path).parent == Path("data") and has_pointer(project / path):
        git(project, "rm", "--cached", "--force", "--quiet", f"{path}.dvc", check=False)
        for name in (path, f"{path}.dvc"):
            (project / name).unlink()


def _copy(source: Path, place: Path) -> None:
    with replacing(place) as scratch:
        shutil.copyfile(source, scratch)
