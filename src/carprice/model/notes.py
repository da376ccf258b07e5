"""Say what a price rests on less firmly: gaps, unseen values and numbers outside training."""

from bisect import bisect
from datetime import date, timedelta
from functools import cached_property, lru_cache

import numpy as np

from carprice.base.columns import Array
from carprice.base.errors import nearest
from carprice.cells.text import shorten
from carprice.data.schema import Field
from carprice.features import text
from carprice.features.spec import Levels, Number, Words
from carprice.model.saved import SavedModel

SEPARATOR = " | "
COMPARED_LEVELS = 100
NEIGHBOURS = 6
NOTED_TAGS = 3


def show(value: float | str, field: Field) -> str:
    """A typed value as people write it."""
    if isinstance(value, str) or value != value:
        return shorten(value) if value and value == value else "missing"
    if field.kind == "date":
        start, end = date(int(value), 1, 1), date(int(value), 12, 31)
        return str(start + timedelta(int(value % 1 * ((end - start).days + 1) + 1e-6)))
    return f"{value:.10g}"


class FieldNotes:
    def __init__(self, field: Field, saved: SavedModel) -> None:
        self.field, self.limits = field, saved.facts[field.name].limits
        own = [feature for feature in saved.spec.features if feature.column == field.name]
        self._number = next((f for f in own if isinstance(f, Number) and f.unit is None), None)
        self._tags = next((f for f in own if isinstance(f, Words) and f.are_tags), None)
        self._levels = next((f for f in own if isinstance(f, Levels) and not f.leading), None)
        self._unseen = lru_cache(512)(self._describe_unseen)

    def of(self, value: float | str) -> str:
        """The note for one value, or "" when there is nothing to say."""
        name = self.field.name
        if value != value or value == "":
            return f"{name} is missing{self._filling()}"
        if not isinstance(value, str):
            if not self.limits or self.limits[0] <= value <= self.limits[1]:
                return ""
            shown, low, high = (show(number, self.field) for number in (value, *self.limits))
            return f"{name} {shown} is outside the training range, {low} to {high}"
        if self._tags:
            new = [tag for tag in text.tags(value) if tag not in self._tags.position]
            return SEPARATOR.join(self._unseen(shorten(tag)) for tag in new[:NOTED_TAGS])
        is_new = self._levels and value not in self._levels.position
        return self._unseen(shorten(value)) if is_new else ""

    def of_values(self, values: Array) -> Array:
        notes = np.full(len(values), "", object)
        worth_a_look = np.ones(len(values), bool)
        if self.limits:
            worth_a_look = ~((values >= self.limits[0]) & (values <= self.limits[1]))
        notes[worth_a_look] = [self.of(value) for value in values[worth_a_look].tolist()]
        return notes

    def _filling(self) -> str:
        number = self._number
        if number is None:
            return ""
        first = f"typical of its {number.fill_by} if known, else " if number.fill_by else ""
        if number.reference is not None:
            return f", so {number.name} was taken as {first}{number.fill:.6g}"
        return f", so it was taken as {first}{show(float(f'{number.fill:.7g}'), self.field)}"

    def _describe_unseen(self, value: str) -> str:
        if self._levels and self._levels.is_cut and not self._tags:
            count = len(self._levels.levels)
            return f"{self.field.name} '{value}' is unknown, or not among the top {count} in use"
        forwards, backwards = self._spellings
        known = forwards
        if len(known) > COMPARED_LEVELS:
            # One slip leaves either the start or the end intact, so look where each one sorts.
            known = _around(forwards, value) + [w[::-1] for w in _around(backwards, value[::-1])]
        match = nearest(value, known)
        hint = f" (nearest: '{shorten(match)}')" if match else ""
        return f"{self.field.name} '{value}' is unknown to the model{hint}"

    @cached_property
    def _spellings(self) -> tuple[list[str], list[str]]:
        known = self._tags.words if self._tags else self._levels.levels if self._levels else []
        return sorted(known), sorted(word[::-1] for word in known)


def _around(ordered: list[str], word: str) -> list[str]:
    place = bisect(ordered, word)
    return ordered[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
