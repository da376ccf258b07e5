"""Learn one penalty a block by maximising the evidence (the marginal likelihood).

Ridge is the posterior mean when block b's weights are drawn with variance σ²/λ_b. The evidence is
highest where λ_b = σ² × (the block's degrees of freedom) / ‖w_b‖². No inverse is needed for the
degrees of freedom: fit *probes*, targets simulated from that prior with σ = 1, and they are the
mean of λ_b ‖w_b‖² over the probes. The probes' residuals also show what pure noise looks like,
which is what a candidate cross has to beat.
"""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from carprice.base.columns import Array
from carprice.features.feature import Block
from carprice.members.ridge.solver.batches import Batches
from carprice.members.ridge.solver.solve import System
from carprice.members.ridge.solver.terms import Penalty, Solution, Weighting

PROBES = 24
LOWEST, HIGHEST = 1e-3, 1e4
MAX_STEP = 10.0
TINY = 1e-12


class Round(NamedTuple):
    """Column 0 of the solution is the real target, and the rest are probes."""

    penalties: dict[str, float]
    degrees_of_freedom: dict[str, float]
    solution: Solution
    variance: float


def improve(
    batches: Batches,
    y: Array,
    weighting: Weighting,
    penalties: dict[str, float],
    with_leverage: bool,
) -> Round:
    """One step towards the best penalties for the centred target `y`, (rows,)."""
    blocks = batches.design.spec.blocks()
    edges = np.cumsum([block.size for block in blocks], dtype=np.intp)[:-1]
    root_factors = np.sqrt(weighting.columns)[:, None]
    prior = np.concatenate([np.zeros((1, PROBES)), *(_draw(b, penalties[b.name]) for b in blocks)])
    probes = np.random.default_rng(0).standard_normal((len(y), PROBES))
    probes /= np.sqrt(weighting.rows)[:, None]
    for rows, signal in batches.products(prior / root_factors):
        probes[rows] += signal
    system = System(batches, np.column_stack([y, probes]), weighting)
    solution = system.solve_with_rows(Penalty.of(blocks, penalties), with_leverage)

    squares = weighting.rows @ solution.residuals**2 + TINY
    variance = float(squares[0] / squares[1:].mean())
    degrees, sizes = {}, {}
    scaled = np.split((solution.weights * root_factors)[1:], edges)
    for block, weights in zip(blocks, scaled, strict=False):
        steps = np.diff(weights, axis=0, prepend=0) if block.family == "curve" else weights
        norms = (steps**2).sum(axis=0) + TINY
        degrees[block.name] = float(norms[1:].mean() * penalties[block.name])
        sizes[block.name] = float(norms[0] / variance)

    improved: dict[str, float] = {}
    for family in dict.fromkeys(block.family for block in blocks):
        names = [block.name for block in blocks if block.family == family]
        used, size, old = (np.array([of[n] for n in names]) for of in (degrees, sizes, penalties))
        # A small block says little about its penalty, so it borrows one degree of freedom from
        # its family. A cross borrows nothing, and so is free to fade away.
        typical = np.exp(np.average(np.log(used / size), weights=np.minimum(used, 3)))
        borrowed = float(family != "cross")
        new = np.clip(
            (used + borrowed) / (size + borrowed / typical), old / MAX_STEP, old * MAX_STEP
        )
        improved |= dict(zip(names, np.clip(new, LOWEST, HIGHEST).tolist(), strict=True))
    return Round(improved, degrees, solution, variance)


def _draw(block: Block, penalty: float) -> Array:
    """Seeded by name, so that a block keeps its probes while others come and go."""
    draws = np.random.default_rng(crc32(block.name.encode())).standard_normal((block.size, PROBES))
    draws /= np.sqrt(penalty)
    return draws.cumsum(axis=0) if block.family == "curve" else draws
