"""The random choices of a draw."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.libc.math import exp2
from cython.cimports.river_gkmodl._support.buffers import Doubles, count_below, doubles, ints

STEP = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
FIRST_MIXER = cython.declare(ulonglong, 0xBF58476D1CE4E5B9)
SECOND_MIXER = cython.declare(ulonglong, 0x94D049BB133111EB)


@cython.no_gc
@cython.cclass
class Dice:
    """SplitMix64, since a call into `random` would cost more than the rest of a draw."""

    def __init__(self, seed: ulonglong) -> None:
        self.state = seed
        self.chosen, self.taken = ints(0), ints(0)
        self.n_chosen = 0

    def uniform(self) -> float:
        """A multiple of 2^-53 in [0, 1)."""
        self.state += STEP
        bits: ulonglong = (self.state ^ (self.state >> 30)) * FIRST_MIXER
        bits = (bits ^ (bits >> 27)) * SECOND_MIXER
        return cython.cast(cython.longlong, (bits ^ (bits >> 31)) >> 11) / 9007199254740992.0

    def below(self, n: Py_ssize_t) -> Py_ssize_t:
        return cython.cast(Py_ssize_t, self.uniform() * n)

    def pick(self, running: Doubles) -> Py_ssize_t:
        """A position in proportion to its odds, given their running sums, which end above 0."""
        target = (1 - self.uniform()) * running.data[running.size - 1]
        return count_below(running.data, running.size - 1, target)

    def choose(self, n: cython.int, size: cython.int) -> cython.int:
        """Put a uniform subset of range(n) in `chosen` by Floyd's method. One more will fit."""
        self.chosen.reserve(n + 1)
        self.taken.reserve(n)
        for k in range(size):
            highest = n - size + k
            position = self.below(highest + 1)
            position = highest if self.taken.data[position] else position
            self.taken.data[position] = True
            self.chosen.data[k] = position
        for k in range(size):
            self.taken.data[self.chosen.data[k]] = False
        self.n_chosen = size
        return 0


def running_odds(log2_odds: list[Any]) -> Doubles:
    """Running sums of odds that may be far too large for a double. One must be above 0."""
    highest: float = max(log2_odds)
    running = doubles(len(log2_odds))
    total = 0.0
    for i in range(running.size):
        total += exp2(cython.cast(float, log2_odds[i]) - highest)
        running.data[i] = total
    return running
