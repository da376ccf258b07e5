"""Choose the category to sort rows by: the one that leaves the solver least work."""

import numpy as np

from carprice.data.table import Table, sample
from carprice.features.design import Design, Layout
from carprice.features.spec import Spec
from carprice.members.ridge.batches import NARROW_COLUMNS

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
