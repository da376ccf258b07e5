"""Average the price over what a row's unknown fields could be.

    log price = the mean over a few lenders of (w × the whole model - what was lent)
                + shift + slopes·x

Pools are weighted by a Gaussian kernel on the known fields. A few lend their values to the gaps,
and the effects of those values are taken out again. In their place come the regression and the
weighted mean of its residuals over all pools, as in local linear regression. Directed numbers have
no say in the weights and enter only through slopes that are never negative, so the price runs the
same way along them as the whole model's does.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, object_array
from carprice.base.threads import in_threads
from carprice.model.unknown.kernel import Kernel
from carprice.model.unknown.local import Curves, Local, LocalFit, row_by_row
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.questions import Masks, Question
from carprice.model.unknown.regression import Regression

REMEMBERED_PATTERNS, REMEMBERED_ROWS = 128, 2048


class Average(NamedTuple):
    """The terms above for some rows. `lenders` and `lent` are (rows, LENDERS), the others (rows,).

    `shift` includes slopes·x, and `variance` is what the unknown fields add to the log price's.
    `nearest` is the pool with the most weight.
    """

    lenders: Array
    lent: Array
    weight: Array
    shift: Array
    variance: Array
    nearest: Array
    masks: Array


class Averager:
    """`fit(masks)` gives the local regression for one set of masks."""

    def __init__(self, pools: Pools) -> None:
        self.pools, self.regression = pools, Regression(pools)
        self.kernel = Kernel(pools, self.regression)
        self._curves = Curves.learn(pools, self.regression)
        self.fit = lru_cache(REMEMBERED_PATTERNS)(self._prepare)
        self._local_of_one = lru_cache(REMEMBERED_ROWS)(self._fit_one)

    def average(self, questions: list[Question]) -> Average:
        """For all the rows of a table, in its order. A row has the same bits alone as in one."""
        if len(questions) == 1 == len(questions[0].rows):
            return self._answer(questions[0])
        places = np.argsort(np.concatenate([question.rows for question in questions]))
        answers = zip(*in_threads(self._answer, questions), strict=True)
        return Average(*(np.concatenate(terms)[places] for terms in answers))

    def _answer(self, question: Question) -> Average:
        masks, x = question.masks, question.x()
        fit, rows = self.fit(masks), len(x)
        local = self._local(masks, x.take(fit.undirected, axis=1))
        shift = local.shift + np.vecdot(local.slopes, x.take(fit.directed, axis=1))
        variance = local.variance + row_by_row(question.doubts, fit.pattern.spreads)
        weight, each = np.array([fit.pattern.weight] * rows), object_array([masks] * rows)
        return Average(local.lenders, local.lent, weight, shift, variance, local.nearest, each)

    def _local(self, masks: Masks, x: Array) -> Local:
        """Rows that differ only in their directed numbers are not fitted again."""
        if len(x) == 1:
            return self._local_of_one(masks, x.tobytes())
        is_new = np.append(True, (x[1:] != x[:-1]).any(axis=1))
        twins = is_new.cumsum() - 1
        return Local(*(terms[twins] for terms in self.fit(masks).at(x[is_new])))

    def _fit_one(self, masks: Masks, x: bytes) -> Local:
        return self.fit(masks).at(np.frombuffer(x)[None])

    def _prepare(self, masks: Masks) -> LocalFit:
        return LocalFit(self.pools, self.regression, self.kernel, self._curves, masks)
