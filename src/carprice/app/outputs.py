"""What an `--output` may replace: an earlier output of the same command, and nothing else."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from carprice.base.errors import InputError


def check_output(output: Path, endings: Collection[str], is_own: Callable[[Path], bool]) -> None:
    """Refuse a name without one of the `endings`, and a file that is not ours to replace.

    `is_own` recognises a file that this command wrote.
    """
    if output.suffix.lower() not in endings:
        raise InputError(f"--output is {output}; end its name in one of {', '.join(endings)}")
    place = Path(os.path.realpath(output))  # unlike Path.resolve, this takes a loop of links
    if _is_tracked(place) or _is_tracked(output.absolute()):
        raise InputError(f"--output would overwrite {output}, which DVC tracks; choose another")
    if place.exists() and not (place.is_file() and (not place.stat().st_size or is_own(place))):
        raise InputError(
            f"--output would overwrite {output}, which this command did not write; "
            "choose another name, or delete that file first"
        )


def _is_tracked(file: Path) -> bool:
    """Whether it or a folder around it has a DVC pointer, or a project above it names it."""
    # DVC removes a stage's output before it runs, so a user's own stage may write that one.
    lists = ["params.yaml", "dvc.lock"] if file.exists() else ["params.yaml"]
    return any(Path(f"{path}.dvc").is_file() for path in (file, *file.parents)) or any(
        f"path: {file.relative_to(folder).as_posix()}\n" in listing.read_text(errors="replace")
        for folder in file.parents
        for listing in filter(Path.is_file, map(folder.joinpath, lists))
    )
