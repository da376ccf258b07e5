"""Everything that is said of one car, in the table's own words."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from carprice.base.columns import is_given
from carprice.data.display import Display, percent, rounded
from carprice.data.parse import Parsed
from carprice.model import PriceModel
from carprice.model.comparables import Comparables, Match
from carprice.model.main_fields import main_fields
from carprice.model.notes import Notes, Topic
from carprice.model.results import Adjustment, Explanation


class Reason(NamedTuple):
    """One step of the price, as text, with its `effect` on the log price."""

    label: str
    value: str
    amount: str
    percent: str
    effect: float


class Fact(NamedTuple):
    """A value under its label, and whether it differs from the car's."""

    label: str
    value: str
    differs: bool = False


class Similar(NamedTuple):
    """A comparable row. `place` finds it, and `facts` are its main or differing values."""

    name: str
    price: str
    date: str
    place: str
    facts: list[Fact]


class Appraiser:
    """A model with what all its answers share. Safe to share between threads."""

    def __init__(self, model: PriceModel, comparables: Comparables | None) -> None:
        self.model, self.comparables = model, comparables
        self.notes = Notes(model.predictor, model.display)

    @cached_property
    def main_fields(self) -> list[str]:
        """The few to ask for first."""
        return main_fields(self.model.predictor)

    @cached_property
    def order(self) -> list[str]:
        """All the fields: the main ones, the rest by importance, and the date."""
        names = [*self.main_fields, *self.model.saved.ranked(), self.model.schema.date]
        return list(dict.fromkeys(filter(None, names)))


@dataclass
class Answer:
    """Each part is worked out when it is first read. Training rows show only `with_records`."""

    appraiser: Appraiser
    parsed: Parsed
    with_records: bool = True
    most_reasons: int = 9

    def __post_init__(self) -> None:
        self.model, self.car = self.appraiser.model, self.parsed.table
        self.display, self.record = self.model.display, self.car.record()
        self._valuation = self.model.value(self.parsed)
        self.quote = self._valuation.quote
        self.price = self.display.money(self.quote.predicted_price)

    @property
    def why(self) -> Explanation:
        """The reasons, as machine output has them."""
        return self._valuation.explanation

    @cached_property
    def given(self) -> list[str]:
        """The names of the fields that have a value, but for the date."""
        return [name for name in self.model.saved.ranked() if is_given(self.record[name])]

    @property
    def title(self) -> str:
        """What the car is called, if that was given."""
        names = (name for name in self.model.saved.names() if name in self.given)
        return _one_name([self.display.value(name, self.record[name]) for name in names])

    @property
    def details(self) -> list[Fact]:
        """The values given beside the title."""
        others = set(self.given) - set(self.model.saved.names())
        names = (name for name in self.appraiser.order if name in others)
        return [Fact(self.display.label(n), self.display.value(n, self.record[n])) for n in names]

    @property
    def range(self) -> str:
        """`$16,900 to $23,000`, or "" for a model without ranges."""
        return self.display.span(self.quote.price_low, self.quote.price_high)

    @property
    def level(self) -> str:
        """The share of real prices that such a range holds."""
        ranges = self.model.saved.ranges
        return f"{100 * ranges.level:g}%" if ranges else ""

    @property
    def verdict(self) -> str:
        """A sentence on the asking price, or "" without one."""
        if (gap := self.quote.gap_pct) is None:
            return ""
        asking = self.display.money(self.car.prices[0], exactly=True)
        distance = f"{percent(abs(gap) / 100)[1:]} {'over' if gap > 0 else 'under'} the estimate"
        place = f"{self.quote.verdict} the range, and " if self.quote.verdict else ""
        return f"{asking} is {place}{distance}"

    @cached_property
    def notes(self) -> dict[str | Topic, list[str]]:
        """By the field whose value is odd, or else by topic."""
        notes: dict[str | Topic, list[str]] = {}
        for fault in self.parsed.unreadable:
            notes[fault.name] = [reworded(fault.message, fault.name, self.display)]
        for topic, (_, texts) in self.appraiser.notes.by_topic(self._valuation.reading):
            if len(texts):
                notes.setdefault(topic, []).extend(text[0].upper() + text[1:] for text in texts)
        return notes

    @property
    def warnings(self) -> list[str]:
        """The notes on odd values."""
        return [t for topic, texts in self.notes.items() if isinstance(topic, str) for t in texts]

    @property
    def advice(self) -> list[str]:
        """The notes on the range."""
        return self.notes.get(Topic.RANGE, [])

    @property
    def gaps(self) -> list[str]:
        """The notes on missing fields."""
        return self.notes.get(Topic.GAPS, [])

    @cached_property
    def reasons(self) -> list[Reason]:
        """The steps from the typical price, largest first. Their amounts add up as shown."""
        steps, display = self.why.adjustments, self.display
        shown = steps if len(steps) <= self.most_reasons else steps[: self.most_reasons - 1]
        parts = [(display.label(s.column), self._value(s), s.log_effect, s.amount) for s in shown]
        if rest := steps[len(shown) :]:
            effect, amount = sum(s.log_effect for s in rest), sum(s.amount for s in rest)
            parts.append((f"{len(rest)} smaller reasons", "", effect, amount))
        path = accumulate((amount for *_, amount in parts), initial=self.why.typical_price)
        changes = (after - before for before, after in pairwise(map(rounded, path)))
        return [
            Reason(label, value, display.change(change), percent(math.expm1(min(log, 100))), log)
            for (label, value, log, _), change in zip(parts, changes, strict=True)
        ]

    @property
    def assumed(self) -> list[Fact]:
        """The likely values of unknown fields."""
        likely, display = self._valuation.likely_values, self.display
        return [Fact(display.label(n), display.value(n, v, True)) for n, v in likely.items()]

    @cached_property
    def similar(self) -> list[Similar]:
        """The most similar training rows."""
        rows = self.appraiser.comparables if self.with_records else None
        return list(map(self._similar, rows.matches(self.car))) if rows else []

    def _value(self, step: Adjustment) -> str:
        name = step.column
        return self.display.value(name, self.record[name]) if name in self.record else step.value

    def _similar(self, match: Match) -> Similar:
        names, display, date = self.model.saved.names(), self.display, self.model.schema.date
        texts = {name: display.value(name, value) for name, value in match.values.items()}
        # With no name of its own, a row goes by the values that matter most.
        title = _one_name([texts[name] for name in names or self.appraiser.order[:2]])
        shown = {*match.differing, *self.appraiser.main_fields} - {*names}
        listed = (name for name in self.appraiser.order if name in shown)
        facts = [Fact(display.label(n), texts[n], n in match.differing) for n in listed]
        place = f"{match.file}, " * bool(match.file) + f"row {match.row}" * bool(match.row)
        day = texts[date] if date and is_given(match.values[date]) else ""
        return Similar(title, display.money(match.price, exactly=True), day, place, facts)


def _one_name(parts: list[str]) -> str:
    """A broader part is left out where the finest says it too, as an address does its street."""
    return " ".join([p for p in parts[:-1] if f" {p} " not in f" {parts[-1]} "] + parts[-1:])


def reworded(message: str, name: str, display: Display) -> str:
    """A message about one field, with the field's header in place of its cleaned name."""
    message = message.replace(f"{name} is ", f"{display.label(name)} is ", 1)
    return message[0].upper() + message[1:]
