"""A row's way down a tree: each model's scores, its share of the prediction, and their training."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_double, p_double, p_void
from cython.cimports.libc.math import exp
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._model.scoring.votes import p_draw
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple, item_of, prefetch
from cython.cimports.river_gkmodl.tree.node import Node, child_of
from cython.cimports.river_gkmodl.tree.structs import Step

# The bound on a blend's logit. More lets the better model have it all, and is slower to reverse.
LARGEST_BLEND_LOGIT = cython.declare(cython.double, 6.0)
# The blends' learning rates, and the share of a fast offset that is lost per row. Higher rates
# find the better model sooner, and jitter.
STEADY_BLEND_RATE = cython.declare(cython.double, 0.3)
FAST_BLEND_RATE = cython.declare(cython.double, 0.5)
BLEND_LEAK = cython.declare(cython.double, 0.005)


@cython.no_gc
@cython.cclass
class Path:
    """Scratch space, so predicting never writes to a tree. `serial` is that of its row, or 0.

    It has a step for each node with a model. Call `release` before any of those leaves the tree.
    """

    def __init__(self, blends: cython.bint) -> None:
        self.blends = blends
        self.scores: list[Any] = []
        self.buffer, self.prediction = doubles(0), doubles(1)
        self.length = self.n_steps = self.n_scores = self.serial = 0

    def node(self, i: cython.int) -> Node:
        return cython.cast(Node, self.steps[i].node)

    def scored(self, i: cython.int) -> Scores:
        return cython.cast(Scores, self.steps[i].scored)

    def follow(self, root: Node, row: Row, n_scores: cython.int) -> cython.int:
        """Go down to a leaf, and score the row at each node that has a model."""
        self.descend(root, row, n_scores, False)
        for i in range(self.length):
            cython.cast(Node, self.steps[i].node).model.score(
                row, n_scores, cython.cast(Scores, self.steps[i].scored)
            )
        self.serial = row.serial
        return 0

    def descend(
        self, root: Node, row: Row, n_scores: cython.int, steady: cython.bint
    ) -> cython.int:
        self.length, self.n_scores, self.serial = 0, n_scores, 0
        node = cython.cast(p_void, root)
        while True:
            if cython.cast(Node, node).model is not None:
                if self.length == self.n_steps or n_scores > self.prediction.size:
                    self.grow()
                prefetch(cython.cast(p_void, cython.cast(Node, node).model))
                self.steps[self.length].node = node
                self.length += 1
            if cython.cast(Node, node).feature < 0:
                break
            node = child_of(node, row)
        self.find_shares(steady)
        return 0

    def find_shares(self, steady: cython.bint) -> None:
        remaining = 1.0
        for i in range(self.length):
            step = self.steps + i
            cython.cast(Node, step.node).model.fetch()
            step.own_share = self.own_share(step, steady) if i + 1 < self.length else 1.0
            step.share = remaining * step.own_share
            remaining -= step.share

    def grow(self) -> cython.int:
        self.prediction.reserve(self.n_scores)
        self.buffer.reserve((self.n_steps + 1) * (cython.sizeof(Step) // 8))
        self.steps = cython.cast(cython.pointer[Step], self.buffer.data)
        self.scores.append(Scores())
        self.steps[self.n_steps].scored = item_of(self.scores, self.n_steps)
        self.n_steps += 1
        return 0

    def own_share(self, step: cython.pointer[Step], steady: cython.bint) -> float:
        if cython.cast(Node, step[1].node).model.statistics.n_rows == 0:
            return 1.0
        logit = cython.cast(Node, step.node).blend_logit
        if steady:
            logit = cython.cast(Node, step.node).steady_logit
        return 1 / (1 + exp(-logit)) if self.blends else 0.0

    def blend(self) -> p_const_double:
        """The models' predictions, weighed by their shares."""
        memset(self.prediction.data, 0, 8 * self.n_scores)
        for i in range(self.length):
            if self.steps[i].share > 0:
                own = cython.cast(Scores, self.steps[i].scored).prediction
                add_multiple(self.prediction.data, own, self.steps[i].share, self.n_scores)
        return self.prediction.data

    def blend_steadily(self, prediction: p_double) -> None:
        """Write what `blend` would give without the fast offsets."""
        memset(prediction, 0, 8 * self.n_scores)
        remaining = 1.0
        for i in range(self.length):
            step = self.steps + i
            share = remaining * (self.own_share(step, True) if i + 1 < self.length else 1.0)
            own = cython.cast(Node, step.node).model.steadily(cython.cast(Scores, step.scored))
            add_multiple(prediction, own, share, self.n_scores)
            remaining -= share

    def judge(self, outcome: p_outcome) -> None:
        """Find each node's forecast of an outcome, alone and blended with its subtree."""
        loss, forecast = self.node(0).model.loss, 0.0
        self.serial = 0  # as the models are about to change
        for i in range(self.length - 1, -1, -1):
            step = self.steps + i
            step.own_forecast = loss.forecast(self.scored(i).prediction, outcome)
            forecast = step.own_share * step.own_forecast + (1 - step.own_share) * forecast
            step.forecast = forecast

    def note_errors(self, outcome: p_outcome) -> None:
        for i in range(self.length):
            model = self.node(i).model
            model.loss.note_error(model.statistics, self.steps[i].own_forecast, outcome)

    def train_fast(self, outcome: p_outcome, leaks: cython.bint) -> None:
        """Step the offsets of the weights and the blends on the newest row, once it is judged."""
        for i in range(self.length):
            node = self.node(i)
            w = node.model.statistics.step_weight(outcome)
            node.model.train_fast(self.scored(i), outcome, leaks)
            if i + 1 < self.length:
                leak = BLEND_LEAK * (node.blend_logit - node.steady_logit) if leaks else 0.0
                change = w * (FAST_BLEND_RATE * self.gradient_at(i, outcome) - leak)
                node.move_blend(0.0, change, LARGEST_BLEND_LOGIT)

    def replay(self, root: Node, row: Row, draw: p_draw, n_scores: cython.int) -> cython.int:
        """Train the steady weights and blends on a kept row, down to any node that is younger."""
        self.descend(root, row, n_scores, True)
        for i in range(self.length):
            model = self.node(i).model
            if draw.time < model.born_at or model.statistics.n_counts <= draw.outcome.label:
                self.length = 0
                return 0
            model.replay(row, draw, n_scores, self.scored(i))
        self.judge(cython.address(draw.outcome))
        # A predictor's many replays would favour the leaves, whose cuts have seen those rows.
        for i in range(0 if root.model.settings.annealing > 0 else self.length - 1):
            gradient = self.gradient_at(i, cython.address(draw.outcome))
            self.node(i).move_blend(
                STEADY_BLEND_RATE * draw.importance * gradient, 0.0, LARGEST_BLEND_LOGIT
            )
        return 0

    def note_benefits(self, outcome: p_outcome, recency: float) -> None:
        """Add the loss that each subtree has saved, by which pruning goes."""
        for i in range(self.length - 1):
            node, step = self.node(i), self.steps + i
            statistics, loss = node.model.statistics, node.model.loss
            saved = loss.advantage(statistics, step.forecast, step.own_forecast, outcome)
            node.benefit += statistics.step_weight(outcome) * recency * saved

    def gradient_at(self, i: cython.int, outcome: p_outcome) -> float:
        """The nats that a node's blend would have saved, per unit of its logit."""
        model, step = self.node(i).model, self.steps + i
        if model.loss.is_regression:  # a noisy leaf's errors would drown a quiet one's
            model = self.node(self.length - 1).model
        lift = step.own_share * (1 - step.own_share) * (step.own_forecast - step[1].forecast)
        return min(
            max(lift * model.loss.slope(model.statistics, step.forecast, outcome), -1.0), 1.0
        )

    def release(self) -> None:
        self.length = self.serial = 0

    def shares_along(self, nodes: list[Any]) -> list[float]:
        """The share of each of these nodes in the predictions of the leaf that they lead to."""
        while self.n_steps < len(nodes):
            self.grow()
        for i in range(len(nodes)):
            self.steps[i].node = item_of(nodes, i)
        self.length, shares = len(nodes), []
        self.find_shares(False)
        self.release()
        for i in range(len(nodes)):
            shares.append(self.steps[i].share)
        return shares
