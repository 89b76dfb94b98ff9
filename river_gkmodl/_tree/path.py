"""A row's way down a tree, with each model's ballot and its share of the prediction."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.libc.math import exp
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._tree.node import Node

if TYPE_CHECKING:  # declared in path.pxd
    Step: Any


@cython.no_gc
@cython.cclass
class Path:
    """Scratch space, so predicting never writes to a tree. `serial` is that of its row, or 0."""

    def __init__(self, blends: cython.bint) -> None:
        self.blends = blends
        self.nodes: list[Any] = []
        self.ballots: list[Any] = []
        self.buffer, self.prediction = doubles(0), doubles(1)
        self.length = self.n_scores = self.serial = 0

    def follow(self, node: Node, row: Row, n_scores: cython.int) -> cython.int:
        """Go down to a leaf, and score the row at each node that has a model."""
        self.descend(node, row, n_scores, False)
        for i in range(self.length):
            if not self.node(i).retired:
                self.node(i).model.score(row, n_scores, self.ballot(i))
        self.serial = row.serial
        return 0

    def recall(
        self, node: Node, row: Row, outcome: p_outcome, time: float, n_scores: cython.int
    ) -> cython.int:
        """Like `follow`, with the steady weights, for a row that was learned at that time."""
        self.descend(node, row, n_scores, True)
        for i in range(self.length):
            if not self.node(i).retired:
                self.node(i).model.recall(row, outcome, time, n_scores, self.ballot(i))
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
                self.ballots.append(Ballot())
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
        if child.model.tally.n_rows == 0:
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
                prediction = self.ballot(i).prediction
                for j in range(self.n_scores):
                    blend[j] += share * prediction[j]
        return blend

    def judge(self, outcome: p_outcome) -> None:
        """Find each node's forecast of an outcome, alone and blended with its subtree."""
        link, forecast = self.node(0).model.link, 0.0
        for i in range(self.length):
            if not self.node(i).retired:  # a retired node is judged as the model above it
                forecast = link.forecast(self.ballot(i).prediction, outcome)
            self.steps[i].own_forecast = forecast
        for i in range(self.length - 1, -1, -1):
            step = self.steps + i
            forecast = step.own_share * step.own_forecast + (1 - step.own_share) * forecast
            step.forecast = forecast

    def release(self) -> cython.int:
        """Let go of the nodes, some of which may have left the tree."""
        self.nodes, self.ballots = [], []
        self.length = self.serial = 0
        return 0
