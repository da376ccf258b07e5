"""Features that look text up in a vocabulary: whole levels, leading words, words and tags."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Column, value_counts
from carprice.base.params import FeatureParams
from carprice.data.table import Table
from carprice.features import text
from carprice.features.feature import NO_ENTRY, Block, Encoded, Feature, Variable

WORD_VARIABLES = 30


class Levels(Feature, frozen=True, tag="levels"):
    """One-hots of a category, or of a text's leading words. `is_cut` if top-K left some out."""

    levels: list[str]
    leading: int = 0
    is_cut: bool = False

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    def blocks(self) -> list[Block]:
        return [Block(self.name, len(self.levels))]

    def labels(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    def variables(self) -> list[Variable]:
        whole = Variable(self.name, self.name, self.column, "category", len(self.levels))
        return [whole._replace(role="leading_words") if self.leading else whole]

    def encode(self, column: Column, *others: Column) -> Encoded:
        find, keys = self._places.get, column.values.tolist()
        if self.leading:
            keys = [text.leading_words(key, self.leading) for key in keys]
        index = np.array([find(key, NO_ENTRY) for key in keys], dtype=np.intp)[:, None]
        return Encoded(index, np.ones(index.shape), index + 1.0, column.codes)

    def extended(self, table: Table, params: FeatureParams) -> Self:
        column = table.columns[self.column]
        counts = count_parts(column, lambda value: [text.leading_words(value, self.leading)])
        for known in self.levels if params.missing_indicators else ["", *self.levels]:
            del counts[known]
        room = params.top_k - len(self.levels)
        levels = self.levels + commonest(counts, room)
        return replace(self, levels=levels, is_cut=len(counts) > room)

    def choices(self) -> list[str]:
        return [] if self.leading else self.levels

    def unseen(self, value: str) -> list[str]:
        return [] if value in self._places else [value]

    def usual(self) -> str:
        return next(filter(None, self.choices()), "")

    def describe_unseen(self) -> str:
        return f"unknown, or not among the top {len(self.levels)} in use" if self.is_cut else ""


class Words(Feature, frozen=True, tag="words"):
    """One column for each word of a text, or for each tag of a list."""

    words: list[str]
    are_tags: bool

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    def blocks(self) -> list[Block]:
        return [Block(self.name, len(self.words))]

    def labels(self) -> list[str]:
        return [f"{self.column}~{word}" for word in self.words]

    def variables(self) -> list[Variable]:
        common = self.words[:WORD_VARIABLES]
        return [Variable(f"{self.column}~{w}", self.name, self.column, "flag", 1) for w in common]

    def encode(self, column: Column, *others: Column) -> Encoded:
        split, places = text.tags if self.are_tags else text.words, self._places
        found = [[places[w] for w in split(cell) if w in places] for cell in column.values.tolist()]
        index = np.full((len(found), max(map(len, found), default=0)), NO_ENTRY)
        for row, own in zip(index, found, strict=True):
            row[: len(own)] = own
        common = min(len(self.words), WORD_VARIABLES)
        flags = np.zeros((len(found), common + 1))
        np.put_along_axis(flags, np.minimum(index, common), 1.0, axis=1)
        return Encoded(index, np.ones(index.shape), flags[:, :common], column.codes)

    def choices(self) -> list[str]:
        return self.words if self.are_tags else []

    def unseen(self, value: str) -> list[str]:
        return [tag for tag in text.tags(value) if tag not in self._places]


def count_parts(column: Column, parts: Callable[[str], Iterable[str]]) -> Counter[str]:
    """In how many rows each part of a cell occurs."""
    counts: Counter[str] = Counter()
    for value, count in zip(column.values.tolist(), value_counts(column).tolist(), strict=True):
        for part in parts(value) if count else ():
            counts[part] += count
    return counts


def commonest(counts: Counter[str], limit: int, at_least: int = 1) -> list[str]:
    """The commonest first. Ties go by name, so that row order does not matter."""
    common = [name for name, count in counts.items() if count >= at_least]
    return sorted(common, key=lambda name: (-counts[name], name))[:limit]
