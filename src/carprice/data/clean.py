"""From a raw table to typed, priced rows, with an account of everything left out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_gap
from carprice.base.errors import InputError
from carprice.base.params import DataParams, Filter, Kind
from carprice.cells.private import scrub
from carprice.cells.text import clean_name, shorten
from carprice.cells.units import has_same_unit
from carprice.data.cleaning.account import MAX_LISTED, Account, Cause, Issues, UnreadableCell
from carprice.data.cleaning.filters import filtered_rows
from carprice.data.joining.versions import find_versions
from carprice.data.keys import first_of_listings, repeat_keys, row_keys, with_listings
from carprice.data.schema import Field, Schema
from carprice.data.table import Table
from carprice.data.values.kinds import holds_dates
from carprice.data.values.style import learn_style
from carprice.data.values.typed import Typed, type_columns
from carprice.files.raw import RawTable, part_of

HISTOGRAM_BINS = 40


class Audited(NamedTuple):
    """Rows with their listings, the columns that tell those apart, and placeholders' positions."""

    table: Table
    same_listing: list[str]
    placeholders: list[int]


Audit = Callable[[Table, Schema, DataParams], Audited]


class Cleaned(NamedTuple):
    """The kept rows, how they were read, and the counts and plots that describe them.

    `placeholders` are the prices that the audit set aside, commonest first.
    """

    table: Table
    schema: Schema
    summary: dict[str, float]
    issues: Issues
    histograms: dict[str, list[dict[str, float]]]
    same_listing: list[str]
    placeholders: list[float]


def clean(raw: RawTable, params: DataParams, audit: Audit | None = None) -> Cleaned:
    """Type the columns that `params` names, and keep the rows that have a usable price."""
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
    filters = {raw.find(label, "data.filters"): rule for label, rule in params.filters.items()}
    same = _same_listing(raw, params.same_listing)
    kinds: dict[str, Kind] = inputs | {target: "number"}
    kinds |= {name: _filter_kind(raw, name, filters[name]) for name in filters if name not in kinds}
    scrubbed = _scrubbed(raw, inputs, params.keep_private)
    chosen = _chosen_spellings(raw, params)
    named = raw.find(params.id, "data.id") if params.id else ""
    ids: dict[str, Kind] = {named: "category"} if named and raw.files else {}
    typed = type_columns(raw, ids | same | kinds, chosen, scrubbed, target, params.currency)
    schema = _schema(raw, [typed[name].field for name in inputs], typed[target].field, date)
    schema = replace(schema, renamed=_other_headers(raw, params.renamed))

    account, prices = Account(raw), typed[target].column.cells()
    table = Table({n: typed[n].column for n in inputs}, raw.row_numbers, prices, files=raw.files)
    for fault in _unpriced(raw, typed[target]):
        account.leave_out(*fault)
    if raw.files and account.keep.any():  # before the filters, which judge the latest version
        _supersede(account, table, typed[named].column if named else None, date)
    for name, rule in sorted(filters.items()):
        reason = _because(raw, name, f"removed by data.filters.{name}")
        account.leave_out(filtered_rows(typed[name].field, typed[name].column, rule), *reason)
    table = with_listings(table, {name: typed[name].column for name in same})
    table = table.take(np.flatnonzero(account.keep)) if not account.keep.all() else table

    table, same_listing, doubted = audit(table, schema, params) if audit else (table, [], [])
    if params.same_listing == "auto" and table.listings is not None:
        # New rows may be the first to show relistings, and the old ones must keep their keys.
        table = replace(table, listings=first_of_listings(row_keys(table), table.listings))
    account.leave_out(
        np.flatnonzero(account.keep)[doubted],
        Cause(target, "a placeholder"),
        lambda row: f"{target} is {prices[row]:,.12g}, a placeholder (data.placeholders)",
    )
    account.check()
    commonest = [price for price, _ in Counter(table.prices[doubted].tolist()).most_common()]
    table = table.without(doubted)

    issues = _issues(raw, table, typed, account)
    summary = _summary(raw, table, issues, len(doubted), account.superseded_rows)
    histograms = _histograms(table.prices)
    return Cleaned(table, schema, summary, issues, histograms, same_listing, commonest)


def clean_inputs(
    raw: RawTable,
    columns: Mapping[str, Kind],
    prices: Array,
    keep_private: Sequence[str] = (),
    same_listing: str | Sequence[str] = (),
) -> tuple[Table, Schema]:
    """For estimators, whose prices come separately: every row is kept, however few."""
    inputs, same = _input_kinds(raw, columns, None), _same_listing(raw, same_listing)
    typed = type_columns(raw, same | inputs, {}, _scrubbed(raw, inputs, keep_private))
    name = "price"
    while name in raw.positions:
        name += "_"
    schema = _schema(raw, [typed[n].field for n in inputs], Field(name, name, "number"))
    table = Table({n: typed[n].column for n in inputs}, raw.row_numbers, prices)
    return with_listings(table, {n: typed[n].column for n in same}), schema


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


def _chosen_spellings(raw: RawTable, params: DataParams) -> dict[str, str]:
    return {
        raw.find(label, f"data.{key}"): spelling
        for key, choices in (
            ("decimal_marks", params.decimal_marks),
            ("date_orders", params.date_orders),
        )
        for label, spelling in choices.items()
    }


def _same_listing(raw: RawTable, labels: str | Sequence[str]) -> dict[str, Kind]:
    """The columns that the user named, with the kind of those that are no inputs, such as a VIN."""
    named = [] if isinstance(labels, str) else labels
    return {raw.find(label, "data.same_listing"): "category" for label in named}


def _scrubbed(raw: RawTable, inputs: dict[str, Kind], keep_private: Sequence[str]) -> set[str]:
    """Every input that holds text, since an address may first turn up in a later file."""
    kept = {raw.find(label, "data.keep_private") for label in keep_private}
    return {name for name, kind in inputs.items() if kind not in ("number", "date")} - kept


def _quoted(cells: Column, row: int) -> str:
    """A cell for the list of issues, which the report shows."""
    return shorten(scrub(str(cells.values[cells.codes[row]])))


def _filter_kind(raw: RawTable, name: str, rule: Filter) -> Kind:
    """How to read a column that only a filter uses."""
    if holds_dates(raw, name):
        return "date"
    return "category" if rule.min is None and rule.max is None else "number"


def _schema(raw: RawTable, fields: list[Field], target: Field, date: str = "") -> Schema:
    used = {field.name for field in (*fields, target)}
    ignored = [name for name in raw.names if name not in used]
    return Schema(fields, target, ignored, date, learn_style(raw, fields, target))


def _other_headers(raw: RawTable, renamed: Mapping[str, str]) -> dict[str, str]:
    """Those under which a file to be priced may come. Pricing converts no unit of a header."""
    pairs = sorted((clean_name(new), clean_name(old)) for new, old in renamed.items())
    return {new: old for new, old in pairs if old in raw.positions and has_same_unit(new, old)}


def _because(raw: RawTable, name: str, verdict: str) -> tuple[Cause, Callable[[int], str]]:
    cells = raw.column(name)
    return Cause(name, verdict), lambda row: f"{name} is '{_quoted(cells, row)}', {verdict}"


def _unpriced(raw: RawTable, price: Typed) -> Iterator[tuple[Array, Cause, Callable[[int], str]]]:
    """Positions of rows without a usable price, their cause, and a way to word it for one row."""
    target, prices = price.field.name, price.column.cells()
    in_unit = f" in {price.field.unit}" if price.field.unit else ""
    yield np.array(list(raw.faults), np.intp), Cause("", "malformed"), raw.faults.__getitem__
    yield price.unreadable_rows, *_because(raw, target, f"not a price{in_unit}")
    unpriced = np.flatnonzero(np.isnan(prices))
    yield unpriced, Cause(target, "missing"), lambda _: f"{target} is missing"
    yield np.flatnonzero(prices <= 0), *_because(raw, target, "not a positive price")


def _supersede(account: Account, table: Table, ids: Column | None, date: str) -> None:
    rows = np.flatnonzero(account.keep)
    table, ids = table.take(rows), Column(ids.values, ids.codes[rows]) if ids else None
    latest, reused = find_versions(table, ids, date)
    older = np.flatnonzero(latest != np.arange(len(rows)))
    account.supersede(rows[older], rows[latest[older]])
    account.reused_ids = [list(table.files)[place] for place in reused]


def _issues(raw: RawTable, table: Table, typed: dict[str, Typed], account: Account) -> Issues:
    cells, missing, unreadable = [], {}, {}
    for name, column in table.columns.items():
        rows = typed[name].unreadable_rows
        rows = rows[account.keep[rows]]
        cells += [(row, name) for row in rows[:MAX_LISTED].tolist()]
        gaps = np.flatnonzero(is_gap(column.values))  # one at most, as the column is compact
        missing[name] = sum(int((column.codes == int(gap)).sum()) for gap in gaps) - len(rows)
        if len(rows):
            unreadable[name] = len(rows)
    mixed = {
        name: dict(entry.rows_by_unit.most_common(10))
        for name, entry in typed.items()
        if len(entry.rows_by_unit) > 1 and entry.field.unit
    }
    listed = [
        UnreadableCell(number, name, _quoted(raw.column(name), row), file)
        for row, name in sorted(cells, key=lambda cell: cell[0])[:MAX_LISTED]
        for file, number in [part_of(raw.files, raw.row_numbers[row])]
    ]
    return Issues(
        account.set_aside,
        listed,
        missing,
        unreadable,
        mixed,
        account.causes,
        account.superseded,
        account.reused_ids,
    )


def _summary(
    raw: RawTable, table: Table, issues: Issues, placeholders: int, superseded: int
) -> dict[str, float]:
    return {
        "rows_read": len(raw),
        "rows_kept": len(table),
        "rows_set_aside": len(raw) - len(table) - superseded,
        "rows_superseded": superseded,
        "rows_placeholder": placeholders,
        "rows_repeated": _repeats(repeat_keys(replace(table, listings=None))),
        "rows_relisted": 0 if table.listings is None else _repeats(table.listings),
        "cells_missing": sum(issues.missing.values()),
        "cells_unreadable": sum(issues.unreadable.values()),
        "price_median": float(f"{np.median(table.prices):.12g}"),
    }


def _repeats(keys: Array) -> int:
    return int((np.diff(np.sort(keys)) == 0).sum())


def _histograms(prices: Array) -> dict[str, list[dict[str, float]]]:
    """Each bin's middle and its number of rows."""
    histograms = {}
    for name, values in (("price", prices), ("log1p_price", np.log1p(prices))):
        # The margin keeps the bins apart when all prices are equal.
        span = values.min(), values.max() * (1 + 1e-9)
        counts, edges = np.histogram(values, HISTOGRAM_BINS, span)
        histograms[name] = [
            {name: float(f"{middle:.6g}"), "rows": int(count)}
            for middle, count in zip((edges[:-1] + edges[1:]) / 2, counts, strict=True)
        ]
    return histograms
