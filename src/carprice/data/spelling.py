"""Settling cells with two readings, 1.234 and 01/02/2024, from the cells around them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.cells.dates import parse_date
from carprice.cells.numbers import parse_number
from carprice.data.schema import Field
from carprice.files.raw import RawTable

WITNESSES = 2_000
ENOUGH_VOTES = 100
_READINGS: dict[str, tuple[Callable[[str, Any], object], str, str]] = {
    "number": (parse_number, "point", "comma"),
    "date": (parse_date, "day_first", "month_first"),
}


class AmbiguousSpelling(InputError):
    """Setting `column` under the param `data.<key>` would settle it."""

    key: str
    column: str


@dataclass(frozen=True)
class Evidence:
    """The spelling that most one-way cells have, if any, and the cells that read both ways."""

    verdict: Any
    doubtful: list[str]


def examine(values: Iterable[object], kind: str) -> Evidence:
    parse, one, other = _READINGS[kind]
    texts = [cell for cell in values if isinstance(cell, str) and not cell.isdecimal()]
    votes: Counter[str] = Counter()
    doubtful = []
    for cell in texts[:: len(texts) // WITNESSES + 1]:
        first, second = parse(cell, one), parse(cell, other)
        if (first is None) != (second is None):
            votes[other if first is None else one] += 1
            if votes.total() == ENOUGH_VOTES:
                break
        elif repr(first) != repr(second):  # as text, so that NaN equals NaN
            doubtful.append(cell)
    return Evidence(max((one, other), key=votes.__getitem__) if votes else None, doubtful)


def _examine_all(raw: RawTable, fields: list[Field]) -> dict[str, Evidence]:
    def cells(values: Array) -> list[object]:
        return values.tolist() if values.dtype == object else []

    numeric = (field for field in fields if field.is_numeric)
    return {f.name: examine(cells(raw.column(f.name).values), f.kind) for f in numeric}


def _spelling(field: Field) -> str | None:
    return field.date_order if field.kind == "date" else field.decimal_mark


def _spelt(field: Field, spelling: Any) -> Field:
    if spelling is None:
        return field
    return replace(field, **{"date_order" if field.kind == "date" else "decimal_mark": spelling})


def _agreed(verdicts: Iterable[str | None]) -> str | None:
    distinct = set(verdicts) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def learn_spellings(raw: RawTable, fields: list[Field], chosen: dict[str, str]) -> list[Field]:
    """For training: the user's choice, else the column's own cells, else the other columns."""
    evidence = _examine_all(raw, fields)
    verdicts = {name: chosen.get(name, found.verdict) for name, found in evidence.items()}
    usual = {
        kind: _agreed(verdicts[field.name] for field in fields if field.kind == kind)
        for kind in _READINGS
    }
    learned = []
    for field in fields:
        spelling = verdicts.get(field.name)
        if field.is_numeric and not spelling:
            spelling, doubtful = usual[field.kind], evidence[field.name].doubtful
            if doubtful:
                by_custom = _customary_order if field.kind == "date" else _customary_mark
                spelling = by_custom(raw, field, doubtful, spelling)
        learned.append(_spelt(field, spelling))
    return learned


def _customary_mark(raw: RawTable, field: Field, doubtful: list[str], usual: str | None) -> str:
    """Every mark in the column has three digits after it."""
    padded = [cell for cell in doubtful if re.search(r"\.\d\d0", cell)]
    cells = raw.column(field.name).values
    if padded and any(re.fullmatch(r"\D*\d{3}[^\d,]*", str(cell)) for cell in cells):
        return "comma"  # whoever pads 12.5 to 12.500 would not write a bare 900
    unclear = padded or [cell for cell in doubtful if "," in cell and raw.separator == ";"]
    if unclear and not usual:
        raise _ambiguous(raw, field, unclear[0], "decimal_marks", "point or comma")
    return usual or "point"


def _customary_order(raw: RawTable, field: Field, doubtful: list[str], usual: str | None) -> str:
    if not usual and not all(cell.count(".") == 2 for cell in doubtful):
        raise _ambiguous(raw, field, doubtful[0], "date_orders", "day_first or month_first")
    return usual or "day_first"


def _ambiguous(raw: RawTable, field: Field, cell: str, key: str, choices: str) -> InputError:
    row = raw.row_numbers[(raw.column(field.name).cells() == cell).argmax()]
    error = AmbiguousSpelling(
        f"{raw.source}, row {row}: {field.name} is '{cell.strip()}', which is ambiguous, and no "
        f"other cell settles its format; set data.{key}.{field.name} to {choices}"
    )
    error.key, error.column = key, field.name
    return error


def adapt_spellings(raw: RawTable, fields: list[Field]) -> list[Field]:
    """For a file to be priced, which may be saved otherwise than the training file was.

    The first batch in which a column's spelling matters settles it for the whole file.
    """
    evidence = _examine_all(raw, [field for field in fields if field.name not in raw.spellings])
    raw.spellings.update({name: e.verdict for name, e in evidence.items() if e.verdict})
    shown = [field for field in fields if field.name in raw.spellings]
    for field in fields:
        found = evidence.get(field.name)
        if found and found.doubtful and not found.verdict:
            peers = [peer for peer in shown if peer.kind == field.kind]
            changed = _agreed(
                raw.spellings[p.name] for p in peers if raw.spellings[p.name] != _spelling(p)
            )
            saved = (
                _spelling(field) if peers else _spelling(adapt_to_cell(field, found.doubtful[0]))
            )
            if changed or saved:
                raw.spellings[field.name] = changed or saved
    return [_spelt(field, raw.spellings.get(field.name)) for field in fields]


def adapt_to_cell(field: Field, cell: str) -> Field:
    """For a cell with no neighbours."""
    found = examine([cell], field.kind)
    if found.doubtful and field.thousands:
        return _spelt(field, "point" if re.search(r"\d,\d", cell) else "comma")
    return _spelt(field, found.verdict)
