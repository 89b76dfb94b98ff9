"""When the quick offsets follow the newest row, and when the steady weights replay an old one."""

from __future__ import annotations

import math

import cython
from cython.cimports.river_gkmodl._additive.model import Model
from cython.cimports.river_gkmodl._additive.settings import Settings
from cython.cimports.river_gkmodl._losses.statistics import Statistics
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._scoring.scores import Scores
from cython.cimports.river_gkmodl._summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._window.order import Guard
from cython.cimports.river_gkmodl._window.reservoir import Reservoir

# The guard is shown one row in this many of a run. Fewer is exacter, and costs a prediction each.
PROBE_GAP = cython.declare(cython.int, 4)
# The rows of the stream that are sampled. More bears longer sorted files, and follows drift later.
HORIZON = cython.declare(cython.double, 8192)
# More rows fit the steady weights better, and take memory.
RESERVOIR_ROWS = cython.declare(cython.double, 512)
# A stationary sample is seldom renewed, so it is this much larger, or the weights would overfit it.
STATIONARY_FACTOR = cython.declare(cython.double, 8)
# While the quick offsets help, each of a model's first rows brings a replay. That falls off to the
# lowest rate. More of either fits the steady weights sooner, and takes time.
YOUNG_ROWS = cython.declare(cython.double, 450)
LOWEST_REPLAY_RATE = cython.declare(cython.double, 0.08)
FEWEST_REPLAYED = cython.declare(cython.double, 512)  # at the full rate; fewer overfit more


@cython.no_gc
@cython.cclass
class Schedule:
    """`credit` is the number of replays that are owed. An owner that knows the labels are out of
    order sets `is_held`, which stands the quick offsets down.
    """

    def __init__(
        self, settings: Settings, guard: Guard, max_bytes: float, size: float = 1.0
    ) -> None:
        self.stationary, self.guard, self.credit = settings.stationary, guard, 0.0
        self.is_held = False
        horizon = 1e300 if self.stationary else min(HORIZON, settings.half_life or math.inf)
        size *= STATIONARY_FACTOR if self.stationary else 1
        most_bytes = min(size * 2**20, (max_bytes or math.inf) / 8)
        self.reservoir = Reservoir(int(size * RESERVOIR_ROWS), most_bytes, horizon)

    def is_quick(self) -> cython.bint:
        return not (self.stationary or self.is_held or self.guard.sees_sorting)

    def stands_down(self, model: Model, scored: Scores, outcome: p_outcome) -> cython.bint:
        """Show the guard a scored row. True if the quick offsets must now be dropped."""
        was_quick = self.is_quick()
        if self.guard.continues(outcome):
            self.guard.run_length += 1
            if cython.cast(cython.longlong, self.guard.run_length) % PROBE_GAP == 0:
                self.guard.extend(outcome, PROBE_GAP * model.steady_loss(scored, outcome))
        else:
            self.guard.start_run(outcome)
        return was_quick and not self.is_quick()

    def keep(self, row: Row, outcome: p_outcome, statistics: Statistics, now: float) -> cython.int:
        """Offer the reservoir a row that the tally has not counted yet."""
        share = (statistics.counts[outcome.label] + outcome.w) / (statistics.total() + outcome.w)
        self.reservoir.offer(row, outcome, share, now)
        rate = 1.0
        if self.is_quick():
            rate = min(max(YOUNG_ROWS / (statistics.n_rows + 1), LOWEST_REPLAY_RATE), 1.0)
        # Weights would learn a few rows by heart, so a sample cut short is replayed less.
        n_wanted = min(FEWEST_REPLAYED, self.reservoir.most_rows, statistics.n_rows + 1)
        shortfall = min(self.reservoir.n_rows / n_wanted, 1.0) if self.reservoir.is_cramped() else 1
        self.credit += rate * shortfall * shortfall * min(outcome.w, 1.0)
        return 0

    def owes_replay(self) -> cython.bint:
        if self.credit < 1:
            return False
        self.credit -= 1
        return True

    def train(
        self, model: Model, scored: Scores, row: Row, outcome: p_outcome, now: float, scratch: Row
    ) -> cython.int:
        """Train a lone model's weights on a scored row, before it is counted."""
        if self.stands_down(model, scored, outcome):
            model.settle(False)
        if self.is_quick():
            model.train_quick(scored, outcome, True)
        while self.owes_replay():
            self.replay(model, scored, scratch)
        return self.keep(row, outcome, model.statistics, now)

    def train_without_replay(
        self, model: Model, scored: Scores, row: Row, outcome: p_outcome, now: float
    ) -> cython.int:
        """Like `train`, but the weights' offsets last, and only the biases' stand down."""
        self.stands_down(model, scored, outcome)
        model.train_quick(scored, outcome, False)
        if not self.is_quick():
            model.optimiser.settle_biases(False)
        self.keep(row, outcome, model.statistics, now)
        self.credit = 0.0
        return 0

    def replay(self, model: Model, scored: Scores, scratch: Row) -> cython.int:
        outcome = cython.declare(Outcome)
        drawn, reservoir = cython.address(outcome), self.reservoir
        if reservoir.draw(model.statistics, scratch, drawn):
            model.score_left_out(scratch, drawn, reservoir.time, model.optimiser.n_scores, scored)
            reservoir.match_odds(scored)
            model.train_steady(scored, drawn, reservoir.importance)
        return 0

    def nbytes(self) -> cython.Py_ssize_t:
        return cython.sizeof(Schedule) + cython.sizeof(Guard) + self.reservoir.nbytes()

    def dump(self, archive: Archive) -> None:
        archive.put("schedule.credit", self.credit)
        self.guard.dump(archive)
        self.reservoir.dump(archive)

    def load(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.credit = archive.take("schedule.credit", 0, 100)
        self.guard.load(archive)
        self.reservoir.load(archive, n_features, n_counts)
