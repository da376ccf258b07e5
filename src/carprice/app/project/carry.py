"""Carrying the user's decisions over to a table that replaces the one they were made for."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from msgspec.structs import replace

from carprice.base.errors import some_of
from carprice.base.params import DataParams, Kind
from carprice.cells.text import clean_name, name_key
from carprice.cells.units import has_same_unit
from carprice.data.joining.renames import find_renames
from carprice.files.raw import RawTable

T = TypeVar("T")


def renames_between(old: RawTable, new: RawTable, target: str) -> dict[str, str]:
    """Old names by new ones. A column in another unit is another, as its filter would not fit."""
    keys = [set(map(name_key, raw.names)) | {name_key(target)} for raw in (new, old)]
    gone, fresh = (
        {name: raw.column(name) for name in raw.names if name_key(name) not in others}
        for raw, others in zip((old, new), keys, strict=True)
    )
    if 2 * len(gone) > len(old.names):
        return {}
    return {n: was for n, was in find_renames(gone, fresh).items() if has_same_unit(n, was)}


def carry_over(data: DataParams, old: RawTable | None, raw: RawTable, target: str) -> DataParams:
    """The decisions for the columns that `raw` has, if it has most of the inputs."""
    names = {name_key(name): name for name in raw.names}
    if name_key(data.target) not in names:  # the prices have a new header
        names[name_key(data.target)] = clean_name(target)

    def kept(by_column: Mapping[str, T]) -> dict[str, T]:
        return {names[key]: v for n, v in by_column.items() if (key := name_key(n)) in names}

    def name_of(label: str) -> str:
        return names.get(name_key(label), "")

    used = [name for name, kind in data.columns.items() if kind != "ignore"]
    is_same_price = name_key(name_of(data.target)) == name_key(target)
    if not is_same_price or 2 * sum(map(bool, map(name_of, used))) < len(used):
        return DataParams("", target, {}, placeholders=data.placeholders)
    # Deleting a column's line is another way to leave it out.
    absent: dict[str, Kind] = dict.fromkeys(old.names if old else [], "ignore")
    columns = kept(absent | data.columns)
    columns.pop(clean_name(target), None)
    has_listing = data.same_listing != "auto" and all(map(name_of, data.same_listing))
    return replace(
        data,
        target=target,
        columns=columns,
        id=name_of(data.id),
        date=name_of(data.date),
        decimal_marks=kept(data.decimal_marks),
        date_orders=kept(data.date_orders),
        filters=kept(data.filters),
        same_listing=[*map(name_of, data.same_listing)] if has_listing else "auto",
        keep_private=[*filter(None, map(name_of, data.keep_private))],
    )


def describe_changes(old: RawTable, raw: RawTable) -> Iterator[str]:
    """A line on the columns that the new table lacks, and one on those that it brings."""
    for word, one, other in ("Missing", old, raw), ("New", raw, old):
        others = set(map(name_key, other.names))
        if names := [name for name in one.names if name_key(name) not in others]:
            yield f"{word} columns: {some_of(names)}."
