"""Learn the basis in which rows are compared: ramps for numbers, and vectors for levels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column, encode
from carprice.base.packed import Packed
from carprice.data.schema import Field
from carprice.features.number import Number
from carprice.features.spec import Spec
from carprice.model.unknown.basis import LevelVectors, Ramps, level_key


class Detail(NamedTuple):
    """How finely a field is described."""

    knots: int
    axes: int
    marks: int
    levels: int


FINE, COARSE = Detail(16, 6, 12, 8000), Detail(4, 1, 0, 500)
TAIL_STRETCH = 0.3
FEW_VALUES = 10


class Rows(NamedTuple):
    """The rows to learn from. `profiles` is the centred log price, then each field's effect.

    `twins` numbers the groups of twins, and `is_held_out` marks the rows that tune the kernel.
    """

    profiles: Array
    twins: Array
    is_held_out: Array


class Learned(NamedTuple):
    """A basis, and its value for each row, (3, rows, width), learned from three sets of rows.

    They are all rows, all but the row's own twins, and all but the held-out ones.
    """

    basis: Ramps | LevelVectors
    values: Array


def learn_bases(
    field: Field, column: Column, spec: Spec, rows: Rows, detail: Detail
) -> Iterator[Learned]:
    """Those of one field."""
    own = [f for f in spec.features if f.column == field.name and isinstance(f, Number)]
    numbers = {number.unit: number for number in own}
    # A number with many repeats, such as an engine's power, also says which engine it is.
    is_a_name = detail is FINE and FEW_VALUES < len(column.values) < len(column.codes) / 10
    if not field.is_numeric or (is_a_name and not any(number.direction for number in own)):
        yield _level_vectors(field, column, rows, detail)
    for number in numbers.values():
        ramps = _ramps(number, column, COARSE.knots if number.unit else detail.knots)
        yield Learned(ramps, np.array([ramps.read(column.values).take(column.codes, 0)] * 3))


def group_sums(groups: Array, values: Array) -> Array:
    """(groups, columns), from each row's group and values, (rows, columns)."""
    return np.column_stack([np.bincount(groups, column) for column in values.T])


def _ramps(number: Number, column: Column, count: int) -> Ramps:
    """Knots lie at quantiles stretched towards the tails, and on both sides of the main step."""
    cells = (number.read(column.values) if number.unit else column.values).take(column.codes)
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    knots = values if len(values) else np.zeros(1)
    if len(values) > count:
        ranks = (counts.cumsum() - counts / 2) / counts.sum()
        scale = ranks + TAIL_STRETCH * (values - values[0]) / np.ptp(values)
        knots = np.interp(np.linspace(scale[0], scale[-1], count), scale, values)
        if number.curve and number.knots and number.reference is None:
            above = values.searchsorted(number.curve.cuts["step"][0], "right")
            knots = np.union1d(knots, values[max(above - 1, 0) : above + 1])
    flag_gaps = bool(not number.direction and np.isnan(cells).any())
    direction = number.direction * number.sense
    return Ramps(number.column, direction, knots.tolist(), flag_gaps, number.unit)


def _level_vectors(field: Field, column: Column, rows: Rows, detail: Detail) -> Learned:
    """A level's vector is its rows' mean profile on a few axes, and random marks that name it.

    A text's mean is shrunk towards that of its leading words, and theirs towards 0.
    """
    words, random = [1, 2, 3, 0] if field.kind == "text" else [0], np.random.default_rng(0)
    spare = max(len(column.values) - 2, 0)  # two levels differ along one axis only
    means = np.zeros((3, *rows.profiles.shape))
    marks = np.zeros((3, len(column.codes), min(detail.marks, spare)))
    keys, level_means, level_marks, told = [], [], [], []
    for count in words:
        levels = encode([level_key(value, count) for value in column.values.tolist()])
        groups = levels.codes.take(column.codes).astype(np.intp)
        _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
        kept = np.argsort(-sizes, kind="stable")[: detail.levels // len(words)]
        means, is_seen = _shrunken_means(groups, np.isin(groups, kept), means, rows)
        drawn = random.normal(0, 0.5 / len(words) ** 0.5, (len(sizes), marks.shape[2]))
        marks += drawn[groups] * is_seen
        keys += levels.values[kept].tolist()
        level_means.append(means[0, first[kept]])
        level_marks.append(marks[0, first[kept]])
        told += [means[0, :, 0].var()] * len(kept)
    axes = _axes(means[1], min(detail.axes, spare))
    axes /= 2 * (means[1] @ axes).std(axis=0) + 0.04 * rows.profiles[:, 0].std() + 1e-9
    vectors = np.hstack([np.concatenate(level_means) @ axes, np.concatenate(level_marks)])
    basis = LevelVectors(
        field.name,
        0,
        words,
        {key: place for place, key in enumerate(keys)},
        Packed.of(np.pad(vectors, [(0, 1), (0, 0)])),
        Packed.of(np.maximum(1 - np.append(told, 0) / (told[-1] + 1e-12), 0)),
    )
    values = np.dstack([means @ axes, marks])
    values[0] = basis.read(column.values).take(column.codes, 0)
    return Learned(basis, values)


def _shrunken_means(groups: Array, is_kept: Array, prior: Array, rows: Rows) -> tuple[Array, Array]:
    """Each row's group's mean profile, drawn towards `prior`, and whether any row went into it.

    The prior counts for (variance within groups) / (variance between them) rows. All three arrays
    have the three sets of rows first, and then the rows.
    """
    counted, logs = np.column_stack([rows.profiles, np.ones(len(groups))]), rows.profiles[:, 0]
    whole = group_sums(groups, counted)[groups]
    others = whole - group_sums(rows.twins, counted)[rows.twins]
    inner = group_sums(groups, counted * ~rows.is_held_out[:, None])[groups]
    sums = np.array([whole, others, inner]) * is_kept[:, None]
    misses = logs - whole[:, 0] / whole[:, -1]
    within = misses @ misses / max(len(groups) - groups.max() - 1, 1)
    between = max(np.mean((logs - prior[1, :, 0]) ** 2) - within, 1e-9)
    strength = np.clip(within / between, 0.05, 20)
    return (sums[..., :-1] + strength * prior) / (sums[..., -1:] + strength), sums[..., -1:] > 0


def _axes(profiles: Array, count: int) -> Array:
    """The log price, then the `count` principal axes of what it leaves over. One column each."""
    moments = profiles.T @ profiles
    rest = moments - np.outer(moments[0], moments[0]) / (moments[0, 0] + 1e-12)
    principal = np.linalg.eigh(rest)[1][:, :0:-1]
    return np.column_stack([np.eye(len(rest))[0], principal[:, :count]])
