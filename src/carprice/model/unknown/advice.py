"""What a row's unknown fields probably are, and which of them is most worth finding out."""

from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from carprice.base.columns import Array
from carprice.data.table import Table
from carprice.model.unknown.averaging import REMEMBERED_QUESTIONS, Averager, Masks, Question
from carprice.model.unknown.regression import PENALTY

LIKELY_SHARE = 0.5


class Adviser:
    """Both answers come from the pools near the row. `typical` has a row for each pool."""

    def __init__(self, averager: Averager, typical: Table) -> None:
        self._averager, self._pools = averager, averager.pools
        self._regression, self._typical = averager.regression, typical
        self._most_useful = lru_cache(REMEMBERED_QUESTIONS)(self._find_most_useful)

    def likely_values(self, car: Table, unknown: Array) -> dict[str, float | str]:
        """For one row's unknown fields: a number's median, and a level if it has half the weight.

        Pools with the row's own levels, the finest first, speak alone wherever there are any.
        """
        (question,), record = self._averager.questions(car, unknown), car.record()
        given = question.masks.arrays()[1]  # here, directed numbers count too
        (weights,) = self._averager.kernel.on(given)(question.x[None])
        columns, names = self._typical.columns, list(compress(self._averager.names, unknown[0]))
        for name in sorted(columns, key=lambda name: -len(columns[name].values)):
            if name not in names and isinstance(record[name], str):
                is_same = (columns[name].values == record[name]).take(columns[name].codes)
                weights = weights * is_same if weights @ is_same else weights
        found = {}
        for name in names:
            column = columns[name]
            shares = np.bincount(column.codes, weights) / weights.sum()
            if column.values.dtype != object:
                found[name] = column.values.item(shares.cumsum().searchsorted(0.5))
            elif shares.max() >= LIKELY_SHARE:
                found[name] = column.values[shares.argmax()]
        return {name: value for name, value in found.items() if value == value and value != ""}

    def most_useful(self, question: Question) -> str | None:
        """The unknown field that explains most of the spread among the pools near the row."""
        return self._most_useful(question.masks, self._averager.undirected(question.x).tobytes())

    def _find_most_useful(self, masks: Masks, basis: bytes) -> str | None:
        fields = [field for field in self._bases if masks.unknown[field]]
        counts = self._pools.counts.array
        if len(fields) <= 1:
            return list(self._pools.shares)[fields[0]] if fields else None
        fit = self._averager.prepared(masks)
        (near,), residuals = fit.weights(np.frombuffer(basis)[None]), fit.pattern.residuals
        weights = near + self._pools.prior * counts / counts.sum()
        mass, roots = weights.sum(), np.sqrt(weights)
        left = roots * (residuals - weights @ residuals / mass)

        def explained(field: int) -> float:
            """By a weighted ridge on the field's basis, centred on its weighted mean."""
            x = self._bases[field] * roots
            sums, moments = x @ roots, x @ left
            gram = x @ x.T - np.outer(sums / mass, sums) + PENALTY * np.eye(len(x))
            return float(moments @ np.linalg.solve(gram, moments))

        return list(self._pools.shares)[max(fields, key=explained)]

    @cached_property
    def _bases(self) -> dict[int, Array]:
        """The pools' basis, (width, pools), for each studied field that has one."""
        x, owners = self._regression.x, self._regression.owners
        return {field: x[owners == field] for field in np.unique(owners).tolist()}
