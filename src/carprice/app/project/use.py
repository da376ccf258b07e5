"""`carprice use`: switch a project's recipe or table. Nothing changes until both fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from carprice.app.project.params_file import BLANK, changes, render
from carprice.app.project.recipes import Spellings, carry_over, draft, find_recipe, switch
from carprice.app.project.template import check_project
from carprice.app.project.tools import adopt_table, numbered, path_for
from carprice.app.terminal import say
from carprice.base.errors import InputError
from carprice.base.params import DataParams, Params, parse_params
from carprice.base.writes import write_bytes
from carprice.cells.text import clean_name
from carprice.files.read import read_file


def use(
    project: Path, name: str | None, table: Path | None, target: str | None, spellings: Spellings
) -> None:
    """Without a recipe's name the current settings stay, and without a table the current one."""
    if not (name or table or target):
        raise InputError("nothing to switch; name a recipe, give --data FILE, or both")
    check_project(project)
    path, recipe = project / "params.yaml", find_recipe(name) if name else None
    current = _current_params(path, is_needed=not (recipe and table))
    before = path.read_bytes() if path.exists() else b""
    method = recipe or current
    assert method
    old = current.data if current else DataParams("", "", {})
    source = table or project / old.path
    raw = read_file(source)
    has_old_target = clean_name(old.target) in raw.positions
    target = target or (old.target if has_old_target else method.data.target or old.target)
    if not target:
        raise InputError("name the column of prices with --target")

    decided = DataParams("", target, {})
    if current:
        decided = carry_over(
            current, raw, target, source.resolve() == (project / old.path).resolve()
        )
    is_drafted_anew = not decided.columns
    if recipe:
        decided = switch(decided, before, current or recipe, recipe)
    drafted = draft(method, decided, raw, spellings)

    place = path_for(project, table) if table else old.path
    after = render(drafted.at(place), drafted.reasons, before if current else BLANK, name or "")
    with _rewriting(path, before, after) as kept:
        if table:
            adopt_table(project, table, place)
    if before == after:
        say("params.yaml already says so, and is unchanged.")
        return
    changed = list(changes(current, drafted.at(place))) if current else []
    if is_drafted_anew:
        say("Columns:", *drafted.describe_columns())
        changed = [line for line in changed if not line.startswith("data.columns.")]
    say(f"Wrote params.yaml{':' if changed else '.'}", *(f"  {line}" for line in changed))
    if table:
        say(*raw.notes, *drafted.describe_rows())
    say((f"The previous one is {kept.name}. " if kept else "") + "Next: dvc repro")


def _current_params(path: Path, is_needed: bool) -> Params | None:
    try:
        return parse_params(path.read_bytes(), path.name)
    except (InputError, FileNotFoundError) as error:
        if not is_needed:
            return None
        cause = error if isinstance(error, InputError) else f"{path.name} is missing"
        raise InputError(
            f"{cause} (to start afresh: carprice use RECIPE --data FILE --target COLUMN)"
        ) from None


@contextmanager
def _rewriting(path: Path, before: bytes, after: bytes) -> Iterator[Path | None]:
    """Yields the kept copy of what the file held, and undoes it all if the block fails."""
    kept = None
    if before not in (b"", after):
        kept = next(p for p in numbered(path.with_suffix(".previous.yaml")) if not p.exists())
        write_bytes(kept, before)
    try:
        write_bytes(path, after)
        yield kept
    except BaseException:
        if kept:
            kept.replace(path)
        raise
