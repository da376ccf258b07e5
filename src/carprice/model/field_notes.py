"""What there is to say of one field's values: gaps, unseen ones, and numbers outside training."""

from bisect import bisect
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, is_gap, is_given, object_array
from carprice.base.errors import nearest
from carprice.cells.text import shorten
from carprice.data.display import Naming
from carprice.data.schema import Field
from carprice.model.saved import SavedModel
from carprice.model.unknown.blanks import is_far

SEPARATOR = " | "
COMPARED_LEVELS = 100
NEIGHBOURS = 6
NOTED_TAGS = 3
REMEMBERED_SPELLINGS = 50_000  # each batch of a file brings the same unseen values again


class Noted(NamedTuple):
    """The positions of some rows, and a note for each."""

    rows: Array
    texts: Array

    @classmethod
    def of(cls, texts: Array, codes: Array) -> "Noted":
        """Row i gets `texts[codes[i]]`, unless that is empty."""
        rows = texts.astype(bool).take(codes).nonzero()[0]
        return cls(rows, texts.take(codes.take(rows)))

    def where(self, is_kept: Array) -> "Noted":
        """Only those of the table's rows that are marked."""
        kept = is_kept.take(self.rows)
        return Noted(self.rows[kept], self.texts[kept])


class ByKind(NamedTuple):
    """Notes on numbers that count as unknown, on other odd values, and on gaps."""

    far: Noted
    odd: Noted
    gaps: Noted


class FieldNotes:
    """In the words of `naming`."""

    def __init__(self, field: Field, saved: SavedModel, naming: Naming) -> None:
        self._label, self._show = naming.label(field.name), partial(naming.value, field.name)
        self._limits = saved.facts[field.name].limits
        own = [feature for feature in saved.spec.features if feature.column == field.name]
        self._filling = next(filter(None, (f.describe_fill(field) for f in own)), "")
        # The last is the finest: a list's tags, where it is also a category.
        self._vocabulary = next((feature for feature in reversed(own) if feature.choices()), None)
        self._drops_far = bool(saved.pools)
        self._unknown = lru_cache(REMEMBERED_SPELLINGS)(self._describe_unknown)

    def of(self, column: Column) -> ByKind:
        """The notes on a typed column."""
        values, gaps = column.values, is_gap(column.values)
        far, worth_a_look = np.zeros(len(values), bool), gaps
        if self._limits:
            worth_a_look = ~((values >= self._limits[0]) & (values <= self._limits[1]))
            far = is_far(values, self._limits) & self._drops_far
        elif self._vocabulary:
            worth_a_look = gaps | object_array([*map(self._vocabulary.unseen, values)]).astype(bool)
        texts = np.full(len(values), "", object)
        texts[worth_a_look] = [self._of_value(value) for value in values[worth_a_look].tolist()]
        texts[far] += ", so far that it counts as unknown"
        kinds = far, ~far & ~gaps, gaps
        return ByKind(*(Noted.of(np.where(kind, texts, ""), column.codes) for kind in kinds))

    def _of_value(self, value: float | str) -> str:
        name = self._label
        if not is_given(value):
            return f"{name} is missing{self._filling}"
        if isinstance(value, str):
            new = self._vocabulary.unseen(value)[:NOTED_TAGS] if self._vocabulary else []
            texts = (f"{name} '{self._show(v)}' is {self._unknown(shorten(v))}" for v in new)
            return SEPARATOR.join(texts)
        assert self._limits
        shown, low, high = map(self._show, (value, *self._limits))
        return f"{name} {shown} is outside the training range, {low} to {high}"

    def _describe_unknown(self, value: str) -> str:
        if self._vocabulary and (words := self._vocabulary.describe_unseen()):
            return words
        known, backwards = self._spellings
        if len(known) > COMPARED_LEVELS:
            # One slip leaves either the start or the end intact, so look where each one sorts.
            known = _around(known, value) + [w[::-1] for w in _around(backwards, value[::-1])]
        match = nearest(value, known)
        return "unknown to the model" + (f" (nearest: '{self._show(match)}')" if match else "")

    @cached_property
    def _spellings(self) -> tuple[list[str], list[str]]:
        known = self._vocabulary.choices() if self._vocabulary else []
        return sorted(known), sorted(word[::-1] for word in known)


def _around(ordered: list[str], word: str) -> list[str]:
    place = bisect(ordered, word)
    return ordered[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
