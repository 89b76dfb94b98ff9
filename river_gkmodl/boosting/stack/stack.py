"""The weights by which the members' scores are added up."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import p_const_double
from cython.cimports.libc.math import exp, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import normalise
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import listed
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.newton import OnlineNewton
from cython.cimports.river_gkmodl.boosting.objective import Objective
from cython.cimports.river_gkmodl.boosting.stack.ballot import (
    BOOSTER,
    INTERCEPT,
    N_LEVELS,
    N_MEMBERS,
    OFFSETS,
    TREE,
    Ballot,
)

from river_gkmodl._io.state import AMOUNT, FLAG, LARGEST

# The memories of the weights, in rows. The long one is a share of the stream, as the booster gains
# on the tree with time. Both span several horizons.
LONG_SHARE = cython.declare(cython.double, 0.7)
LONGEST_MEMORY = cython.declare(cython.double, 30_000)
SHORT_MEMORY = cython.declare(cython.double, 300)
# The odds that the best expert changes at a row. More follows a change sooner, and jitters.
SWITCHING_RATE = cython.declare(cython.double, 1e-4)
# How far the weights may move after one row, so that a wild one does little harm.
LONGEST_STEP = cython.declare(cython.double, 0.2)
ROWS_PER_LEVEL_STEP = cython.declare(cython.double, 32)  # fewer takes time
SLOPE_TOLERANCE, LEAST_CONFIDENCE = 0.03, 0.3
# The experts' shares at the first answer. So long the tree is the favourite, as it learns sooner.
YOUNG_ROWS = 100
FIRST_SHARES, LATER_SHARES = [0.7, 0.05, 0.2, 0.05], [0.02, 0.3, 0.65, 0.03]


@cython.no_gc
@cython.cclass
class Stack:
    """It has two sets of weights, and sees only the members' votes.

    The `lasting` ones serve any horizon. They are the `steady` ones, which are learned on each row
    before the members are, as far as rows from all of history `trust` those over the booster alone.
    They are shrunk by the `confidence` that the `slopes` of the last frames' forward tests allow.

    The `live` ones serve the horizon at which the model is asked, and are learned from the votes as
    they were then. Four experts propose them: the tree alone, the lasting weights, and two that
    learn with a long and a short memory. Their `shares` follow Herbster and Warmuth's fixed-share
    rule. They move once a *round*: when the next answer is asked for, after `n_open` labels.
    """

    lasting: Any
    tree_alone: Any
    live: Any
    shares: Any
    leads: Any
    slopes: Any

    def __init__(self, has_tree: bool) -> None:
        """A tree cannot obey a monotonic constraint, and then has no vote."""
        self.has_tree, self.is_settled, self.trust = has_tree, not has_tree, 1.0
        self.confidence, self.n_slopes = 1.0, 0
        self.n_rows = self.n_judged = self.n_open = self.n_open_levels = 0.0
        self.steady = OnlineNewton([0.5, 0.6, 0] if has_tree else [0, 1, 0], INTERCEPT)
        self.patient = OnlineNewton([0] * N_MEMBERS, INTERCEPT)
        self.hasty = OnlineNewton([0] * N_MEMBERS, INTERCEPT)
        self.levels, self.tree_alone = OnlineNewton([0] * N_LEVELS), [1, 0, 0, 1, 0]
        self.find_lasting()
        self.start_experts(True)

    def start_experts(self, is_prompt: bool) -> None:
        weights = [*listed(self.lasting, OFFSETS), is_prompt * self.lasting[TREE], 1]
        self.patient.set_weights(weights)
        self.hasty.set_weights(weights)
        is_young = self.n_rows < YOUNG_ROWS and is_prompt
        shares = FIRST_SHARES if is_young else LATER_SHARES
        self.shares = shares
        self.n_judged = 0.0
        self.close_round()

    def meet_new_class(self) -> None:
        """The tree learns it from one row, long before the booster does."""
        self.shares = FIRST_SHARES
        self.close_round()

    def served(self, is_live: cython.bint) -> p_const_double:
        if is_live:
            return self.live
        return self.lasting

    def weights_of(self, expert: cython.int) -> p_const_double:
        if expert == TREE_ALONE:
            return self.tree_alone
        if expert == LASTING:
            return self.lasting
        return self.patient.weights if expert == PATIENT else self.hasty.weights

    def learn_steadily(
        self, ballot: Ballot, objective: Objective, outcome: p_outcome, w: float
    ) -> None:
        self.n_rows += 1
        slopes = objective.slopes_at(ballot.tally(self.steady.weights, OFFSETS), outcome)
        self.steady.count(
            ballot.votes, slopes, w, min(LONG_SHARE * self.n_rows + 1, LONGEST_MEMORY)
        )

    def move_steadily(self) -> None:
        self.steady.move(LONGEST_STEP)
        self.find_lasting()

    def find_lasting(self) -> None:
        for member in range(OFFSETS):
            alone: float = member == BOOSTER
            weight = alone + self.trust * (self.steady.weights[member] - alone)
            self.lasting[member] = self.confidence * weight

    def note_slope(self, slope: float) -> None:
        """Of the lasting scores on a new frame. A median is deaf to a storm or a bad file."""
        self.slopes[self.n_slopes % N_SLOPES] = min(self.confidence * slope, 2.0)
        self.n_slopes = self.n_slopes + 1 if self.n_slopes + 1 < 2 * N_SLOPES else N_SLOPES
        median = float(np.median([*listed(self.slopes, min(self.n_slopes, N_SLOPES)), 1.0, 1.0]))
        self.confidence = min(max(median + SLOPE_TOLERANCE, LEAST_CONFIDENCE), 1.0)
        self.find_lasting()

    def learn_answer(
        self,
        ballot: Ballot,
        objective: Objective,
        statistics: Statistics,
        outcome: p_outcome,
        horizon: float,
    ) -> None:
        """The errors within one horizon move together, so they count for fewer rows."""
        loss, alone = objective.loss, 0.0
        self.n_judged, self.n_open = self.n_judged + 1, self.n_open + 1
        w = objective.statistics.step_weight(outcome) / sqrt(horizon)
        memory = min(LONG_SHARE * self.n_judged + 1, LONGEST_MEMORY) + 20 * (horizon - 1)
        for expert in range(N_EXPERTS):
            scores = ballot.tally(self.weights_of(expert), N_MEMBERS)
            objective.predict(scores, ballot.prediction)
            forecast = loss.forecast(ballot.prediction, outcome)
            alone = forecast if expert == TREE_ALONE else alone
            self.leads[expert] += w * loss.advantage(statistics, forecast, alone, outcome)
            if expert == PATIENT:
                self.patient.count(ballot.votes, objective.slopes_at(scores, outcome), w, memory)
            elif expert == HASTY and not loss.needs_intercept:  # which few large targets decide
                brief = min(memory, SHORT_MEMORY + 4 * horizon)
                self.hasty.count(ballot.votes, objective.slopes_at(scores, outcome), w, brief)
        ballot.tally(self.lasting, OFFSETS)
        self.levels.add_votes(ballot.vote(N_MEMBERS), ballot.n_outputs, ballot.scores)
        slopes = objective.slopes_at(ballot.scores, outcome)
        self.levels.count(ballot.vote(N_MEMBERS), slopes, w, memory)

    def close_round(self) -> None:
        longest, highest = min(LONGEST_STEP * sqrt(self.n_open), 1.0), self.leads[0]
        self.n_open_levels += self.n_open
        if self.n_open_levels >= ROWS_PER_LEVEL_STEP:
            self.levels.move(min(LONGEST_STEP * sqrt(self.n_open_levels), 2.0))
            self.n_open_levels = 0.0
        if self.n_open > 0:
            self.patient.move(longest)
            self.hasty.move(longest)
            for expert in range(N_EXPERTS):
                highest = max(highest, self.leads[expert])
            for expert in range(N_EXPERTS):
                self.shares[expert] *= exp(self.leads[expert] - highest)
            normalise(self.shares, N_EXPERTS)
        switching = min(SWITCHING_RATE * self.n_open, 0.1)
        memset(self.live, 0, 8 * N_MEMBERS)
        for expert in range(N_EXPERTS):
            self.shares[expert] += switching * (1.0 / N_EXPERTS - self.shares[expert])
            self.leads[expert] = 0.0
            add_multiple(self.live, self.weights_of(expert), self.shares[expert], N_MEMBERS)
        self.n_open = 0.0

    def set_live(self, weights: Any) -> None:
        for member in range(N_MEMBERS):
            self.live[member] = weights[member]

    def tables(self) -> tuple[list[float], list[float], list[float]]:
        """The lasting and the live weights, and the experts' shares."""
        return listed(self.lasting, 5), listed(self.live, 5), listed(self.shares, N_EXPERTS)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "stack", n_rows=AMOUNT, n_judged=AMOUNT, trust=(0.0, 1.0))
        archive.attributes(self, "stack", n_open=AMOUNT, n_open_levels=AMOUNT, is_settled=FLAG)
        archive.cells("stack.live", self.live, N_MEMBERS, -5.0, 5.0)
        archive.cells("stack.shares", self.shares, N_EXPERTS, 1e-300, 1.0)
        archive.cells("stack.leads", self.leads, N_EXPERTS, -LARGEST, LARGEST)
        archive.attributes(self, "stack", confidence=(0.1, 1.0), n_slopes=(0, 2 * N_SLOPES))
        archive.cells("stack.slopes", self.slopes, N_SLOPES, 0.0, 2.0)
        for newton in (self.steady, self.patient, self.hasty, self.levels):
            newton.transfer(archive)
        self.find_lasting()
