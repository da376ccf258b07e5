"""Hold the ridge to each directed number's direction, whatever the other fields are.

No cross joins two directed numbers. With the other fields held, each therefore has a *profile* of
its own: its curve plus its crosses, read at the curve's points and joined by straight lines.
Walking outward from the number's mean, the envelope stays level wherever the profile would turn
back. The ridge's price is corrected from the profile to the envelope.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array, Column
from carprice.features.design import Layout
from carprice.features.feature import total
from carprice.features.number import Number

LINE_GAP = 10.0  # wider than any curve's line, so that all of them can be laid end to end
UP_AND_DOWN = np.array([[1], [-1]])


class _Term(NamedTuple):
    """A part of a profile: a row of `heights` for each code of the variable `partner`.

    A partner that is a number has one row, which it scales. So does none, at a scale of 1.
    """

    heights: Array
    partner: int | None


class Envelope:
    """For a layout with directed numbers, and the ridge's weights."""

    def __init__(self, layout: Layout, weights: Array) -> None:
        spec, numbers = layout.spec, layout.spec.directed()
        self._features = [spec.features.index(number) for number in numbers]
        self._crosses = [
            np.flatnonzero([bool({c.left, c.right} & {*number.moving()}) for c in spec.crosses])
            for number in numbers
        ]
        self._rows = np.array([layout.variable_rows[number.name] for number in numbers])
        self._directions = np.array([[float(number.direction)] for number in numbers])

        # A number's place is counted in points from the one nearest its mean, where its line is 0.
        lines = [np.array(number.curve.line) for number in numbers if number.curve]
        anchors = [np.abs(line).argmin() for line in lines]
        self._shifts = LINE_GAP * np.arange(len(numbers))[:, None]
        self._lines = np.concatenate([line + LINE_GAP * n for n, line in enumerate(lines)])
        places = [np.arange(len(line)) - at for line, at in zip(lines, anchors, strict=True)]
        self._places = np.concatenate(places).astype(float)

        # Each row of heights becomes two, the walk up and the walk down, signed so as to rise.
        outward = UP_AND_DOWN * np.arange(int(np.abs(self._places).max()) + 2)
        profiles = [_terms(layout, weights, number) for number in numbers]
        walks = [
            term.heights.take(at + outward, axis=1, mode="clip") * UP_AND_DOWN * number.direction
            for number, at, terms in zip(numbers, anchors, profiles, strict=True)
            for term in terms
        ]
        self._walks = np.concatenate(walks).reshape(-1, outward.shape[1])
        self._starts = 2 * np.cumsum([0, *map(len, walks[:-1])])[:, None]
        self._spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, profiles)]))]
        self._owners = np.repeat(np.arange(len(numbers)), [len(terms) for terms in profiles])
        terms = [term for terms in profiles for term in terms]
        self._partners = np.array([term.partner or 0 for term in terms])
        self._strides = np.array([[2.0 * (len(term.heights) > 1)] for term in terms])
        self._is_slope = np.array([[t.partner is not None and len(t.heights) == 1] for t in terms])

    def corrections(self, variables: Array, effects: Array, cross_terms: Array) -> Array:
        """What each directed number adds to the log price, (numbers, rows).

        The arguments are (variables, rows), and the ridge's (features, rows) and (crosses, rows).
        """
        place = np.interp(variables.take(self._rows, 0) + self._shifts, self._lines, self._places)
        partners = variables.take(self._partners, 0)
        chosen = partners * self._strides + self._starts + np.signbit(place).take(self._owners, 0)
        chosen, scales = chosen.astype(np.intp), np.where(self._is_slope, partners, 1.0)
        walks = np.empty((*place.shape, self._walks.shape[1]))
        for walk, span in zip(walks, self._spans, strict=True):
            np.einsum("trp,tr->rp", self._walks.take(chosen[span], 0), scales[span], out=walk)
        highest = np.maximum.accumulate(walks, axis=2).ravel()
        part, whole = np.modf(np.abs(place))
        at = whole.astype(np.intp) + np.arange(0, walks.size, walks.shape[2]).reshape(place.shape)
        near, far = highest.take(at), highest[1:].take(at)
        held: Array = (near + part * (far - near)) * np.copysign(1.0, place) * self._directions
        for n, crosses in enumerate(self._crosses):
            held[n] -= effects[self._features[n]] + total(cross_terms.take(crosses, 0))
        return held


def _terms(layout: Layout, weights: Array, number: Number) -> list[_Term]:
    assert number.curve
    start, points = layout.starts[layout.spec.features.index(number)], np.array(number.curve.points)
    grid = replace(number, reference=None).encode(Column(points, np.arange(len(points))))
    at_points = dict(zip(number.moving(), grid.variables.T, strict=False))
    found: dict[int | None, Array] = {None: grid.dot(weights[start:])[None]}
    if number.flag_gaps:  # its weight follows the line's, and its variable comes last
        flag = layout.variable_rows[number.variables()[-1].name]
        found[flag] = np.outer([0, weights[start + 1]], np.ones(len(points)))
    end = layout.first_cross
    for cross, sides in zip(layout.spec.crosses, layout.sides.T.tolist(), strict=True):
        end += len(cross.keys)
        if cross.left in at_points or cross.right in at_points:
            cells = np.zeros([layout.variables[side].levels + 1 for side in sides])
            cells.flat[cross.keys] = weights[end - len(cross.keys) : end]
            partner, own = sides
            if cross.left in at_points:
                cells, partner, own = cells.T, own, partner
            values, is_banded = at_points[layout.variables[own].name], layout.variables[own].levels
            heights = cells[:, values.astype(np.intp)] if is_banded else cells * values
            found[partner] = found.get(partner, 0) + heights
    return [_Term(heights, partner) for partner, heights in found.items()]
