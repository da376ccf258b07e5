"""One car with other values in one column, and which values are worth showing."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, is_given, object_array
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.model.saved import SavedModel

MAX_POINTS = 1000
STEPS, LEVELS = 30, 20
TAIL_SHARE = 0.01


def varied(car: Table, field: Field, values: Sequence[float | str]) -> Table:
    """Copies of one typed row, one for each of the typed `values` of the field."""
    rows = car.take(np.zeros(len(values), np.intp))
    cells = np.array(values, float) if field.is_numeric else object_array(values)
    return replace(rows, columns=rows.columns | {field.name: Column(cells, np.arange(len(cells)))})


def round_numbers(low: float, high: float, most: int) -> list[float]:
    """At most about `most` multiples of 1, 2 or 5 times a power of ten, from `low` to `high`."""
    if high <= low:
        return [low]
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit * most >= high - low)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{multiple * step:.12g}") for multiple in multiples]


def usual_steps(cells: Array) -> list[float]:
    """Over all but the tails of a column's numbers: its own if they are few, or round ones."""
    known = cells[~np.isnan(cells)]
    if not len(known):
        return []
    low, high = np.quantile(known, [TAIL_SHARE, 1 - TAIL_SHARE], method="nearest").tolist()
    own = np.unique(known[(known >= low) & (known <= high)])
    is_few = len(own) <= min(STEPS, len(known) / 3)  # or they would be single rows' values
    return own.tolist() if is_few else round_numbers(low, high, STEPS)


def usual_values(saved: SavedModel, car: Table, field: Field) -> list[float | str]:
    """A number's steps, or the commonest levels that go with the car, and always its own value."""
    record, facts = car.record(), saved.facts[field.name]
    own = record[field.name]
    if isinstance(own, str):
        levels = dict.fromkeys(filter(None, [own, *levels_for(saved, field.name, record)]))
        return [*islice(levels, LEVELS)]
    steps = facts.steps or (round_numbers(*facts.limits, STEPS) if facts.limits else [])
    return [*sorted({*steps, own} if is_given(own) else steps)]


def levels_for(saved: SavedModel, name: str, record: dict[str, float | str]) -> list[str]:
    """A column's levels, commonest first. Those of a model are its make's, if that is given."""
    choices = (feature.choices() for feature in saved.spec.features if feature.column == name)
    levels = next(filter(None, choices), [])
    for pairing in saved.pairings:
        if [pairing.broad, pairing.fine] == saved.names() and pairing.fine == name:
            broad, partners = record[pairing.broad], pairing.partners
            levels = [level for level in levels if broad in partners.get(level, ())] or levels
    return levels
