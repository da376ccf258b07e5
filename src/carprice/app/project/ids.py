"""The columns that are no inputs yet matter to later files: ids, and those with one value."""

import re
from dataclasses import replace as with_fields

import numpy as np

from carprice.base.columns import Column
from carprice.cells.numbers import is_number
from carprice.data.schema import Field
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
