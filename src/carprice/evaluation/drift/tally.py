"""Counts, sums and a sample of a file that goes by in batches. Memory does not grow with it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from carprice.base.columns import Column, is_gap, value_counts
from carprice.base.ordered import is_among
from carprice.base.params import Filter
from carprice.data.keys import priced_keys
from carprice.data.schema import Field
from carprice.data.table import Table, concat
from carprice.evaluation.drift.usual import is_new
from carprice.evaluation.errors import Errors
from carprice.evaluation.scorable import is_filtered, is_placeholder
from carprice.files.raw import RawTable
from carprice.model import PriceModel
from carprice.model.results import Prices

SAMPLE_ROWS = 3000
KEPT_EXAMPLES = 100


@dataclass
class Cells:
    """One field's rows with a gap, with a cell that could not be read, and with a new value.

    A new value is a level that the model lacks, or a number well outside the training range.
    """

    gaps: int = 0
    unreadable: int = 0
    new: int = 0
    examples: Counter[float | str] = field(default_factory=Counter)
    first_unreadable: str = ""


class Tally:
    """Give it each batch with `add`.

    Rows that `filters` set aside are only counted. Those among `fitted`, the rows that the model
    learned from, are not scored.
    """

    def __init__(
        self, model: PriceModel, filters: Mapping[str, Filter], fitted: Table | None = None
    ) -> None:
        self.model, self._filters = model, filters
        self._fitted = None if fitted is None else np.sort(priced_keys(fitted))
        self.rows, self.errors = 0, Errors()
        self.left_out: Counter[str] = Counter()
        self.cells = {field.name: Cells() for field in model.fields}
        self.headers: list[str] = []
        self.sample: Table | None = None
        self._lots, self._random = np.empty(0), np.random.default_rng(0)

    def add(self, raw: RawTable, prices: Prices | None = None) -> None:
        """`prices` are the model's for these rows, if the caller has them already."""
        table, unreadable = self.model.parser.parse(raw)
        self.headers = self.model.parser.names(raw)
        is_torn = np.isin(np.arange(len(table)), list(raw.faults))
        keep = ~is_torn & ~is_filtered(table, self.model.schema, self._filters)
        self.left_out.update(torn=len(raw.faults), filtered=int((~keep & ~is_torn).sum()))
        for message, row, name in unreadable:
            if keep[row] and (cells := self.cells.get(name)):
                if not cells.unreadable:
                    cells.first_unreadable = f"{raw.locate(int(raw.row_numbers[row]))}: {message}"
                cells.unreadable += 1
        columns = {name: table.columns[name] for name in self.cells}
        table = Table(columns, table.row_numbers, table.prices).take(keep)
        self.rows += len(table)
        for of in self.model.fields:
            self._count(of, table.columns[of.name])
        self._draw(table)
        self._score(table, prices and Prices(*(column[keep] for column in prices)))

    def _count(self, of: Field, column: Column) -> None:
        cells, counts = self.cells[of.name], value_counts(column)
        cells.gaps += int(counts[is_gap(column.values)].sum())
        new = np.flatnonzero(is_new(self.model, of, column.values) & (counts > 0))
        cells.new += int(counts[new].sum())
        for code in new[np.argsort(-counts[new], kind="stable")[:KEPT_EXAMPLES]].tolist():
            cells.examples[column.values.item(code)] += int(counts[code])
        cells.examples = Counter(dict(cells.examples.most_common(KEPT_EXAMPLES)))

    def _draw(self, table: Table) -> None:
        """Every row draws a lot, and the lowest so far are the sample, in order of lot."""
        lots = self._random.random(len(table))
        drawn = np.argsort(lots)[:SAMPLE_ROWS]
        tables = [table.take(drawn)] if self.sample is None else [self.sample, table.take(drawn)]
        lots = np.append(self._lots, lots[drawn])
        lowest = np.argsort(lots)[:SAMPLE_ROWS]
        self.sample, self._lots = concat(tables).take(lowest), lots[lowest]

    def _score(self, table: Table, prices: Prices | None) -> None:
        scored = table.prices > 0
        if self._fitted is not None:
            is_fitted = is_among(priced_keys(table), self._fitted)
            self.left_out["fitted"] += int(is_fitted.sum())
            scored &= ~is_fitted
        if not scored.any():
            return
        actual, spec = table.prices[scored], self.model.saved.spec
        if prices:
            prices = Prices(*(column[scored] for column in prices))
        else:
            prices = self.model.predictor.prices(table.take(scored))
        errors = spec.to_log(prices.predicted_price) - spec.to_log(actual)
        real = ~is_placeholder(actual, errors)
        self.left_out["placeholder"] += int((~real).sum())
        self.errors.add(prices, actual, errors, real)
