"""The two stages that tie a project to what is installed. Projects name this module in dvc.yaml,
whichever version made them, so it must keep its name.

`environment` links to the installed packages. `library` depends on them through those links, and
fingerprints the code that each stage imports, so an upgrade reruns only the stages that it touched.
"""

import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from carprice.app.project.template import (
    FINGERPRINTS,
    PACKAGE,
    check_project,
    fingerprint,
    library_folders,
)
from carprice.base.errors import InputError

INSTALLED = Path("data/interim/installed")
# The file that holds each package's version, and the lowest library folder that imports it.
VERSION_FILES = {"numpy": "version.py", "scipy": "version.py", "lightgbm": "VERSION.txt"}
USED_BY = {"base": ["numpy"], "features": ["scipy"], "members": ["lightgbm"]}


def link_installed(project: Path) -> None:
    """Point the project at this environment. DVC records what the links hold, not their paths."""
    folder = project / INSTALLED
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # The whole folder, because DVC fails on a link to a file that an upgrade has removed.
    (folder / "carprice").symlink_to(PACKAGE, target_is_directory=True)
    for name, file in VERSION_FILES.items():
        if (spec := find_spec(name)) and spec.origin:
            (folder / name).symlink_to(Path(spec.origin).with_name(file))
    (folder / "prefix").write_bytes(bytes(Path(sys.prefix).resolve()))
    (folder / "linked").write_text("The output of the stage `environment`.\n")


def write_fingerprints() -> None:
    """One for each stage: its library folders, and the versions of the packages that they use."""
    Path(FINGERPRINTS).mkdir(parents=True, exist_ok=True)
    for stage, folders in library_folders().items():
        Path(FINGERPRINTS, stage).write_text(" ".join(map(_folder_fingerprint, folders)))


@cache
def _folder_fingerprint(name: str) -> str:
    files = [
        path for kind in ("py", "json", "toml") for path in (PACKAGE / name).rglob(f"*.{kind}")
    ]
    return fingerprint([*sorted(files), *(INSTALLED / used for used in USED_BY.get(name, []))])


if __name__ == "__main__":
    try:
        check_project(Path())
        link_installed(Path())
        if sys.argv[1:]:
            write_fingerprints()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
