"""Weights for some votes, by online Newton steps."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_double, p_const_int, p_double
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, listed, scale
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.objective import Slopes, centre_of

from river_gkmodl._io.state import LARGEST

RIDGE = cython.declare(cython.double, 25)  # more keeps the first weights for longer
LARGEST_WEIGHT = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class OnlineNewton:
    """Only the weight at `signed_place` may be negative. Votes lie by weight and then by output.

    `gradient` is of the rows since the last move, and `hessian` of all rows, fading. It has only
    its lower half.
    """

    def __init__(self, weights: Any, signed_place: int = -1) -> None:
        self.size, self.signed_place = len(weights), signed_place
        self.buffer = doubles(self.size * (self.size + 2))
        self.weights, self.gradient = self.buffer.data, self.buffer.data + self.size
        self.hessian = self.gradient + self.size
        self.set_weights(weights)

    def get_weights(self) -> list[float]:
        return listed(self.weights, self.size)

    def set_weights(self, weights: Any) -> None:
        for m in range(self.size):
            self.weights[m] = min(max(weights[m], -LARGEST_WEIGHT), LARGEST_WEIGHT)

    def add_votes(self, votes: p_const_double, n_outputs: cython.int, scores: p_double) -> None:
        for m in range(self.size):
            if self.weights[m] != 0:
                add_multiple(scores, votes + m * n_outputs, self.weights[m], n_outputs)

    def count(self, votes: p_const_double, slopes: Slopes, w: float, memory: float) -> None:
        """The slopes must be those at these weights."""
        centres = cython.declare(cython.double[MOST_WEIGHTS])
        own = cython.declare(cython.double[MOST_WEIGHTS])
        size, width, per_unit = self.size, slopes.n_outputs, 1 / slopes.unit
        decay, total = 1 - 1 / memory, 1e-30
        for j in range(width):
            total += slopes.curvatures[j]
        for m in range(size):
            centres[m] = centre_of(votes + m * width, slopes)
        for j in range(width):
            is_faint: cython.bint = j > 0 and slopes.curvatures[j] < 0.01 * total
            for m in range(size):
                own[m] = (votes[m * width + j] - centres[m]) * per_unit
                self.gradient[m] += w * slopes.gradients[j] * own[m]
            for m in range(0 if is_faint and size > 8 else size):
                line, factor = self.hessian + size * m, w * slopes.curvatures[j] * own[m]
                for k in range(m + 1):
                    line[k] = decay * line[k] + factor * own[k]
            decay = 1.0

    def move(self, longest: float) -> None:
        """A weight that would fall below 0 stays there, and the others are solved again."""
        steps = cython.declare(cython.double[MOST_WEIGHTS])
        free = cython.declare(cython.int[MOST_WEIGHTS])
        n_free: cython.int = 0
        n_solved: cython.int = -1
        for m in range(self.size):
            free[n_free] = m
            is_pushed: cython.bint = self.weights[m] > 0 or self.gradient[m] < 0 or self.size <= 8
            n_free += self.hessian[self.size * m + m] > 0 and is_pushed
        while n_solved != n_free:
            self.solve(free, n_free, steps)
            n_solved, n_free = n_free, 0
            for k in range(n_solved):
                m = free[n_free] = free[k]
                n_free += m == self.signed_place or self.weights[m] > 0 or steps[k] >= 0
        length = 1e-300
        for k in range(n_free):
            length += fabs(steps[k])
        # All stop where the first meets 0, as members that agree take large steps that cancel.
        share = min(longest / length, 1.0)
        for k in range(n_free):
            if free[k] != self.signed_place and self.weights[free[k]] + share * steps[k] < 0:
                share = self.weights[free[k]] / -steps[k]
        for k in range(n_free if length < 1e300 else 0):
            m = free[k]
            weight = min(max(self.weights[m] + share * steps[k], -LARGEST_WEIGHT), LARGEST_WEIGHT)
            self.weights[m] = weight if m == self.signed_place or weight > 1e-9 else 0.0
        memset(self.gradient, 0, 8 * self.size)

    def solve(self, free: p_const_int, n_free: cython.int, steps: p_double) -> None:
        """Newton's step in the free weights, by Gaussian elimination from the last one up."""
        matrix = cython.declare(cython.double[MOST_CELLS])
        for m in range(n_free):
            steps[m] = -self.gradient[free[m]]
            for k in range(m + 1):
                matrix[n_free * m + k] = self.hessian[self.size * free[m] + free[k]]
            matrix[n_free * m + m] = matrix[n_free * m + m] * (1 + 1e-6) + RIDGE
        for m in range(n_free - 1, 0, -1):
            for k in range(m):
                factor = matrix[n_free * m + k] / matrix[n_free * m + m]
                add_multiple(matrix + n_free * k, matrix + n_free * m, -factor, k + 1)
                steps[k] -= factor * steps[m]
        for m in range(n_free):
            for k in range(m):
                steps[m] -= matrix[n_free * m + k] * steps[k]
            steps[m] /= matrix[n_free * m + m]

    def keep_memory(self, share: float) -> None:
        """The votes have changed, so the rows so far count for less."""
        scale(self.hessian, self.size * self.size, min(share, 1.0))

    def forget(self, place: cython.int) -> None:
        """Another vote takes this place."""
        self.weights[place] = self.gradient[place] = 0.0
        for m in range(self.size):
            self.hessian[self.size * m + place] = self.hessian[self.size * place + m] = 0.0

    def transfer(self, archive: Archive) -> None:
        size = self.size
        archive.cells("newton.weights", self.weights, size, -LARGEST_WEIGHT, LARGEST_WEIGHT)
        archive.cells("newton.gradient", self.gradient, size, -LARGEST, LARGEST)
        archive.cells("newton.hessian", self.hessian, size * size, -LARGEST, LARGEST)
