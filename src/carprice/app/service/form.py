"""What the page's form offers: an order of fields, an example, and suggestions."""

from heapq import nsmallest

import numpy as np

from carprice.base.columns import Column, is_gap, value_counts
from carprice.data.schema import Field
from carprice.data.table import Table, sample_rows
from carprice.model import PriceModel

SUGGESTIONS = 50
NARROWED_FIELDS = 30
COMPARED_PAIRS = 5000
MIN_AGREEMENT = 0.8
FEW_LEVELS = 20
MIDDLING_ROWS = 20


class Form:
    """Without `rows`, it draws on the model alone, and so holds nobody's record."""

    def __init__(self, model: PriceModel, rows: Table | None) -> None:
        self._rows, self._features = rows, model.saved.spec.features
        self._levels = {f.column: f.choices() for f in reversed(self._features) if f.choices()}
        self.facts = facts = model.saved.facts
        ranked = sorted(model.fields, key=lambda field: -facts[field.name].importance)
        named = [field.name for field in ranked if field.kind in ("category", "text")]
        self._parents = _parents(rows, named[:NARROWED_FIELDS]) if rows else {}
        by_name = {field.name: field for field in ranked}
        order = [name for field in ranked for name in (*self._ancestors(field.name), field.name)]
        self.fields = [by_name[name] for name in dict.fromkeys(order)]
        values = _middling_record(rows) if rows else self._typical_values()
        values[model.schema.date] = ""  # a car on the form is for sale now
        self.example = {field.name: _as_typed(values[field.name], field) for field in self.fields}

    def suggest(self, name: str, record: dict[str, float | str]) -> list[str]:
        """Values that hold what is typed so far and go with broader fields, commonest first."""
        known = self._levels.get(name, [])
        if self._rows and name in self._rows.columns and isinstance(record[name], str):
            column = self._rows.columns[name]
            kept = np.ones(len(self._rows), bool)
            for ancestor in self._ancestors(name):
                broader = self._rows.columns[ancestor]
                narrowed = kept & (broader.values == record[ancestor]).take(broader.codes)
                if record[ancestor] and narrowed.any():
                    kept = narrowed
            counts = value_counts(Column(column.values, column.codes[kept]))
            commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            known = column.values[commonest].tolist()
        typed = str(record.get(name, ""))
        matches = (level for level in known if level and typed in level)
        best = nsmallest(SUGGESTIONS, matches, key=lambda level: not level.startswith(typed))
        return [level.replace("_", " ") for level in best]

    def _ancestors(self, name: str) -> list[str]:
        parent = self._parents.get(name)
        return [*self._ancestors(parent), parent] if parent else []

    def _typical_values(self) -> dict[str, float | str]:
        """The model does not know which levels go together, so one long list is used at most."""
        long = [name for name, levels in self._levels.items() if len(levels) > FEW_LEVELS]
        blank = sorted(long, key=lambda name: len(self._levels[name]))[1:]
        blank += [field.name for field in self.fields if field.kind == "text"]
        values: dict[str, float | str] = dict.fromkeys(self.facts, "")
        for feature in self._features:
            if feature.column not in blank:
                values[feature.column] = feature.usual() or values[feature.column]
        return values


def _parents(rows: Table, names: list[str]) -> dict[str, str]:
    """For each column, the finest broader one that it all but settles, as a model does its make."""
    columns = {name: rows.columns[name] for name in names}
    chance = {n: np.sum((value_counts(c) / len(rows)) ** 2) for n, c in columns.items()}
    parents = {}
    for name, column in columns.items():
        order = np.argsort(column.codes, kind="stable")
        twins = np.flatnonzero(column.codes[order[1:]] == column.codes[order[:-1]])
        twins = twins[sample_rows(len(twins), COMPARED_PAIRS)]
        for other in sorted(columns, key=chance.__getitem__) if len(twins) else ():
            codes = columns[other].codes
            agreement = np.mean(codes[order[twins]] == codes[order[twins + 1]])
            is_settled = agreement - chance[other] > MIN_AGREEMENT * (1 - chance[other])
            if is_settled and chance[other] > chance[name]:
                parents[name] = other
                break
    return parents


def _middling_record(rows: Table) -> dict[str, float | str]:
    """Of the rows priced nearest the median, the one with fewest gaps."""
    rows = rows.take(np.argsort(np.abs(rows.prices - np.median(rows.prices)))[:MIDDLING_ROWS])
    gaps = [is_gap(column.cells()) for column in rows.columns.values()]
    return rows.record(int(np.sum(gaps, axis=0).argmin()))


def _as_typed(value: float | str, field: Field) -> str:
    """Text that the model reads back as this value."""
    if isinstance(value, str):
        return value.replace("_", " ")
    text = "" if np.isnan(value) else field.show(value)
    return text.replace(".", ",") if field.decimal_mark == "comma" else text
