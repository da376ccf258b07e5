"""The files that a project gets from carprice, and whether a project has the current ones."""

import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from carprice.base.errors import InputError

PACKAGE = Path(__file__).resolve().parents[2]
TEMPLATE = PACKAGE / "app" / "template"
SAMPLE = "data/sample_cars.csv"
DOT_FILES = [".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore"]
FOLDERS = {"stages": "*.py", ".dvc/plots": "[a-z]*"}
FINGERPRINTS = "data/interim/library"
LIBRARY_STAGES = Path(__file__).with_name("library_stages.yaml")
# In the repository's dvc.yaml: a stage's name, its first deps, and then its library folders.
_STAGE = re.compile(r"(?m)^(  (\w+):\n(?: {4}.*\n)+?)((?: +- \$\{library\}/\w+\n)+)")


def source(name: str) -> Path:
    """A file of the repository, which lies two levels up in an editable install.

    A wheel holds it with underscores for dots (see pyproject.toml), so that git and DVC ignore it.
    """
    packed = TEMPLATE / re.sub(r"\.(?!csv)", "_", name)
    return packed if TEMPLATE.is_dir() else PACKAGE.parents[1] / name


def project_files() -> dict[str, bytes]:
    """Everything but params.yaml and the table, by name in the project."""
    files = {name: source(name).read_bytes() for name in DOT_FILES}
    files |= {name: path.read_bytes() for name, path in _folder_files().items()}
    first = LIBRARY_STAGES.read_text().replace("VERSION", pipeline_version())
    # DVC reads and writes its whole lock file after each stage, so one dep stands for all folders.
    text = _STAGE.sub(r"\1      - ${library}/\2\n", source("dvc.yaml").read_text("utf-8"))
    text = text.replace("library: src/carprice", f"library: {FINGERPRINTS}")
    return files | {"dvc.yaml": text.replace("\nstages:\n", f"\n{first}\n").encode()}


def library_folders() -> dict[str, list[str]]:
    """By stage, the library folders that it imports."""
    stages = _STAGE.findall(source("dvc.yaml").read_text("utf-8"))
    return {name: re.findall(r"/(\w+)", deps) for _, name, deps in stages}


def _folder_files() -> dict[str, Path]:
    return {
        f"{folder}/{path.name}": path
        for folder, pattern in FOLDERS.items()
        for path in sorted(source(folder).glob(pattern))
    }


def with_offline_plots(config: bytes) -> bytes:
    """A project's .dvc/config with our page for `dvc plots`, unless it names one already."""
    if re.search(rb"(?m)^\s*html_template\s*=", config):
        return config
    header = rb"(?m)^[ \t]*\[plots\].*"
    if not re.search(header, config):
        config = config.rstrip() + b"\n[plots]\n"
    return re.sub(header, rb"\g<0>\n    html_template = plots/offline.html", config)


def fingerprint(files: Iterable[Path]) -> str:
    """A hash of the files' contents."""
    return sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()


def pipeline_version() -> str:
    """The version of the installed dvc.yaml, stages and plots, which changes whenever they do."""
    return fingerprint([source("dvc.yaml"), LIBRARY_STAGES, *_folder_files().values()])[:12]


def project_version(project: Path) -> str | None:
    """The version that `init` or `upgrade` wrote into dvc.yaml. The repository's own has none."""
    if not (project / "dvc.yaml").is_file():
        raise InputError("there is no dvc.yaml here; go to your project, or run `carprice init`")
    found = re.search(rb"\.pipeline_files\s+([0-9a-f]{12})", (project / "dvc.yaml").read_bytes())
    return found[1].decode() if found else None


def check_project(project: Path) -> None:
    """Refuse a folder that is no project, or whose pipeline does not fit this library."""
    if project_version(project) not in (None, pipeline_version()):
        raise InputError("this project is from another version of carprice; run `carprice upgrade`")
