"""Say what a price rests on less firmly: gaps, unseen values and numbers outside training."""

from bisect import bisect
from functools import cached_property

import numpy as np

from carprice.base.columns import Array, Column, remembered
from carprice.base.errors import nearest
from carprice.cells.text import shorten
from carprice.data.schema import Field
from carprice.model.saved import SavedModel

SEPARATOR = " | "
COMPARED_LEVELS = 100
NEIGHBOURS = 6
NOTED_TAGS = 3


class FieldNotes:
    """`of(column)` gives the positions of the rows that need a note, and their notes."""

    def __init__(self, field: Field, saved: SavedModel) -> None:
        self.field, self._limits = field, saved.facts[field.name].limits
        own = [feature for feature in saved.spec.features if feature.column == field.name]
        self._filling = next(filter(None, (f.describe_fill(field) for f in own)), "")
        # The last is the finest: a list's tags, where it is also a category.
        self._vocabulary = next((feature for feature in reversed(own) if feature.choices()), None)
        self.of = remembered(self._of_column)

    def _of_column(self, column: Column) -> tuple[list[int], list[str]]:
        values: Array = column.values
        notes, worth_a_look = np.full(len(values), "", object), np.ones(len(values), bool)
        if self._limits:
            worth_a_look = ~((values >= self._limits[0]) & (values <= self._limits[1]))
        notes[worth_a_look] = [self._of_value(value) for value in values[worth_a_look].tolist()]
        rows = np.flatnonzero((notes != "").take(column.codes))
        return rows.tolist(), notes[column.codes[rows]].tolist()

    def _of_value(self, value: float | str) -> str:
        name = self.field.name
        if value != value or value == "":
            return f"{name} is missing{self._filling}"
        if isinstance(value, str):
            new = self._vocabulary.unseen(value)[:NOTED_TAGS] if self._vocabulary else []
            return SEPARATOR.join(f"{name} '{v}' is {self._unknown(v)}" for v in map(shorten, new))
        if not self._limits:
            return ""
        shown, low, high = map(self.field.show, (value, *self._limits))
        return f"{name} {shown} is outside the training range, {low} to {high}"

    def _unknown(self, value: str) -> str:
        if self._vocabulary and (words := self._vocabulary.describe_unseen()):
            return words
        known, backwards = self._spellings
        if len(known) > COMPARED_LEVELS:
            # One slip leaves either the start or the end intact, so look where each one sorts.
            known = _around(known, value) + [w[::-1] for w in _around(backwards, value[::-1])]
        match = nearest(value, known)
        return "unknown to the model" + (f" (nearest: '{shorten(match)}')" if match else "")

    @cached_property
    def _spellings(self) -> tuple[list[str], list[str]]:
        known = self._vocabulary.choices() if self._vocabulary else []
        return sorted(known), sorted(word[::-1] for word in known)


def _around(ordered: list[str], word: str) -> list[str]:
    place = bisect(ordered, word)
    return ordered[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
