"""Several files as one raw table, with the first file's names, spellings and units."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Column
from carprice.base.errors import InputError, some_of, suggest
from carprice.base.params import DataParams
from carprice.cells.text import clean_name, name_key, word_key
from carprice.data.joining.renames import find_renames, sampled, with_names
from carprice.data.joining.respelling import Part, Respelt, respell_dates, respell_numbers
from carprice.data.schema import Field
from carprice.data.values.kinds import kind_of
from carprice.files.folder import list_folder
from carprice.files.raw import RawTable, join_batches, row_starts
from carprice.files.raw_cells import blank
from carprice.files.read import read_file

# The files of a table by name, oldest first.
Files = Mapping[str, RawTable]


class Joined(NamedTuple):
    """`renamed` has each old name by its new one, and `findings` the files that each is about."""

    raw: RawTable
    renamed: dict[str, str]
    findings: dict[str, list[str]]

    def describe(self, only: Container[str] | None = None) -> Iterator[str]:
        """A line for each way in which files differ, or those named in `only` do."""
        for finding, files in self.findings.items():
            if files := [name for name in files if only is None or name in only]:
                yield f"{some_of(files)}: {finding}"


def read_table(path: str | Path, params: DataParams) -> RawTable:
    """The raw table in a file, or in the files of a folder. Its notes say how they differ."""
    path = Path(path)
    tables, others = list_folder(path) if path.is_dir() else ({path.name: path}, [])
    joined = join_files({name: read_file(file) for name, file in tables.items()}, params)
    left_out = [f"Left out, as no tables: {some_of(others)}."] if others else []
    joined.raw.notes = [*joined.raw.notes, *left_out, *joined.describe()]
    return joined.raw


def join_files(files: Files, params: DataParams) -> Joined:
    """One raw table of these files, and how they differ.

    A column that a file lacks is blank there. Row 14 of the second file becomes row 2014.
    """
    findings: dict[str, list[str]] = defaultdict(list)
    if len(files) == 1:
        ((file, given),) = files.items()
        raw = with_names(given, params.renamed)
        return Joined(raw, params.renamed, {line: [file] for line in _renamings(given, raw)})
    labels, columns, renamed = _match_columns(files, params, findings)
    for name, parts in columns.items():
        holders = list(parts)
        for place, cells, note in _respell(name, files[holders[0]], [*parts.values()], params):
            parts[holders[place]] = parts[holders[place]]._replace(cells=cells)
            if note:
                findings[f"{note}."].append(holders[place])
    starts, source = row_starts(files), f"the table of {some_of(list(files))}"
    batches = [
        RawTable(
            source,
            list(labels.values()),
            [parts[file].cells if file in parts else blank(len(raw)) for parts in columns.values()],
            raw.row_numbers.astype(np.int64) + starts[file],
            raw.faults,
            separator=raw.separator,
            files=starts,
        )
        for file, raw in files.items()
    ]
    return Joined(join_batches(batches), renamed, findings)


def _match_columns(
    files: Files, params: DataParams, findings: dict[str, list[str]]
) -> tuple[dict[str, str], dict[str, dict[str, Part]], dict[str, str]]:
    """Each column's header and its cells by file, and the old names of renamed columns."""
    labels: dict[str, str] = {}
    columns: dict[str, dict[str, Part]] = {}
    renamed, target = dict(params.renamed), name_key(params.target)
    for file, given in files.items():
        raw = with_names(given, renamed)
        known, settled = {name_key(n): n for n in columns}, set(map(name_key, renamed))
        gone, new = _unmatched(raw, columns)
        if found := find_renames(
            gone, {n: c for n, c in new.items() if name_key(n) not in settled}
        ):
            renamed |= found
            raw = with_names(given, renamed)
            gone, new = _unmatched(raw, columns)
        if columns and (target in map(name_key, gone) or 2 * len(gone) > len(columns) + len(new)):
            raise _misfit(file, list(gone), list(new), target)
        told = [*raw.notes, *_renamings(given, raw)]
        told += [f"{name} is missing, so its cells are gaps." for name in gone]
        told += [f"{name} is a new column." for name in new if columns]
        for finding in told:
            findings[finding].append(file)
        for own, spelt, cells in zip(given.names, raw.names, raw.columns, strict=True):
            name = spelt if spelt in columns else known.get(name_key(spelt), spelt)
            labels.setdefault(name, raw.label(spelt))
            columns.setdefault(name, {})[file] = Part(own, cells)
    return labels, columns, renamed


def _renamings(given: RawTable, raw: RawTable) -> list[str]:
    pairs = zip(given.names, raw.names, strict=True)
    return [f"{own} is read as {name} (data.renamed)." for own, name in pairs if own != name]


def _unmatched(
    raw: RawTable, columns: dict[str, dict[str, Part]]
) -> tuple[dict[str, Column], dict[str, Column]]:
    """The columns that this file lacks, as the last file had them, and those that it brings."""
    here, known = set(map(name_key, raw.names)), set(map(name_key, columns))
    gone = {
        n: next(reversed(p.values())).cells for n, p in columns.items() if name_key(n) not in here
    }
    return gone, {name: raw.column(name) for name in raw.names if name_key(name) not in known}


def _misfit(file: str, gone: list[str], new: list[str], target: str) -> InputError:
    """For a file without the prices, or without most columns."""
    lacking = [name for name in gone if name_key(name) == target] or gone
    remedy = "give a file of the same table, with its prices"
    if new:
        remedy = (
            f"if it has another name there ({suggest(lacking[0], new)}), say so with "
            f"--rename NEW={lacking[0]} or in data.renamed"
        )
    return InputError(f"{file} has no column {some_of(lacking)}; {remedy}")


def _respell(name: str, first: RawTable, parts: list[Part], params: DataParams) -> Respelt:
    kinds, marks, orders = (
        {clean_name(label): value for label, value in choices.items()}
        for choices in (params.columns, params.decimal_marks, params.date_orders)
    )
    is_price = name_key(name) == name_key(params.target)
    kind = "number" if is_price else kinds.get(name)
    if kind is None or (kind == "ignore" and name in map(clean_name, params.filters)):
        kind = kind_of(first, parts[0].name, sampled(parts[0].cells))
    if kind == "date":
        yield from respell_dates(parts, orders.get(name))
    elif kind == "number":
        field = Field(name, name, "number", is_price=is_price)
        yield from respell_numbers(
            parts, field, marks.get(name), word_key(params.currency) * is_price
        )
