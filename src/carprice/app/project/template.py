"""The files that a new project gets, and the stage that ties it to the installed library.

That stage runs this module on every `dvc repro`. It writes one fingerprint for each library folder,
and the other stages depend on those, so an upgrade reruns exactly the stages that it touched.
"""

import sys
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
TEMPLATE = PACKAGE / "app" / "template"
SAMPLE = "data/sample_cars.csv"
# Names in the repository and in a wheel (see pyproject.toml), where git and DVC must not see them.
WHEEL_NAMES = {
    "dvc.yaml": "pipeline.yaml",
    ".dvc/config": "dvc_config",
    ".dvc/.gitignore": "dvc_gitignore",
    ".dvcignore": "dvcignore",
    ".gitattributes": "gitattributes",
    ".gitignore": "gitignore",
    "stages": "stages",
    SAMPLE: "sample_cars.csv",
}
FINGERPRINTS = "data/interim/library"
LIBRARY_STAGE = """
stages:
  library:
    desc: Fingerprint the installed carprice, so that an upgrade reruns the stages it touched.
    cmd: python -m carprice.app.project.pipeline_files {version}
    always_changed: true
    outs:
      - ${{library}}

"""


def source(name: str) -> Path:
    """In an editable install there is no template folder, and the repository is two levels up."""
    return TEMPLATE / WHEEL_NAMES[name] if TEMPLATE.is_dir() else PACKAGE.parents[1] / name


def project_files() -> dict[str, bytes]:
    copied = [name for name in WHEEL_NAMES if name not in ("stages", SAMPLE)]
    files = {name: source(name).read_bytes() for name in copied}
    files |= {f"stages/{path.name}": path.read_bytes() for path in source("stages").glob("*.py")}
    pipeline = (
        files["dvc.yaml"].decode().replace("library: src/carprice", f"library: {FINGERPRINTS}")
    )
    stage = LIBRARY_STAGE.format(version=_pipeline_version())
    return files | {"dvc.yaml": pipeline.replace("\nstages:\n", stage).encode()}


def _pipeline_version() -> str:
    return _fingerprint([source("dvc.yaml"), *sorted(source("stages").glob("*.py"))])[:12]


def _fingerprint(files: Iterable[Path]) -> str:
    return sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()


def write_fingerprints(project_version: str) -> None:
    Path(FINGERPRINTS).mkdir(parents=True, exist_ok=True)
    for folder in (marker.parent for marker in PACKAGE.glob("*/__init__.py")):
        if folder.name != "app":
            Path(FINGERPRINTS, folder.name).write_text(_fingerprint(sorted(folder.rglob("*.py"))))
    if project_version != _pipeline_version():
        print(
            "This project's dvc.yaml and stages/ come from another version of carprice. "
            "To update them, run `carprice init NEW_DIR` and copy both from there."
        )


if __name__ == "__main__":
    write_fingerprints(sys.argv[1])
