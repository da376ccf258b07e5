"""Where things go in a quote's SVG pictures."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from carprice.app.quote.answer import Answer
from carprice.base.columns import Array
from carprice.model.what_if import round_numbers, usual_values, varied

CURVES, MIN_POINTS = 4, 3
WIDTH, HEIGHT = 340, 190
RIGHT, TOP, BOTTOM, LETTER = 6, 8, 22, 7
X_TICKS, Y_TICKS = 4, 5
NEAR = 1.6


class Tick(NamedTuple):
    """A label, and its place along an axis."""

    at: float
    text: str


class Curve(NamedTuple):
    """`line` and `band` are SVG point lists. `own` is the car's place on the line."""

    label: str
    summary: str
    line: str
    band: str
    own: tuple[float, float] | None
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    left: int


class Gauge(NamedTuple):
    """Places in percent of its width: the range's ends, the estimate, and any asking price."""

    low: float
    high: float
    price: float
    asking: float | None


def gauge(answer: Answer) -> Gauge | None:
    """Where the prices lie on the range's picture, or None for a model without ranges."""
    why = answer.why
    if why.price_low is None or why.price_high is None:
        return None
    margin = (why.price_high - why.price_low) / 3
    place = _scale(why.price_low - margin, why.price_high + margin, 0, 100)
    asking = None if why.gap_pct is None else min(max(place(answer.car.prices[0]), 2), 98)
    return Gauge(place(why.price_low), place(why.price_high), place(why.predicted_price), asking)


def curves(answer: Answer) -> Iterator[Curve]:
    """What-if pictures: of the strongest number, those with a direction, and then those given."""
    saved = answer.model.saved
    numbers = [name for name in saved.ranked() if saved.schema.kinds[name] == "number"]
    first = [name for name in numbers if name in {numbers[0], *saved.spec.directions()}]
    names = first + [name for name in numbers if name in answer.given]
    for name in list(dict.fromkeys(names))[:CURVES]:
        if curve := _curve(answer, name, is_wide=name in first):
            yield curve


def _curve(answer: Answer, name: str, is_wide: bool) -> Curve | None:
    model, display, own = answer.model, answer.display, float(answer.record[name])
    field, limits = model.field(name), model.saved.facts[name].limits or (0, 0)
    is_inside = limits[0] <= own <= limits[1]
    car = answer.car if is_inside else answer.car.blanked([name])
    values = [float(value) for value in usual_values(model.saved, car, field)]
    if not is_wide:  # no small car has five times its power
        values = [value for value in values if own / NEAR <= value <= own * NEAR]
    if len(values) < MIN_POINTS:
        return None
    prices = model.predictor.prices(varied(answer.car, field, values))
    middle, low, high = prices if model.saved.ranges else [prices.predicted_price] * 3
    # A range can be wide at one end, and the line is what people read.
    top = min(high.max(), 1.5 * middle.max())
    up = {price: display.money(price) for price in round_numbers(0, top, Y_TICKS)}
    left = LETTER * (1 + max(map(len, up.values())))
    x = _scale(values[0], values[-1], left, WIDTH - RIGHT)
    y = _scale(0, top, HEIGHT - BOTTOM, TOP)

    def points(heights: Array) -> list[str]:
        return [f"{x(v)},{y(min(h, top))}" for v, h in zip(values, heights.tolist(), strict=True)]

    first, last = (
        f"{display.money(middle[n])} at {display.value(name, values[n])}" for n in (0, -1)
    )
    across = round_numbers(values[0], values[-1], X_TICKS)
    return Curve(
        display.label(name),
        f"From {first} to {last}",
        " ".join(points(middle)),
        " ".join(points(low) + points(high)[::-1]),
        (x(own), y(answer.why.predicted_price)) if is_inside else None,
        [Tick(x(value), display.number(value)) for value in across],
        [Tick(y(price), text) for price, text in up.items()],
        left,
    )


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(float(start + (end - start) * (value - low) / (high - low or 1)), 1)
