"""What the params make of each column: the price, an input, a date, an id or a filter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from carprice.base.errors import InputError
from carprice.base.params import DataParams, Filter, Kind
from carprice.cells.text import clean_name, word_key
from carprice.cells.units import has_same_unit
from carprice.data.schema import Field
from carprice.data.values.kinds import kind_of, sample_cells
from carprice.files.raw import RawTable

T = TypeVar("T")
_KEY: Kind = "category"  # of a column that only tells rows apart, such as a VIN


class Roles(NamedTuple):
    """Columns by cleaned name, or "" for none. `fields` are all those that are to be typed.

    `same` tell listings apart, and `spellings` are the user's decimal marks and date orders.
    """

    fields: list[Field]
    inputs: list[str]
    same: list[str]
    spellings: dict[str, str] = {}
    filters: dict[str, Filter] = {}
    target: str = ""
    date: str = ""
    id: str = ""


def find_roles(raw: RawTable, params: DataParams) -> Roles:
    """Check the `data` section against a table. An id counts only where there are several files."""
    target = raw.find(params.target, "data.target")
    inputs = _input_kinds(raw, params.columns, target)
    date = raw.find(params.date, "data.date") if params.date else ""
    if date == target:
        raise InputError(f"data.date: '{params.date}' is the target; name a column of dates")
    if not inputs.keys() - {date}:
        raise InputError("data.columns has no input; give at least one column a kind")
    date = date if date in inputs else ""  # to ignore the column is to do without a market level
    if date and inputs[date] != "date":
        raise InputError(f"data.date is {date}, so set data.columns.{date} to date")
    filters = _by_name(raw, params.filters, "data.filters")
    spellings: dict[str, str] = {
        **_by_name(raw, params.decimal_marks, "data.decimal_marks"),
        **_by_name(raw, params.date_orders, "data.date_orders"),
    }
    named = raw.find(params.id, "data.id") if params.id else ""
    named, same = named if raw.files else "", _same_listing(raw, params.same_listing)

    kinds: dict[str, Kind] = inputs | {target: "number"}
    kinds |= {name: _filter_kind(raw, name, filters[name]) for name in filters if name not in kinds}
    kinds = dict.fromkeys(filter(None, [named, *same]), _KEY) | kinds
    fields = [
        replace(field, is_price=True, unit=word_key(params.currency))
        if field.name == target
        else field
        for field in _fields(raw, kinds, inputs, params.keep_private)
    ]
    return Roles(fields, list(inputs), same, spellings, filters, target, date, named)


def input_roles(
    raw: RawTable,
    columns: Mapping[str, Kind],
    keep_private: Sequence[str],
    same_listing: str | Sequence[str],
) -> Roles:
    """For a table without prices. The other arguments are the keys of the `data` section."""
    inputs, same = _input_kinds(raw, columns, None), _same_listing(raw, same_listing)
    fields = _fields(raw, dict.fromkeys(same, _KEY) | inputs, inputs, keep_private)
    return Roles(fields, list(inputs), same)


def other_headers(raw: RawTable, renamed: Mapping[str, str]) -> dict[str, str]:
    """Each column's name by the other headers under which a file to be priced may bring it.

    A header in another unit is none of them, since pricing would not convert its cells.
    """
    pairs = sorted((clean_name(new), clean_name(old)) for new, old in renamed.items())
    return {new: old for new, old in pairs if old in raw.positions and has_same_unit(new, old)}


def _by_name(raw: RawTable, by_label: Mapping[str, T], key: str) -> dict[str, T]:
    return {raw.find(label, key): value for label, value in by_label.items()}


def _same_listing(raw: RawTable, labels: str | Sequence[str]) -> list[str]:
    named = [] if isinstance(labels, str) else labels  # `auto` leaves them to the audit
    return [raw.find(label, "data.same_listing") for label in named]


def _fields(
    raw: RawTable, kinds: dict[str, Kind], inputs: dict[str, Kind], keep_private: Sequence[str]
) -> list[Field]:
    """Every input that holds text is scrubbed, as an address may first turn up in a later file."""
    kept = {raw.find(label, "data.keep_private") for label in keep_private}
    scrubbed = {name for name, kind in inputs.items() if kind not in ("number", "date")} - kept
    return [Field(n, raw.label(n), kind, scrubs=n in scrubbed) for n, kind in kinds.items()]


def _input_kinds(raw: RawTable, columns: Mapping[str, Kind], target: str | None) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for label, kind in columns.items():
        if kind == "ignore":
            continue
        name = raw.find(label, "data.columns")
        if name == target:
            raise InputError(f"data.columns: '{label}' is the target, so not an input; remove it")
        if name in kinds:
            raise InputError(f"data.columns: '{label}' is listed twice; keep one")
        kinds[name] = kind
    return {name: kinds[name] for name in raw.names if name in kinds}  # DVC ignores the keys' order


def _filter_kind(raw: RawTable, name: str, rule: Filter) -> Kind:
    """How to read a column that only a filter uses."""
    if kind_of(raw, name, sample_cells(raw)[1][name]) == "date":
        return "date"
    return "category" if rule.min is None and rule.max is None else "number"
