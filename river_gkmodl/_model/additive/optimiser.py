"""AdaGrad, at two speeds, on a model's biases and on the weights of its voters."""

from __future__ import annotations

import cython
from cython import p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._model.scoring.terms import (
    merge_weight,
    settle_weight,
    start_weight,
    transfer_weight,
)
from cython.cimports.river_gkmodl._model.scoring.votes import (
    Weight,
    adagrad_floor,
    add_absence,
    p_vote,
    p_weight,
)
from cython.cimports.river_gkmodl._modl.summaries.cells import Pace
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import block_bytes

from river_gkmodl._io.state import AMOUNT

# An L2 penalty on the biases. More calibrates worse; less lets a bias and a rare flag's weight
# drift apart.
BIAS_PENALTY = cython.declare(cython.double, 0.02)
# The hypergradient judges the steps of about 1 / (1 - this) rows. More is smoother and slower.
STEP_DECAY = cython.declare(cython.double, 0.98)
HYPERGRADIENT_RATE = cython.declare(cython.double, 0.3)  # more adapts sooner, and jitters
# The rates' range. A lower floor settles closer, and wakes more slowly. A higher cap follows
# prompt labels better, and hurts when they come late.
LOWEST_RATE_SCALE = cython.declare(cython.double, 0.125)
HIGHEST_RATE_SCALE = cython.declare(cython.double, 1.5)
# The share of a fast offset that is lost per row. More helps prompt labels, and hurts late ones.
LEAK = cython.declare(cython.double, 0.0007)

FIRST_ANNEALING = cython.declare(cython.double, 8)


@cython.no_gc
@cython.cclass
class Optimiser:
    """A weight is a steady part, trained on replayed rows, plus a fast offset from the newest.

    Hypergradient descent scales the fast rates: down while recent steps add to the loss.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.n_scores = 0
        self.buffer = doubles(0)
        self.rate_scale, self.squared_hypergradients = 1.0, 0.0

    def reserve(self, n_scores: cython.int) -> cython.int:
        self.buffer.resize(n_scores * (cython.sizeof(Weight) // 8))
        self.biases = cython.cast(p_weight, self.buffer.data)
        return 0

    def widen(self, n_scores: cython.int) -> None:
        for j in range(self.n_scores, n_scores):
            start_weight(self.biases + j, 0.0)
        self.n_scores = n_scores

    def step_fast(
        self,
        scored: Scores,
        pace: Pace,
        absences: p_double,
        w: float,
        share: float,
        leaks: cython.bint,
    ) -> None:
        """Move the fast offsets against a row's errors. `absences` follows the weights.

        Where a class is rare, a row tells only a `share` of what it would. The squared gradients
        and the weights' offsets then fade that much more slowly, or they would be only noise.
        """
        settings, errors = self.settings, scored.errors
        decay = 1 - (1 - settings.decay) * share
        floor = (1 - decay) * adagrad_floor()
        rate = settings.rate * self.rate_scale * w * pace.rate_factor
        bias_rate = settings.bias_rate * self.rate_scale * w * pace.rate_factor
        leak, hypergradient = LEAK * w * leaks, 0.0
        for j in range(self.n_scores):
            bias, gradient = self.biases + j, errors[j] * pace.bias_unit + pace.bias_shift
            squares = decay * bias.squared_gradients + w * gradient * gradient + floor
            pull = gradient + BIAS_PENALTY * pace.rate_factor * bias.value
            change = -bias_rate * pull / sqrt(squares)
            bias.value += change - leak * (bias.value - bias.steady)
            hypergradient += gradient * bias.recent_steps
            bias.squared_gradients = squares
            bias.recent_steps = STEP_DECAY * bias.recent_steps + change
        for k in range(scored.n_votes):
            voter, gradient = scored.votes[k].voter, gradient_of(scored.votes + k, errors)
            weight = cython.address(voter.weight)
            squares = decay * weight.squared_gradients + w * gradient * gradient + floor
            change = -rate * gradient / sqrt(squares)
            hypergradient += gradient * weight.recent_steps
            weight.squared_gradients = squares
            weight.recent_steps = STEP_DECAY * weight.recent_steps + change
            change -= leak * share * (weight.value - weight.steady)
            if voter.is_monotonic:
                change = max(change, -weight.value)
            weight.value += change
            add_absence(absences, voter, change)
        self.adapt_rate(hypergradient / self.rate_scale, w)

    def step_steady(
        self, scored: Scores, pace: Pace, absences: p_double, steady_absences: p_double, w: float
    ) -> None:
        """Move the steady parts, and the weights with them."""
        settings, errors = self.settings, scored.errors
        decay = settings.steady_decay
        floor = (1 - decay) * adagrad_floor()
        rate, penalty = settings.steady_rate * w * pace.rate_factor, BIAS_PENALTY
        if settings.annealing > 0:
            rate, penalty = rate * settings.annealing, 0.0
        for j in range(self.n_scores):
            bias, gradient = self.biases + j, errors[j] * pace.bias_unit + pace.bias_shift
            squares = decay * bias.steady_squared_gradients + w * gradient * gradient + floor
            change = -rate * (gradient + penalty * bias.steady) / sqrt(squares)
            bias.steady_squared_gradients = squares
            bias.steady += change
            bias.value += change
        for k in range(scored.n_votes):
            voter, gradient = scored.votes[k].voter, gradient_of(scored.votes + k, errors)
            weight = cython.address(voter.weight)
            squares = decay * weight.steady_squared_gradients + w * gradient * gradient + floor
            change = -rate * gradient / sqrt(squares)
            if voter.is_monotonic:
                change = max(change, -min(weight.steady, weight.value))
            weight.steady_squared_gradients = squares
            weight.steady += change
            weight.value += change
            add_absence(absences, voter, change)
            add_absence(steady_absences, voter, change)

    def settle_biases(self, keeps_offsets: cython.bint) -> None:
        for j in range(self.n_scores):
            settle_weight(self.biases + j, keeps_offsets)

    def adapt_rate(self, hypergradient: float, w: float) -> None:
        squares = self.settings.decay * self.squared_hypergradients
        self.squared_hypergradients = squares + w * hypergradient * hypergradient + 1e-9
        change = HYPERGRADIENT_RATE * w * hypergradient / sqrt(self.squared_hypergradients + 1)
        scale = self.rate_scale * (1 - change)
        self.rate_scale = min(max(scale, LOWEST_RATE_SCALE), HIGHEST_RATE_SCALE)

    def merge(self, other: Optimiser, classes: list[int], n_known: int, share: float) -> None:
        """Move a share of the way to another, or all of it for the classes from `n_known` on."""
        j: cython.int
        for k in range(other.n_scores):
            j = classes[k]
            merge_weight(self.biases + j, other.biases + k, share if j < n_known else 1.0)

    def nbytes(self) -> cython.Py_ssize_t:
        return block_bytes(cython.sizeof(Optimiser)) + self.buffer.nbytes()

    def transfer(self, archive: Archive) -> None:
        """It must be as wide as the saved one."""
        archive.attributes(self, "optimiser", rate_scale=(1e-6, 1e6), squared_hypergradients=AMOUNT)
        for j in range(self.n_scores):
            transfer_weight(archive, self.biases + j)


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def gradient_of(vote: p_vote, errors: cython.p_const_double) -> float:
    if vote.voter.n_scores == 2:
        return errors[0] * vote.evidence[0] + errors[1] * vote.evidence[1]
    gradient = 0.0
    for j in range(vote.voter.n_scores):
        gradient += errors[j] * vote.evidence[j]
    return gradient


def annealing_at(step: cython.Py_ssize_t, n_steps: cython.Py_ssize_t) -> float:
    """Long steps reach the best weights, and ever shorter ones settle there."""
    left = 1 - cython.cast(cython.double, step) / n_steps
    return FIRST_ANNEALING * left * left * left
