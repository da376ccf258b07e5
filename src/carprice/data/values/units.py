"""Learning a training column's unit, and what its doubtful words mean, from all its cells."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, value_counts
from carprice.cells.labels import Label
from carprice.cells.text import fold
from carprice.cells.units import conversion, header_unit, is_money
from carprice.data.schema import Field
from carprice.data.values.groups import Group, find_strays, group_by_label, settled
from carprice.data.values.quantities import Quantities, stem
from carprice.data.values.spelling import examine, spelt_with

LENDING_SHARE = 0.2  # fewer cells do not lend their unit to the bare ones
MIN_REPEATS, FEW_WORDS = 3, 2
TELLING_SHARE = 0.01


class Learned(NamedTuple):
    """The field, and the distinct `values` in its unit: NaN for a gap, infinite if unreadable.

    `rows_by_unit` has the own unit and those that could not be converted. `number_rows` have a
    number in any unit, `telling_rows` a word with it that sets them apart, and `led_rows` only a
    word before it.
    """

    field: Field
    values: Array
    codes: Array
    rows_by_unit: Counter[str]
    number_rows: int
    telling_rows: int
    led_rows: int

    def cells(self) -> Array:
        """Each row's number, or NaN, (rows,)."""
        return np.where(np.isfinite(self.values), self.values, np.nan)[self.codes]


def learn_unit(cells: Column, field: Field) -> Learned:
    """A raw column as numbers in the unit that it shows, read by the field's decimal mark."""
    read, counts = Quantities.read(cells, field.decimal_mark), value_counts(cells)
    if not field.is_price:
        field = replace(field, gap_word=_gap_word(read, counts))
    groups = settled(group_by_label(read, counts), field.is_price) if read.labels else []
    strays = find_strays(groups, field)
    own = [group for n, group in enumerate(groups) if n not in strays]
    if own:
        field = _with_unit(field, own)
        sized = [g for g in own if _factor(g.label, field.unit)] or own
        known = [g.values * (_factor(g.label, field.unit) or 1) for g in sized]
        field = field.seeing(np.concatenate(known), np.concatenate([g.counts for g in sized]))
    values = read.into(field)
    for n in strays:
        values[groups[n].at] = np.inf
    lost = _rows([g for g in groups if np.isinf(values[g.at]).all()], lambda label: label.unit)
    del lost[""]
    if field.unit:
        lost[field.unit] = sum(g.rows for g in own if np.isfinite(values[g.at]).any())
    led = sum(group.rows for group in groups if group.label.leads)
    field, numbers = field.seeing(values, counts), int(counts[np.isfinite(read.values)].sum())
    return Learned(field, values, cells.codes, lost, numbers, _telling_rows(groups), led)


def any_numbers(cells: Column, name: str = "", is_price: bool = False) -> Learned:
    """As `learn_unit`, for a column with no field yet: by the decimal mark that most cells have."""
    field = Field(name, name, "number", is_price=is_price)
    return learn_unit(cells, spelt_with(field, examine("number", cells).verdict))


def _gap_word(read: Quantities, counts: Array) -> str:
    """The commonest of the few texts among numbers, such as `k.A.` or `不明`. An error is none."""
    words: Counter[str] = Counter()
    for at in np.flatnonzero(np.isinf(read.values)).tolist():
        word = fold(read.raw.values[at]) if type(read.raw.values[at]) is str else "#"
        if not word.startswith("#") and not any(map(str.isdigit, word)) and "@" not in word:
            words[word] += int(counts[at])
    repeated = [word for word, rows in words.most_common() if rows >= MIN_REPEATS]
    return repeated[0] if 0 < len(repeated) <= FEW_WORDS else ""


def _rows(groups: list[Group], key: Callable[[Label], str]) -> Counter[str]:
    rows: Counter[str] = Counter()
    for group in groups:
        rows[key(group.label)] += group.rows
    return rows


def _factor(label: Label, unit: str) -> float | None:
    return conversion(label.unit, unit) if label.unit and unit else 1.0


def _with_unit(field: Field, groups: list[Group]) -> Field:
    """The commonest unit, unless it is rare or the column's name gives the bare cells another."""
    units, rows = _rows(groups, lambda label: label.unit), sum(group.rows for group in groups)
    bare = units.pop("", 0)
    unit = max(units, key=units.__getitem__, default="")
    share = sum(count for other, count in units.items() if conversion(other, unit)) / rows
    if share < (0.5 if field.is_price and not is_money(unit) else LENDING_SHARE):
        unit = field.unit
    elif bare >= LENDING_SHARE * rows:
        unit = header_unit(field.name, unit) or unit
    ((commonest, _),) = _rows(groups, lambda label: stem(label.words)).most_common(1)
    usual = [group for group in groups if stem(group.label.words) == commonest]
    label = max(usual, key=lambda group: group.rows).label
    if unit or label.leads:
        return replace(field, unit=unit, words=label.words)
    return replace(field, unit=label.words)


def _telling_rows(groups: list[Group]) -> int:
    """A few bare cells only leave out what all the others say: `5` among `5 seats`."""
    stems = _rows(groups, lambda label: stem(label.words))
    rows = stems.total()
    if stems[""] < LENDING_SHARE * rows:
        del stems[""]
    others = [count for _, count in stems.most_common()[1:]]
    is_telling = max(others, default=0) >= max(MIN_REPEATS, TELLING_SHARE * rows)
    return sum(others) if is_telling or sum(others) >= LENDING_SHARE * rows / 2 else 0
