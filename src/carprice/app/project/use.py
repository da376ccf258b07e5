"""`carprice use`: switch a project's recipe or table. Nothing changes until both fit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from carprice.app.project import growth
from carprice.app.project.arrivals import gather, is_folder, path_for, read_files, unused
from carprice.app.project.carry import carry_over, describe_changes, renames_between
from carprice.app.project.draft import Spellings, draft
from carprice.app.project.params_file import BLANK, changes, render
from carprice.app.project.recipes import find_recipe, fitted_to, switch
from carprice.app.project.template import check_project
from carprice.app.project.tools import adopt_table, undoing
from carprice.app.terminal import say
from carprice.audit.rows import audit_rows
from carprice.base.errors import InputError
from carprice.base.params import DataParams, Params, parse_params
from carprice.base.writes import write_bytes
from carprice.cells.text import name_key
from carprice.data.clean import clean
from carprice.data.joining.join import Files, Joined, join_files, read_table
from carprice.files.raw import RawTable


def use(
    project: Path,
    name: str | None,
    paths: Sequence[Path],
    target: str | None,
    renamed: dict[str, str],
    spellings: Spellings,
) -> None:
    """Write params.yaml for the recipe `name` and the table at `paths`, and print what changed.

    Without a name the current settings stay, and without `paths` the current table.
    """
    if not (name or paths or target):
        raise InputError("nothing to switch; name a recipe, give --data FILE, or both")
    check_project(project)
    path, recipe = project / "params.yaml", find_recipe(name) if name else None
    current = _current_params(path, is_needed=not (recipe and paths))
    before = path.read_bytes() if path.exists() else b""
    method = recipe or current
    assert method
    old = current.data if current else DataParams("", "", {})
    sources, notes = gather(paths)
    previous = None
    if paths:
        with suppress(InputError):  # it may be broken, or not pulled
            previous = read_table(project / old.path, old) if current else None
        given = replace(old, target=target or old.target, renamed=old.renamed | renamed)
        joined = _join_like(previous, read_files(sources), given, target)
        raw, renamed = joined.raw, joined.renamed
        notes += [*raw.notes, *joined.describe()]
    else:
        raw = previous = read_table(project / old.path, old)
        renamed = old.renamed
    has_old_target = name_key(old.target) in map(name_key, raw.names)
    target = target or (old.target if has_old_target else method.data.target or old.target)
    if not target:
        raise InputError("name the column of prices with --target")

    decided = carry_over(old, previous, raw, target) if current else DataParams("", target, {})
    is_drafted_anew, method = not decided.columns, fitted_to(method, raw)
    in_use = {new: was for new, was in renamed.items() if was in raw.positions}
    decided = replace(decided, renamed=in_use)
    if recipe:
        decided = switch(decided, before, current or recipe, method)
    drafted = draft(method, decided, raw, spellings)
    params = drafted.at(path_for(project, sources, paths) if paths else old.path)
    if paths and previous and not is_drafted_anew:
        notes += describe_changes(previous, raw)
        with suppress(InputError):
            tables = clean(previous, old, audit_rows).table, drafted.cleaned.table
            params = replace(params, split=growth.keeping_sides(params.split, *tables))
            notes += growth.describe_history(params, *tables)

    after = render(params, drafted.reasons, before if current else BLANK, name or "")
    with _rewriting(path, before, after) as kept:
        if paths:
            adopt_table(project, sources, params.data.path, is_folder(paths))
    if before == after:
        say("params.yaml already says so, and is unchanged.")
        return
    changed = list(changes(current, params)) if current else []
    if is_drafted_anew:
        say("Columns:", *drafted.describe_columns())
        changed = [line for line in changed if not line.startswith("data.columns.")]
    say(f"Wrote params.yaml{':' if changed else '.'}", *(f"  {line}" for line in changed))
    if paths:
        say(*notes, *drafted.describe_rows())
    say((f"The previous one is {kept.name}. " if kept else "") + "Next: dvc repro")


def _join_like(old: RawTable | None, files: Files, data: DataParams, target: str | None) -> Joined:
    """The files as one table, in which a renamed column has the name that it had in `old`."""
    joined = join_files(files, data)
    found = renames_between(old, joined.raw, target or "") if old else {}
    return join_files(files, replace(data, renamed=found | joined.renamed)) if found else joined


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
    copy = unused(path.with_suffix(".previous.yaml"))
    is_kept = before not in (b"", after)
    with undoing(copy), undoing(path):
        if is_kept:
            write_bytes(copy, before)
        write_bytes(path, after)
        yield copy if is_kept else None
