"""From a raw table to typed, priced rows, with an account of everything left out."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.params import DataParams, Kind
from carprice.data.cleaning.account import Account
from carprice.data.cleaning.filters import filtered_rows
from carprice.data.cleaning.issues import Issues
from carprice.data.cleaning.roles import Roles, find_roles, input_roles, other_headers
from carprice.data.cleaning.summary import price_histograms, summarise
from carprice.data.keys import first_of_listings, row_keys, with_listings
from carprice.data.schema import Field, Schema
from carprice.data.table import Table
from carprice.data.values.style import learn_style
from carprice.data.values.typed import Typed, type_columns
from carprice.files.raw import RawTable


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
    """Type the columns that `params` names, and keep the rows that have a usable price.

    An `audit` of those rows may find relistings, and more prices to set aside.
    """
    roles = find_roles(raw, params)
    typed = type_columns(raw, roles.fields, roles.spellings)
    price = typed[roles.target]
    schema = _schema(raw, roles, typed, price.field, other_headers(raw, params.renamed))
    table = _table(raw, roles, typed, price.column.cells())

    account = Account(raw)
    account.leave_out_unpriced(price)
    if raw.files and account.keep.any():  # before the filters, which judge the latest version
        account.supersede(table, typed[roles.id].column if roles.id else None, roles.date)
    for name, rule in sorted(roles.filters.items()):
        rows = filtered_rows(typed[name].field, typed[name].column, rule)
        account.leave_out(rows, name, f"removed by data.filters.{name}")
    table = table if account.keep.all() else table.take(np.flatnonzero(account.keep))

    table, same_listing, doubted = audit(table, schema, params) if audit else (table, [], [])
    if params.same_listing == "auto" and table.listings is not None:
        # New rows may be the first to show relistings, and the old ones must keep their keys.
        table = replace(table, listings=first_of_listings(row_keys(table), table.listings))
    account.leave_out_placeholders(price, doubted)
    account.check()
    commonest = [amount for amount, _ in Counter(table.prices[doubted].tolist()).most_common()]
    table = table.without(doubted)

    issues = account.issues(typed, roles.inputs)
    summary = summarise(raw, table, issues, len(doubted), account.superseded_rows)
    histograms = price_histograms(table.prices)
    return Cleaned(table, schema, summary, issues, histograms, same_listing, commonest)


def clean_inputs(
    raw: RawTable,
    columns: Mapping[str, Kind],
    prices: Array,
    keep_private: Sequence[str] = (),
    same_listing: str | Sequence[str] = (),
) -> tuple[Table, Schema]:
    """Typed rows and their schema, for estimators, whose `prices`, (rows,), come separately.

    Every row is kept, however few there are.
    """
    roles = input_roles(raw, columns, keep_private, same_listing)
    typed = type_columns(raw, roles.fields, roles.spellings)
    name = "price"
    while name in raw.positions:
        name += "_"
    schema = _schema(raw, roles, typed, Field(name, name, "number"), {})
    return _table(raw, roles, typed, prices), schema


def _table(raw: RawTable, roles: Roles, typed: dict[str, Typed], prices: Array) -> Table:
    inputs, same = ({n: typed[n].column for n in names} for names in (roles.inputs, roles.same))
    return with_listings(Table(inputs, raw.row_numbers, prices, files=raw.files), same)


def _schema(
    raw: RawTable, roles: Roles, typed: dict[str, Typed], target: Field, renamed: dict[str, str]
) -> Schema:
    fields, used = [typed[name].field for name in roles.inputs], {*roles.inputs, target.name}
    ignored = [name for name in raw.names if name not in used]
    return Schema(fields, target, ignored, roles.date, learn_style(raw, fields, target), renamed)
