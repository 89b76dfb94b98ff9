"""AdaGrad, at two speeds, on a model's biases and on the weights of its voters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython import p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._models.ballot import Ballot, Weight, p_vote, p_weight
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes, doubles

from river_gkmodl._support.state import LARGEST

if TYPE_CHECKING:  # defined in optimiser.pxd
    add_absence: Any

LOWEST = cython.declare(cython.double, -LARGEST)
# The sum of squared gradients fades towards this, not towards 0. Less lets a weight whose
# gradients have long been tiny jump at its first mistake; more slows down a rare class.
ADAGRAD_FLOOR = cython.declare(cython.double, 0.5)
# An L2 penalty on the biases. More calibrates worse; less forgets a class that stays away.
BIAS_PENALTY = cython.declare(cython.double, 0.02)
# The hypergradient judges the steps of about 1 / (1 - this) rows. More is smoother and slower.
STEP_DECAY = cython.declare(cython.double, 0.98)
HYPERGRADIENT_RATE = cython.declare(cython.double, 0.3)  # more adapts sooner, and jitters
# The rates' range. A lower floor settles closer, and wakes more slowly. A higher cap follows
# prompt labels better, and hurts when they come late.
LOWEST_RATE_SCALE = cython.declare(cython.double, 0.125)
HIGHEST_RATE_SCALE = cython.declare(cython.double, 2)
# Added to the squared gradients of quick steps. More stops a few rows of a rare class from moving
# the offsets far, and follows real runs more slowly.
QUICK_DAMPING = cython.declare(cython.double, 10)
# The share of a quick offset that is lost per row. More helps prompt labels, and hurts late ones.
LEAK = cython.declare(cython.double, 0.0007)
# Biases learn this much faster than weights. More fits the shares sooner, and jitters.
STEADY_BIAS_FACTOR = cython.declare(cython.double, 2)


@cython.no_gc
@cython.cclass
class Optimiser:
    """A weight is a steady part, trained on replayed rows, plus a quick offset from the newest.

    Hypergradient descent scales the quick rates: down while recent steps add to the loss.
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

    def step_quick(self, ballot: Ballot, absences: p_double, w: float, leak_share: float) -> None:
        """Move the quick offsets against a ballot's errors. `absences` follows the weights.

        The weights leak at a share of the rate of the biases. If that is 0, neither does.
        """
        settings, errors = self.settings, ballot.errors
        decay, floor = settings.decay, (1 - settings.decay) * ADAGRAD_FLOOR
        rate = settings.rate * self.rate_scale * w * ballot.rate_factor
        bias_rate = settings.bias_rate * self.rate_scale * w * ballot.rate_factor
        leak = LEAK * w if leak_share > 0 else 0.0
        damping = QUICK_DAMPING if leak_share > 0 else 0.0
        weight_damping = damping / sqrt(leak_share) if leak_share > 0 else 0.0
        hypergradient = 0.0
        for j in range(self.n_scores):
            bias, gradient = self.biases + j, errors[j] * ballot.bias_unit
            squares = decay * bias.squared_gradients + w * gradient * gradient + floor
            change = (
                -bias_rate
                * (gradient + BIAS_PENALTY * ballot.rate_factor * bias.value)
                / sqrt(squares + damping)
            )
            bias.value += change - leak * (bias.value - bias.steady)
            hypergradient += gradient * bias.recent_steps
            bias.squared_gradients = squares
            bias.recent_steps = STEP_DECAY * bias.recent_steps + change
        for k in range(ballot.n_votes):
            voter, gradient = ballot.votes[k].voter, gradient_of(ballot.votes + k, errors)
            weight = cython.address(voter.weight)
            squares = decay * weight.squared_gradients + w * gradient * gradient + floor
            change = -rate * gradient / sqrt(squares + weight_damping)
            hypergradient += gradient * weight.recent_steps
            weight.squared_gradients = squares
            weight.recent_steps = STEP_DECAY * weight.recent_steps + change
            change -= leak * leak_share * (weight.value - weight.steady)
            if voter.is_monotonic:
                change = max(change, -weight.value)
            weight.value += change
            add_absence(absences, voter, change)
        self.adapt_rate(hypergradient / self.rate_scale, w)

    def step_steady(
        self, ballot: Ballot, absences: p_double, steady_absences: p_double, w: float
    ) -> None:
        """Move the steady parts, and the weights with them."""
        settings, errors = self.settings, ballot.errors
        decay = settings.steady_decay
        floor = (1 - decay) * ADAGRAD_FLOOR
        rate = settings.steady_rate * w * ballot.rate_factor
        bias_rate = rate * STEADY_BIAS_FACTOR
        for j in range(self.n_scores):
            bias, gradient = self.biases + j, errors[j] * ballot.bias_unit
            squares = decay * bias.steady_squared_gradients + w * gradient * gradient + floor
            change = -bias_rate * (gradient + BIAS_PENALTY * bias.steady) / sqrt(squares)
            bias.steady_squared_gradients = squares
            bias.steady += change
            bias.value += change
        for k in range(ballot.n_votes):
            voter, gradient = ballot.votes[k].voter, gradient_of(ballot.votes + k, errors)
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

    def dump(self, archive: Archive, n_scores: cython.int) -> None:
        archive.put("optimiser.rate_scale", self.rate_scale)
        archive.put("optimiser.squared_hypergradients", self.squared_hypergradients)
        for j in range(n_scores):
            dump_weight(archive, self.biases + j)

    def load(self, archive: Archive) -> None:
        """It must be as wide as the saved one."""
        self.rate_scale = archive.take("optimiser.rate_scale", 1e-6, 1e6)
        self.squared_hypergradients = archive.take("optimiser.squared_hypergradients")
        for j in range(self.n_scores):
            load_weight(archive, self.biases + j)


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


def settle_weight(weight: p_weight, keeps_offset: cython.bint) -> None:
    """Leave no quick offset: make it steady, or drop it."""
    weight.value = weight.steady = weight.value if keeps_offset else weight.steady
    weight.recent_steps = 0.0


def start_weight(weight: p_weight, value: float) -> None:
    weight.value = weight.steady = value
    weight.squared_gradients = weight.steady_squared_gradients = ADAGRAD_FLOOR
    weight.recent_steps = 0.0


def merge_weight(weight: p_weight, other: p_weight, share: float) -> None:
    """Only the steady parts are merged, as the two have no recent rows in common."""
    weight.steady += share * (other.steady - weight.steady)
    gap = other.steady_squared_gradients - weight.steady_squared_gradients
    weight.steady_squared_gradients += share * gap


def dump_weight(archive: Archive, weight: p_weight) -> cython.int:
    archive.put("weight.value", weight.value)
    archive.put("weight.squared_gradients", weight.squared_gradients)
    archive.put("weight.steady", weight.steady)
    archive.put("weight.steady_squared_gradients", weight.steady_squared_gradients)
    return archive.put("weight.recent_steps", weight.recent_steps)


def load_weight(archive: Archive, weight: p_weight) -> cython.int:
    weight.value = archive.take("weight.value", LOWEST)
    weight.squared_gradients = archive.take("weight.squared_gradients", 1e-300)
    weight.steady = archive.take("weight.steady", LOWEST)
    weight.steady_squared_gradients = archive.take("weight.steady_squared_gradients", 1e-300)
    weight.recent_steps = archive.take("weight.recent_steps", LOWEST)
    return 0
