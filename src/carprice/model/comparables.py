"""The training rows most like a car. They are users' records, so they stay out of model.json."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_given
from carprice.data.keys import latest_of_listings, priced_keys
from carprice.data.parse import Record
from carprice.data.table import Table
from carprice.features import text
from carprice.features.feature import Feature
from carprice.files.raw import part_of
from carprice.model.migration import COMPARABLES_1, comparables_1
from carprice.model.price_model import PriceModel

FILE_NAME = "comparables.arrow"
COUNT = 5
SHORTLIST = 2000
LEAST_WEIGHT = 0.005  # so that a column with no effect on price still breaks ties


class Comparable(msgspec.Struct, frozen=True, omit_defaults=True):
    """`differences` are the entries of `values` that differ from the car asked about.

    `row` is its number in the training file, which format 1 did not keep, and `file` names that
    if there are several. `date` is that of its price, if the model has a market level.
    """

    name: str
    row: int | None
    price: float
    values: dict[str, str]
    differences: dict[str, str]
    date: str | None = None
    file: str = ""


class Match(NamedTuple):
    """The same with typed `values`, and the names of those that differ."""

    values: dict[str, float | str]
    differing: list[str]
    price: float
    file: str
    row: int | None


def save_comparables(path: str | Path, model: PriceModel, rows: Table) -> None:
    """Write the model's inputs and the price, under its hash. Of a listing, only the last row."""
    from carprice.data.store import save_table  # one price alone need not load Arrow

    rows = latest_of_listings(rows)
    columns = {field.name: rows.columns[field.name] for field in model.fields}
    rows = replace(rows, columns=columns, listings=None)
    keys = priced_keys(rows)
    order = np.argsort(keys)  # any one of equal rows will do, so the sort need not be stable
    save_table(path, rows.take(order[np.append(True, np.diff(keys[order]) != 0)]), model.sha256)


class Comparables:
    """Rows of the same model come first, then those of its make, and then all others.

    Among them, distance adds up the columns' differences, each weighted by its effect on price.
    """

    def __init__(self, model: PriceModel, rows: Table) -> None:
        self.model, self.rows = model, rows
        self._kin = model.saved.kin()
        self._kin_codes = [_level_codes(feature, rows) for feature in self._kin]
        self._spreads = {}
        for field in model.fields:
            if field.is_numeric:
                cells = rows.columns[field.name].cells()
                known = cells[~np.isnan(cells)]
                spread = np.abs(known - np.median(known)).mean() if len(known) else 0.0
                self._spreads[field.name] = 2 * float(spread) or 1.0

    @classmethod
    def beside(cls, model_path: str | Path, model: PriceModel) -> "Comparables | None":
        """Those saved in the model's folder, or None if it has travelled without them."""
        path = Path(model_path).with_name(COMPARABLES_1 if model.saved.format == 1 else FILE_NAME)
        if not path.exists():
            return None
        if model.saved.format == 1:
            limit = model.saved.spec.to_price(np.array(model.saved.log_limits[1])).item()
            return cls(model, comparables_1(path, [field.name for field in model.fields], limit))
        from carprice.data.store import load_table

        return cls(model, load_table(path, model.sha256))

    def nearest(self, car: Record | Table) -> list[Comparable]:
        """The most similar rows as text, nearest first."""
        model, found = self.model, []
        for cells, differing, price, file, row in self.matches(model.read(car)):
            values = {field.name: field.show(cells[field.name]) for field in model.fields}
            name = " ".join(values[n] for n in model.saved.names() if cells[n]).replace("_", " ")
            differences, day = {n: values[n] for n in differing}, values.get(model.schema.date)
            found.append(Comparable(name, row, price, values, differences, day, file))
        return found

    def matches(self, car: Table) -> list[Match]:
        """The most similar rows to one typed row, nearest first."""
        record, date, found = car.record(), self.model.schema.date, []
        if market := self.model.saved.market:
            record[date] = market.days(car).cells().item()
        given = {f.name: record[f.name] for f in self.model.fields if is_given(record[f.name])}
        for row in self._closest(car, given).tolist():
            cells = self.rows.record(row)
            differing = [n for n, value in given.items() if cells[n] != value and n != date]
            file, number = part_of(self.rows.files, self.rows.row_numbers[row])
            found.append(Match(cells, differing, self.rows.prices.item(row), file, number or None))
        return found

    def _closest(self, car: Table, given: dict[str, float | str]) -> Array:
        facts, kinds = self.model.saved.facts, self.model.schema.kinds
        weights = {name: facts[name].importance + LEAST_WEIGHT for name in given}
        distance = np.zeros(len(self.rows))
        for name, weight in weights.items():
            column = self.rows.columns[name]
            distance += (weight * self._apart(name, column, given[name])).take(column.codes)
        farthest = 2 * sum(weights.values()) + 1
        for feature, codes in zip(self._kin, self._kin_codes, strict=True):
            if feature.column in weights and (code := _level_codes(feature, car).item()):
                distance += farthest * (codes != code)
            farthest *= 2
        closest = np.flatnonzero(distance <= np.sort(distance)[:SHORTLIST][-1])
        closest = closest[np.argsort(distance[closest], kind="stable")[:SHORTLIST]]
        # Shared words count too, but splitting texts is slow, so only the shortlist gets credit.
        for name in (name for name in given if kinds[name] in ("text", "tags")):
            column, asked = self.rows.columns[name], str(given[name])
            cells, words = column.values[column.codes[closest]].tolist(), set(text.words(asked))
            overlap = {cell: _overlap(cell, words) for cell in set(cells) - {asked}}
            distance[closest] -= weights[name] * np.array([overlap.get(c, 0.0) for c in cells])
        return closest[np.argsort(distance[closest], kind="stable")[:COUNT]]

    def _apart(self, name: str, column: Column, value: float | str) -> Array:
        if isinstance(value, str):
            differs: Array = column.values != value
            return differs
        steps: Array = np.abs(column.values - value) / self._spreads[name]
        return np.nan_to_num(np.minimum(steps, 2), nan=1.0)


def _level_codes(feature: Feature, table: Table) -> Array:
    encoded = feature.encode(*feature.inputs(table))
    return encoded.variables[:, 0].take(encoded.codes)


def _overlap(cell: str, words: set[str]) -> float:
    own = set(text.words(cell))
    return len(own & words) / (len(own | words) + 1)
