"""`carprice predict key=value...` and `carprice explain`."""

import json
from pathlib import Path

import msgspec
import numpy as np

from carprice.app.terminal import say
from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.cells.text import name_key
from carprice.data.schema import Schema
from carprice.model import PriceModel
from carprice.model.comparables import FILE_NAME, Comparable, Comparables
from carprice.model.results import Quote

SIGNIFICANT_DIGITS = 7


def round_prices(prices: Array) -> Array:
    """To the cent, or finer where the unit is large, as with thousands or lakh."""
    size = np.floor(np.log10(np.where(prices > 0, prices, 1)))
    scale = 10 ** np.maximum(SIGNIFICANT_DIGITS - 1 - size, 2)
    rounded: Array = np.round(prices * scale) / scale
    return rounded


def predict(model_path: Path, words: list[str], as_json: bool, as_of: str | None) -> None:
    """Print the price, range and notes of the car that the KEY=VALUE words describe."""
    model = PriceModel.load(model_path, as_of)
    car = _car(words, model.schema)
    quote = model.quote(car)
    if as_json:
        print(json.dumps(msgspec.to_builtins(quote), indent=2))
    else:
        say(*_quote_lines(quote, model))


def explain(model_path: Path, words: list[str], as_json: bool, as_of: str | None) -> None:
    """Print what `predict` does, then the reasons and the most similar training rows."""
    model = PriceModel.load(model_path, as_of)
    car = _car(words, model.schema)
    why, rows = model.explain(car), Comparables.beside(model_path, model)
    similar = rows.nearest(car) if rows else []
    if as_json:
        parts = msgspec.to_builtins(why) | {"comparables": msgspec.to_builtins(similar)}
        print(json.dumps(parts, indent=2))
        return
    say(*_quote_lines(why, model), "")
    say(f"From a typical price of {_price(why.typical_price)}, one after another:")
    say(*(f"  {a.column} = {a.value}: {_percent(a.percent)}" for a in why.adjustments), "")
    if why.assumed:
        say("Not given, and so averaged over:")
        say(*(f"  {name}: probably {value}" for name, value in why.assumed.items()), "")
    if similar:
        say("The most similar training rows, and how they differ:", *map(_comparison, similar))
    else:
        say(f"No comparable rows: {FILE_NAME} is not beside the model.")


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


def _quote_lines(quote: Quote, model: PriceModel) -> list[str]:
    lines = [f"Price: {_price(quote.predicted_price)}"]
    if model.saved.ranges and quote.price_low is not None and quote.price_high is not None:
        level = f"{100 * model.saved.ranges.level:g}%"
        lines.append(f"Range: {_price(quote.price_low)} to {_price(quote.price_high)} ({level})")
    if quote.as_of:
        lines.append(f"As of: {quote.as_of}")
    return lines + [f"Note: {note}" for note in quote.notes]


def _price(price: float) -> str:
    return f"{float(round_prices(np.array(price))):.15g}"


def _percent(percent: float) -> str:
    decimals = 0 if abs(percent) >= 10 else 1
    return f"{percent:+z.{decimals}f}%"


def _comparison(row: Comparable) -> str:
    differences = ", ".join(f"{name} = {value}" for name, value in row.differences.items())
    name = ", ".join(filter(None, [row.name, row.date, f"row {row.row}" if row.row else ""]))
    return f"  {_price(row.price):>10}  {name}: {differences or 'the same in every field given'}"
