"""What a row's unknown fields probably are, and which of them is most worth finding out."""

from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from carprice.base.columns import Array, is_given
from carprice.data.table import Table
from carprice.model.unknown.averaging import Average, Averager
from carprice.model.unknown.questions import Masks, Question
from carprice.model.unknown.regression import PENALTY

LIKELY_SHARE = 0.5
REMEMBERED_ANSWERS = 1 << 15


class Adviser:
    """Both answers come from the pools near the row. `typical` has a row for each pool."""

    def __init__(self, averager: Averager, typical: Table) -> None:
        self._averager, self._pools = averager, averager.pools
        self._regression, self._typical = averager.regression, typical
        self._most_useful = lru_cache(REMEMBERED_ANSWERS)(self._find_most_useful)

    def likely_values(
        self, row: Table, question: Question, names: list[str]
    ) -> dict[str, float | str]:
        """For the `names` that one row lacks: a number's median, or a level with half the weight.

        Pools with the row's own levels, the finest first, speak alone wherever there are any.
        """
        car = row.record()
        given = self._averager.fit(question.masks).given  # here, directed numbers count too
        (weights,), columns = self._averager.kernel.on(given)(question.x()), self._typical.columns
        for name in sorted(columns, key=lambda name: -len(columns[name].values)):
            if name not in names and isinstance(car[name], str):
                is_same = (columns[name].values == car[name]).take(columns[name].codes)
                weights = weights * is_same if weights @ is_same else weights
        found = {}
        for name in names:
            column = columns[name]
            shares = np.bincount(column.codes, weights) / weights.sum()
            if column.values.dtype != object:
                found[name] = column.values.item(shares.cumsum().searchsorted(0.5))
            elif shares.max() >= LIKELY_SHARE:
                found[name] = column.values[shares.argmax()]
        return {name: value for name, value in found.items() if is_given(value)}

    def most_useful(self, average: Average) -> list[str | None]:
        """For each row, the unknown field that explains most of the spread in the pools nearby.

        The row's nearest pool stands in for it, so that the rows of a file share their answers.
        """
        return list(map(self._most_useful, average.masks.tolist(), average.nearest.tolist()))

    def _find_most_useful(self, masks: Masks, pool: int) -> str | None:
        fields, names = self._open_fields(masks), list(self._pools.shares)
        counts = self._pools.counts.array
        if len(fields) <= 1:
            return names[fields[0]] if fields else None
        fit = self._averager.fit(masks)
        x = self._regression.x[fit.given, pool].take(fit.undirected)
        (near,), residuals = fit.weights(x[None]), fit.pattern.residuals
        weights = near + self._pools.prior * counts / counts.sum()
        mass, roots = weights.sum(), np.sqrt(weights)
        left = roots * (residuals - weights @ residuals / mass)

        def explained(field: int) -> float:
            """By a weighted ridge on the field's basis, centred on its weighted mean."""
            x = self._bases[field] * roots
            sums, moments = x @ roots, x @ left
            gram = x @ x.T - np.outer(sums / mass, sums) + PENALTY * np.eye(len(x))
            return float(moments @ np.linalg.solve(gram, moments))

        return names[max(fields, key=explained)]

    def _open_fields(self, masks: Masks) -> list[int]:
        """The unknown ones that no known level settles."""
        told = {basis.column for basis in compress(self._pools.bases, masks.given)}
        settled = {name for teller in told for name in self._pools.settles.get(teller, [])}
        names = list(self._pools.shares)
        return [n for n in self._bases if masks.unknown[n] and names[n] not in settled]

    @cached_property
    def _bases(self) -> dict[int, Array]:
        """The pools' basis, (width, pools), for each studied field that has one."""
        x, owners = self._regression.x, self._regression.owners
        return {field: x[owners == field] for field in np.unique(owners).tolist()}
