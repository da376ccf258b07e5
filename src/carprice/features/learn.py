"""Learn a spec's features from training rows: vocabularies, fills and curves."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column, value_counts
from carprice.base.errors import InputError, suggest
from carprice.base.params import FeatureParams, Fill, Kind
from carprice.cells.text import NUMERAL
from carprice.data.table import Table
from carprice.features import text
from carprice.features.curves import learn_curve
from carprice.features.fills import telling_category, typical, typical_by_group
from carprice.features.levels import Levels, Words, commonest, count_parts
from carprice.features.number import Number
from carprice.features.spec import AnyFeature, Spec
from carprice.features.strength import strongest

NUMERIC, TEXTUAL = ("number", "date"), ("category", "tags", "text")
MAX_KNOTS_IN_ALL = 1200  # every knot is a column of the dense system
MAX_LEADING_WORDS = 3
MAX_QUANTITIES = 8
MAX_VOCABULARY = 3000
MIN_QUANTITY_SHARE = 0.05


def learn_spec(table: Table, kinds: Mapping[str, Kind], params: FeatureParams) -> Spec:
    """Every feature that `params` asks for, in its order. Crosses come later."""
    empty = Spec(params.target_transform, [])
    logs = empty.to_log(table.prices)
    for name, derived in params.derived.items():
        _choose([derived.column], kinds, NUMERIC, f"derived.{name}.column")
        if name in kinds:
            raise InputError(f"features.derived.{name}: a column has that name; choose another")
    sources = {derived.column for derived in params.derived.values()}
    numeric: dict[str, Kind] = {**kinds, **dict.fromkeys(sorted(params.derived), "number")}
    _choose(list(params.fills), numeric, NUMERIC, "fills")
    _choose([f.by for f in params.fills.values() if f.by], kinds, TEXTUAL, "fills.by")

    numbers = []
    for name in _choose(params.numbers, numeric, NUMERIC, "numbers"):
        if rule := params.derived.get(name):
            numbers.append(Number(name, rule.column, 0.0, reference=rule.reference))
        elif name not in sources or params.numbers != "auto":
            numbers.append(Number(name, name, 0.0))
    categories = _choose(params.categories, kinds, TEXTUAL, "categories")
    levels = [Levels(name, name, []).extended(table, params) for name in categories]
    finest_first = [f.name for f in sorted(levels, key=lambda f: -len(f.levels))]
    most = MAX_KNOTS_IN_ALL // max(params.knots, 1)
    curved = {
        n.name for n in strongest(numbers, lambda n: table.columns[n.column].cells(), logs, most)
    }
    given = params.directions if isinstance(params.directions, dict) else {}
    _choose(list(given), numeric, NUMERIC, "directions")
    features: list[AnyFeature] = []
    for number in numbers:
        knots = params.knots if number.name in curved else min(params.knots, 2)
        if {given.get(number.name), given.get(number.column)} & {"up", "down"}:
            knots = max(knots, 2)  # a direction is held along a curve
        own = replace(params, knots=knots)
        features.append(_learn_number(number, table, logs, own, finest_first))
    features += levels
    for name in _choose(params.words, kinds, ("tags", "text"), "words"):
        features.extend(_learn_text(name, kinds[name] == "tags", table, logs, params))
    features = [f for f in features if all(block.size for block in f.blocks())]
    return replace(empty, features=_with_distinct_names(features))


def _with_distinct_names(features: list[AnyFeature]) -> list[AnyFeature]:
    """Names are made from users' words, so two can meet: `500 words` in a text, and its words."""
    taken: set[str] = set()
    # A word's flag is named after its column, not its feature, so features with flags go first.
    for n in sorted(range(len(features)), key=lambda n: features[n].variables()[0].role != "flag"):
        while taken & (names := features[n].names()):
            features[n] = replace(features[n], name=f"{features[n].name}_")
        taken |= names
    return features


def _choose(
    names: str | list[str], kinds: Mapping[str, Kind], allowed: tuple[str, ...], key: str
) -> list[str]:
    fitting = [name for name, kind in kinds.items() if kind in allowed]
    if isinstance(names, str):
        return fitting
    for name in names:
        if name not in fitting:
            remedy = suggest(name, fitting)
            if name in kinds:
                remedy = f"data.columns calls it {kinds[name]}; change that or take it out"
            raise InputError(f"features.{key}: '{name}' is no {' or '.join(allowed)}; {remedy}")
    return list(dict.fromkeys(names))


def _learn_text(
    name: str, are_tags: bool, table: Table, logs: Array, params: FeatureParams
) -> Iterator[AnyFeature]:
    column = table.columns[name]
    counts = count_parts(column, text.tags if are_tags else text.words)
    vocabulary = commonest(counts, min(params.top_k, MAX_VOCABULARY), at_least=2)
    yield Words(f"{name}:{'tags' if are_tags else 'words'}", name, vocabulary, are_tags)
    if are_tags:
        return
    whole = np.count_nonzero(value_counts(column))
    for leading in range(1, MAX_LEADING_WORDS + 1):
        starts = Levels(f"{name}:first{leading}", name, [], leading).extended(table, params)
        if 1 < len(starts.levels) < 0.8 * whole:
            yield starts
    units = count_parts(column, text.quantities)
    # Only a column of numbers, some with a word, gains by it. Others have a unit or a name there.
    if units[text.LEADING] < len(table) / 2 or not any(map(NUMERAL.fullmatch, column.values)):
        del units[text.LEADING]
    for unit in commonest(units, MAX_QUANTITIES, max(10, int(MIN_QUANTITY_SHARE * len(table)))):
        yield _learn_number(Number(f"{name}:{unit}", name, 0.0, unit=unit), table, logs, params)


def _learn_number(
    number: Number, table: Table, logs: Array, params: FeatureParams, groups: Sequence[str] = ()
) -> Number:
    """`groups` are the categories by which a gap may be filled."""
    column = table.columns[number.column]
    values = number.read(column.values)[column.codes]
    fill = params.fills.get(number.name)
    if fill is None:
        is_grouped = params.fill_by_group and params.fill != "zero" and groups
        fill = Fill(params.fill, telling_category(values, table, groups) if is_grouped else None)
    known = ~np.isnan(values)
    values = values[known]
    number = replace(
        number,
        fill=typical(values, fill.rule),
        flag_gaps=params.missing_indicators and not known.all(),
        curve=learn_curve(values, logs[known], params.knots) if params.knots else None,
    )
    if fill.by is None:
        return number
    by = table.columns[fill.by]
    group_fills = typical_by_group(values, Column(by.values, by.codes[known]), fill.rule)
    return replace(number, fill_by=fill.by, group_fills=group_fills)
