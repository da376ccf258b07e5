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
from msgspec.structs import replace

from carprice.base.columns import Array, is_gap
from carprice.base.params import Filter
from carprice.data.schema import Field
from carprice.data.table import Table, concat, row_keys, scramble
from carprice.data.twins import is_coarse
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
    def lasting(self) -> list[str]:
        """The columns that stay the same when a thing is listed again."""
        rows = self.rows
        if rows.listings is None:
            return list(rows.columns)
        _, first, members = np.unique(rows.listings, return_index=True, return_inverse=True)
        return [n for n, c in rows.columns.items() if (c.codes == c.codes[first][members]).all()]

    def tells_apart(self, names: Collection[str]) -> bool:
        """Whether rows that are equal in these columns are likely to be one thing."""
        rows = replace(self.rows, columns={name: self.rows.columns[name] for name in names})
        if rows.listings is not None and set(names) >= set(self.lasting):
            return True
        return bool(names) and not is_coarse(rows, row_keys(rows))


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


def fair_rows(old: Side, new: Side) -> FairRows:
    """Those of the new run's held-out rows, and of the old one's that the new table lacks."""
    shared = [name for name in new.lasting if name in old.lasting]
    left_out: Counter[str] = Counter()
    parts, absent = [], []
    for own, other in (new, old), (old, new):
        rows, as_other = own.held_out, _read_by(other, own)
        absent.append([f.name for f in other.model.fields if _is_absent(f.name, as_other, other)])
        names = [name for name in other.rows.columns if not _is_absent(name, as_other, other)]
        is_held = np.isin(_priced_keys(as_other, names), _priced_keys(other.held_out, names))
        is_copy = _is_twin(rows, own, list(rows.columns), shared, np.ones(len(rows), bool))
        is_copy |= _is_twin(as_other, other, names, shared, is_held)
        is_copy |= ~is_held & is_reworded(as_other, other.fitted, names)
        if rows.listings is not None and other.fitted.listings is not None:
            is_copy |= np.isin(rows.listings, other.fitted.listings)
        is_out = is_filtered(rows, own.model.schema, own.filters)
        is_out |= is_filtered(as_other, other.model.schema, other.filters)
        # A row that both hold out is counted once, even if the new table has corrected it.
        is_counted = np.ones(len(rows), bool)
        if own is old:
            is_counted = ~is_held & (is_copy | ~is_reworded(as_other, new.held_out, names))
        left_out["fitted"] += int((is_counted & is_copy).sum())
        left_out["filtered"] += int((is_counted & ~is_copy & is_out).sum())
        fair = is_counted & ~is_copy & ~is_out
        parts.append((rows.take(fair), as_other.take(fair)))
    (new_own, new_as_old), (old_own, old_as_new) = parts
    as_old, as_new = _joined(new_as_old, old_own), _joined(new_own, old_as_new)
    groups = _groups(as_old, old), _groups(as_new, new)
    coarsest = min(groups, key=lambda keys: len(np.unique(keys)))
    return FairRows(
        as_old, as_new, coarsest, left_out, (absent[0], absent[1] if old_as_new else [])
    )


def is_reworded(rows: Table, known: Table, names: list[str]) -> Array:
    """Which rows have a known row's price, and its values in all of these columns but one.

    That finds a row again after a column was corrected or converted, or a listing was dated anew.
    Among few columns that would happen by chance, so there all must be equal.
    """
    keys, known_keys = _priced_keys(rows, names), _priced_keys(known, names)
    found = np.isin(keys, known_keys)
    if len(names) > 1 and not is_coarse(known, row_keys(known, names)):
        for name in names:  # a key is a sum over the columns
            found |= np.isin(keys - row_keys(rows, [name]), known_keys - row_keys(known, [name]))
    return found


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


def _is_twin(rows: Table, side: Side, names: list[str], shared: list[str], is_held: Array) -> Array:
    """Which rows show a thing that `side` was fitted on. `is_held` marks those it held out.

    A column that either run does without, or sees changing in a listing, makes no new thing. Where
    the columns are too few to tell things apart, only the row itself counts.
    """
    for columns in shared, side.lasting:
        if side.tells_apart(telling := [name for name in columns if name in names]):
            return np.isin(row_keys(rows, telling), row_keys(side.fitted, telling))
    return ~is_held & np.isin(_priced_keys(rows, names), _priced_keys(side.fitted, names))


def _priced_keys(table: Table, names: list[str]) -> Array:
    keys: Array = row_keys(table, names) + scramble(table.prices.view(np.uint64))
    return keys


def _joined(*parts: Table) -> Table:
    return concat([replace(part, listings=None) for part in parts])


def _groups(rows: Table, side: Side) -> Array:
    if side.group_by:
        return row_keys(rows, side.group_by)
    if side.tells_apart(side.lasting):
        return row_keys(rows, side.lasting)
    return _priced_keys(rows, list(rows.columns))
