"""Say what a price rests on less firmly."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, partial
from itertools import compress

import numpy as np

from carprice.base.columns import Array
from carprice.data.display import Naming
from carprice.data.table import Table
from carprice.features.market import Market
from carprice.model.field_notes import FieldNotes, Noted
from carprice.model.pairings import Pairing
from carprice.model.predictor import Predictor
from carprice.model.ranges import NO_RANGE

NEAR_MONTHS = 3


class Topic(Enum):
    """What a note is about, if not one field's value."""

    GAPS = auto()
    RANGE = auto()


class Notes:
    """A number that was set aside comes first, then other odd values, and then the gaps."""

    def __init__(self, predictor: Predictor, naming: Naming) -> None:
        self._predictor, self._naming, saved = predictor, naming, predictor.saved
        self._fields = {f.name: FieldNotes(f, saved, naming) for f in predictor.whole.fields}

    def of(self, table: Table) -> list[list[str]]:
        """Each row's notes."""
        notes: list[list[str]] = [[] for _ in range(len(table))]
        for _, (rows, texts) in self.by_topic(table):
            for row, text in zip(rows, texts, strict=True):
                notes[row].append(text)
        return notes

    def by_topic(self, table: Table) -> Iterator[tuple[str | Topic, Noted]]:
        """The notes in order, each under the name of the field whose value is odd, or a Topic."""
        saved = self._predictor.saved
        asked = saved.market.for_members(table) if saved.market else table
        found = {name: field.of[asked.columns[name],] for name, field in self._fields.items()}
        known, unknown = self._predictor.blanks(table)
        yield from ((name, of.far) for name, of in found.items() if of.far.rows)
        yield from ((p.fine, _odd_pairs(p, self._naming, table)) for p in saved.pairings)
        if market := saved.market:
            yield market.column, _far_dates(market, self._naming.label(market.column), table)
        yield from ((name, of.odd) for name, of in found.items() if of.odd.rows)
        for place, (rows, texts) in enumerate(of.gaps for of in found.values()):
            if rows:
                is_value = [True] * len(rows) if unknown is None else ~unknown[rows, place]
                yield Topic.GAPS, Noted([*compress(rows, is_value)], [*compress(texts, is_value)])
        if unknown is not None:
            yield from self._of_unknown(known, unknown)
        if not saved.ranges:
            yield Topic.RANGE, Noted(list(range(len(table))), [NO_RANGE] * len(table))

    def _of_unknown(self, table: Table, unknown: Array) -> Iterator[tuple[Topic, Noted]]:
        predictor, label = self._predictor, self._naming.label
        rows, twins = np.flatnonzero(unknown.any(axis=1)).tolist(), [0]
        if len(table) > 1:
            table, unknown, places = predictor.averager.distinct(table, unknown)
            twins = places.tolist()
        missing, advice = [], []
        questions = predictor.averager.questions(table, unknown)
        for mask, question in zip(unknown, questions, strict=True):
            *others, last = map(label, compress(predictor.names, mask))
            listed = f"{', '.join(others)} and {last} are" if others else f"{last} is"
            they = "they" if others else "it"
            missing.append(f"{listed} missing, so the price averages over what {they} could be")
            useful = others and predictor.adviser.most_useful(question)
            advice.append(f"giving {label(useful)} would narrow the range most" if useful else "")
        yield Topic.GAPS, Noted(rows, [missing[twin] for twin in twins])
        texts = [advice[twin] for twin in twins]
        yield Topic.RANGE, Noted([*compress(rows, texts)], [*filter(None, texts)])


def _far_dates(market: Market, label: str, table: Table) -> Noted:
    column = table.columns[market.column]
    months = np.round(12 * np.fmax(column.values - market.latest, market.first - column.values))
    rows = np.flatnonzero((months > NEAR_MONTHS).take(column.codes))
    texts = {
        code: f"{label} is {months[code]:,.0f} months "
        f"{'after' if column.values[code] > market.latest else 'before'} all the training rows, "
        "so the market level is a forecast"
        for code in np.unique(column.codes[rows]).tolist()
    }
    return Noted(rows.tolist(), [texts[code] for code in column.codes[rows].tolist()])


def _odd_pairs(pairing: Pairing, naming: Naming, table: Table) -> Noted:
    columns = table.columns[pairing.fine], table.columns[pairing.broad]
    note = cache(partial(pairing.note, naming))
    texts = list(map(note, *(column.cells().tolist() for column in columns)))
    return Noted([row for row, text in enumerate(texts) if text], list(filter(None, texts)))
