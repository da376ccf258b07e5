"""The rows that neither of two runs was fitted on, nor on a near copy.

The runs may have other tables, columns and splits, so rows are matched by their values. Each run
judges a row as its own schema reads it, against its own fitted rows.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, is_gap
from carprice.base.ordered import is_among
from carprice.base.params import Filter
from carprice.data.keys import first_rows, row_keys, scramble
from carprice.data.schema import Field
from carprice.data.table import Table, concat
from carprice.data.twins import is_coarse, twin_keys
from carprice.evaluation.scorable import is_filtered
from carprice.model import PriceModel


@dataclass(frozen=True)
class Side:
    """One run: a model, the rows that it learned from, and its table's other rows.

    `reread` gives rows of its table, by their numbers, as some other model reads them. The columns
    in `group_by` are those of a split by group.
    """

    model: PriceModel
    fitted: Table
    held_out: Table
    filters: Mapping[str, Filter]
    group_by: list[str]
    reread: Callable[[PriceModel, Array], Table]

    @cached_property
    def rows(self) -> Table:
        """All of them."""
        return concat([self.fitted, self.held_out])

    @cached_property
    def changing(self) -> set[str]:
        """The columns that change when a thing is listed again, if the others name its listing."""
        rows = self.rows
        if rows.listings is None:
            return set()
        _, first, members = np.unique(rows.listings, return_index=True, return_inverse=True)
        found = {n for n, c in rows.columns.items() if (c.codes != c.codes[first][members]).any()}
        is_named = _distinct(row_keys(rows, rows.columns.keys() - found)) == len(first)
        return found if is_named else set()

    def tells_apart(self, names: Collection[str]) -> bool:
        """Whether rows that are equal in these columns are likely to be one thing."""
        if self.changing and self.rows.columns.keys() - self.changing <= set(names):
            return True
        return _are_telling(self.rows, names)


class FairRows(NamedTuple):
    """The same rows as each run reads them, and keys that rows which err alike share.

    `left_out` counts the other held-out rows, by cause. `absent` are the fields of each model that
    are blank in every row from the other's table.
    """

    old: Table
    new: Table
    groups: Array
    left_out: Counter[str]
    absent: tuple[list[str], list[str]]


class _Part(NamedTuple):
    """One run's held-out rows, as it and the other run read them.

    `names` are the other's columns that these rows have, and `is_held` marks the rows that the
    other holds out too.
    """

    own: Table
    as_other: Table
    names: list[str]
    is_held: Array
    is_copy: Array
    is_filtered: Array


def fair_rows(old: Side, new: Side) -> FairRows:
    """Those of the new run's held-out rows, and of the old one's that the new table lacks."""
    of_new, of_old = _judge(new, old), _judge(old, new)
    # A row that both hold out counts once, even if the new table has corrected it.
    is_lacking = ~of_old.is_held & ~is_reworded(of_old.as_other, new.held_out, of_old.names)
    left_out: Counter[str] = Counter()
    fair = []
    for part, counts in (of_new, np.ones(len(of_new.own), bool)), (of_old, is_lacking):
        left_out["fitted"] += int((counts & part.is_copy).sum())
        left_out["filtered"] += int((counts & ~part.is_copy & part.is_filtered).sum())
        fair.append(counts & ~part.is_copy & ~part.is_filtered)
    owned = [of_new.own.take(fair[0]), of_old.own.take(fair[1])]
    as_old = concat([of_new.as_other.take(fair[0]), owned[1]])
    as_new = concat([owned[0], of_old.as_other.take(fair[1])])
    groupings = [_groups(as_old, old), _groups(as_new, new)]
    if any(len(rows) and rows.listings is not None for rows in owned):
        groupings.append(np.concatenate([twin_keys(rows) for rows in owned if len(rows)]))
    absent = (
        [field.name for field in old.model.fields if field.name not in of_new.names and owned[0]],
        [field.name for field in new.model.fields if field.name not in of_old.names and owned[1]],
    )
    coarsest = min(groupings, key=_distinct)
    return FairRows(as_old, as_new, coarsest, left_out, absent)


def is_reworded(rows: Table, known: Table, names: list[str]) -> Array:
    """Which rows have a known row's price, and its values in all of these columns but one.

    That finds a row again after a column was corrected or converted, or a listing was dated anew.
    Among few columns that would happen by chance, so there all must be equal.
    """
    keys, known_keys = _priced_keys(rows, names), _priced_keys(known, names)
    found = _is_in(keys, known_keys)
    for name in names if _are_telling(known, names) else ():  # a key is a sum over the columns
        found |= _is_in(keys - row_keys(rows, [name]), known_keys - row_keys(known, [name]))
    return found


def _judge(owner: Side, other: Side) -> _Part:
    rows, as_other = owner.held_out, _read_by(other, owner)
    names = [name for name in other.rows.columns if not _is_absent(name, as_other, other)]
    is_held = _is_in(_priced_keys(as_other, names), _priced_keys(other.held_out, names))
    is_copy = _is_twin(rows, owner, other, list(rows.columns))
    is_copy |= _is_twin(as_other, other, owner, names)
    if not is_held.all():
        is_copy |= ~is_held & is_reworded(as_other, other.fitted, names)
    for listings in owner.fitted.listings, other.fitted.listings:
        if listings is not None and rows.listings is not None:
            is_copy |= _is_in(rows.listings, listings)
    is_out = is_filtered(rows, owner.model.schema, owner.filters)
    is_out |= is_filtered(as_other, other.model.schema, other.filters)
    return _Part(rows, as_other, names, is_held, is_copy, is_out)


def _read_by(reader: Side, owner: Side) -> Table:
    """The owner's held-out rows in the reader's columns. The prices stay the owner's."""

    def meaning(field: Field) -> tuple[object, ...]:
        return field.name, field.kind, field.unit, field.scrubs

    rows, names = owner.held_out, list(reader.rows.columns)
    typed = {meaning(field) for field in owner.model.schema.fields if field.name in rows.columns}
    wanted = {meaning(field) for field in reader.model.schema.fields if field.name in names}
    if not (wanted <= typed and reader.model.saved.format == owner.model.saved.format):
        rows = owner.reread(reader.model, rows.row_numbers)
    return Table({n: rows.columns[n] for n in names}, rows.row_numbers, owner.held_out.prices)


def _is_absent(name: str, rows: Table, reader: Side) -> bool:
    """Whether these rows never have a column that the reader's own mostly have."""
    here, there = (
        is_gap(t.columns[name].values)[t.columns[name].codes] for t in (rows, reader.rows)
    )
    return bool(len(here) and here.all() and there.mean() < 0.5)


def _is_twin(rows: Table, side: Side, rival: Side, names: list[str]) -> Array:
    """Which rows show a thing that `side` was fitted on, going by the columns in `names`.

    A column that either run sees changing within a listing makes no new thing. Nor, while the
    price stays the same, does one that the rival does without.
    """
    found = np.zeros(len(rows), bool)
    if side.tells_apart(lasting := [n for n in names if n not in side.changing | rival.changing]):
        found |= _is_in(row_keys(rows, lasting), row_keys(side.fitted, lasting))
    shared = [name for name in lasting if name in rival.rows.columns]
    if shared != lasting and side.tells_apart(shared):
        found |= _is_in(_priced_keys(rows, shared), _priced_keys(side.fitted, shared))
    return found


def _is_in(keys: Array, known: Array) -> Array:
    return is_among(keys, np.sort(known))


def _distinct(keys: Array) -> int:
    return len(first_rows(keys))


def _are_telling(rows: Table, names: Collection[str]) -> bool:
    rows = Table({name: rows.columns[name] for name in names}, rows.row_numbers, rows.prices)
    return bool(names) and not is_coarse(rows, row_keys(rows))


def _priced_keys(table: Table, names: list[str]) -> Array:
    keys: Array = row_keys(table, names) + scramble(table.prices.view(np.uint64))
    return keys


def _groups(rows: Table, side: Side) -> Array:
    if side.group_by:
        return row_keys(rows, side.group_by)
    lasting = [name for name in rows.columns if name not in side.changing]
    return row_keys(rows, lasting) if side.tells_apart(lasting) else _priced_keys(rows, lasting)
