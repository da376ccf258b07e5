"""`carprice init`: a complete git and DVC project for one table."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from carprice.app.project.params_file import BLANK, render
from carprice.app.project.recipes import CAR_TARGET, RECIPES, Spellings, draft
from carprice.app.project.template import SAMPLE, project_files, source
from carprice.app.project.tools import adopt_table, git, path_for
from carprice.app.terminal import say, show_progress
from carprice.base.errors import InputError, suggest
from carprice.base.params import DataParams
from carprice.base.writes import write_bytes
from carprice.files.read import read_file

STAND_IN_AUTHOR = ("-c", "user.name=carprice", "-c", "user.email=carprice@localhost")


def init(folder: Path, table: Path | None, target: str | None, spellings: Spellings) -> None:
    """Make and commit the project. Without a table, it uses the synthetic sample."""
    # Resolved, so that new/.. cannot hide a folder that is in use.
    project = folder.resolve()
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder; name a new one")
    is_sample = table is None
    if table is None:
        table, target = source(SAMPLE), target or CAR_TARGET
    try:
        show_progress(f"Reading {table.name}")
        raw = read_file(table)
        if not target:
            raise InputError(f"name the prices with --target; {suggest('price', raw.names)}")
        drafted = draft(RECIPES["default"], DataParams("", target, {}), raw, spellings)
    finally:
        show_progress("")

    with _all_or_nothing(project):
        for name, content in project_files().items():
            write_bytes(project / name, content)
        git(project, "init")
        place = path_for(project, table)
        write_bytes(project / "params.yaml", render(drafted.at(place), drafted.reasons, BLANK))
        adopt_table(project, table, place)
        asked = ("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        has_author = git(project, *asked, check=False)
        git(project, "add", "--all")
        # Experiments need a commit to start from.
        git(project, *(() if has_author else STAND_IN_AUTHOR), "commit", "-m", "Start the project")

    say(f"Made {folder}, with {'the synthetic sample' if is_sample else 'the table'} in {place}.")
    for note in raw.notes:
        say(note)
    say("", "Columns (overrule any in params.yaml):", *drafted.describe_columns())
    say("", *drafted.describe_rows(), "", "Next:", f"  cd {shlex.quote(str(folder))}")
    scripts = Path(sys.executable).parent
    if Path(shutil.which("python") or "").parent != scripts:
        say(f'  export PATH={shlex.quote(str(scripts))}:"$PATH"  # stages run the first python')
    say("  dvc repro")
    if not has_author:
        say("Before `dvc exp run` or a commit, set user.name and user.email with `git config`.")


@contextmanager
def _all_or_nothing(folder: Path) -> Iterator[None]:
    """For a folder that is new or empty."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for made in missing[-1:] or list(folder.iterdir()):
            if made.is_dir():
                shutil.rmtree(made)
            else:
                made.unlink(missing_ok=True)
        raise
