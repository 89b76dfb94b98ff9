"""Ridge regression on the numeric features, as one more vote on a number."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.joint import Joint, precision_of, regularise
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._summaries.moments import OVERALL, Moments
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._support.matrices import add_multiple, dot, solve, whiten

# The cells of `solution` that follow the slopes.
INTERCEPT = cython.declare(cython.int, 0)
SPREAD = cython.declare(cython.int, 1)  # the deviation of the fitted values
MEAN = cython.declare(cython.int, 2)
LEVERAGE = cython.declare(cython.int, 3)  # of an average row
# The vote stays within this many deviations of the fitted values. More extrapolates further.
LONGEST_REACH = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class Ridge(Joint):
    """The target is the last coordinate of the moments. The vote is the distance from its mean."""

    def __init__(self, size: cython.int, first_weight: float) -> None:
        Joint.__init__(self, size, Moments(size + 1, 0), first_weight)

    def add(self, point: p_const_double, outcome: p_outcome) -> cython.int:
        cython.cast(p_double, point)[self.size] = outcome.value  # the point's spare cell
        return self.moments.add(point, 0, outcome.w)

    def solution_size(self) -> Py_ssize_t:
        return self.size + LEVERAGE + 1

    def scratch_size(self) -> Py_ssize_t:
        return 1

    def solve(self, tally: Tally) -> cython.int:
        size, weight = self.size, self.moments.total()
        if not weight > 2:
            return 0
        matrix, mean, products = doubles(size * size), doubles(size + 1), doubles(size + 1)
        self.moments.find_mean(mean.data)
        self.find_covariances(matrix.data, products.data)
        self.solution.resize(self.solution_size())
        self.mute(matrix.data, size)
        slopes, cells = self.solution.data, self.solution.data + size
        for k in range(size):
            slopes[k] = 0.0 if self.idle.data[k] else products.data[k]
        whiten(matrix.data, size)
        solve(matrix.data, slopes, size)
        cells[INTERCEPT], cells[MEAN] = -dot(slopes, mean.data, size), mean.data[size]
        cells[SPREAD] = sqrt(max(dot(slopes, products.data, size), 0.0))
        cells[LEVERAGE] = size / (weight + size)
        self.n_voters = self.voters[0].n_scores = 1
        return 0

    def find_covariances(self, matrix: p_double, products: p_double) -> cython.int:
        """Those among the features, with the ridge, and of the target with them and itself."""
        size, stride, weight = self.size, self.size + 1, max(self.moments.total(), 1.0)
        scatter = doubles(stride * (stride + 1))
        self.moments.find_scatter(OVERALL, scatter.data)
        regularise(scatter.data, size, stride, weight)
        for i in range(size):
            for k in range(i + 1):
                matrix[i * size + k] = scatter.data[i * stride + k]
            matrix[i * size + i] *= 1 + 1 / weight
        for k in range(stride):
            products[k] = scatter.data[size * stride + k] / weight
        return 0

    def find_evidence(self, squares: p_double) -> float:
        size = self.size
        whitening, products = doubles(size * size), doubles(size + 1)
        self.find_covariances(whitening.data, products.data)
        whiten(whitening.data, size)
        add_multiple(squares, products.data, 1.0, size)
        solve(whitening.data, squares, size)
        noise = max(products.data[size] - dot(squares, products.data, size), 1e-200)
        for k in range(size):
            variance = noise * precision_of(whitening.data, size, k) / max(self.moments.total(), 1)
            squares[k] *= squares[k] / variance
        return 1.0

    def vote(self, point: p_const_double, left_out: p_outcome, ballot: Ballot) -> None:
        cells = self.solution.data + self.size
        fitted = cells[INTERCEPT] + dot(self.solution.data, point, self.size)
        if left_out != cython.NULL:
            fitted += (
                (fitted - left_out.value + cells[MEAN])
                * cells[LEVERAGE]
                / max(1 - cells[LEVERAGE], 0.1)
            )
        reach = LONGEST_REACH * cells[SPREAD]
        ballot.free_cells[0] = min(max(fitted, -reach), reach)
        ballot.cast(self.voters, ballot.free_cells)
        ballot.free_cells += 1

    def split_vote(
        self, voter: cython.int, point: p_const_double, terms: p_double, scratch: p_double
    ) -> None:
        for k in range(self.size):
            terms[k] = self.solution.data[k] * point[k]
        terms[self.size] = self.solution.data[self.size + INTERCEPT]

    def n_directions(self) -> cython.int:
        return self.n_voters > 0 and self.size > 1

    def aim(self, direction: cython.int, coefficients: p_double) -> cython.int:
        spread = self.solution.data[self.size + SPREAD]
        for k in range(self.size + 1):
            coefficients[k] = self.solution.data[k] / spread if spread > 1e-100 else 0.0
        return 0
