"""Detecting labels that were sorted, and the schedule of training that follows from that."""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import block_bytes, total_of

from river_gkmodl._io.state import AMOUNT, FLAG, LARGEST, REAL

# Labels look sorted once the mean loss of a run passes this. A lower limit catches shorter files,
# and mistakes more real runs for them.
SUSPICIOUS_COST = cython.declare(cython.double, 7)
# A run's loss is capped at this, so that a few long runs do not decide.
MAX_RUN_LOSS = cython.declare(cython.double, 20)
# The runs in the mean. More is steadier, and slower to notice a new way of reporting.
RUN_MEMORY = cython.declare(cython.double, 48)
# How far the lengths of regular runs may differ. More suits files of uneven size, and real runs.
REGULAR_RATIO = cython.declare(cython.double, 1.7)
# A file with few rare rows has a low loss, so a regular run this long gets the highest loss.
LONG_RUN = cython.declare(cython.double, 100)
# Two runs in a row with this much loss count as sorting at once, for the next few runs. A lower
# limit catches a single sorted file sooner, and mistakes real bursts for one.
COSTLY_RUN = cython.declare(cython.double, 80)
RUNS_TO_WAIT = cython.declare(cython.double, 3)
# The steady loss is found for one row in this many of a run, as each costs a prediction.
PROBE_GAP = cython.declare(cython.int, 4)
# Each of a model's first rows brings one replay, and later rows bring fewer, down to the lowest
# rate. More replays fit the steady weights sooner, and take time.
YOUNG_ROWS = cython.declare(cython.double, 450)
ONE_FILE_REPLAYS = cython.declare(cython.double, 4)  # as the best weights keep moving
LOWEST_REPLAY_RATE = cython.declare(cython.double, 0.08)


@cython.no_gc
@cython.cclass
class LabelOrder:
    """It tells labels that were sorted on their way from labels that really come in runs.

    A run is of one class, and costs the steady model's losses along it. Or it is of numbers that
    only rise or only fall, and costs 1 for each step if it ends in a jump back. Sorted files give
    costly runs, each about as long as its class's last. `suspicion` is the mean cost of the recent
    runs that were so regular. Real runs vary, and one that outlasts the files before it is real.

    A long run of numbers has no last one to go by. Its owner says whether it `is_one_file`.

    A *round* is the shortest stretch over which two models can be compared fairly: a run, or a
    whole file while labels look sorted. `credit` is the number of replays that are owed.
    """

    def __init__(self, stationary: cython.bint, of_numbers: cython.bint) -> None:
        self.stationary, self.of_numbers = stationary, of_numbers
        self.sees_sorting, self.is_one_file, self.label = False, False, -1
        self.run_length = self.run_cost = self.previous_cost = self.previous_length = 0.0
        self.suspicion = self.n_runs = self.n_to_wait = self.first = self.last = 0.0
        self.n_rounds = self.rows_in_round = self.credit = 0.0
        self.last_lengths = doubles(0)

    def follows_newest(self) -> cython.bint:
        """Whether the fast offsets may follow the newest row."""
        return not (self.stationary or self.sees_sorting)

    def wants_loss(self, outcome: p_outcome) -> cython.bint:
        """Whether `observe` needs the steady model's loss on this row."""
        is_probed = cython.cast(cython.longlong, self.run_length + 1) % PROBE_GAP == 0
        return is_probed and outcome.label == self.label and not self.of_numbers

    def observe(self, outcome: p_outcome, loss: float) -> cython.bint:
        """True if the fast offsets must now be dropped."""
        followed_newest = self.follows_newest()
        if self.of_numbers:
            self.observe_number(outcome.value)
        elif outcome.label == self.label:
            self.extend_run(PROBE_GAP * loss)
        else:
            self.start_run(outcome.label)
        self.rows_in_round += 1
        return followed_newest and not self.follows_newest()

    def extend_run(self, cost: float) -> None:
        self.run_length += 1
        self.run_cost += cost
        if min(self.run_cost, self.previous_cost) > COSTLY_RUN:
            self.n_to_wait = RUNS_TO_WAIT
        last = self.last_lengths.data[self.label]
        rise = min(self.run_cost, MAX_RUN_LOSS) - self.suspicion if last == 0 else 0.0
        self.decide(self.suspicion + max(rise, 0.0) / self.n_runs)
        longest = RUNS_TO_WAIT * max(last, self.previous_length, LONG_RUN)
        self.sees_sorting &= self.run_length <= longest or self.is_in_first_file()

    def is_in_first_file(self) -> cython.bint:
        """Whether all rows so far look like one sorted file. There is then none to outlast."""
        if self.of_numbers or not self.sees_sorting:
            return self.is_one_file
        n_classes = 1  # no class may have had a second run
        for label in range(self.last_lengths.size):
            n_classes += self.last_lengths.data[label] > 0
        return self.n_runs == n_classes and self.last_lengths.data[self.label] == 0

    def start_run(self, label: cython.int) -> cython.int:
        if label >= self.last_lengths.size:
            self.last_lengths.resize(label + 1)
        cost = 0.0
        if self.label >= 0:
            length, last = self.run_length, self.last_lengths.data[self.label]
            if last == 0 or max(length, last) <= REGULAR_RATIO * min(length, last):
                cost = MAX_RUN_LOSS if last >= LONG_RUN else self.run_cost
            self.last_lengths.data[self.label] = length
        # A file holds a run of each class, so it is over once the rows of nearly all are in.
        whole = total_of(self.last_lengths.data, self.last_lengths.size)
        self.end_run(cost, self.rows_in_round > whole - self.last_lengths.data[label] / 2)
        self.label = label
        return 0

    def observe_number(self, value: float) -> None:
        step, span = value - self.last, self.last - self.first
        self.last = value
        if step == 0 or span == 0 or (step > 0) == (span > 0):
            self.run_length += 1
            self.run_cost += step != 0
            longest = RUNS_TO_WAIT * max(self.previous_length, LONG_RUN)
            self.sees_sorting &= self.is_one_file or self.run_length <= longest
            return
        cost = self.run_cost if fabs(step) > fabs(span) / 2 else 0.0  # a wave does not jump back
        if cost > COSTLY_RUN:
            self.n_to_wait = RUNS_TO_WAIT + 1
        self.end_run(cost, True)
        self.first = value

    def is_verdict_due(self) -> cython.bint:
        """At doubling lengths of a run of numbers that is not known as one of many files."""
        length = cython.cast(cython.longlong, self.run_length)
        is_due: cython.bint = length >= 32 and (length & (length - 1) == 0 or length % 1024 == 0)
        is_open: cython.bint = self.is_one_file or not self.sees_sorting
        return is_due and is_open and self.of_numbers

    def end_run(self, cost: float, ends_file: cython.bint) -> None:
        self.suspicion += (min(cost, MAX_RUN_LOSS) - self.suspicion) / max(self.n_runs, 1.0)
        self.n_runs = min(self.n_runs + 1, RUN_MEMORY)
        self.n_to_wait = max(self.n_to_wait - 1, 0.0)
        self.previous_cost, self.previous_length = self.run_cost, self.run_length
        self.run_length, self.run_cost, self.is_one_file = 1.0, 0.0, False
        self.decide(self.suspicion)
        if ends_file or not self.sees_sorting:
            self.n_rounds, self.rows_in_round = self.n_rounds + 1, 0.0

    def decide(self, suspicion: float) -> None:
        # The way back is a little further, so that it does not flicker.
        limit = 0.8 * SUSPICIOUS_COST if self.sees_sorting else SUSPICIOUS_COST
        self.sees_sorting = self.n_to_wait > 0 or suspicion > limit

    def earn_replays(self, n_rows: float, w: float, follows_newest: cython.bint) -> None:
        """For a row of this weight, in a model that has seen `n_rows`."""
        rate = min(max(YOUNG_ROWS / (n_rows + 1), LOWEST_REPLAY_RATE), 1.0)
        self.credit += (
            rate if follows_newest else ONE_FILE_REPLAYS if self.is_one_file else 1.0
        ) * min(w, 1.0)

    def owes_replay(self) -> cython.bint:
        if self.credit < 1:
            return False
        self.credit -= 1
        return True

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(LabelOrder)) + self.last_lengths.nbytes()

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "order", sees_sorting=FLAG, suspicion=AMOUNT, n_to_wait=AMOUNT)
        archive.attributes(self, "order", is_one_file=FLAG)
        archive.attributes(self, "order", run_length=(0.0, 2.0**53), run_cost=AMOUNT, n_runs=AMOUNT)
        archive.attributes(self, "order", previous_length=AMOUNT, previous_cost=AMOUNT)
        archive.attributes(self, "order", n_rounds=AMOUNT, rows_in_round=AMOUNT)
        archive.attributes(self, "order", credit=(0.0, 100.0), first=REAL, last=REAL)
        size = archive.integer("order.n_classes", self.last_lengths.size)
        self.last_lengths = archive.array("order.last_lengths", self.last_lengths, size, 0, LARGEST)
        self.label = archive.integer("order.label", self.label, -1, size - 1)
