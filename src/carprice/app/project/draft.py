"""A recipe and a table make the params, which are tried on the table before they are written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from carprice.app.project.ids import find_id, only_date, with_ids_of_files
from carprice.app.project.recipes import ANY_TABLE, COURSE, RECIPES
from carprice.audit.columns import Inferred, describe_columns, infer_columns
from carprice.audit.rows import audit_rows, describe_rows
from carprice.base.errors import InputError
from carprice.base.params import DataParams, Kind, Params, SplitParams
from carprice.base.progress import progress
from carprice.cells.text import clean_name
from carprice.data.clean import Cleaned, clean
from carprice.data.cleaning.issues import describe_versions
from carprice.data.history import find_date, has_history
from carprice.data.split import split_rows, with_exact_shares
from carprice.data.table import Table, sample
from carprice.data.values.spelling import AmbiguousSpelling
from carprice.features.learn import learn_spec
from carprice.files.raw import RawTable

CHECKED_ROWS = 200

# The user's answer for ambiguous columns, under "decimal_mark" and "date_order".
Spellings = Mapping[str, str | None]


@dataclass(frozen=True)
class Draft:
    """Params that are known to fit a table, and why each column has its kind."""

    params: Params
    reasons: dict[str, str]
    cleaned: Cleaned
    inferred: Inferred

    def at(self, table: str) -> Params:
        """The params, with the table at this path."""
        return replace(self.params, data=replace(self.params.data, path=table))

    def describe_columns(self) -> list[str]:
        """A line for each column: its kind, and why."""
        columns = self.params.data.columns
        width = min(max(map(len, columns)), 32)
        return [
            f"  {name:{width}}  {kind.replace('ignore', 'left out'):8}  {self.reasons[name]}"
            for name, kind in columns.items()
        ]

    def describe_rows(self) -> list[str]:
        """Lines on the rows kept, and on what the audit found."""
        summary, target = self.cleaned.summary, self.params.data.target
        lines = [
            f"{summary['rows_kept']:,} of {summary['rows_read']:,} rows are kept, "
            f"and their median {target} is {summary['price_median']:,.12g}."
        ]
        if aside := self.cleaned.issues.rows_set_aside:
            lines.append(f"The first to be set aside is {aside[0].place}: {aside[0].reason}.")
        if named := self.params.data.id:
            lines.append(f"{named} names each row (data.id), so a later file can replace it.")
        lines += describe_versions(self.cleaned.issues, summary["rows_superseded"], named)
        if date := self.params.data.date:
            lines.append(f"{date} dates each price (data.date), which gives a market level.")
        if self.params.split.method == "time":
            lines.append("The newest rows are the test rows (split.method).")
        found = [*describe_columns(self.inferred, self.params.data), *describe_rows(self.cleaned)]
        if not found:
            return [*lines, "The audit acted on no leak, private text, placeholder or relisting."]
        return [*lines, "", "Audit (overrule any in params.yaml):", *(f"  {f}" for f in found)]


def draft(method: Params, decided: DataParams, raw: RawTable, spellings: Spellings) -> Draft:
    """`method` with a data section for this table. Columns that `decided` omits are inferred."""
    target = raw.find(decided.target, "the prices, named with --target")
    if not len(raw):
        raise InputError(f"{raw.source} has a header and no rows; give a table of prices")
    given = {
        raw.find(label, "the recipe needs it"): kind for label, kind in decided.columns.items()
    }
    progress(f"Finding the kinds of {len(raw.names):,} columns")
    inferred = infer_columns(raw, target)
    decisions = with_ids_of_files(raw, inferred.decisions)
    kinds: dict[str, Kind] = {found.name: given.get(found.name, found.kind) for found in decisions}
    reasons = {
        found.name: "overruled; found " * (kinds[found.name] != found.kind) + found.reason
        for found in decisions
    }
    if set(kinds.values()) <= {"ignore"}:
        why = "".join(f" ({name}: {reason})" for name, reason in list(reasons.items())[:3])
        raise InputError(
            f"{raw.source} has no column to learn {target} from{why}; "
            "give a table of many rows that describes what is priced"
        )
    kept = [*decided.keep_private, *(name for name in inferred.keep_private if name not in given)]
    decided = replace(decided, target=target, columns=kinds, keep_private=kept)
    data, cleaned = clean_asking(raw, decided, spellings)
    # Otherwise the table goes on from an earlier one, and a new rule would move its rows.
    if is_afresh := method is RECIPES["default"] or not given:
        same = cleaned.same_listing or data.same_listing  # so that later rows cannot change it
        data = replace(data, id=data.id or find_id(decisions), same_listing=same)
    is_dated = is_afresh and method.features not in (COURSE.features, ANY_TABLE.features)
    if is_dated and not data.date:
        data = replace(data, date=find_date(cleaned.table, cleaned.schema.kinds))
        if not data.date and (date := only_date(raw, decisions)) and date not in given:
            data = replace(data, date=date, columns=kinds | {date: "date"})
            reasons[date], cleaned = "one date so far", clean(raw, data, audit_rows)
    has_lost_time = {*map(clean_name, method.split.by)} - cleaned.table.columns.keys()
    if is_dated or (method.split.method == "time" and has_lost_time):
        method = replace(method, split=_split_for(method.split, cleaned.table, data.date))
    progress("Trying the split")
    if is_afresh and method.split.method == "distinct":
        method = replace(method, split=with_exact_shares(cleaned.table, method.split))
    else:
        split_rows(cleaned.table, method.split)  # either refuses a table that cannot be split
    learn_spec(sample(cleaned.table, CHECKED_ROWS), cleaned.schema.kinds, method.features)
    return Draft(replace(method, data=data), reasons, cleaned, inferred)


def _split_for(split: SplitParams, table: Table, date: str) -> SplitParams:
    """By time where there is enough history, so that the score is about the future."""
    if date and has_history(table, name := clean_name(date)):
        return replace(split, method="time", by=[name])
    return replace(split, method="distinct", by=[]) if split.method == "time" else split


def clean_asking(
    raw: RawTable, data: DataParams, spellings: Spellings
) -> tuple[DataParams, Cleaned]:
    """Clean with the user's spellings. Only a column that needs one gets it, in the params."""
    progress(f"Cleaning {len(raw):,} rows")
    while True:
        try:
            return data, clean(raw, data, audit_rows)
        except AmbiguousSpelling as doubt:
            option = doubt.key.removesuffix("s")
            if not (answer := spellings.get(option)):
                raise InputError(f"{doubt} with --{option.replace('_', '-')}") from None
            chosen: dict[str, Any] = {doubt.key: getattr(data, doubt.key) | {doubt.column: answer}}
            data = replace(data, **chosen)
