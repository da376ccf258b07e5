"""What a person could do with no model: look up the middle price of rows that are alike."""

from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column
from carprice.data.keys import row_keys
from carprice.data.table import Table, concat, sample
from carprice.evaluation.study.keys import Key, kin_keys
from carprice.model import PriceModel

TRIED_COLUMNS, MAX_KEYS = 10, 3
EXACT_VALUES, BANDS = 40, 20
CHOOSING_ROWS, LOOKED_UP_ROWS = 40_000, 400_000
LEAST_GAIN = 0.01


class LookUp(NamedTuple):
    """For each test row, its price by the `keys`, and by none. Both are (rows,)."""

    keys: list[Key]
    prices: Array
    one_price: Array


def look_up(model: PriceModel, train: Table, val: Table, test: Table) -> LookUp:
    """The keys are those that do best on validation rows, so this is no straw man.

    A row with no match drops its last key. Prices are brought to its date by the market level.
    """
    keys = _choose(model, sample(train, CHOOSING_ROWS), sample(val, CHOOSING_ROWS // 4))
    book = _Book(model, concat([sample(t, LOOKED_UP_ROWS) for t in (train, val)]), test, keys)
    logs = flat = book.medians([], np.zeros(len(test)))
    for count in range(1, len(keys) + 1):
        logs = book.medians(keys[:count], logs)
    level = _level(model, test)
    return LookUp(keys, np.exp(logs + level), np.exp(flat + level))


def _choose(model: PriceModel, train: Table, val: Table) -> list[Key]:
    kinds, names = model.schema.kinds, model.saved.ranked()[:TRIED_COLUMNS]
    tried = [Key(n, words) for n in names for words in range(3 if kinds[n] == "text" else 1)]
    tried = list(dict.fromkeys([*kin_keys(model), *tried]))
    book, actual = _Book(model, train, val, tried), np.log(val.prices) - _level(model, val)

    def error(logs: Array) -> float:
        return float(np.abs(logs - actual).mean())

    chosen: list[Key] = []
    logs = book.medians([], actual)
    while len(chosen) < min(MAX_KEYS, len(tried)):
        found = {key: book.medians([*chosen, key], logs) for key in tried if key not in chosen}
        best = min(found, key=lambda key: error(found[key]))
        if error(found[best]) >= (1 - LEAST_GAIN) * error(logs):
            break
        chosen, logs = [*chosen, best], found[best]
    return chosen


class _Book:
    """Known rows in order of price, and rows to ask about, with a hash of each key's value."""

    def __init__(self, model: PriceModel, known: Table, asked: Table, keys: list[Key]) -> None:
        logs = np.log(known.prices) - _level(model, known)
        order = np.argsort(logs)
        self._logs, self._rows = logs[order], concat([known.take(order), asked])
        self._hashes = {key: self._hash(key) for key in keys}

    def _hash(self, key: Key) -> Array:
        column, rows = key.of(self._rows), self._rows
        if column.values.dtype != object and len(column.values) > EXACT_VALUES:
            edges = np.nanquantile(column.cells(), np.arange(BANDS + 1) / BANDS)
            column = Column(edges.searchsorted(column.values).astype(float), column.codes)
        return row_keys(Table({str(key): column}, rows.row_numbers, rows.prices))

    def medians(self, keys: list[Key], otherwise: Array) -> Array:
        """For each asked row, the median log price of the known rows that match it in all keys."""
        hashes = sum((self._hashes[key] for key in keys), np.zeros(len(self._rows), np.uint64))
        known, asked = np.split(hashes, [len(self._logs)])
        order = np.argsort(known, kind="stable")
        known, logs = known[order], self._logs[order]
        first, last = known.searchsorted(asked), known.searchsorted(asked, "right") - 1
        middles = logs.take([(first + last) // 2, (first + last + 1) // 2], mode="clip")
        return np.where(first <= last, middles.mean(axis=0), otherwise)


def _level(model: PriceModel, table: Table) -> Array | float:
    return market.at(table)[0] if (market := model.saved.market) else 0.0
