"""Telling labels that were sorted on their way from labels that really come in runs."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._support.knobs import K


@cython.no_gc
@cython.cclass
class Guard:
    """It judges each run of one label by the sum of the steady model's misses along it.

    Sorted files give costly runs, each about as long as its class's last. `suspicion` is the mean
    cost of the recent runs that were so regular. Real runs can be long too, but they vary.
    """

    def __init__(self) -> None:
        self.sees_sorting, self.label = False, -1
        self.run_length = self.run_misses = self.previous_misses = 0.0
        self.suspicion = self.n_runs = self.n_to_wait = 0.0
        self.last_lengths = doubles(0)

    def continues(self, outcome: p_outcome) -> cython.bint:
        return outcome.label == self.label

    def extend(self, outcome: p_outcome, miss: float) -> cython.int:
        self.run_length += 1
        self.run_misses += min(outcome.w, 1.0) * miss
        if self.run_misses > K[19] or min(self.run_misses, self.previous_misses) > K[27]:
            self.n_to_wait = K[26]
        is_first = self.last_lengths.data[self.label] == 0
        rise = min(self.run_misses, K[18]) - self.suspicion if is_first else 0.0
        self.decide(self.suspicion + max(rise, 0.0) / self.n_runs)
        return 0

    def start_run(self, outcome: p_outcome) -> cython.int:
        if outcome.label >= self.last_lengths.size:
            self.last_lengths.resize(outcome.label + 1)
        if self.label >= 0:
            length, last = self.run_length, self.last_lengths.data[self.label]
            is_regular = last == 0 or max(length, last) <= K[28] * min(length, last)
            cost = min(self.run_misses, K[18]) if is_regular else 0.0
            self.suspicion += (cost - self.suspicion) / self.n_runs
            self.last_lengths.data[self.label] = length
        self.n_runs = min(self.n_runs + 1, K[9])
        self.n_to_wait = max(self.n_to_wait - 1, 0.0)
        self.label, self.previous_misses = outcome.label, self.run_misses
        self.run_length, self.run_misses = 1.0, 0.0
        self.decide(self.suspicion)
        return 0

    def decide(self, suspicion: float) -> None:
        # The way back is a little further, so that it does not flicker.
        limit = K[8] * K[10] if self.sees_sorting else K[8]
        self.sees_sorting = self.n_to_wait > 0 or suspicion > limit

    def dump(self, archive: Archive) -> None:
        archive.put("guard.sees_sorting", self.sees_sorting)
        archive.put("guard.n_classes", self.last_lengths.size)
        archive.put_many("guard.last_lengths", self.last_lengths.data, self.last_lengths.size)
        archive.put("guard.label", self.label)
        archive.put("guard.run_length", self.run_length)
        archive.put("guard.run_misses", self.run_misses)
        archive.put("guard.previous_misses", self.previous_misses)
        archive.put("guard.suspicion", self.suspicion)
        archive.put("guard.n_runs", self.n_runs)
        archive.put("guard.n_to_wait", self.n_to_wait)

    def load(self, archive: Archive) -> None:
        self.sees_sorting = archive.take_int("guard.sees_sorting", 0, 1)
        n_classes = archive.take_int("guard.n_classes")
        self.last_lengths = archive.take_many("guard.last_lengths", n_classes, 0, 1e300)
        self.label = archive.take_int("guard.label", -1, n_classes - 1)
        self.run_length = archive.take("guard.run_length")
        self.run_misses = archive.take("guard.run_misses")
        self.previous_misses = archive.take("guard.previous_misses")
        self.suspicion = archive.take("guard.suspicion")
        self.n_runs = archive.take("guard.n_runs", 1.0 if self.label >= 0 else 0.0)
        self.n_to_wait = archive.take("guard.n_to_wait")


@cython.no_gc
@cython.cclass
class OrderGuard(Guard):
    """For numbers, a run only rises or only falls, and costs a miss for each step that it takes.

    It is suspect if it ends in a jump back over most of its span. A trend or a wave does not.
    """

    def __init__(self) -> None:
        Guard.__init__(self)
        self.first = self.last = 0.0

    def continues(self, outcome: p_outcome) -> cython.bint:
        return False  # it needs no model to tell

    def start_run(self, outcome: p_outcome) -> cython.int:
        step, span = outcome.value - self.last, self.last - self.first
        self.last = outcome.value
        if step == 0 or span == 0 or (step > 0) == (span > 0):
            self.run_length += 1
            self.run_misses += step != 0
            return 0
        misses = self.run_misses if fabs(step) > fabs(span) / 2 else 0.0
        self.n_runs = min(self.n_runs + 1, K[9])
        self.suspicion += (min(misses, K[18]) - self.suspicion) / self.n_runs
        self.n_to_wait = K[26] if misses > K[27] else max(self.n_to_wait - 1, 0.0)
        self.first, self.run_length, self.run_misses = outcome.value, 1.0, 0.0
        self.decide(self.suspicion)
        return 0

    def dump(self, archive: Archive) -> None:
        Guard.dump(self, archive)
        archive.put("guard.first", self.first)
        archive.put("guard.last", self.last)

    def load(self, archive: Archive) -> None:
        Guard.load(self, archive)
        self.first, self.last = (
            archive.take("guard.first", -1e300),
            archive.take("guard.last", -1e300),
        )
