"""The ridge as a member of the blend."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.packed import Packed
from carprice.base.progress import progress
from carprice.features.design import Design, Layout
from carprice.features.encoder import EncodedRows
from carprice.features.feature import total
from carprice.members.member import Attribution, Member, by_column
from carprice.members.ridge.envelope import Envelope
from carprice.members.ridge.noise import learn_weighting
from carprice.members.ridge.rows import merge_rows
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.solve import System
from carprice.members.ridge.solver.terms import Penalty, Weighting

RIDGE = "ridge"
TRUST_ROWS = 100_000  # enough to settle the shared weights, for errors that only weigh rows


class Trust(msgspec.Struct, frozen=True):
    """What an even fit says of a design's rows. It holds for any λ.

    `rows` and `columns` are the `Weighting` of the merged rows. `errors` is each row's error had it
    and its twins been left out, (rows,).
    """

    rows: Packed
    columns: Packed
    errors: Packed


class Ridge(Member, frozen=True, kw_only=True, rename={"lam": "lambda"}):
    """The log price is `w0 + x·w`, held to the directions of the spec's numbers.

    It is fitted with the penalty λD, where D is `penalties` by block, and `w0_penalty`.
    The solver groups rows by the categories in `grouping`. A `robust` fit weighs rows by their
    leave-one-out errors. Reasons measure a column's effect from its entry in `mean_effects`.
    """

    lam: float = 1.0
    w0: float = 0.0
    w: list[float] = []
    penalties: dict[str, float]
    w0_penalty: float = 0.0
    grouping: list[str] = []
    robust: bool = False
    mean_effects: dict[str, float] = {}

    @cached_property
    def weights(self) -> Array:
        """The intercept, then `w`."""
        return np.array([self.w0, *self.w])

    def fit(self, design: Design) -> Self:
        return self.with_weights(self.solver(design, self.learn_trust(design))(self.lam))

    def with_weights(self, weights: Array) -> Self:
        """A copy with this intercept and these other weights."""
        return replace(self, w0=float(weights[0]), w=weights[1:].tolist())

    def learn_trust(self, design: Design) -> Trust | None:
        """How far a robust fit trusts each of these rows. Any other fit needs none."""
        if not self.robust:
            return None
        progress("Weighing the rows")
        rows = merge_rows(design.table, design.logs)
        batches = Batches(design.take(rows.first), self.grouping)
        even = Weighting(rows.weights, np.ones(batches.width))
        system, _ = self._system(batches, rows.logs, even)
        plain = system.solve_with_rows(self._penalty(design), sample=batches.sample(TRUST_ROWS))
        errors = design.logs - (rows.logs - plain.left_out_errors())[rows.members]
        weighting = learn_weighting(batches, self.grouping, rows.weights, plain.scaled_errors())
        return Trust(*(Packed.of(values, "<f8") for values in (*weighting, errors)))

    def solver(
        self, design: Design, trust: Trust | None, is_used: Array | None = None
    ) -> Callable[[float], Array]:
        """A function from λ to the weights. `trust` is from `learn_trust` on the same design.

        `is_used`, (rows,), limits the fit to some of the rows.
        """
        y, rows, weighting = design.logs, np.arange(design.height), None
        if trust:
            rows, y, *_ = merge_rows(design.table, y)
            weighting = Weighting(trust.rows.array, trust.columns.array)
        elif design.table.weights is not None:
            weighting = Weighting(design.table.weights, np.ones(design.layout.width))
        if is_used is not None:
            kept = is_used[rows]
            rows, y = rows[kept], y[kept]
            weighting = weighting and weighting._replace(rows=weighting.rows[kept])
        if trust or is_used is not None:
            design = design.take(rows)
        system, centre = self._system(Batches(design, self.grouping), y, weighting)
        penalty = self._penalty(design)

        def solve(lam: float) -> Array:
            progress(f"Fitting the ridge with lambda = {lam:g}")
            weights = system.solve(penalty.times(lam))[:, 0]
            weights[0] += centre
            return weights

        return solve

    def predict(self, rows: EncodedRows) -> Array:
        logs: Array = total(rows.effects) + self.w0
        for terms in self._further_terms(rows):
            if len(terms):
                logs += total(terms)
        return logs

    def attribute(self, rows: EncodedRows) -> Attribution:
        """A cross is halved between its two columns."""
        layout, (crosses, corrections) = rows.layout, self._further_terms(rows)
        columns = [f.column for f in (*layout.spec.features, *layout.spec.directed())]
        columns += [layout.variables[row].column for row in layout.sides.ravel()]
        terms = [*rows.effects, *corrections, *crosses / 2, *crosses / 2]
        effects = by_column(zip(columns, terms, strict=True))
        centred = {name: e - self.mean_effects.get(name, 0.0) for name, e in effects.items()}
        return Attribution(self.w0 + sum(self.mean_effects.values()), centred)

    def _penalty(self, design: Design) -> Penalty:
        return Penalty.of(design.spec.blocks(), self.penalties, self.w0_penalty)

    def _system(
        self, batches: Batches, y: Array, weighting: Weighting | None
    ) -> tuple[System, float]:
        """The equation for `y` less a centre, and that centre."""
        centre = 0.0 if self.w0_penalty else y.mean()  # only a free intercept can take the mean
        return System(batches, (y - centre)[:, None], weighting, fits_all_levels=True), centre

    def _further_terms(self, rows: EncodedRows) -> tuple[Array, Array]:
        """The crosses' terms, and the directed numbers' corrections. Each has a column a row."""
        index, value = rows.crosses
        crosses = value * self._padded.take(index)
        if envelope := self._prepared(rows, self._envelope):
            return crosses, envelope.corrections(rows.variables, rows.effects, crosses)
        return crosses, crosses[:0]

    def _envelope(self, layout: Layout) -> Envelope | None:
        return Envelope(layout, self.weights) if layout.spec.directed() else None

    @cached_property
    def _padded(self) -> Array:
        return np.append(self.weights, 0.0)
