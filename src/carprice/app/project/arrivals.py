"""The files that a user hands in, and the names that they get in the project."""

import filecmp
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from carprice.base.errors import InputError, some_of
from carprice.base.progress import progress
from carprice.files.folder import list_folder
from carprice.files.raw import RawTable
from carprice.files.read import read_file

PIPELINE_FOLDER, TABLE_FOLDER = "interim", "table"

# Where each file of a table lies, by its name in the project, oldest first.
Sources = dict[str, Path]


def numbered(path: Path) -> Iterator[Path]:
    """cars.csv, cars-2.csv, cars-3.csv and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def unused(path: Path) -> Path:
    """This path, or else the first numbered one where nothing lies."""
    return next(each for each in numbered(path) if not each.exists())


def safe_name(name: str) -> str:
    """A file's name that is safe in YAML, git and a shell."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-").removesuffix(".dvc") or TABLE_FOLDER


def arriving(paths: Sequence[Path], notes: list[str]) -> Iterator[tuple[str, Path]]:
    """These files and the tables in these folders, each with a safe name that may be taken."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path, or run `dvc pull`")
        tables, others = list_folder(path) if path.is_dir() else ({path.name: path}, [])
        notes += [f"Left out of {path}, as no tables: {some_of(others)}."] * bool(others)
        yield from ((safe_name(name), file) for name, file in tables.items())


def copy_among(sources: Mapping[str, Path], file: Path) -> str | None:
    """The name of the one that has the same bytes as `file`, if any."""
    return next((n for n, known in sources.items() if filecmp.cmp(file, known, False)), None)


def free_name(sources: Mapping[str, Path], name: str) -> str:
    """With a number if it is taken, also on a disk that ignores case."""
    taken = set(map(str.casefold, sources))
    return next(p.name for p in numbered(Path(name)) if p.name.casefold() not in taken)


def gather(paths: Sequence[Path]) -> tuple[Sources, list[str]]:
    """The files of a new table, each once, and notes for the user."""
    sources: Sources = {}
    notes: list[str] = []
    for name, file in arriving(paths, notes):
        if same := copy_among(sources, file):
            notes.append(f"Left out {file}, which is a copy of {same}.")
        else:
            sources[free_name(sources, name)] = file
    if len(sources) > 1:
        notes.append(f"{len(sources)} files are one table, oldest first: {some_of([*sources])}.")
    return sources, notes


def read_files(sources: Mapping[str, Path]) -> dict[str, RawTable]:
    """Each file as it was saved."""
    files = {}
    for name, file in sources.items():
        progress(f"Reading {name}")
        files[name] = read_file(file)
    return files


def is_folder(given: Sequence[Path]) -> bool:
    """Whether the project keeps these paths' tables in a folder. Only one file stays a file."""
    return len(given) != 1 or given[0].is_dir()


def path_for(project: Path, sources: Sources, given: Sequence[Path] = ()) -> str:
    """A path in data/ that no other table has, for the files that came from the paths `given`."""
    is_file = not is_folder(given)
    name = safe_name(given[0].absolute().name) if len(given) == 1 else TABLE_FOLDER

    def is_free_or_same(place: Path) -> bool:
        if place.name == PIPELINE_FOLDER:
            return False
        if not place.exists():  # a pointer alone stands for a table that has not been pulled
            return not Path(f"{place}.dvc").exists()
        if place.is_file() != is_file or not (is_file or Path(f"{place}.dvc").exists()):
            return False
        held = {name: place} if is_file else list_folder(place)[0]
        pairs = zip(held.values(), sources.values(), strict=False)
        return list(held) == list(sources) and all(filecmp.cmp(*pair, False) for pair in pairs)

    return f"data/{next(filter(is_free_or_same, numbered(project / 'data' / name))).name}"
