"""The weights by which the members' scores are added up."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import p_const_double, p_const_float
from cython.cimports.libc.math import exp, pow
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import listed
from cython.cimports.river_gkmodl.boosting.combiner import Combiner
from cython.cimports.river_gkmodl.boosting.objective import Objective
from cython.cimports.river_gkmodl.boosting.stack.members import (
    BOOSTER,
    INTERCEPT,
    N_LASTING,
    N_MEMBERS,
    OFFSETS,
    TREE,
)

from river_gkmodl._io.state import AMOUNT, FLAG
from river_gkmodl.boosting.settings import Settings

# The weights remember this share of the stream, as the booster gains on the tree with time.
MEMORY_SHARE = cython.declare(cython.double, 0.5)
LASTING_MEMORY = cython.declare(cython.double, 30_000)  # rows, at most
SERVED_MEMORY = cython.declare(cython.double, 4000)
HORIZONS_REMEMBERED = cython.declare(cython.double, 8)  # beyond that
CLUSTER_POWER = cython.declare(cython.double, 0.75)  # of the horizon: the rows that err together
LEAST_CORRELATION = cython.declare(cython.double, 0.03)  # as errors also go together by key
# A young tree is the favourite, as it learns sooner, and much of what it knows is in its offsets.
YOUNG_ROWS = cython.declare(cython.double, 200)
YOUNG_OFFSETS = cython.declare(cython.double, 2000)
LONG_ROUND = cython.declare(cython.int, 64)  # rows, which may be sorted and so tilt the offsets
RIDGE = 4  # the Hessian of each weight's prior, in nats
FIXED = 1e12  # the ridge of a member that has no say
SLOPE_TOLERANCE, LEAST_CONFIDENCE = 0.03, 0.3


@cython.no_gc
@cython.cclass
class Stack:
    """Two fits of one combiner, which sees only the members' scores.

    The `fresh` one is fitted on each row just before it is learned. It gives the `lasting` weights,
    as far as held-out rows from all of history `trust` it over the booster alone, and shrunk by the
    `confidence` that the `slopes` of the last frames' forward tests allow.

    The `served` one is fitted on the log of what was served, with the lasting weights as its prior.
    """

    lasting: Any
    slopes: Any

    def __init__(self, settings: Settings, needs_intercept: bool, max_bytes: float) -> None:
        self.has_tree, self.follows = settings.has_tree, settings.follows_latest
        self.trust = self.confidence = 1.0
        prior = [self.has_tree, not self.has_tree, 0]
        ridges = [RIDGE if self.has_tree else FIXED, RIDGE, RIDGE if needs_intercept else FIXED]
        self.fresh = Combiner(prior, ridges, max_bytes / 8, INTERCEPT)
        ridges += [RIDGE] * (N_MEMBERS - N_LASTING)
        self.served = Combiner([0] * N_MEMBERS, ridges, max_bytes * 7 / 8, INTERCEPT)
        self.find_lasting()

    def learn_fresh(
        self, scores: p_const_double, objective: Objective, outcome: p_outcome
    ) -> cython.int:
        """Before the first boosted tree there are no scores, and the row is only counted."""
        if scores == cython.NULL:
            self.fresh.n_open += 1
        else:
            cells = self.fresh.add(objective, outcome, objective.statistics.step_weight(outcome))
            for cell in range(N_LASTING * objective.n_outputs):
                cells[cell] = min(max(scores[cell], -1e38), 1e38)
        fresh, n_rows = self.fresh, self.fresh.n_rows + self.fresh.n_open
        if self.has_tree:
            fresh.prior[BOOSTER] = n_rows / (n_rows + YOUNG_ROWS) / 2
            fresh.prior[TREE] = 1 - fresh.prior[BOOSTER]
        if fresh.n_open >= LONG_ROUND:
            if fresh.n_rows == 0:
                memcpy(fresh.weights, fresh.prior, 8 * N_LASTING)
            self.find_lasting()
        return 0

    def solve_fresh(self, objective: Objective) -> cython.int:
        n_rows = self.fresh.n_rows + self.fresh.n_open
        self.fresh.solve(objective, min(MEMORY_SHARE * n_rows + 1, LASTING_MEMORY))
        self.find_lasting()
        return 0

    def find_lasting(self) -> None:
        for member in range(N_LASTING):
            alone: float = member == BOOSTER
            weight = alone + self.trust * (self.fresh.weights[member] - alone)
            self.lasting[member] = self.confidence * weight
        youth = exp(-self.fresh.n_rows / YOUNG_OFFSETS) * (self.fresh.n_open < LONG_ROUND)
        self.lasting[OFFSETS] = self.lasting[TREE] * youth * self.is_live()

    def note_slope(self, slope: float) -> None:
        """Of the lasting scores on a new frame. A median is deaf to a storm or a bad file."""
        self.slopes[self.n_slopes % N_SLOPES] = min(self.confidence * slope, 2.0)
        self.n_slopes = self.n_slopes + 1 if self.n_slopes + 1 < 2 * N_SLOPES else N_SLOPES
        median = float(np.median([*listed(self.slopes, min(self.n_slopes, N_SLOPES)), 1.0, 1.0]))
        self.confidence = min(max(median + SLOPE_TOLERANCE, LEAST_CONFIDENCE), 1.0)
        self.find_lasting()

    def learn_served(
        self,
        scores: p_const_float,
        lesson: float,
        objective: Objective,
        outcome: p_outcome,
        horizon: float,
    ) -> cython.int:
        """The answers given after one `lesson` share a block, so sorted labels do not tilt it."""
        if lesson != self.last_lesson and self.served.is_due():
            self.solve_served(objective, horizon)
        if self.served.n_rows + self.served.n_open == 0:
            memcpy(self.served.weights, self.lasting, 8 * N_MEMBERS)
        self.last_lesson, w = lesson, objective.statistics.step_weight(outcome)
        memcpy(self.served.add(objective, outcome, w), scores, 4 * N_MEMBERS * objective.n_outputs)
        return 0

    def solve_served(self, objective: Objective, horizon: float) -> cython.int:
        """The errors within a horizon count for fewer rows if they go together, as Kish has it.

        The tree's offsets then follow what will have passed, and are presumed to be of no use.
        """
        served = self.served
        memcpy(served.prior, self.lasting, 8 * N_LASTING)
        if horizon > 2 and objective.n_outputs == served.n_outputs:
            served.note_errors(objective)
        correlation = served.serial_correlation()
        served.design_effect = 1 + (correlation + LEAST_CORRELATION) * (
            pow(horizon, CLUSTER_POWER) - 1
        )
        served.prior[OFFSETS] = self.lasting[TREE] / (1 + correlation * (horizon - 1))
        memory = min(MEMORY_SHARE * (served.n_rows + served.n_open) + 1, SERVED_MEMORY)
        return served.solve(objective, memory + HORIZONS_REMEMBERED * (horizon - 1))

    def make_way_for(self, n_rows: float) -> None:
        """So many rows are to come, and should outweigh those so far."""
        self.fresh.fade(min(n_rows / 8 / min(self.fresh.n_rows + 1, LASTING_MEMORY), 1.0))

    def stop_following(self) -> None:
        """Labels are no longer those of answered rows, so the lasting weights serve again."""
        if self.served.n_rows + self.served.n_open > 0:
            self.served.fade(0.0)
            self.served.n_rows = self.served.n_open = self.served.n_waiting = 0

    def shift_intercept(self, distance: float) -> None:
        self.fresh.weights[INTERCEPT] = min(max(self.lasting[INTERCEPT] + distance, -4.0), 4.0)
        self.fresh.weights[TREE], self.fresh.weights[BOOSTER] = (
            self.lasting[TREE],
            self.lasting[BOOSTER],
        )
        self.trust = self.confidence = 1.0
        self.find_lasting()

    def tables(self) -> tuple[list[float], list[float]]:
        """The lasting weights, and those that are served."""
        return listed(self.lasting, N_MEMBERS), listed(self.weights(), N_MEMBERS)

    def transfer(self, archive: Archive, n_scores: int, n_classes: int) -> None:
        archive.attributes(self, "stack", trust=(0.0, 1.0), is_frozen=FLAG, last_lesson=AMOUNT)
        archive.attributes(self, "stack", confidence=(0.1, 1.0), n_slopes=(0, 2 * N_SLOPES))
        archive.cells("stack.slopes", self.slopes, N_SLOPES, 0.0, 2.0)
        self.fresh.transfer(archive, n_scores, n_classes)
        self.served.transfer(archive, n_scores, n_classes)
        self.find_lasting()
