"""Names, values and money as people read them: in the table's own spelling, and rounded."""

import math
from collections.abc import Sequence

from carprice.cells.text import WORD, shorten, split_tags
from carprice.data.schema import Schema, rough

PRICE_DIGITS = 3
_UNITS = {
    "m2": "m²", "km2": "km²", "m3": "m³", "sqft": "sq ft", "sqyd": "sq yd", "l": "L", "kw": "kW",
    "kwh": "kWh", "nm": "Nm", "ps": "PS", "gb": "GB", "tb": "TB", "mb": "MB", "ghz": "GHz",
    "year": "years", "month": "months", "week": "weeks", "day": "days",
}  # fmt: skip


class Naming:
    """Columns and values as machine output has them: in their cleaned spelling."""

    most_listed: float = math.inf

    def __init__(self, schema: Schema) -> None:
        self._style = schema.style
        self._fields = {field.name: field for field in (*schema.fields, schema.target)}

    def label(self, name: str) -> str:
        """What to call a column."""
        return name

    def listed(self, names: Sequence[str]) -> str:
        """Some columns in a sentence: `a, b and c`. A long list names only its first three."""
        labels = [self.label(name) for name in names]
        if len(labels) > self.most_listed:
            labels[3:] = [f"{len(labels) - 3:,} other fields"]
        return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))

    def value(self, name: str, value: float | str) -> str:
        """A typed value on one short line."""
        return self._fields[name].show(value)


class Display(Naming):
    """The same for people, and money too."""

    most_listed = 5

    def label(self, name: str) -> str:
        """A column's header: `Engine HP`. A name that is no column's is taken as it is."""
        label = self._fields[name].label if name in self._fields else name
        label = shorten(label.replace("_", " "))
        return label[:1].upper() + label[1:] if label.split(" ")[0].islower() else label

    def unit(self, name: str) -> str:
        """A column's unit, or ""."""
        unit = self._fields[name].unit
        return _UNITS.get(unit, unit.replace("_", " "))

    def text(self, name: str, value: str) -> str:
        """A cleaned level or list of tags, whole: `BMW`, `Factory Tuner, Luxury`."""
        spelt = self._style.words.get(name, {})
        if self._fields[name].kind == "tags":
            value = ", ".join(split_tags(value))
        return WORD.sub(lambda word: spelt.get(word[0], word[0]), value).replace("_", " ")

    def value(self, name: str, value: float | str, roughly: bool = False) -> str:
        """A typed value on one short line, with its unit: `51,000 km`."""
        field = self._fields[name]
        if isinstance(value, str):
            return shorten(self.text(name, value)) or "not given"
        if value != value:
            return "not given"
        if field.kind == "date":
            return field.show(value)
        number = self.number(rough(value) if roughly else value)
        return f"{number} {self.unit(name)}".strip().replace(" %", "%")

    @staticmethod
    def number(number: float) -> str:
        """A number with its thousands grouped. Four digits stay together, as they may be a year."""
        return f"{number:,.10g}" if abs(number) >= 10_000 else f"{number:.6g}"

    def span(self, low: float | None, high: float | None) -> str:
        """`$16,900 to $23,000`, or "" for no range."""
        return " to ".join(self.money(end) for end in (low, high) if end is not None)

    def change(self, amount: float) -> str:
        """An amount with its sign, and all its digits: `+$1,400`."""
        return ("−" if amount < 0 else "+") + self.money(float(f"{abs(amount):.9g}"), exactly=True)

    def money(self, amount: float, exactly: bool = False) -> str:
        """An estimate to three digits, `$29,200`, or a real price `exactly`."""
        size = abs(amount if exactly else rounded(amount))
        if size % 1 == 0:
            digits = f"{size:,.0f}"
        else:
            digits = f"{size:,.{max(2, PRICE_DIGITS - 1 - math.floor(math.log10(size)))}f}"
        return f"{'−' if amount < 0 else ''}{self._style.before}{digits}{self._style.after}"


def rounded(amount: float) -> float:
    """An estimate as `money` shows it."""
    return float(f"{amount:.{PRICE_DIGITS}g}")


def percent(share: float) -> str:
    """A change with its sign: 0.123 is `+12%`, and -0.004 is `−0.4%`."""
    return f"{100 * share:+z,.{int(abs(share) < 0.0995)}f}%".replace("-", "−")
