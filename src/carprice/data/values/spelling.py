"""Settling cells with two readings, 1.234 and 01/02/2024, from the cells around them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from carprice.base.columns import Column
from carprice.base.errors import InputError
from carprice.cells.dates import parse_date
from carprice.cells.numbers import parse_number
from carprice.cells.units import is_money
from carprice.cells.vocabulary import CURRENCIES
from carprice.data.schema import Field
from carprice.files.raw import RawTable

WITNESSES = 2_000
ENOUGH_VOTES = 100  # of which a majority ends the count
MILS = {"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"}
_READINGS: dict[str, tuple[Callable[[str, Any], object], str, str]] = {
    "number": (parse_number, "point", "comma"),
    "date": (parse_date, "day_first", "month_first"),
}


class AmbiguousSpelling(InputError):
    """Setting `column` under the param `data.<key>` would settle it."""

    key: str
    column: str


class Votes(NamedTuple):
    """The spelling that most one-way cells have, if any, and the cells that read both ways."""

    verdict: Any
    doubtful: list[str]


class Spelling(NamedTuple):
    """A column's decimal mark or date order. `is_shown` if its own cells show it."""

    name: str | None
    is_shown: bool


AS_TRAINED = Spelling(None, False)


def examine(kind: str, cells: Column) -> Votes:
    """What a sample of a raw column shows when read both ways. `kind` is `number` or `date`."""
    parse, one, other = _READINGS[kind]
    values = cells.values.tolist() if cells.values.dtype == object else []
    texts = [cell for cell in values if isinstance(cell, str) and not cell.isdecimal()]
    votes: Counter[str] = Counter()
    doubtful = []
    for cell in texts[:: len(texts) // WITNESSES + 1]:
        first, second = parse(cell, one), parse(cell, other)
        if (first is None) != (second is None):
            votes[other if first is None else one] += 1
            if votes.total() == ENOUGH_VOTES or 2 * max(votes.values()) > ENOUGH_VOTES:
                break
        elif first != second and repr(first) != repr(second):  # as text, NaN equals NaN
            doubtful.append(cell)
    return Votes(max((one, other), key=votes.__getitem__) if votes else None, doubtful)


def _spelling(field: Field) -> str | None:
    return field.date_order if field.kind == "date" else field.decimal_mark


def spelt_with(field: Field, spelling: Any) -> Field:
    """The field with this decimal mark or date order. None leaves its own."""
    if spelling is None:
        return field
    return replace(field, **{"date_order" if field.kind == "date" else "decimal_mark": spelling})


def _agreed(verdicts: Iterable[str | None]) -> str | None:
    distinct = set(verdicts) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def learn_spellings(raw: RawTable, fields: list[Field], chosen: Mapping[str, str]) -> list[Field]:
    """The fields of a training table, each with its decimal mark or date order.

    That is the one `chosen` by name, else what its own cells show, else what the other columns do.
    If nothing settles a doubt, AmbiguousSpelling is raised.
    """
    votes = {f.name: examine(f.kind, raw.column(f.name)) for f in fields if f.is_numeric}
    verdicts = {name: chosen.get(name, found.verdict) for name, found in votes.items()}
    usual = {k: _agreed(verdicts[f.name] for f in fields if f.kind == k) for k in _READINGS}
    learned = []
    for field in fields:
        spelling = verdicts.get(field.name)
        if field.is_numeric and not spelling:
            spelling, doubtful = usual[field.kind], votes[field.name].doubtful
            if doubtful:
                by_custom = _customary_order if field.kind == "date" else _customary_mark
                spelling = by_custom(raw, field, doubtful, spelling)
        learned.append(spelt_with(field, spelling))
    return learned


def _customary_mark(raw: RawTable, field: Field, doubtful: list[str], usual: str | None) -> str:
    """Every mark in the column has three digits after it."""
    padded = [cell for cell in doubtful if re.search(r"\.\d\d0", cell)]
    cells = raw.column(field.name).values
    if padded and any(re.fullmatch(r"\D*\d{3}[^\d,]*", str(cell)) for cell in cells):
        return "comma"  # whoever pads 12.5 to 12.500 would not write a bare 900
    if _are_round_amounts(doubtful):
        return "comma" if "." in re.findall(r"\d([.,])\d{3}", doubtful[0]) else "point"
    unclear = padded or [cell for cell in doubtful if "," in cell and raw.separator == ";"]
    if unclear and not usual:
        raise _ambiguous(raw, field, unclear[0], "decimal_marks", "point or comma")
    return usual or "point"


def _are_round_amounts(cells: list[str]) -> bool:
    """`12.500 €` is no twelve and a half, unless the currency has thousandths, as a dinar does."""
    labels = (number.label for number in map(parse_number, cells) if number)
    in_money = [
        is_money(label.unit) and not (label.power or label.doubt or CURRENCIES[label.unit] & MILS)
        for label in labels
    ]
    are_round = [bool(re.search(r"[.,]\d\d0", cell)) for cell in cells]
    return min(sum(in_money), sum(are_round)) > len(cells) / 2


def _customary_order(raw: RawTable, field: Field, doubtful: list[str], usual: str | None) -> str:
    if not usual and not all(cell.count(".") == 2 for cell in doubtful):
        raise _ambiguous(raw, field, doubtful[0], "date_orders", "day_first or month_first")
    return usual or "day_first"


def _ambiguous(raw: RawTable, field: Field, cell: str, key: str, choices: str) -> InputError:
    row = raw.locate(raw.row_numbers[(raw.column(field.name).cells() == cell).argmax()])
    error = AmbiguousSpelling(
        f"{raw.source}, {row}: {field.name} is '{cell.strip()}', which is ambiguous, and no "
        f"other cell settles its format; set data.{key}.{field.name} to {choices}"
    )
    error.key, error.column = key, field.name
    return error


def adapt_spelling(raw: RawTable, field: Field, votes: Mapping[Field, Votes]) -> Spelling:
    """A field's spelling in rows to be priced, which may differ from the training file's.

    `votes` are those of all the numbers and dates. The first batch in which a column's spelling
    matters settles it for the whole file.
    """
    verdict, doubtful = votes[field]
    is_shown = bool(verdict)
    if doubtful and not verdict:
        peers = [peer for peer in votes if peer.kind == field.kind]
        changed = _agreed(votes[p].verdict for p in peers if votes[p].verdict != _spelling(p))
        verdict = changed or _spelling(field)
    if verdict:
        raw.spellings.setdefault(field.name, Spelling(verdict, is_shown))
    spelling: Spelling = raw.spellings.get(field.name, AS_TRAINED)
    return spelling


def other_spelling(field: Field) -> Field:
    """The field with the other decimal mark or date order, if it has one."""
    _, one, other = _READINGS[field.kind]
    return spelt_with(field, {one: other, other: one}.get(_spelling(field) or ""))
