"""What rows can be grouped by: a column, or the first words of one, such as a name's make."""

from typing import NamedTuple

from carprice.base.columns import Column, compact, object_array
from carprice.data.table import Table
from carprice.features.text import leading_words
from carprice.model import PriceModel


class Key(NamedTuple):
    """With no number of `words`, the whole cell."""

    column: str
    words: int = 0

    def of(self, table: Table) -> Column:
        """Each row's value, as a compact column."""
        column = compact(table.columns[self.column])
        if not self.words:
            return column
        starts = [leading_words(text, self.words) for text in column.values]
        return compact(Column(object_array(starts), column.codes))

    def label(self, model: PriceModel) -> str:
        """`Name (first word)`."""
        part = {0: "", 1: " (first word)"}.get(self.words, f" (first {self.words} words)")
        return model.display.label(self.column) + part


def kin_keys(model: PriceModel) -> list[Key]:
    """What a thing is called, broadest first, such as its make and then its model."""
    return [Key(feature.column, getattr(feature, "leading", 0)) for feature in model.saved.kin()]
