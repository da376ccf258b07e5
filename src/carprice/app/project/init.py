"""`carprice init`: a complete git and DVC project for one table."""

import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from carprice.app.project.arrivals import gather, is_folder, path_for, read_files
from carprice.app.project.draft import Spellings, draft
from carprice.app.project.params_file import BLANK, render
from carprice.app.project.recipes import CAR_TARGET, RECIPES
from carprice.app.project.template import SAMPLE, project_files, source
from carprice.app.project.tools import adopt_table, git
from carprice.app.terminal import say
from carprice.base.errors import InputError, suggest
from carprice.base.params import DataParams
from carprice.base.writes import write_bytes
from carprice.cells.text import clean_name
from carprice.data.joining.join import join_files

STAND_IN_AUTHOR = ("-c", "user.name=carprice", "-c", "user.email=carprice@localhost")


def init(
    folder: Path,
    paths: Sequence[Path],
    target: str | None,
    renamed: dict[str, str],
    spellings: Spellings,
) -> None:
    """Make and commit the project. Without a table, it uses the synthetic sample."""
    # Resolved, so that new/.. cannot hide a folder that is in use.
    project = folder.resolve()
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder; name a new one")
    if is_sample := not paths:
        paths, target = [source(SAMPLE)], target or CAR_TARGET
    sources, notes = gather(paths)
    data = DataParams("", target or "", {}, renamed=renamed)
    joined = join_files(read_files(sources), data)
    raw, called = joined.raw, joined.renamed.get(clean_name(data.target), data.target)
    data = replace(data, target=called, renamed=joined.renamed)
    if not target:
        raise InputError(f"name the prices with --target; {suggest('price', raw.names)}")
    drafted = draft(RECIPES["default"], data, raw, spellings)

    with _all_or_nothing(project):
        for name, content in project_files().items():
            write_bytes(project / name, content)
        git(project, "init")
        place = path_for(project, sources, paths)
        write_bytes(project / "params.yaml", render(drafted.at(place), drafted.reasons, BLANK))
        adopt_table(project, sources, place, is_folder(paths))
        asked = ("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        has_author = git(project, *asked, check=False)
        git(project, "add", "--all")
        # Experiments need a commit to start from.
        git(project, *(() if has_author else STAND_IN_AUTHOR), "commit", "-m", "Start the project")

    say(f"Made {folder}, with {'the synthetic sample' if is_sample else 'the table'} in {place}.")
    for note in (*notes, *raw.notes, *joined.describe()):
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
