"""A row's way down a tree, with each model's ballot and its share of the prediction."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import exp
from cython.cimports.river_gkmodl._base.buffers import doubles
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._scoring.scores import Scores
from cython.cimports.river_gkmodl._summaries.cells import p_outcome
from cython.cimports.river_gkmodl._tree.node import Node
from cython.cimports.river_gkmodl._tree.structs import Step


@cython.no_gc
@cython.cclass
class Path:
    """Scratch space, so predicting never writes to a tree. `serial` is that of its row, or 0."""

    def __init__(self, blends: cython.bint) -> None:
        self.blends = blends
        self.nodes: list[Any] = []
        self.scored_steps: list[Any] = []
        self.buffer, self.prediction = doubles(0), doubles(1)
        self.length = self.n_scores = self.serial = 0

    def follow(self, node: Node, row: Row, n_scores: cython.int) -> cython.int:
        """Go down to a leaf, and score the row at each node that has a model."""
        self.descend(node, row, n_scores, False)
        for i in range(self.length):
            if not self.node(i).retired:
                self.node(i).model.score(row, n_scores, self.scored(i))
        self.serial = row.serial
        return 0

    def score_left_out(
        self, node: Node, row: Row, outcome: p_outcome, time: float, n_scores: cython.int
    ) -> cython.int:
        """Like `follow`, with the steady weights, for a row that was learned at that time."""
        self.descend(node, row, n_scores, True)
        for i in range(self.length):
            if not self.node(i).retired:
                self.node(i).model.score_left_out(row, outcome, time, n_scores, self.scored(i))
        return 0

    def descend(
        self, node: Node, row: Row, n_scores: cython.int, steady: cython.bint
    ) -> cython.int:
        self.length, self.n_scores, self.serial = 0, n_scores, 0
        remaining = 1.0
        while node is not None:
            i = self.length
            if i == len(self.nodes):
                self.buffer.reserve((i + 1) * (cython.sizeof(Step) // 8))
                self.steps = cython.cast(cython.pointer[Step], self.buffer.data)
                self.scored_steps.append(Scores())
                self.nodes.append(node)
            self.nodes[i] = node
            child: Node = None if node.children is None else node.child_for(row)
            step = self.steps + i
            step.own_share = 1.0 if child is None else self.own_share(node, child, steady)
            step.share = remaining * step.own_share
            remaining -= step.share
            self.length += 1
            node = child
        return 0

    def own_share(self, node: Node, child: Node, steady: cython.bint) -> float:
        if node.retired:
            return 0.0
        if child.model.statistics.n_rows == 0:
            return 1.0
        logit = node.steady_logit if steady else node.blend_logit
        return 1 / (1 + exp(-logit)) if self.blends else 0.0

    def blend(self) -> cython.p_const_double:
        """The models' predictions, weighed by their shares."""
        self.prediction.reserve(self.n_scores)
        blend = self.prediction.data
        for j in range(self.n_scores):
            blend[j] = 0.0
        for i in range(self.length):
            share = self.steps[i].share
            if share > 0:
                prediction = self.scored(i).prediction
                for j in range(self.n_scores):
                    blend[j] += share * prediction[j]
        return blend

    def judge(self, outcome: p_outcome) -> None:
        """Find each node's forecast of an outcome, alone and blended with its subtree."""
        loss, forecast = self.node(0).model.loss, 0.0
        for i in range(self.length):
            if not self.node(i).retired:  # a retired node is judged as the model above it
                forecast = loss.forecast(self.scored(i).prediction, outcome)
            self.steps[i].own_forecast = forecast
        for i in range(self.length - 1, -1, -1):
            step = self.steps + i
            forecast = step.own_share * step.own_forecast + (1 - step.own_share) * forecast
            step.forecast = forecast

    def release(self) -> cython.int:
        """Let go of the nodes, some of which may have left the tree."""
        self.nodes, self.scored_steps = [], []
        self.length = self.serial = 0
        return 0


# The bound on a blend's logit. More lets the better model have it all, and is slower to reverse.
LARGEST_BLEND_LOGIT = cython.declare(cython.double, 6.0)
# The blends' learning rates, and the share of a quick offset that is lost per row. Higher rates
# find the better model sooner, and jitter.
STEADY_BLEND_RATE = cython.declare(cython.double, 0.1)
QUICK_BLEND_RATE = cython.declare(cython.double, 0.5)
BLEND_LEAK = cython.declare(cython.double, 0.005)


def train_quick_blends(path: Path, outcome: p_outcome, leaks: cython.bint) -> None:
    w = min(outcome.w, 1.0)
    for i in range(path.length - 1):
        node = path.node(i)
        if not node.retired:
            leak = BLEND_LEAK * (node.blend_logit - node.steady_logit) if leaks else 0.0
            change = w * (QUICK_BLEND_RATE * gradient_at(path, i, outcome) - leak)
            node.blend_logit = bounded(node.blend_logit + change)


def train_steady_blends(path: Path, outcome: p_outcome, w: float) -> None:
    for i in range(path.length - 1):
        node = path.node(i)
        logit = bounded(node.steady_logit + STEADY_BLEND_RATE * w * gradient_at(path, i, outcome))
        node.blend_logit = bounded(node.blend_logit + logit - node.steady_logit)
        node.steady_logit = logit


def note_benefits(path: Path, outcome: p_outcome, recency: float) -> None:
    """Add the loss that each subtree has saved, by which pruning goes."""
    w = min(outcome.w, 1.0)
    for i in range(path.length - 1):
        node, step = path.node(i), path.steps + i
        model = node.model
        saved = model.loss.advantage(model.statistics, step.forecast, step.own_forecast, outcome)
        node.benefit += w * recency * saved


def gradient_at(path: Path, i: cython.int, outcome: p_outcome) -> float:
    """The nats that a node's blend would have saved, per unit of its logit."""
    model, step = path.node(i).model, path.steps + i
    lift = step.own_share * (1 - step.own_share) * (step.own_forecast - step[1].forecast)
    return min(max(lift * model.loss.slope(model.statistics, step.forecast, outcome), -1.0), 1.0)


def bounded(logit: float) -> float:
    return min(max(logit, -LARGEST_BLEND_LOGIT), LARGEST_BLEND_LOGIT)
