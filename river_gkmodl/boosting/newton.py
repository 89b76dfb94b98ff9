"""Weights for the members of the stack, by online Newton steps."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_double
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss, PoissonLoss, pearson_factor
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics, noise_of
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.loops import add_multiple, dot
from cython.cimports.river_gkmodl.boosting.ballot import Ballot
from cython.cimports.river_gkmodl.boosting.structs import INTERCEPT, N_MEMBERS

from river_gkmodl._io.state import LARGEST

RIDGE = cython.declare(cython.double, 25)  # more keeps the first weights for longer
LARGEST_WEIGHT = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class OnlineNewton:
    """The members from `first` up to `end` are learned. Only an intercept may be negative.

    `gradient` is of the rows since the last move, and `hessian` of all rows, fading.
    """

    weights: Any
    gradient: Any
    hessian: Any

    def __init__(self, weights: Any, first: int, end: int) -> None:
        self.weights, self.first, self.end = weights, first, end

    def count(
        self, ballot: Ballot, loss: Loss, statistics: Statistics, outcome: p_outcome, decay: float
    ) -> None:
        """The ballot must have been tallied with these weights."""
        means = cython.declare(cython.double[5])
        n_scores, prediction = ballot.n_scores, ballot.prediction
        w = statistics.step_weight(outcome)
        is_log: cython.bint = isinstance(loss, PoissonLoss)
        if loss.holds_sums:
            w *= 1 / max(noise_of(statistics), 1e-200)
        if is_log:
            w *= statistics.mean() * pearson_factor(statistics, prediction[0])
        # The mean of a rate and its count bounds the step where the rate is far too low.
        own = (prediction[0] + outcome.value) / 2 if is_log else 1.0
        for m in range(self.first, self.end):
            vote = ballot.vote(m)
            if loss.holds_sums:
                means[m] = 0.0
                self.gradient[m] += w * (prediction[0] - outcome.value) * vote[0]
            else:
                means[m] = dot(prediction, vote, n_scores)
                self.gradient[m] += w * (means[m] - vote[outcome.label])
            for k in range(self.first, m + 1):
                other, cell = ballot.vote(k), 0.0
                for j in range(n_scores):
                    curvature = own if loss.holds_sums else prediction[j]
                    cell += curvature * (vote[j] - means[m]) * (other[j] - means[k])
                cell = decay * self.hessian[N_MEMBERS * m + k] + w * cell
                self.hessian[N_MEMBERS * m + k] = self.hessian[N_MEMBERS * k + m] = cell

    def move(self, longest: float) -> None:
        """A weight that would fall below 0 stays there, and the others are solved again."""
        steps = cython.declare(cython.double[5])
        is_free = cython.declare(cython.bint[5])
        for m in range(N_MEMBERS):
            is_free[m] = self.first <= m < self.end
        while (blocked := self.solve(is_free, steps)) >= 0:
            is_free[blocked] = False
        length = 1e-300
        for m in range(N_MEMBERS):
            length += fabs(steps[m])
        # All stop where the first meets 0, as members that agree take large steps that cancel.
        share = min(longest / length, 1.0)
        for m in range(N_MEMBERS):
            if m != INTERCEPT and self.weights[m] + share * steps[m] < 0:
                share = self.weights[m] / -steps[m]
        for m in range(N_MEMBERS if length < 1e300 else 0):
            weight = min(max(self.weights[m] + share * steps[m], -LARGEST_WEIGHT), LARGEST_WEIGHT)
            self.weights[m] = weight if m == INTERCEPT or weight > 1e-9 else 0.0
        memset(self.gradient, 0, 8 * N_MEMBERS)

    def shift(self, by: float) -> None:
        self.weights[INTERCEPT] = min(
            max(self.weights[INTERCEPT] + by, -LARGEST_WEIGHT), LARGEST_WEIGHT
        )

    def solve(
        self, is_free: cython.pointer[cython.const[cython.bint]], steps: p_double
    ) -> cython.int:
        """By Gaussian elimination. Returns a member that the step would take below 0, or -1."""
        matrix = cython.declare(cython.double[25])
        size: cython.int = N_MEMBERS
        for m in range(size):
            steps[m] = -self.gradient[m] if is_free[m] else 0.0
            for k in range(size):
                matrix[size * m + k] = (
                    self.hessian[size * m + k] if is_free[m] & is_free[k] else 0.0
                )
            matrix[size * m + m] = matrix[size * m + m] * (1 + 1e-6) + RIDGE
        for m in range(size):
            for k in range(m + 1, size):
                factor = matrix[size * k + m] / matrix[size * m + m]
                add_multiple(matrix + size * k, matrix + size * m, -factor, size)
                steps[k] -= factor * steps[m]
        blocked: cython.int = -1
        for m in range(size - 1, -1, -1):
            rest = dot(matrix + size * m + m + 1, steps + m + 1, size - 1 - m)
            steps[m] = (steps[m] - rest) / matrix[size * m + m]
            if is_free[m] and m != INTERCEPT and self.weights[m] <= 0 and steps[m] < 0:
                blocked = m
        return blocked

    def transfer(self, archive: Archive) -> None:
        archive.cells("newton.weights", self.weights, N_MEMBERS, -LARGEST_WEIGHT, LARGEST_WEIGHT)
        archive.cells("newton.gradient", self.gradient, N_MEMBERS, -LARGEST, LARGEST)
        archive.cells("newton.hessian", self.hessian, N_MEMBERS * N_MEMBERS, -LARGEST, LARGEST)
