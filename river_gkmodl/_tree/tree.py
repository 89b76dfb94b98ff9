"""The tree's path for each row: blending, learning, and regrowing what has gone stale."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import cython
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import exp, log
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._tree.growth import Grower
from cython.cimports.river_gkmodl._tree.node import Node

from river_gkmodl._models.budget import ESTIMATOR_BYTES, warn_of_small_budget
from river_gkmodl._support.state import State
from river_gkmodl._tree.node import walk
from river_gkmodl._tree.pruning import retire_parent, shrink
from river_gkmodl._tree.saving import dump_nodes, load_nodes

FIRMEST_TRUST = cython.declare(cython.double, 6.0)  # log-odds, so that a blend can turn round
WINNING_LEAD = cython.declare(cython.double, 20.0)  # nats
RIVAL_TRIAL = cython.declare(cython.double, 1500.0)  # rows


@cython.no_gc
@cython.cclass
class TreeCore(Core):
    def __init__(
        self,
        nominal_attributes: Iterable[Hashable] | None,
        max_depth: cython.int,
        binary: cython.bint,
        blends: cython.bint,
        half_life: Any,
        max_bytes: float,
    ) -> None:
        Core.__init__(self, nominal_attributes)
        self.blends, self.max_bytes = blends, max_bytes
        self.grower = Grower(self.schema, max_depth, binary, half_life, max_bytes)
        self.root = self.grower.new_leaf(0, 0.0)
        self.over_budget = False
        self.output = doubles(0)
        self.recount()

    def descend(self, node: Node, row: Row, path: list[Any]) -> cython.int:
        """Write the nodes down to a leaf at the start of `path`, and return their number."""
        length = 0
        while True:
            if length == len(path):
                path.append(node)
            path[length] = node
            length += 1
            if node.children is None:
                return length
            child = node.child_for(row)
            node.own_share = self.own_share(node, child)
            node = child

    def own_share(self, node: Node, child: Node) -> float:
        if node.retired:
            return 0.0
        if child.model.rows == 0:
            return 1.0
        return 1 / (1 + exp(-node.trust)) if self.blends else 0.0

    def predict_row(self, row: Row) -> p_double:
        n_classes = len(self.schema.classes.labels)
        self.output.reserve(n_classes)
        blend = self.output.data
        for j in range(n_classes):
            blend[j] = 0.0
        length = self.descend(self.root, row, self.path)
        remaining = 1.0
        for i in range(length):
            node = cython.cast(Node, self.path[i])
            share = remaining * node.own_share if i + 1 < length else remaining
            remaining -= share
            if share > 0:
                probabilities = node.model.predict(row, n_classes)
                for j in range(n_classes):
                    blend[j] += share * probabilities[j]
        for j in range(n_classes):
            blend[j] = min(blend[j], 1.0)
        return blend

    def shares_of(self, x: Any) -> list[tuple[Any, float, dict[Any, float]]]:
        """(node, its share of the prediction, its own probabilities) along a row's path."""
        row, classes = self.schema.read(x, False), self.schema.classes
        length = self.descend(self.root, row, self.path)
        result, remaining = [], 1.0
        for i in range(length):
            node = cython.cast(Node, self.path[i])
            share = remaining * node.own_share if i + 1 < length else remaining
            remaining -= share
            own = classes.to_dict(node.model.predict(row, len(classes.labels)))
            result.append((node, share, own))
        return result

    def learn_row(self, row: Row, label: cython.int, w: float) -> cython.int:
        length = self.descend(self.root, row, self.path)
        self.teach(self.path, length, row, label, w)
        self.watch(length, row, label, min(w, 1.0))
        if self.nbytes() + ESTIMATOR_BYTES > self.max_bytes:
            self.keep_budget()
        return 0

    def teach(
        self, path: list[Any], length: cython.int, row: Row, label: cython.int, w: float
    ) -> cython.int:
        """Train a path, and grow its leaf. Each node keeps the likelihoods it gave the label."""
        n_classes = len(self.schema.classes.labels)
        refreshed: cython.bint = False
        for i in range(length):
            node = cython.cast(Node, path[i])
            before = node.model.nbytes
            if node.retired:
                node.own_likelihood = cython.cast(Node, path[i - 1]).own_likelihood
                node.model.tally(label, w, n_classes, self.clock)
            else:
                node.own_likelihood = node.model.predict(row, n_classes)[label] + 1e-9
                refreshed = node.model.learn(row, label, w, n_classes, self.clock)
            self.node_bytes += node.model.nbytes - before
        leaf = cython.cast(Node, path[length - 1])
        before = leaf.nbytes()
        self.grower.remember(leaf, row, label, w)
        self.node_bytes += leaf.nbytes() - before
        self.adjust_blend(path, length, min(w, 1.0))
        return self.grow(path, length) if refreshed else 0

    def adjust_blend(self, path: list[Any], length: cython.int, w: float) -> None:
        """A gradient step on the log loss of each node's blend with its subtree."""
        recency = self.recency()
        leaf = cython.cast(Node, path[length - 1])
        below = leaf.likelihood = leaf.own_likelihood
        for i in range(length - 2, -1, -1):
            node = cython.cast(Node, path[i])
            own, share = node.own_likelihood, node.own_share
            node.likelihood = share * own + (1 - share) * below
            node.benefit += w * recency * log(node.likelihood / own)
            trust = node.trust + w * share * (1 - share) * (own - below) / node.likelihood
            node.trust = min(max(trust, -FIRMEST_TRUST), FIRMEST_TRUST)
            below = node.likelihood

    def recency(self) -> float:
        """Weighing rows by time to the 8th power favours the last ninth of any stream."""
        square = self.clock * self.clock
        return square * square * square * square

    def grow(self, path: list[Any], length: cython.int) -> cython.int:
        leaf = cython.cast(Node, path[length - 1])
        before = leaf.nbytes()
        leaf.benefit = self.recency() * self.grower.try_split(leaf, self.root, self.clock)
        if leaf.children is not None:
            self.node_bytes += sum([node.nbytes() for node in walk(leaf)]) - before
            self.node_bytes -= retire_parent(path[:length])
        return 0

    def watch(self, length: cython.int, row: Row, label: cython.int, w: float) -> cython.int:
        """The highest node whose loss has risen gets a rival."""
        for i in range(length):
            node = cython.cast(Node, self.path[i])
            if node.rival is not None:
                return self.race(i, row, label, w)
            if node.is_alarmed(1 - node.likelihood, w):
                node.rival = self.grower.new_leaf(node.depth, self.clock)
                node.rival_lead = node.rival_rows = 0.0
                self.node_bytes += node.rival.nbytes()
                return 0
        return 0

    def race(self, position: cython.int, row: Row, label: cython.int, w: float) -> cython.int:
        node = cython.cast(Node, self.path[position])
        rival = node.rival
        self.teach(self.rival_path, self.descend(rival, row, self.rival_path), row, label, w)
        # The rival is forgiven its first mistakes, but must then lead by more than luck.
        node.rival_lead = max(node.rival_lead + w * log(rival.likelihood / node.likelihood), 0.0)
        node.rival_rows += w
        if node.rival_lead > WINNING_LEAD:
            if position == 0:
                self.root = rival
            else:
                siblings = cython.cast(Node, self.path[position - 1]).children
                siblings[siblings.index(node)] = rival
            self.recount()
        elif node.rival_rows > RIVAL_TRIAL and node.rival_lead == 0:
            node.rival = None
            self.recount()
        return 0

    def recount(self) -> cython.int:
        """Measure the tree anew after it lost nodes, and let go of them."""
        self.path: list[Any] = []
        self.rival_path: list[Any] = []
        self.node_bytes = sum([node.nbytes() for node in walk(self.root, True)])
        return 0

    def nbytes(self) -> Py_ssize_t:
        return self.schema.nbytes() + 2000 + 40 * len(self.schema.names) + self.node_bytes

    def keep_budget(self) -> cython.int:
        if self.over_budget and self.root.children is None and self.root.model.pending_rows > 0:
            return 0
        shrink(self.root, self.max_bytes - ESTIMATOR_BYTES - (self.nbytes() - self.node_bytes))
        self.recount()
        was_over = self.over_budget
        self.over_budget = self.nbytes() + ESTIMATOR_BYTES > self.max_bytes
        if self.over_budget and not was_over:
            warn_of_small_budget(self.nbytes() + ESTIMATOR_BYTES, len(self.schema.names))
        return 0

    def dump(self) -> State:
        return {**Core.dump(self), "nodes": dump_nodes(self.root), "over_budget": self.over_budget}

    def load(self, state: State) -> None:
        Core.load(self, state)
        self.root = load_nodes(state["nodes"], self.grower, self.schema)
        self.over_budget = state["over_budget"]
        self.recount()
