"""Learn the kernel: how much each part of the basis counts in a row's distance to a pool.

Held-out rows are asked random questions of a few fields, and the pools' weighted mean residual is
set against their own. Adam lowers the log of that squared error, in the logs of the prior and of
the precisions. A precision has one factor for its field and one of its own, both drawn towards 1.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from carprice.base.columns import Array
from carprice.base.packed import Packed
from carprice.model.unknown.pools import Pools
from carprice.model.unknown.regression import Regression

QUESTIONS, MAX_FIELDS = 240, 7
STEPS, QUESTIONS_A_STEP, ROWS_A_QUESTION = 400, 4, 32
RATE, DECAY, OWN_SHARE = 0.15, 0.03, 0.7


class _Question(NamedTuple):
    """The residuals are in units of their spread."""

    used: Array  # the parts of the basis that decide the weights
    of_pools: Array
    of_rows: Array


def learn_kernel(pools: Pools, rows: Array) -> Pools:
    """The pools with their precisions and prior, from held-out rows' [x, e]."""
    trial, steps = _Trial(pools, rows), min(STEPS, 2 * len(rows))
    questions = trial.ask(min(QUESTIONS, steps))
    if not questions:
        return pools
    owners, is_directed, fields = trial.regression.owners, pools.is_directed(), len(pools.shares)
    logs, first, second = np.zeros((3, fields + len(owners) + 1))
    for step in range(steps):
        by_part, by_prior = np.zeros(len(owners)), 0.0
        for which in trial.random.integers(len(questions), size=QUESTIONS_A_STEP):
            of_precisions, of_prior = trial.gradients(questions[which])
            by_part[questions[which].used] += of_precisions
            by_prior += of_prior
        gradient = np.hstack([np.bincount(owners, by_part, fields), by_part, by_prior])
        gradient += DECAY * logs
        first, second = 0.9 * first + 0.1 * gradient, 0.99 * second + 0.01 * gradient**2
        size = np.sqrt(second / (1 - 0.99 ** (step + 1))) + 0.01
        logs -= RATE * (1 - step / steps) * first / size
        factors = np.exp(logs[owners] + OWN_SHARE * logs[fields:-1])
        trial.precisions = (pools.precisions.array * factors).astype(np.float32)
        trial.prior = pools.prior * float(np.exp(logs[-1]))
    # Directed numbers have no say in the weights, but pooling needs a scale for them too.
    usual = logs[owners].sum() / max((~is_directed).sum(), 1)
    precisions = Packed.of(trial.precisions * np.exp(is_directed * usual), "<f4")
    return replace(pools, precisions=precisions, prior=trial.prior)


class _Trial:
    def __init__(self, pools: Pools, rows: Array) -> None:
        self.pools, self.regression, self.random = (
            pools,
            Regression(pools),
            np.random.default_rng(0),
        )
        self.rows, self.x = rows.astype(np.float32), self.regression.x.astype(np.float32)
        self.counts = pools.counts.array.astype(np.float32)
        self.precisions, self.prior = pools.precisions.array.astype(np.float32), pools.prior

    def ask(self, count: int) -> list[_Question]:
        """Fields that matter are given more often, as people give them."""
        regression, fields, found = self.regression, len(self.pools.shares), []
        odds = np.array([*self.pools.shares.values()]) + 0.3 / fields
        for _ in range(count):
            given = max(min(int(self.random.integers(MAX_FIELDS)) + 1, fields - 1), 1)
            unknown = np.ones(fields, bool)
            unknown[self.random.choice(fields, given, replace=False, p=odds / odds.sum())] = False
            used = np.flatnonzero(~unknown[regression.owners] & ~regression.is_directed)
            pattern = regression.pattern(unknown, ~unknown[regression.owners])
            if len(used) and pattern.variance > 1e-12:
                of_rows = self.rows @ np.concatenate([-pattern.beta, pattern.target]).astype("f4")
                of_pools, spread = pattern.residuals.astype(np.float32), pattern.variance**0.5
                found.append(_Question(used, of_pools / spread, of_rows / spread))
        return found

    def gradients(self, question: _Question) -> tuple[Array, float]:
        """Of the loss on a few rows, in the logs of the used precisions and of the prior."""
        batch = self.random.integers(len(self.rows), size=ROWS_A_QUESTION)
        here, there = self.rows[batch][:, question.used], self.x[question.used]
        weights, nearest = self._weights(here, question.used)
        guesses = weights @ question.of_pools
        errors = guesses - question.of_rows[batch]
        # The gradient in each pool's nearness. The nearest one's is taken from all the others.
        pulls = weights * (question.of_pools - guesses[:, None])
        pulls *= (errors / (np.mean(errors**2) + 1e-6))[:, None]
        by_row = pulls.sum(axis=1)
        pulls[np.arange(len(batch)), nearest] -= by_row
        by_part = 2 * (here * (pulls @ there.T)).sum(axis=0) - there**2 @ pulls.sum(axis=0)
        return self.precisions[question.used] * by_part, -float(by_row.sum())

    def _weights(self, here: Array, used: Array) -> tuple[Array, Array]:
        """(rows, pools), which add up to 1 less the prior's share, and each row's nearest pool."""
        there, precisions = self.x[used], self.precisions[used]
        nearness = (2 * precisions * here) @ there - precisions @ there**2
        weights = np.exp(np.maximum(nearness - nearness.max(axis=1)[:, None], -30)) * self.counts
        return weights / (weights.sum(axis=1)[:, None] + self.prior), nearness.argmax(axis=1)
