"""The files of a project at a commit, at a DVC experiment, or in the workspace."""

import hashlib
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.fs import GitFileSystem
from dvc.repo import Repo
from dvc.scm import resolve_rev

from carprice.base.errors import InputError

WORKSPACE = "workspace"


class Workspace:
    """The files as they lie in the project's folder."""

    name, commit = WORKSPACE, None
    remedy = "run `dvc repro`, or bring the last run back with `dvc checkout` or `dvc pull`"

    def __init__(self, project: Path) -> None:
        self.project = project

    def read(self, name: str) -> bytes | None:
        """A small file that git keeps, if it is there."""
        path = self.project / name
        return path.read_bytes() if path.is_file() else None

    def fetch(self, name: str, md5: str) -> Path:
        """A file or folder that a run read or wrote. `md5` is its hash in dvc.lock."""
        path = self.project / name
        if not (_has_hash(path, md5) or path.is_dir()):
            state = "is not from the run that dvc.lock records" if path.exists() else "is missing"
            raise InputError(f"{name} {state}; {self.remedy}")
        return path

    def changed(self, hashes: dict[str, str]) -> list[str]:
        """Those of a run's inputs that are here, and are not what the run read."""
        with Repo(str(self.project)) as repo:
            deps = {dep.def_path: dep for stage in repo.index.stages for dep in stage.deps}
            here = [name for name in hashes if name in deps and deps[name].exists]
            return [name for name in here if deps[name].get_hash().value != hashes[name]]


class Commit:
    """What DVC keeps of it is copied into `scratch`, from the cache or else from the remote."""

    def __init__(self, project: Path, name: str, scratch: Path) -> None:
        if not name:  # as from an unset variable, and DVC would take it for HEAD
            raise InputError("a run's name is empty; give a commit, branch, tag or experiment")
        self.project, self.name, self._scratch = project, name, scratch
        self.remedy = f"check out {name} and run `dvc repro`"
        with Repo(str(project)) as here:
            try:
                self.commit: str = resolve_rev(here.scm, name)
            except (DvcException, KeyError, ValueError, IndexError):
                raise InputError(_unknown(name, Path(here.scm.dir))) from None
            # The project may be a folder of a larger repository. The cache and the remote are
            # today's, since they may have moved or been added since that commit.
            folder = Path("/", Path(here.root_dir).relative_to(here.scm.root_dir)).as_posix()
            config = {key: here.config[key] for key in ("core", "cache", "remote")}
            files = GitFileSystem(scm=here.scm, rev=self.commit)
            self._repo = Repo(folder, files, scm=here.scm, config=config, uninitialized=True)

    def read(self, name: str) -> bytes | None:
        """A small file that git keeps, if it is there."""
        files = self._repo.fs
        path = files.join(self._repo.root_dir, name)
        return files.read_bytes(path) if files.isfile(path) else None

    def fetch(self, name: str, md5: str) -> Path:
        """A file or folder that a run read or wrote. `md5` is its hash in dvc.lock."""
        if _has_hash(same := self.project / name, md5):
            return same
        copy = self._scratch / self.commit / Path(name).name
        copy.parent.mkdir(exist_ok=True)
        try:
            if not copy.exists():
                self._repo.dvcfs.get(name, str(copy))
        except FileNotFoundError:
            raise InputError(
                f"{name} of {self.name} is in neither DVC's cache nor its remote; run "
                f"`dvc push` where that run was made, or {self.remedy}"
            ) from None
        return copy

    def changed(self, hashes: dict[str, str]) -> list[str]:
        """Those of a run's inputs under `dvc add` that are not what the run read."""
        pointers = {name: self.read(f"{name}.dvc") for name in hashes}
        return [
            name for name, text in pointers.items() if text and hashes[name].encode() not in text
        ]


Revision = Workspace | Commit


def _has_hash(path: Path, md5: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return found.hexdigest() == md5


def _unknown(name: str, git_folder: Path) -> str:
    if (git_folder / "shallow").exists():
        return (
            f"'{name}' is not in this shallow clone; fetch it, or all history with "
            "`git fetch --unshallow` (on GitHub Actions, set fetch-depth: 0)"
        )
    if name == "HEAD":
        return "there is no commit to compare with yet; commit a run with `git commit`"
    return (
        f"'{name}' is no commit, branch, tag or experiment here; see `git log` and "
        f"`dvc exp list --all-commits`, or give {WORKSPACE}"
    )
