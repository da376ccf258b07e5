"""The page's form: its fields, the car that an address holds, and suggestions."""

from collections.abc import Iterable
from heapq import nsmallest
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from carprice.app.quote.answer import Appraiser
from carprice.app.service.access import TOKEN
from carprice.base.columns import Column, value_counts
from carprice.cells.text import WORD, name_key
from carprice.data.parse import ASKING
from carprice.data.table import Table
from carprice.model.what_if import levels_for

SUGGESTIONS = 50
MAX_WORDS = 10


class Entry(NamedTuple):
    """One input. `key` stands for the field `name` in the page's address."""

    name: str
    key: str
    label: str
    kind: str
    placeholder: str
    is_signed: bool


class Form:
    """`main` are the inputs in view, the asking price among them, and `more` all the others."""

    def __init__(self, appraiser: Appraiser) -> None:
        self._model, self._comparables = appraiser.model, appraiser.comparables
        target, count = self._model.schema.target.name, len(appraiser.main_fields)
        entries = list(map(self._entry, appraiser.order))
        asking = Entry(target, _key(target), "Asking price", "number", "optional", False)
        self.main, self.more = [*entries[:count], asking], entries[count:]
        self._names = dict.fromkeys(ASKING, target)
        self._names |= {name_key(entry.name): entry.name for entry in (*entries, asking)}

    def car(self, query: Iterable[tuple[str, str]]) -> dict[str, str]:
        """The filled fields of an address. Those that the model lacks keep their key."""
        pairs = ((key, cell) for key, cell in query if key != TOKEN and cell.strip())
        return {self._names.get(name_key(key), key): cell for key, cell in pairs}

    def query(self, car: dict[str, str]) -> str:
        """The reverse of `car`."""
        return urlencode({_key(name): cell for name, cell in car.items()})

    def suggest(self, name: str, record: dict[str, float | str], with_records: bool) -> list[str]:
        """Values with all the words typed so far. Those that go with the car's name come first."""
        typed = record.get(name)
        if not isinstance(typed, str):
            return []
        rows = self._comparables.rows if self._comparables and with_records else None
        is_list = self._model.schema.kinds[name] == "tags"
        if rows and not is_list and name in rows.columns:
            known = self._seen(rows, name, record)
        else:
            known = levels_for(self._model.saved, name, record)
        words = WORD.findall(typed)[:MAX_WORDS]
        matches = (level for level in known if level and all(word in level for word in words))
        best = nsmallest(SUGGESTIONS, matches, key=lambda level: not level.startswith(typed))
        return [self._model.display.text(name, level) for level in best]

    def _seen(self, rows: Table, name: str, record: dict[str, float | str]) -> list[str]:
        """Commonest first. A make hides other makes' models, and no other field hides anything."""
        names, column = self._model.saved.names(), rows.columns[name]
        kept = np.ones(len(rows), bool)
        for broader in names[: names.index(name)] if name in names else names:
            other = rows.columns[broader]
            narrowed = kept & (other.values == record[broader]).take(other.codes)
            kept = narrowed if record[broader] and narrowed.any() else kept
        near = value_counts(Column(column.values, column.codes[kept]))
        everywhere = value_counts(column)
        shown = np.count_nonzero(near if name in names else everywhere)
        levels: list[str] = column.values[np.lexsort((-everywhere, -near))[:shown]].tolist()
        return levels

    def _entry(self, name: str) -> Entry:
        model, display = self._model, self._model.display
        field, facts = model.field(name), model.saved.facts[name]
        ends = facts.steps[:1] + facts.steps[-1:] or facts.limits or ()
        hint = " to ".join(map(display.number, ends))
        if field.kind == "date":
            market = model.saved.market if name == model.schema.date else None
            hint = field.show(market.latest) if market else "2024-01-31"
        label = display.label(name) + (f" ({display.unit(name)})" if field.unit else "")
        return Entry(name, _key(name), label, field.kind, hint, min(facts.limits or [0]) < 0)


def _key(name: str) -> str:
    return name.upper() if name == TOKEN else name
