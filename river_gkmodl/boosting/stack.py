"""The weights by which the tree's and the booster's scores are added up."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_double, p_double
from cython.cimports.libc.math import exp
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss, PoissonLoss, clipped, normalise
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.window.order import LabelOrder
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, listed
from cython.cimports.river_gkmodl._util.loops import add_multiple, item_of
from cython.cimports.river_gkmodl.boosting.ballot import Ballot
from cython.cimports.river_gkmodl.boosting.newton import OnlineNewton
from cython.cimports.river_gkmodl.boosting.structs import BOOSTER, N_MEMBERS, OFFSETS, TREE

from river_gkmodl._io.state import AMOUNT, FLAG, LARGEST, REAL

# The memories of the experts, in rows. The long one is a share of the stream, as the booster gains
# on the tree with time.
LONG_SHARE = cython.declare(cython.double, 0.7)
LONGEST_MEMORY = cython.declare(cython.double, 30_000)
SHORT_MEMORY = cython.declare(cython.double, 300)
N_EXPERTS = cython.declare(cython.int, 3)
# The odds that the best expert changes at a row. More follows a change sooner, and jitters.
SWITCHING_RATE = cython.declare(cython.double, 1e-4)
RESIDUAL_DECAY = cython.declare(cython.double, 0.5)
# How far the weights may move after a row, so that a wild one does little harm, and after a file.
LONGEST_STEP = cython.declare(cython.double, 0.2)
LONGEST_FILE_STEP = cython.declare(cython.double, 0.25)
LEAD_MEMORY = cython.declare(cython.double, 300)
# The first weights of the tree and of the booster, and the experts' first shares. The tree starts
# ahead, as it learns sooner.
FIRST_START = 0.5, 0.6, [0.75, 0.2, 0.05]
FEW_CLASSES = 8


def sorted_start(n_classes: int) -> Any:
    """Sorted labels give no fair test before their file ends, so this is what stacks come to.

    A number has 0 classes. Of many classes the booster learns little, as each tree serves two.
    """
    share = min(FEW_CLASSES / max(n_classes, 1), 1.0) ** 2
    tree, booster = (1 - 0.5 * share, 0.6 * share) if n_classes else (0.2, 0.85)
    return tree, booster, [0.05, 0.9, 0.05]


@cython.no_gc
@cython.cclass
class Stack:
    """Each weight is learned from predictions on rows that no member had learned.

    Three experts propose weights: the tree alone, and two that learn with a long and a short
    memory. Their `shares` follow Herbster and Warmuth's fixed-share rule, so the stack is never far
    behind the tree. The `steady` weights do without all that follows the latest rows.

    Weights move once a round, so that sorted labels do not tilt them. `booster_lead` is the nats a
    row that the booster has lately saved over knowing no feature.
    """

    weights: Any
    shares: Any
    leads: Any

    def __init__(self, has_tree: bool, start: Any = FIRST_START) -> None:
        """A tree cannot obey a monotonic constraint, and then has no vote."""
        self.n_rows = self.round = self.booster_lead = 0.0
        self.is_settled, self.residuals = not has_tree, doubles(0)
        (tree, booster, shares), first = start, cython.cast(cython.int, TREE)
        if not has_tree:
            tree, booster, first = 0, 1, BOOSTER
        weights = [tree, booster, 0, tree, 0]
        self.experts: list[Any] = [OnlineNewton([1, 0, 0, 1, 0], 0, 0)]
        for _ in range(N_EXPERTS - 1):
            self.experts.append(OnlineNewton(weights, first, N_MEMBERS))
        self.steady = OnlineNewton([tree, booster, 0, 0, 0], first, OFFSETS)
        self.calibration = OnlineNewton([0, 1, 0, 0, 0], BOOSTER, BOOSTER + 1)
        self.shares = shares
        self.close_round(0.0)

    def find_weights(self, continuity: float, weights: p_double) -> None:
        """What follows the latest rows counts as far as a row goes on from them."""
        share = 0.0 if self.is_settled else continuity
        for m in range(N_MEMBERS):
            weights[m] = self.steady.weights[m] + share * (self.weights[m] - self.steady.weights[m])

    def learn(
        self,
        ballot: Ballot,
        loss: Loss,
        statistics: Statistics,
        outcome: p_outcome,
        order: LabelOrder,
    ) -> cython.int:
        if self.residuals.size < ballot.n_scores:
            self.residuals.resize(ballot.n_scores)
        if order.sees_sorting and order.n_rounds != self.round:
            self.close_round(LONGEST_FILE_STEP)
        self.n_rows, self.round = self.n_rows + 1, order.n_rounds
        w = statistics.step_weight(outcome)
        memory = min(LONG_SHARE * self.n_rows + 1, LONGEST_MEMORY)
        # An intercept with a short memory would miss the few large targets that make the total.
        is_hasty: cython.bint = order.follows_newest() and not isinstance(loss, PoissonLoss)
        alone = 0.0
        for e in range(0 if self.is_settled else N_EXPERTS):
            expert = cython.cast(OnlineNewton, item_of(self.experts, e))
            forecast = loss.forecast(ballot.tally(expert.weights, loss), outcome)
            alone = forecast if e == 0 else alone
            self.leads[e] += w * loss.advantage(statistics, forecast, alone, outcome)
            own = min(memory, SHORT_MEMORY) if e == 2 and is_hasty else memory
            expert.count(ballot, loss, statistics, outcome, 1 - 1 / own)
        prediction = ballot.tally(self.steady.weights, loss)
        self.steady.count(ballot, loss, statistics, outcome, 1 - 1 / memory)
        self.note_residuals(prediction, loss, statistics, outcome, order.follows_newest())
        weights = cython.declare(cython.double[5], [0, 0, 0, 0, 0])
        featureless = loss.forecast(ballot.tally(weights, loss), outcome)
        boosted = loss.forecast(ballot.tally(self.calibration.weights, loss), outcome)
        self.calibration.count(ballot, loss, statistics, outcome, 1 - 1 / (memory / 2 + 1))
        lead = loss.advantage(statistics, boosted, featureless, outcome)
        self.booster_lead += w * (lead - self.booster_lead) / LEAD_MEMORY
        if not order.sees_sorting:
            self.close_round(LONGEST_STEP)
        return 0

    def note_residuals(
        self,
        prediction: p_const_double,
        loss: Loss,
        statistics: Statistics,
        outcome: p_outcome,
        follows_newest: cython.bint,
    ) -> None:
        """A fading mean of the errors, on the scale of the scores."""
        for j in range(self.residuals.size):
            error = 2 * ((j == outcome.label) - prediction[j])
            if loss.holds_sums:
                error = clipped(statistics, outcome.value - prediction[0])
            if isinstance(loss, PoissonLoss):
                error /= max(prediction[0], outcome.value, 1e-100)
            change = (1 - RESIDUAL_DECAY) * (error - self.residuals.data[j])
            self.residuals.data[j] = self.residuals.data[j] + change if follows_newest else 0.0

    def close_round(self, longest: float) -> None:
        self.steady.move(longest)
        self.calibration.move(longest)
        if self.is_settled:
            return
        highest = max(self.leads[0], self.leads[1], self.leads[2])
        for e in range(N_EXPERTS):
            self.shares[e] *= exp(self.leads[e] - highest)
            self.leads[e] = 0.0
        normalise(self.shares, N_EXPERTS)
        memset(self.weights, 0, 8 * N_MEMBERS)
        for e in range(N_EXPERTS):
            expert = cython.cast(OnlineNewton, item_of(self.experts, e))
            if e > 0:
                expert.move(longest)
            self.shares[e] += SWITCHING_RATE * (1.0 / N_EXPERTS - self.shares[e])
            add_multiple(self.weights, expert.weights, self.shares[e], N_MEMBERS)

    def tables(self) -> tuple[list[float], list[float], list[float]]:
        """The steady weights, those for a row that goes on from the last, and the residuals."""
        steady = listed(self.steady.weights, N_MEMBERS)
        live = steady if self.is_settled else listed(self.weights, N_MEMBERS)
        return steady, live, self.residuals.to_list(self.residuals.size)

    def transfer(self, archive: Archive, n_scores: int) -> None:
        archive.attributes(self, "stack", n_rows=AMOUNT, round=AMOUNT, booster_lead=REAL)
        archive.attributes(self, "stack", is_settled=FLAG)
        archive.cells("stack.weights", self.weights, N_MEMBERS, -5.0, 5.0)
        archive.cells("stack.shares", self.shares, N_EXPERTS, 1e-300, 1.0)
        archive.cells("stack.leads", self.leads, N_EXPERTS, -LARGEST, LARGEST)
        size = archive.integer("stack.n_residuals", self.residuals.size, 0, n_scores)
        self.residuals = archive.array("stack.residuals", self.residuals, size, -LARGEST, LARGEST)
        for expert in (*self.experts[1:], self.steady, self.calibration):
            expert.transfer(archive)
