"""Telling labels that were sorted on their way from labels that really come in runs."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._base.buffers import doubles
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._summaries.cells import p_outcome

# The mean misses per run that mean sorting. Fewer catches shorter files, and more real runs.
SUSPICIOUS_COST = cython.declare(cython.double, 7)
# A run counts for at most this many, so that a few long ones do not decide.
DEAREST_RUN = cython.declare(cython.double, 20)
# The runs in the mean. More is steadier, and slower to notice a new way of reporting.
RUN_MEMORY = cython.declare(cython.double, 48)
# How far the lengths of regular runs may differ. More suits files of uneven size, and real runs.
REGULAR_RATIO = cython.declare(cython.double, 1.7)
# Files with only a few rare rows cause few misses, so a regular run this long has a fixed cost.
# A shorter length or a higher cost catches more such files, and more runs that are alike by chance.
LONG_RUN = cython.declare(cython.double, 100)
CLOCKWORK_COST = cython.declare(cython.double, 24)
# One run this costly, or two in a row over the second limit, count as sorting at once, for the next
# few runs. Lower limits catch a single sorted file sooner, and give up on real bursts.
LONE_RUN_LIMIT = cython.declare(cython.double, 1000)
RUN_PAIR_LIMIT = cython.declare(cython.double, 80)
RUNS_TO_WAIT = cython.declare(cython.double, 3)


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

    def extend(self, outcome: p_outcome, bounded_loss: float) -> cython.int:
        self.run_misses += min(outcome.w, 1.0) * bounded_loss
        if (
            self.run_misses > LONE_RUN_LIMIT
            or min(self.run_misses, self.previous_misses) > RUN_PAIR_LIMIT
        ):
            self.n_to_wait = RUNS_TO_WAIT
        is_first = self.last_lengths.data[self.label] == 0
        rise = min(self.run_misses, DEAREST_RUN) - self.suspicion if is_first else 0.0
        self.decide(self.suspicion + max(rise, 0.0) / self.n_runs)
        return 0

    def start_run(self, outcome: p_outcome) -> cython.int:
        if outcome.label >= self.last_lengths.size:
            self.last_lengths.resize(outcome.label + 1)
        if self.label >= 0:
            length, last = self.run_length, self.last_lengths.data[self.label]
            is_regular = last == 0 or max(length, last) <= REGULAR_RATIO * min(length, last)
            cost = CLOCKWORK_COST if last >= LONG_RUN else min(self.run_misses, DEAREST_RUN)
            cost = cost if is_regular else 0.0
            self.suspicion += (cost - self.suspicion) / self.n_runs
            self.last_lengths.data[self.label] = length
        self.n_runs = min(self.n_runs + 1, RUN_MEMORY)
        self.n_to_wait = max(self.n_to_wait - 1, 0.0)
        self.label, self.previous_misses = outcome.label, self.run_misses
        self.run_length, self.run_misses = 1.0, 0.0
        self.decide(self.suspicion)
        return 0

    def decide(self, suspicion: float) -> None:
        # The way back is a little further, so that it does not flicker.
        limit = 0.8 * SUSPICIOUS_COST if self.sees_sorting else SUSPICIOUS_COST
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
        self.run_length = archive.take("guard.run_length", 0, 2.0**53)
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
        self.n_runs = min(self.n_runs + 1, RUN_MEMORY)
        self.suspicion += (min(misses, DEAREST_RUN) - self.suspicion) / self.n_runs
        self.n_to_wait = RUNS_TO_WAIT if misses > RUN_PAIR_LIMIT else max(self.n_to_wait - 1, 0.0)
        self.first, self.run_length, self.run_misses = outcome.value, 1.0, 0.0
        self.decide(self.suspicion)
        return 0

    def dump(self, archive: Archive) -> None:
        Guard.dump(self, archive)
        archive.put("guard.first", self.first)
        archive.put("guard.last", self.last)

    def load(self, archive: Archive) -> None:
        Guard.load(self, archive)
        self.first = archive.take("guard.first", -1e300)
        self.last = archive.take("guard.last", -1e300)
