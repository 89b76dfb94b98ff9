"""Each loss's gradients and Hessians on the window's rows, in nats."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_float
from cython.cimports.libc.math import exp, sqrt
from cython.cimports.river_gkmodl._model.losses.loss import Loss, PoissonLoss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics, deviation_of
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.boosting.loops import quick_exp
from cython.cimports.river_gkmodl.boosting.window import BinnedWindow

# The L2 penalties on a leaf's value, as a Hessian. More steadies small leaves, and fits less.
SQUARED_PENALTY, LOG_PENALTY = 10.0, 2.0
LONGEST_LOG_STEP = 3.0  # Newton's step overshoots where the Hessian is small


def gradients_for(loss: Loss) -> Gradients:
    if not loss.holds_sums:
        return SoftmaxGradients(LOG_PENALTY, LONGEST_LOG_STEP)
    if isinstance(loss, PoissonLoss):
        return PoissonGradients(SQUARED_PENALTY, LONGEST_LOG_STEP)
    return SquaredGradients(SQUARED_PENALTY, 1e6)


@cython.no_gc
@cython.cclass
class Gradients:
    """`cells` has, for each row, a gradient per output and then a Hessian per output.

    A row's scores add to those of the model that knows no feature, whose statistics are given.
    `noise` is the mean squared error on rows not yet learned, which turns squares into nats.
    """

    def __init__(self, penalty: float, longest_step: float) -> None:
        self.penalty, self.longest_step, self.noise = penalty, longest_step, 0.0
        self.buffer = doubles(0)

    def note_error(
        self, statistics: Statistics, score: float, outcome: p_outcome, share: float
    ) -> None:
        pass

    def unit(self, statistics: Statistics) -> float:
        """Of the scores, which keeps them within the range of single precision."""
        return 1.0

    def find(self, window: BinnedWindow, statistics: Statistics, unit: float) -> cython.int:
        size: Py_ssize_t = window.capacity * cython.cast(Py_ssize_t, window.n_outputs)
        if size != self.buffer.size:
            self.buffer.resize(size)
        self.cells = cython.cast(p_float, self.buffer.data)
        # Where weights have faded, Kish's factor makes them add up to the effective rows again.
        scale = max(window.total_weight / max(window.total_square, 1e-60), 1.0)
        self.fill(window, statistics, unit, scale)
        return 0

    def fill(
        self, window: BinnedWindow, statistics: Statistics, unit: float, scale: cython.float
    ) -> None:
        pass


@cython.no_gc
@cython.cclass
class SquaredGradients(Gradients):
    def note_error(
        self, statistics: Statistics, score: float, outcome: p_outcome, share: float
    ) -> None:
        error = statistics.mean() + score - outcome.value
        self.noise += share * (error * error - self.noise)

    def unit(self, statistics: Statistics) -> float:
        return max(sqrt(self.noise), 1e-4 * deviation_of(statistics), 1e-100)

    def fill(
        self, window: BinnedWindow, statistics: Statistics, unit: float, scale: cython.float
    ) -> None:
        cells, targets, weights, scores = self.cells, window.targets, window.weights, window.scores
        mean, per_unit = statistics.mean(), 1 / unit
        for i in range(cython.cast(Py_ssize_t, window.n_rows)):
            target: cython.float = min(max((targets[i] - mean) * per_unit, -1e7), 1e7)
            weight: cython.float = weights[i] * scale
            cells[2 * i], cells[2 * i + 1] = weight * (scores[i] - target), weight


@cython.no_gc
@cython.cclass
class PoissonGradients(Gradients):
    """Rates are in units of their mean, so `noise` is the dispersion of a quasi-likelihood."""

    def note_error(
        self, statistics: Statistics, score: float, outcome: p_outcome, share: float
    ) -> None:
        if statistics.mean() > 0:
            error = exp(min(score, 40.0)) - min(outcome.value / statistics.mean(), 1e7)
            self.noise += share * (error * error - self.noise)

    def fill(
        self, window: BinnedWindow, statistics: Statistics, unit: float, scale: cython.float
    ) -> None:
        cells, targets, weights, scores = self.cells, window.targets, window.weights, window.scores
        per_mean = 1 / max(statistics.mean(), 1e-100)
        scale /= max(self.noise, 1e-6)
        for i in range(cython.cast(Py_ssize_t, window.n_rows)):
            target: cython.float = min(targets[i] * per_mean, 1e7)
            weight: cython.float = weights[i] * scale
            rate: cython.float = quick_exp(scores[i])
            cells[2 * i], cells[2 * i + 1] = weight * (rate - target), weight * rate


@cython.no_gc
@cython.cclass
class SoftmaxGradients(Gradients):
    def fill(
        self, window: BinnedWindow, statistics: Statistics, unit: float, scale: cython.float
    ) -> None:
        if window.n_outputs > 1:
            self.fill_many(window, statistics, scale)
            return
        cells, targets, weights, scores = self.cells, window.targets, window.weights, window.scores
        prior: cython.float = statistics.log_priors[1] - statistics.log_priors[0]
        one: cython.float = 1
        for i in range(cython.cast(Py_ssize_t, window.n_rows)):
            share: cython.float = one / (one + quick_exp(-scores[i] - prior))
            target: cython.float = targets[i]
            weight: cython.float = weights[i] * scale
            cells[2 * i] = weight * (share - target)
            cells[2 * i + 1] = weight * share * (one - share)

    def fill_many(self, window: BinnedWindow, statistics: Statistics, scale: cython.float) -> None:
        """Blocks of rows make the exponentials one long loop, whatever the number of classes."""
        priors = cython.declare(cython.float[2048])
        odds = cython.declare(cython.float[2048])
        width: Py_ssize_t = window.n_outputs
        n_block: Py_ssize_t = min(2048 // width, 64)
        highest = statistics.log_priors[statistics.commonest()]
        for cell in range(n_block * width):
            priors[cell] = statistics.log_priors[cell % width] - highest
        one: cython.float = 1
        start: Py_ssize_t = 0
        while start < window.n_rows:
            n_rows: Py_ssize_t = min(n_block, window.n_rows - start)
            scores = window.scores + start * width
            for cell in range(n_rows * width):
                odds[cell] = quick_exp(scores[cell] + priors[cell])
            for r in range(n_rows):
                own, cells = odds + r * width, self.cells + 2 * width * (start + r)
                weight: cython.float = window.weights[start + r] * scale
                total: cython.float = 0
                for j in range(width):
                    total += own[j]
                total = one / total
                for j in range(width):
                    share: cython.float = own[j] * total
                    cells[j], cells[width + j] = weight * share, weight * share * (one - share)
                cells[cython.cast(Py_ssize_t, window.targets[start + r])] -= weight
            start += n_rows
