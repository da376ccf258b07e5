"""Decide what to do with each column of a new table: its kind, unless it leaks or is private."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from carprice.audit.leaks import Leaks, find_leaks
from carprice.audit.people import Privacy, judge_privacy
from carprice.audit.placeholders import is_filler
from carprice.base.columns import Array, Column
from carprice.base.params import DataParams
from carprice.data.values.convert import as_text
from carprice.data.values.kinds import Decision, decide, sample_cells
from carprice.data.values.units import any_numbers
from carprice.files.raw import RawTable


class Inferred(NamedTuple):
    """A decision for each input, in the table's order, and the columns that the audit spoke of."""

    decisions: list[Decision]
    leaks: Leaks
    privacy: dict[str, Privacy]

    @property
    def keep_private(self) -> list[str]:
        """The columns of codes that only look like phone numbers."""
        return [name for name, found in self.privacy.items() if found is Privacy.CODES]


def infer_columns(raw: RawTable, target: str | Array) -> Inferred:
    """Each column's kind, and what the audit found. `target` is a column, or prices, (rows,)."""
    rows, samples = sample_cells(raw)
    if isinstance(target, str):
        called = raw.find(target, "the target")
        prices = any_numbers(samples.pop(called), called, is_price=True).cells()
    else:
        called, prices = "price", target[rows]
    prices = np.where(prices > 0, prices, np.nan)
    judged = np.flatnonzero(~np.isnan(prices) & ~is_filler(prices))
    if 2 * len(judged) < np.isfinite(prices).sum():  # a shop whose prices end in 99
        judged = np.flatnonzero(~np.isnan(prices))
    decisions, typed, privacy = {}, {}, {}
    for name, cells in samples.items():
        decision, numbers = decide(raw, name, cells, prices)
        column = Column(numbers, np.arange(len(numbers)))
        if decision.kind in ("category", "text", "tags"):
            column = as_text(cells)
        column = column.take(judged)
        is_input = decision.kind not in ("ignore", "date")
        if is_input and (found := judge_privacy(decision, cells, column, prices[judged])):
            privacy[name] = found
            if found.is_left_out:
                decision = decision._replace(kind="ignore", reason=f"private: {found.value}")
            else:
                decision = decision._replace(reason=f"{decision.reason}; {found.value}")
        if decision.kind in ("number", "category", "text"):
            typed[name] = column
        decisions[name] = decision
    leaks = find_leaks(typed, prices[judged], called)
    for name, reason in leaks.reasons.items():
        decisions[name] = decisions[name]._replace(kind="ignore", reason=reason)
    return Inferred(list(decisions.values()), leaks, privacy)


def describe_columns(inferred: Inferred, params: DataParams) -> Iterator[str]:
    """A line on the leaks and some on private text, where `params` still follow the audit."""
    left_out = [name for name, kind in params.columns.items() if kind == "ignore"]
    if leaks := [name for name in left_out if name in inferred.leaks.reasons]:
        yield f"Leaks, left out as they give the price away: {', '.join(leaks)} (data.columns)."
    if strong := ", ".join(name for name in inferred.leaks.doubtful if name not in left_out):
        yield f"Kept, but nearly the price, so ignore any made from it: {strong} (data.columns)."
    if private := [
        f"{n} ({p.value})" for n, p in inferred.privacy.items() if p.is_left_out and n in left_out
    ]:
        yield f"Private, and left out: {', '.join(private)} (data.columns)."
    unscrubbed = {*left_out, *params.keep_private}
    if scrubbed := [
        n for n, p in inferred.privacy.items() if p is Privacy.SOME and n not in unscrubbed
    ]:
        yield f"Private: {Privacy.SOME.value} of {', '.join(scrubbed)} (data.keep_private)."
    if kept := ", ".join(params.keep_private):
        yield f"Not private, and kept as written: {kept} (data.keep_private)."
