"""Say what a price rests on less firmly."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import compress

import numpy as np

from carprice.base.columns import Column, Remembered, object_array
from carprice.data.display import Naming
from carprice.features.market import Market
from carprice.model.field_notes import FieldNotes, Noted
from carprice.model.predictor import Predictor, Reading, Unknowns
from carprice.model.ranges import NO_RANGE

NEAR_MONTHS = 3
REMEMBERED_PATTERNS = 1024


class Topic(Enum):
    """What a note is about, if not one field's value."""

    GAPS = auto()
    RANGE = auto()


class Notes:
    """A number that was set aside comes first, then other odd values, and then the gaps."""

    def __init__(self, predictor: Predictor, naming: Naming) -> None:
        self._predictor, self._naming, self._saved = predictor, naming, predictor.saved
        fields = {f.name: FieldNotes(f, self._saved, naming) for f in predictor.whole.fields}
        self._of_field = Remembered(lambda name, column: fields[name].of(column))
        self._of_pair = Remembered(self._odd_pairs)
        self._missing = lru_cache(REMEMBERED_PATTERNS)(self._describe_missing)
        self._advice = {n: f"giving {naming.label(n)} would narrow the range most" for n in fields}

    def of(self, reading: Reading) -> defaultdict[int, list[str]]:
        """The notes of each row that has any, by its position."""
        notes = defaultdict(list)
        for _, (rows, texts) in self.by_topic(reading):
            for row, text in zip(rows.tolist(), texts.tolist(), strict=True):
                notes[row].append(text)
        return notes

    def by_topic(self, reading: Reading) -> Iterator[tuple[str | Topic, Noted]]:
        """The notes in order, each under the name of the field whose value is odd, or a Topic."""
        saved, (table, _, unknowns) = self._saved, reading
        columns = (saved.market.for_members(table) if saved.market else table).columns
        found = {name: self._of_field[name, columns[name]] for name in self._predictor.names}
        yield from ((name, of.far) for name, of in found.items() if len(of.far.rows))
        for n, pairing in enumerate(saved.pairings):
            yield pairing.fine, self._of_pair[n, columns[pairing.fine], columns[pairing.broad]]
        if market := saved.market:
            yield market.column, self._far_dates(market, table.columns[market.column])
        yield from ((name, of.odd) for name, of in found.items() if len(of.odd.rows))
        is_value = ~unknowns.cells.T if unknowns else None
        for place, gaps in enumerate(of.gaps for of in found.values()):
            if len(gaps.rows):
                yield Topic.GAPS, gaps if is_value is None else gaps.where(is_value[place])
        if unknowns:
            yield from self._of_unknown(unknowns)
        if not saved.ranges:
            yield Topic.RANGE, Noted(np.arange(len(table)), np.full(len(table), NO_RANGE, object))

    def _of_unknown(self, unknowns: Unknowns) -> Iterator[tuple[Topic, Noted]]:
        _, unknown, rows, twins = unknowns.distinct
        missing = [self._missing(mask.tobytes()) for mask in unknown]
        yield Topic.GAPS, Noted(rows, object_array(missing).take(twins))
        useful = self._predictor.adviser.most_useful(unknowns.average)
        advice = object_array([self._advice[name] if name else "" for name in useful])
        places, texts = Noted.of(np.where(unknown.sum(axis=1) > 1, advice, ""), twins)
        yield Topic.RANGE, Noted(rows.take(places), texts)

    def _describe_missing(self, mask: bytes) -> str:
        names = list(compress(self._predictor.names, mask))
        if len(names) > self._naming.most_listed:
            names.sort(key=lambda name: -self._saved.facts[name].importance)
        are, they = ("are", "they") if len(names) > 1 else ("is", "it")
        listed = f"{self._naming.listed(names)} {are}"
        return f"{listed} missing, so the price averages over what {they} could be"

    def _far_dates(self, market: Market, column: Column) -> Noted:
        days = column.values
        months = np.round(12 * np.fmax(days - market.latest, market.first - days))
        texts = np.full(len(days), "", object)
        for at in np.flatnonzero(months > NEAR_MONTHS).tolist():
            texts[at] = (
                f"the date is {months[at]:,.0f} months "
                f"{'after' if days[at] > market.latest else 'before'} all the training rows, "
                "so the market level is a forecast"
            )
        return Noted.of(texts, column.codes)

    def _odd_pairs(self, which: int, fine: Column, broad: Column) -> Noted:
        count, pairing = len(broad.values), self._saved.pairings[which]
        keys = fine.codes.astype(np.intp) * count + broad.codes
        keys, codes = np.unique(keys, return_inverse=True)
        pairs = fine.values[keys // count].tolist(), broad.values[keys % count].tolist()
        return Noted.of(object_array(pairing.notes(self._naming, *pairs)), codes)
