"""What more rows mean for a project's params: ids, columns that start to vary, and the split."""

import re
from collections.abc import Iterator
from dataclasses import replace as with_fields

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Column
from carprice.base.params import Params, SplitParams
from carprice.cells.numbers import is_number
from carprice.cells.text import clean_name
from carprice.data.history import has_history
from carprice.data.keys import listing_keys
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.data.twins import has_twins
from carprice.data.values.convert import convert_cell
from carprice.data.values.kinds import Decision, decide, sample_cells
from carprice.files.raw import RawTable

AN_ID, ADDRESSES = "an id", "web addresses"  # how the reasons of data/values/kinds.py start
CONSTANT = "the same in every row"
NO_VARIETY = ("empty", CONSTANT)
_NAMES_A_THING = re.compile(r"id$|^id_|vin|sku|key|ref|serial|stock|listing|url|link|n[or]\.?$")
_NAMES_NOTHING = re.compile(r"unnamed|^column_\d+$|^#$|index|idx|(^|_)row|phone|mail|image|photo")


def decisions_of(raw: RawTable) -> dict[str, Decision]:
    """Each column's kind by its own cells, without the audit."""
    rows, samples = sample_cells(raw)
    prices = np.full(len(rows), np.nan)
    return {name: decide(raw, name, cells, prices)[0] for name, cells in samples.items()}


def with_ids_of_files(raw: RawTable, decisions: list[Decision]) -> list[Decision]:
    """An id that restarts or returns in a later file is still no input."""
    if not raw.files:
        return decisions
    places = np.searchsorted(list(raw.files.values()), raw.row_numbers)
    rows = np.flatnonzero(places == np.bincount(places).argmax())
    columns = [Column(column.values, column.codes[rows]) for column in raw.columns]
    largest = with_fields(raw, columns=columns, row_numbers=raw.row_numbers[rows], faults={})
    ids = {
        name: found
        for name, found in decisions_of(largest).items()
        if found.reason.startswith(f"{AN_ID} or")
        or (found.reason.startswith(AN_ID) and _NAMES_A_THING.search(name))
    }
    return [ids.get(found.name, found) for found in decisions]


def find_id(decisions: list[Decision]) -> str:
    """The column that names each row, or "". A bare row number does not."""
    ids = [
        (not is_named, found.reason == ADDRESSES, place, found.name)
        for place, found in enumerate(decisions)
        for is_named in [bool(_NAMES_A_THING.search(found.name))]
        if found.reason.startswith(AN_ID) or (found.reason == ADDRESSES and is_named)
        if not _NAMES_NOTHING.search(found.name)
    ]
    return min(ids)[-1] if ids else ""


def only_date(raw: RawTable, decisions: list[Decision]) -> str:
    """A column with one and the same date in every row, as a first monthly file has, or ""."""
    for name in (found.name for found in decisions if found.reason == CONSTANT):
        cell = raw.column(name).cells()[0]
        day = convert_cell(cell, Field(name, name, "date"))
        if isinstance(day, float) and day == day and not is_number(cell):
            return name
    return ""


def keeping_sides(split: SplitParams, before: Table, after: Table) -> SplitParams:
    """If the new rows would change the rule for twins, and so move old rows, the old one stays."""
    if (split.method, split.twins) != ("distinct", "auto") or after.listings is not None:
        return split
    was, now = (has_twins(table, listing_keys(table)) for table in (before, after))
    if was == now or before.columns.keys() != after.columns.keys():
        return split
    return replace(split, twins="together" if was else "apart")


def describe_history(params: Params, before: Table, after: Table) -> Iterator[str]:
    """Advice, if the table has only now enough history for a time split."""
    date = clean_name(params.data.date)
    had_history = date in before.columns and has_history(before, date)
    if date and params.split.method != "time" and not had_history and has_history(after, date):
        yield "The table now has enough history for a time split, whose score is about the future."
        yield f"For that, set split.method to time and split.by to [{date}] in params.yaml."
