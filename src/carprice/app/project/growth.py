"""What more rows mean for a project's split."""

from collections.abc import Iterator

from msgspec.structs import replace

from carprice.base.params import Params, SplitParams
from carprice.cells.text import clean_name
from carprice.data.history import has_history
from carprice.data.keys import listing_keys
from carprice.data.table import Table
from carprice.data.twins import has_twins


def keeping_sides(split: SplitParams, before: Table, after: Table) -> SplitParams:
    """The split for the grown table. Its rule for twins is pinned if a change would move rows."""
    if (split.method, split.twins) != ("distinct", "auto") or after.listings is not None:
        return split
    was, now = (has_twins(table, listing_keys(table)) for table in (before, after))
    if was == now or before.columns.keys() != after.columns.keys():
        return split
    return replace(split, twins="together" if was else "apart")


def describe_history(params: Params, before: Table, after: Table) -> Iterator[str]:
    """Advice, if the table has only now enough history for a time split."""
    date = clean_name(params.data.date)
    had_history = date in before.columns and has_history(before, date)
    if date and params.split.method != "time" and not had_history and has_history(after, date):
        yield "The table now has enough history for a time split, whose score is about the future."
        yield f"For that, set split.method to time and split.by to [{date}] in params.yaml."
