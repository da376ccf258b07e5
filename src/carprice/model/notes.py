"""Say what a price rests on less firmly."""

from collections.abc import Iterator
from functools import cache
from itertools import compress

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.features.market import Market
from carprice.model.field_notes import FieldNotes, Noted
from carprice.model.pairings import Pairing
from carprice.model.predictor import Predictor
from carprice.model.ranges import NO_RANGE

NEAR_MONTHS = 3


class Notes:
    """A number that was set aside comes first, then other odd values, and then the gaps."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, saved = predictor, predictor.saved
        self._fields = [FieldNotes(field, saved) for field in predictor.whole.fields]

    def of(self, table: Table) -> list[list[str]]:
        """Each row's notes."""
        saved = self._predictor.saved
        notes: list[list[str]] = [[] for _ in range(len(table))]
        asked = saved.market.for_members(table) if saved.market else table
        found = [field.of(asked.columns[field.field.name]) for field in self._fields]
        known, unknown = self._predictor.blanks(table)
        parts = [*(f.far for f in found), *(_odd_pairs(p, table) for p in saved.pairings)]
        if saved.market:
            parts.append(_far_dates(saved.market, table))
        for rows, texts in [*parts, *(f.odd for f in found)]:
            for row, text in zip(rows, texts, strict=True):
                notes[row].append(text)
        for place, (rows, texts) in enumerate(f.gaps for f in found):
            is_value = [True] * len(rows) if unknown is None else (~unknown[rows, place]).tolist()
            for row, text in compress(zip(rows, texts, strict=True), is_value):
                notes[row].append(text)
        if unknown is not None:
            for row, texts in self._of_unknown(known, unknown):
                notes[row] += texts
        return notes if saved.ranges else [[*own, NO_RANGE] for own in notes]

    def _of_unknown(self, table: Table, unknown: Array) -> Iterator[tuple[int, list[str]]]:
        predictor, texts = self._predictor, []
        rows, twins = np.flatnonzero(unknown.any(axis=1)), np.zeros(1, np.intp)
        if len(table) > 1:
            distinct, twins = predictor.averager.distinct(table, unknown)
            table, unknown = table.take(distinct), unknown[distinct]
        questions = predictor.averager.questions(table, unknown)
        for mask, question in zip(unknown, questions, strict=True):
            *others, last = compress(predictor.names, mask)
            if not others:
                texts.append([f"{last} is missing, so the price averages over what it could be"])
                continue
            listed = f"{', '.join(others)} and {last} are missing"
            texts.append([f"{listed}, so the price averages over what they could be"])
            if useful := predictor.adviser.most_useful(question):
                texts[-1].append(f"giving {useful} would narrow the range most")
        return zip(rows.tolist(), map(texts.__getitem__, twins.tolist()), strict=True)


def _far_dates(market: Market, table: Table) -> Noted:
    column = table.columns[market.column]
    months = np.round(12 * np.fmax(column.values - market.latest, market.first - column.values))
    rows = np.flatnonzero((months > NEAR_MONTHS).take(column.codes))
    texts = {
        code: f"{market.column} is {months[code]:,.0f} months "
        f"{'after' if column.values[code] > market.latest else 'before'} all the training rows, "
        "so the market level is a forecast"
        for code in np.unique(column.codes[rows]).tolist()
    }
    return Noted(rows.tolist(), [texts[code] for code in column.codes[rows].tolist()])


def _odd_pairs(pairing: Pairing, table: Table) -> Noted:
    columns = table.columns[pairing.fine], table.columns[pairing.broad]
    texts = list(map(cache(pairing.note), *(column.cells().tolist() for column in columns)))
    return Noted([row for row, text in enumerate(texts) if text], list(filter(None, texts)))
