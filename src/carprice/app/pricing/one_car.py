"""`carprice predict`, `explain` and `curve` for the car that KEY=VALUE words describe."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from carprice.app.quote.answer import Answer, Appraiser
from carprice.app.terminal import say, say_json
from carprice.base.errors import InputError
from carprice.cells.text import name_key
from carprice.data.schema import Schema
from carprice.model import PriceModel
from carprice.model.comparables import FILE_NAME, Comparables


def answer_for(model_path: Path, words: list[str], as_of: str | None, with_records: bool) -> Answer:
    """The saved model's answer for the car in `words`. Comparables load only `with_records`."""
    model = PriceModel.load(model_path, as_of)
    parsed = model.parser.parse_records([_car(words, model.schema)])
    comparables = Comparables.beside(model_path, model) if with_records else None
    return Answer(Appraiser(model, comparables), parsed)


def predict(answer: Answer, as_json: bool) -> None:
    """Print the price, range, verdict and notes."""
    if as_json:
        say_json(answer.quote)
    else:
        say(*_quote_lines(answer))


def explain(answer: Answer, as_json: bool) -> None:
    """Print what `predict` does, then the reasons and the most similar training rows."""
    if as_json:
        rows = answer.appraiser.comparables
        similar = rows.nearest(answer.car) if rows else []
        say_json(msgspec.to_builtins(answer.why) | {"comparables": similar})
        return
    answer.most_reasons = len(answer.why.adjustments)
    say(*_quote_lines(answer), "")
    say(f"From a typical price of {answer.display.money(answer.why.typical_price)}, in turn:")
    say(*(f"  {r.label} = {r.value}: {r.percent} ({r.amount})" for r in answer.reasons), "")
    if assumed := answer.assumed:
        say("Not given, and so averaged over:")
        say(*(f"  {fact.label}: probably {fact.value}" for fact in assumed), "")
    if not answer.similar:
        say(f"No comparable rows: {FILE_NAME} is not beside the model.")
        return
    say("The most similar training rows, and how they differ:")
    for row in answer.similar:
        name = ", ".join(filter(None, [row.name, row.date, row.place]))
        differences = ", ".join(f"{f.label} = {f.value}" for f in row.facts if f.differs)
        say(f"  {row.price:>12}  {name}" + f": {differences}" * bool(differences))


def curve(answer: Answer, column: str, cells: list[str] | None, as_json: bool) -> None:
    """Print the car's price at each value of the column."""
    model, display = answer.model, answer.display
    field = model.field(column)
    name, points = field.name, model.curve_points(answer.car, column, cells)
    if as_json:
        say_json({"column": name, "points": points})
        return
    rows = [(display.label(name), "Price", f"Range ({answer.level})" * bool(answer.range))]
    for point in points:
        value = str(point.value) if field.kind == "date" else display.value(name, point.value)
        span = display.span(point.price_low, point.price_high)
        rows.append((value, display.money(point.predicted_price), span))
    first, second = (max(len(row[n]) for row in rows) for n in (0, 1))
    say(*(f"{value:{first}}  {price:>{second}}  {span}".rstrip() for value, price, span in rows))
    for topic, texts in answer.notes.items():
        if isinstance(topic, str) and topic != name:  # odd values in the other fields
            say(*(f"Note: {text}" for text in texts))


def _car(words: list[str], schema: Schema) -> dict[str, str]:
    """A column's name may hold `=` too, so the key is the longest one that the model knows."""
    known = set(map(name_key, [*schema.kinds, schema.target.name, *schema.ignored]))
    car: dict[str, str] = {}
    for word in words:
        signs = [place for place, sign in enumerate(word) if sign == "="]
        if not signs:
            raise InputError(f"'{word}' is not KEY=VALUE; put quotes around a value with spaces")
        end = max((place for place in signs if name_key(word[:place]) in known), default=signs[0])
        key, value = word[:end], word[end + 1 :]
        if key in car:
            raise InputError(f"{key} is given twice; keep one")
        car[key] = value
    return car


def _quote_lines(answer: Answer) -> Iterator[str]:
    yield f"Price: {answer.price}"
    if answer.range:
        yield f"Range: {answer.range} ({answer.level})"
    if answer.quote.as_of:
        yield f"As of: {answer.quote.as_of}"
    if answer.verdict:
        yield f"Verdict: {answer.verdict}"
    yield from (f"Note: {note}" for note in (*answer.warnings, *answer.gaps, *answer.advice))
