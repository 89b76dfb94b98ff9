"""AdaGrad on a model's biases and on the weights of its voters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython import p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._models.ballot import Ballot, Weight, p_weight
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


@cython.no_gc
@cython.cclass
class Optimiser:
    """Hypergradient descent scales the rates: down while recent steps add to the loss."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.n_scores = 0
        self.buffer = doubles(0)
        self.rate_scale, self.squared_hypergradients = 1.0, 0.0

    def widen(self, n_scores: cython.int) -> cython.int:
        self.buffer.resize(n_scores * (cython.sizeof(Weight) // 8))
        self.biases = cython.cast(p_weight, self.buffer.data)
        for j in range(self.n_scores, n_scores):
            start_weight(self.biases + j, 0.0)
        self.n_scores = n_scores
        return 0

    def step(self, ballot: Ballot, absences: p_double, w: float) -> None:
        """One step against a ballot's errors. `absences` follows the weights."""
        settings, errors = self.settings, ballot.errors
        decay, floor = settings.decay, (1 - settings.decay) * ADAGRAD_FLOOR
        rate = settings.rate * self.rate_scale * w
        bias_rate = settings.bias_rate * self.rate_scale * w
        hypergradient = 0.0
        for j in range(self.n_scores):
            bias = self.biases + j
            bias.squared_gradients = (
                decay * bias.squared_gradients + w * errors[j] * errors[j] + floor
            )
            pull = errors[j] + BIAS_PENALTY * bias.value
            change = -bias_rate * pull / sqrt(bias.squared_gradients)
            bias.value += change
            hypergradient += errors[j] * bias.recent_steps
            bias.recent_steps = STEP_DECAY * bias.recent_steps + change
        for k in range(ballot.n_votes):
            voter, evidence = ballot.votes[k].voter, ballot.votes[k].evidence
            if voter.n_scores == 2:
                gradient = errors[0] * evidence[0] + errors[1] * evidence[1]
            else:
                gradient = 0.0
                for j in range(voter.n_scores):
                    gradient += errors[j] * evidence[j]
            weight = cython.address(voter.weight)
            weight.squared_gradients = (
                decay * weight.squared_gradients + w * gradient * gradient + floor
            )
            change = -rate * gradient / sqrt(weight.squared_gradients)
            weight.value += change
            hypergradient += gradient * weight.recent_steps
            weight.recent_steps = STEP_DECAY * weight.recent_steps + change
            add_absence(absences, voter, change)
        self.adapt_rate(hypergradient / self.rate_scale, w)

    def adapt_rate(self, hypergradient: float, w: float) -> None:
        squares = self.settings.decay * self.squared_hypergradients
        self.squared_hypergradients = squares + w * hypergradient * hypergradient + 1e-9
        change = HYPERGRADIENT_RATE * w * hypergradient / sqrt(self.squared_hypergradients + 1)
        scale = self.rate_scale * (1 - change)
        self.rate_scale = min(max(scale, LOWEST_RATE_SCALE), HIGHEST_RATE_SCALE)

    def merge(self, other: Optimiser, classes: list[int], n_known: int, share: float) -> None:
        """Move a share of the way to another, or all of it for the classes from `n_known` on."""
        self.rate_scale += share * (other.rate_scale - self.rate_scale)
        gap = other.squared_hypergradients - self.squared_hypergradients
        self.squared_hypergradients += share * gap
        j: cython.int
        for k in range(other.n_scores):
            j = classes[k]
            merge_weight(self.biases + j, other.biases + k, share if j < n_known else 1.0)

    def nbytes(self) -> cython.Py_ssize_t:
        return block_bytes(cython.sizeof(Optimiser)) + self.buffer.nbytes()

    def dump(self, archive: Archive) -> None:
        archive.put("optimiser.rate_scale", self.rate_scale)
        archive.put("optimiser.squared_hypergradients", self.squared_hypergradients)
        for j in range(self.n_scores):
            dump_weight(archive, self.biases + j)

    def load(self, archive: Archive) -> None:
        """It must be as wide as the saved one."""
        self.rate_scale = archive.take("optimiser.rate_scale", 1e-6, 1e6)
        self.squared_hypergradients = archive.take("optimiser.squared_hypergradients")
        for j in range(self.n_scores):
            load_weight(archive, self.biases + j)


def start_weight(weight: p_weight, value: float) -> None:
    weight.value, weight.squared_gradients, weight.recent_steps = value, ADAGRAD_FLOOR, 0.0


def merge_weight(weight: p_weight, other: p_weight, share: float) -> None:
    weight.value += share * (other.value - weight.value)
    weight.squared_gradients += share * (other.squared_gradients - weight.squared_gradients)
    weight.recent_steps += share * (other.recent_steps - weight.recent_steps)


def dump_weight(archive: Archive, weight: p_weight) -> cython.int:
    archive.put("weight.value", weight.value)
    archive.put("weight.squared_gradients", weight.squared_gradients)
    return archive.put("weight.recent_steps", weight.recent_steps)


def load_weight(archive: Archive, weight: p_weight) -> cython.int:
    weight.value = archive.take("weight.value", LOWEST)
    weight.squared_gradients = archive.take("weight.squared_gradients", 1e-300)
    weight.recent_steps = archive.take("weight.recent_steps", LOWEST)
    return 0
