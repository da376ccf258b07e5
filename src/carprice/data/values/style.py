"""How the training table spelt its words and its money, so that answers can spell them alike."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from carprice.base.columns import Column, value_counts
from carprice.cells.private import scrub
from carprice.cells.text import WORD, clean_text
from carprice.cells.units import is_money
from carprice.data.schema import Field, Style
from carprice.files.raw import RawTable

STUDIED_CELLS, STUDIED_CHARACTERS = 20_000, 200


def learn_words(cells: Column) -> dict[str, str]:
    """The commonest spelling of each word in a raw column's commonest cells."""
    commonest = cells.values[np.argsort(-value_counts(cells), kind="stable")[:STUDIED_CELLS]]
    starts = (cell[:STUDIED_CHARACTERS] for cell in commonest.tolist() if isinstance(cell, str))
    texts = filter(clean_text, starts)  # N/A is a gap, and has no words
    spelt: dict[str, str] = {}
    for word, _ in Counter(WORD.findall(scrub(" | ".join(texts)))).most_common():
        spelt.setdefault(word.casefold(), word)
    return {key: word for key, word in sorted(spelt.items()) if key != word}


def learn_money(unit: str, cells: Iterable[object]) -> tuple[str, str]:
    """What goes before and after an amount in `unit`, as the first cell that has it writes it."""
    currency, stroke, period = unit.partition("/")
    sign, is_first = currency.upper() if currency.isascii() else currency, is_money(currency)
    pattern = re.compile(r"\.?".join(map(re.escape, currency)), re.IGNORECASE)
    for text in map(str, cells) if currency else ():
        if found := pattern.search(text):
            sign, is_first = found[0], not any(map(str.isdigit, text[: found.start()]))
            break
    if is_first:
        return sign + " " * sign[-1].isalpha(), stroke + period
    return "", " " * bool(sign) + sign + stroke + period


def learn_style(raw: RawTable, fields: list[Field], target: Field) -> Style:
    """How the table writes these typed columns."""
    words = {f.name: learn_words(raw.column(f.name)) for f in fields if not f.is_numeric}
    prices = raw.column(target.name).values[:STUDIED_CELLS].tolist() if target.unit else []
    return Style(words, *learn_money(target.unit, prices))
