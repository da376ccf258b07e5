"""`carprice add`: more files for a project's table. Nothing changes until all of them fit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from carprice.app.project import growth
from carprice.app.project.arrivals import (
    Sources,
    arriving,
    copy_among,
    free_name,
    numbered,
    path_for,
    read_files,
)
from carprice.app.project.draft import Spellings, clean_asking
from carprice.app.project.ids import NO_VARIETY, decisions_of
from carprice.app.project.params_file import changes, render
from carprice.app.project.template import check_project
from carprice.app.project.tools import adopt_table, has_pointer, release, undoing
from carprice.app.terminal import say
from carprice.audit.columns import infer_columns
from carprice.audit.rows import audit_rows
from carprice.base.errors import InputError
from carprice.base.params import DataParams, parse_params
from carprice.base.progress import progress
from carprice.base.writes import write_bytes
from carprice.cells.text import clean_name
from carprice.data.clean import Cleaned, clean
from carprice.data.cleaning.issues import describe_versions
from carprice.data.history import find_date
from carprice.data.joining.corrections import is_correction
from carprice.data.joining.join import join_files
from carprice.data.split import split_rows
from carprice.files.folder import list_folder
from carprice.files.raw import RawTable

# The reason for leaving out a column, on the line of one that has become an input.
_OUTDATED = re.compile(rf"(?<!ignore)(?<! ) +# ({'|'.join(NO_VARIETY)})(?=\n)".encode())


def add(
    project: Path, paths: Sequence[Path], renamed: Mapping[str, str], spellings: Spellings
) -> None:
    """Put the tables at `paths` under DVC beside the project's own, and print what they bring.

    A table of one file becomes a folder. Kinds and filters stay as they are. `renamed` has the
    columns' names by their new headers.
    """
    check_project(project)
    text = (project / "params.yaml").read_bytes()
    current = parse_params(text, "params.yaml")
    data, table = current.data, project / current.data.path
    sources = list_folder(table)[0] if table.is_dir() else {table.name: table}
    files = read_files(sources)
    old, before = join_files(files, data).raw, None
    progress(f"Cleaning the {len(old):,} rows that the table has")
    with suppress(InputError):  # the new files may be what mends it
        before = clean(old, data, audit_rows)

    data = replace(data, renamed=data.renamed | dict(renamed))
    added, lines = _take_in(paths, sources, files, data)
    if not added:
        say(*lines, "Nothing has changed.")
        return
    progress("Matching the columns of the new files")
    joined = join_files(files, data)
    data, reasons = _with_columns(replace(data, renamed=joined.renamed), old, joined.raw)
    data, after = clean_asking(joined.raw, data, spellings)
    _check_each(added, after)
    if before and not data.date:
        woken = after.table.columns.keys() - before.table.columns.keys()
        date = find_date(after.table, after.schema.kinds) if woken else ""
        data = replace(data, date=date if date in woken else "")
    split = growth.keeping_sides(current.split, (before or after).table, after.table)
    split_rows(after.table, split)

    is_in_place = table.is_dir() and has_pointer(table)
    data = replace(data, path=data.path if is_in_place else path_for(project, sources))
    params = replace(current, data=data, split=split)
    with undoing(project / "params.yaml"):
        if params != current:
            write_bytes(project / "params.yaml", _OUTDATED.sub(b"", render(params, reasons, text)))
        adopt_table(project, sources, data.path, is_folder=True)
    if not is_in_place:
        release(project, current.data.path)

    say(*lines, *joined.describe(added), *_describe_rows(added, before, after, data.id))
    if changed := [f"  {line}" for line in changes(current, params)]:
        say("Wrote params.yaml:", *changed)
    if before and before.table.columns.keys() != after.table.columns.keys():
        say("A column that had one value now varies, so it is an input, and rows are split anew.")
    advice = growth.describe_history(params, (before or after).table, after.table)
    say(*advice, "Next: dvc repro, then carprice compare")


def _take_in(
    paths: Sequence[Path], sources: Sources, files: dict[str, RawTable], data: DataParams
) -> tuple[list[str], list[str]]:
    """Put the new files among `sources` and `files`. Gives their names, and a line on each."""
    added: list[str] = []
    lines: list[str] = []
    for given, file in arriving(paths, lines):
        if same := copy_among(sources, file):
            lines.append(f"{file} is in the table already, as {same}.")
            continue
        raw = read_files({given: file})[given]
        if not len(raw):
            raise InputError(f"{file} has a header and no rows; give a table of prices")
        namesakes = [*takewhile(sources.__contains__, (p.name for p in numbered(Path(given))))]
        corrected = (name for name in reversed(namesakes) if is_correction(files[name], raw, data))
        if name := next(corrected, None):
            lines.append(
                f"Replaced {name} ({len(files[name]):,} rows) by a correction ({len(raw):,} rows)."
            )
        else:
            name = free_name(sources, given)
            lines.append(f"Added {name}: {len(raw):,} rows.")
            if namesakes:
                lines.append(
                    f"{namesakes[-1]} has other rows, so it stays. Delete it to drop them."
                )
        sources[name], files[name] = file, raw
        added.append(name)
    return added, lines


def _with_columns(
    data: DataParams, old: RawTable, raw: RawTable
) -> tuple[DataParams, dict[str, str]]:
    """New columns are left out, as old rows lack them. One left out for its one value comes in."""
    listed = {clean_name(label): label for label in data.columns}
    new = [name for name in raw.names if name not in old.positions and name not in listed]
    idle = [
        name
        for name, found in decisions_of(old).items()
        if found.reason in NO_VARIETY and data.columns.get(listed.get(name, "")) == "ignore"
    ]
    columns, reasons = dict(data.columns), {}
    for found in infer_columns(raw, data.target).decisions if new or idle else []:
        if found.name in new:
            columns[found.name] = "ignore"
            reasons[found.name] = f"new, and so left out; found {found.kind}: {found.reason}"
        elif found.name in idle and found.kind != "ignore":
            columns[listed[found.name]] = found.kind
    return replace(data, columns=columns), reasons


def _check_each(added: list[str], after: Cleaned) -> None:
    """Refuse a file that gives no row at all, as one in another currency does."""
    table, issues = after.table, after.issues
    names = list(table.files) or added
    used = {names[place] for place in np.unique(table.file_places())}
    used |= {entry.file for entry in issues.rows_superseded}
    for entry in issues.rows_set_aside:
        if entry.file in added and entry.file not in used:
            raise InputError(
                f"{entry.place}: {entry.reason}, and no other row of that file can be used "
                "either; correct the file, or leave it out"
            )


def _describe_rows(
    added: list[str], before: Cleaned | None, after: Cleaned, named: str
) -> Iterator[str]:
    def gained(key: str) -> float:
        return after.summary[key] - (before.summary[key] if before else 0)

    issues = after.issues
    yield f"{after.summary['rows_kept']:,} rows are kept now ({gained('rows_kept'):+,})."
    yield from describe_versions(issues, gained("rows_superseded"), named, added)
    if aside := [entry for entry in issues.rows_set_aside if entry.file in added]:
        yield f"Set aside: {len(aside):,}, such as {aside[0].place}: {aside[0].reason}."
    if cells := [cell for cell in issues.unreadable_cells if cell.file in added]:
        first = cells[0]
        yield (
            f"Unreadable cells: {len(cells):,}, such as {first.file}, row {first.row}: "
            f"{first.column} is '{first.cell}'."
        )
