"""Choose the category to sort rows by: the one that leaves the solver least work."""

from collections.abc import Sequence

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table, sample
from carprice.features.design import Design, Layout
from carprice.features.spec import Spec

NARROW_COLUMNS = 300  # up to here, all of X is solved as one dense system
SAMPLE_ROWS = 50_000
MIN_LEVELS = 8
TYPICAL_SHARED = 1000


def choose_grouping(spec: Spec, table: Table, expect_crosses: bool) -> list[str]:
    """The key (such as the model), after its parent (the make) where it has one."""
    names = [v.name for v in spec.variables() if v.is_factor and v.levels >= MIN_LEVELS]
    layout = Layout(spec)
    if not names or (layout.width <= NARROW_COLUMNS and not expect_crosses):
        return []
    design = Design(spec, sample(table, SAMPLE_ROWS))
    x = design.matrix().tocsc()
    starts = x.indptr[:-1][np.diff(x.indptr) > 0]
    codes = {name: design.variable(name).astype(np.intp) for name in names}
    levels = {name: len(np.unique(groups)) for name, groups in codes.items()}

    def work(name: str) -> float:
        rows, groups = np.bincount(codes[name]), codes[name][x.indices]
        lowest = np.minimum.reduceat(groups, starts)
        is_own = lowest == np.maximum.reduceat(groups, starts)
        own = np.bincount(lowest[is_own], minlength=len(rows))
        side = np.minimum(own, rows).astype(float)
        within = side**2 * (3 * side + own + rows) + side * rows * TYPICAL_SHARED
        return float((~is_own).sum() ** 3 / 3 + within.sum())

    key = min(names, key=work)
    parents = [
        name
        for name in names
        if levels[name] < levels[key] / 3
        and len(np.unique(codes[key] * layout.width + codes[name])) < 1.2 * levels[key]
    ]
    return [*sorted(parents, key=levels.__getitem__)[-1:], key]


def grouped_rows(design: Design, grouping: Sequence[str]) -> Array:
    """The rows' positions, sorted by the key within its parent."""
    if not grouping:
        return np.arange(design.height)
    keys = design.variable(grouping[-1]).astype(np.intp)
    # A key follows one parent, even where its name occurs under two.
    parents = np.zeros(keys.max() + 1, np.intp)
    parents[keys] = design.variable(grouping[0])
    return np.argsort((parents * len(parents)).take(keys) + keys, kind="stable")
