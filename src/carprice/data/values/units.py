"""Learning a training column's unit, and what its doubtful words mean, from all its cells."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, value_counts
from carprice.cells.labels import BARE, Label
from carprice.cells.text import fold
from carprice.cells.units import conversion, is_money, named_unit
from carprice.data.schema import Field
from carprice.data.values.quantities import Quantities, meanings, stem

LENDING_SHARE = 0.2  # fewer cells do not lend their unit to the bare ones
OTHER_MONEY, OTHER_SCALE = 3, 300  # times beyond nearly all the other cells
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


class _Group(NamedTuple):
    """The distinct values that share a label: where they are, their numbers and their rows."""

    label: Label
    at: Array
    values: Array
    counts: Array

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


def learn_unit(read: Quantities, field: Field) -> Learned:
    """For a field whose decimal mark is settled."""
    counts = value_counts(read.raw)
    if not field.is_price:
        field = replace(field, gap_word=_gap_word(read, counts))
    groups = _settled(_groups(read, counts), field.is_price) if read.labels else []
    strays = _strays(groups, field)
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
    return Learned(field, values, read.raw.codes, lost, numbers, _telling_rows(groups), led)


def _gap_word(read: Quantities, counts: Array) -> str:
    """The commonest of the few texts among numbers, such as `k.A.` or `不明`. An error is none."""
    words: Counter[str] = Counter()
    for at in np.flatnonzero(np.isinf(read.values)).tolist():
        word = fold(read.raw.values[at]) if type(read.raw.values[at]) is str else "#"
        if not word.startswith("#") and not any(map(str.isdigit, word)) and "@" not in word:
            words[word] += int(counts[at])
    repeated = [word for word, rows in words.most_common() if rows >= MIN_REPEATS]
    return repeated[0] if 0 < len(repeated) <= FEW_WORDS else ""


def _groups(read: Quantities, counts: Array) -> list[_Group]:
    is_bare = np.isfinite(read.values)
    places = {label: np.array(read.labels[label]) for label in sorted(read.labels)}
    for at in places.values():
        is_bare[at] = False
    places[BARE] = np.flatnonzero(is_bare)
    groups = (_Group(label, at, read.values[at], counts[at]) for label, at in places.items())
    return [group for group in groups if group.rows]


def _rows(groups: list[_Group], key: Callable[[Label], str]) -> Counter[str]:
    rows: Counter[str] = Counter()
    for group in groups:
        rows[key(group.label)] += group.rows
    return rows


def _quantiles(groups: list[_Group], *shares: float) -> Array:
    """Of the cells' sizes, zeros aside. NaN if there are none."""
    sizes = np.abs(np.concatenate([[], *(group.values for group in groups)]))
    counts = np.concatenate([[], *(group.counts for group in groups)]) * (sizes > 0)
    if not counts.any():
        return np.full(len(shares), np.nan)
    return np.quantile(sizes, shares, weights=counts, method="inverted_cdf")


def _settled(groups: list[_Group], is_price: bool) -> list[_Group]:
    """With each doubtful word taken for a scale, a unit or a mere word."""
    sure = [group for group in groups if not group.label.doubt]
    is_counted = any(group.label.power or group.label.unit for group in groups)
    is_scaled = is_price or any(g.label.power or is_money(g.label.unit) for g in sure)
    has_bare = any(group.label == BARE for group in sure)
    units = {group.label.unit for group in sure}
    low, middle, high = _quantiles(sure, 0.05, 0.5, 0.95)

    def settle(group: _Group) -> _Group:
        (size,), ways = _quantiles([group], 0.5), list(meanings(group.label, is_price))
        power, scale = min(
            (way for way in ways if way[0]),
            key=lambda way: abs(np.log(size * 10 ** way[0] / middle)),
            default=(0, BARE),
        )
        unit, word = ways[0][1], ways[-1][1]
        is_kin = not ways[0][0] and any(conversion(unit.unit, other) for other in units - {""})
        fits_scaled, fits_plain = (low / 10 <= s <= high * 10 for s in (size * 10**power, size))
        if is_price and size >= 1000 and group.label.doubt == "l" and not is_counted:
            return group._replace(label=scale)  # 21,600 L are lei, as no one counts so many lakhs
        if power and not is_kin and (is_scaled or scale.unit or fits_scaled > fits_plain):
            scale = scale._replace(power=power)
            return group._replace(label=scale, values=group.values * 10**power)
        # After some numbers only, T and D are more often an engine than tonnes and days.
        is_unit = is_kin or not has_bare or group.label.doubt in ("l", "m", "mi", "min")
        return group._replace(label=unit if is_unit and not ways[0][0] else word)

    return [settle(group) if group.label.doubt else group for group in groups]


def _strays(groups: list[_Group], field: Field) -> set[int]:
    """The groups whose size shows that they count something else than most cells do.

    `$5,000` among bare rupees does, and so does `2.0L` among bare cubic centimetres.
    """
    if not groups:
        return set()
    main = max(groups, key=lambda group: group.rows).label
    usual = [group for group in groups if _kind(group.label) == _kind(main)]
    low, high = _quantiles(usual, 0.01, 0.99)
    currencies = {group.label.unit for group in groups if is_money(group.label.unit)}
    # Where only the exceptions are marked, none of them is the column's own money.
    are_exceptions = not main.unit and not all(conversion(c, min(currencies)) for c in currencies)
    strays = set()
    for n, group in enumerate(groups):
        if _kind(group.label) == _kind(main) or not (field.is_price or BARE in (main, group.label)):
            continue
        unit, (size,) = group.label.unit, _quantiles([group], 0.5)
        if unit and not main.unit and (named := named_unit(field.name, unit)):
            size *= conversion(unit, named) or 1
        elif are_exceptions and is_money(unit):
            strays.add(n)
        size *= conversion(unit, main.unit) or 1
        is_marked = unit not in ("", main.unit) or group.label.words or "/" in main.unit
        reach = OTHER_MONEY if field.is_price and is_marked else OTHER_SCALE
        # A small bare number is just a small one, as a new car's 10 among `45,000 km`.
        if size > high * reach or (size < low / reach and (unit or field.is_price)):
            strays.add(n)
    return strays


def _kind(label: Label) -> tuple[str, bool, str]:
    return label.unit, bool(label.power), label.words


def _factor(label: Label, unit: str) -> float | None:
    return conversion(label.unit, unit) if label.unit and unit else 1.0


def _with_unit(field: Field, groups: list[_Group]) -> Field:
    """The commonest unit, unless it is rare or the column's name gives the bare cells another."""
    units, rows = _rows(groups, lambda label: label.unit), sum(group.rows for group in groups)
    bare = units.pop("", 0)
    unit = max(units, key=units.__getitem__, default="")
    share = sum(count for other, count in units.items() if conversion(other, unit)) / rows
    if share < (0.5 if field.is_price and not is_money(unit) else LENDING_SHARE):
        unit = field.unit
    elif bare >= LENDING_SHARE * rows:
        unit = named_unit(field.name, unit) or unit
    ((commonest, _),) = _rows(groups, lambda label: stem(label.words)).most_common(1)
    usual = [group for group in groups if stem(group.label.words) == commonest]
    label = max(usual, key=lambda group: group.rows).label
    if unit or label.leads:
        return replace(field, unit=unit, words=label.words)
    return replace(field, unit=label.words)


def _telling_rows(groups: list[_Group]) -> int:
    """A few bare cells only leave out what all the others say: `5` among `5 seats`."""
    stems = _rows(groups, lambda label: stem(label.words))
    rows = stems.total()
    if stems[""] < LENDING_SHARE * rows:
        del stems[""]
    others = [count for _, count in stems.most_common()[1:]]
    is_telling = max(others, default=0) >= max(MIN_REPEATS, TELLING_SHARE * rows)
    return sum(others) if is_telling or sum(others) >= LENDING_SHARE * rows / 2 else 0
