"""The tree itself: it takes each row down its path, trains the nodes there and grows the leaf."""

from __future__ import annotations

import functools
import math
from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._model.scoring.votes import Draw
from cython.cimports.river_gkmodl._model.window.order import LabelOrder
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.loops import prefetch
from cython.cimports.river_gkmodl.tree.growth import Grower, candidates_in
from cython.cimports.river_gkmodl.tree.node import Node, lineage
from cython.cimports.river_gkmodl.tree.path import Path
from cython.cimports.river_gkmodl.tree.residuals import ResidualQuantiles

from river_gkmodl._io.state import AMOUNT, FLAG
from river_gkmodl._model.window.window import SAMPLE_ROWS
from river_gkmodl.tree.node import walk
from river_gkmodl.tree.sorted_file import FEWEST_STEPS, is_in_time_order

WINDOW_ROWS = 2**18  # more lets children start from more, and takes memory
WINDOW_HALF_LIVES = 4  # beyond which a row counts for little
# Of the most that the window takes, the share that it keeps when nodes need room.
SMALLEST_WINDOW = cython.declare(cython.double, 4.0 / 9)

MOST_JUDGED = 64  # features in which a run of targets is searched for signs of time
SPARE_SHARE = cython.declare(cython.double, 0.06)  # of the cap, that one row may add unasked


@cython.no_gc
@cython.cclass
class Tree:
    """It knows its target only through the loss. A regressor also has `residuals`.

    Its core sets `now`, the rows learned so far, and `budget`, the bytes that it may take. The
    row that is being learned `is_unseen` unless it is known to repeat the last one.

    A root that has replaced another is on probation until the row `proven_at`, or else that is 0.
    It has learned the kept rows from the one numbered `root_from`.
    """

    def __init__(
        self,
        schema: Schema,
        target: Target,
        grower: Grower,
        blends: cython.bint,
        max_bytes: float,
        window_share: float,
        now: float,
    ) -> None:
        settings = grower.root_settings
        self.schema, self.target, self.grower, self.loss = schema, target, grower, settings.loss
        self.max_bytes = self.budget = max_bytes
        self.path, self.alternate_path = Path(blends), Path(blends)
        self.now, self.n_switches, self.is_unseen, self.is_cramped = now, 0.0, True, False
        self.proven_at = self.root_from = 0.0
        n_rows = min(WINDOW_ROWS, WINDOW_HALF_LIVES * (settings.half_life or math.inf) + 16)
        self.window = Window(int(n_rows), window_share * max_bytes)
        self.order = LabelOrder(settings.stationary, self.loss.is_regression)
        self.residuals: Any = None
        if self.loss.is_regression:
            self.residuals = ResidualQuantiles(schema, settings.half_life, max_bytes)
        self.plant(grower.new_leaf(0, now))

    def plant(self, root: Node) -> cython.int:
        self.root = root
        return self.recount()

    def share(self, other: Tree) -> None:
        """Score with another tree's nodes, in scratch space of its own."""
        self.grower, self.loss, self.root = other.grower, other.loss, other.root
        self.residuals = other.residuals and other.residuals.twin()

    def follow(self, row: Row) -> cython.int:
        """Fill `path`, unless it still holds this row, as when the row was just predicted."""
        n_scores = self.target.n_scores
        is_stale: cython.bint = n_scores != self.path.n_scores
        is_stale |= row.serial == 0 or row.serial != self.path.serial
        if is_stale or not row.has_point:
            self.grower.joints.project(row)
        if is_stale:
            self.path.follow(self.root, row, n_scores)
        return 0

    def widen(self, path: Path) -> cython.int:
        for i in range(path.length):
            prefetch(path.node(i).rows.buffer.data + path.node(i).rows.size)  # for `train`
            if path.node(i).model.statistics.n_counts < self.target.n_counts:
                path.node(i).model.widen(self.target.n_counts)
                self.node_bytes += path.node(i).remeasure()
        return 0

    def train(self, path: Path, row: Row, outcome: p_outcome, leaks: cython.bint) -> cython.int:
        """Learn the window's newest row along its path.

        An alternate seldom replays rows, so its fast offsets do not leak away.
        """
        path.judge(outcome)
        if self.is_unseen and self.order.follows_newest():
            path.note_errors(outcome)
        path.note_benefits(outcome, self.recency())
        if self.order.follows_newest():
            path.train_fast(outcome, leaks)
        for i in range(path.length):
            node = path.node(i)
            has_grown = node.keep(self.window.end() - 1, self.window.first)
            if node.depth == 0:
                node.model.count(row, outcome, self.now)
            else:
                node.model.note(outcome, row.size, self.now)
            if has_grown or node.depth == 0:
                self.node_bytes += node.remeasure()
        return 0

    def recency(self) -> float:
        """Weighing rows by time to the 8th power favours the last ninth of any stream."""
        square = self.now * self.now
        return square * square * square * square

    def refresh(
        self, path: Path, row: Row, label: cython.int, is_root_fresh: cython.bint
    ) -> cython.bint:
        """Refit the nodes that are due, and grow the leaf. True if that was refreshed."""
        candidates: Any = None
        for i in range(path.length):
            node, candidates = path.node(i), None
            if node.depth == 0 and is_root_fresh and path.length == 1:
                candidates = candidates_in(node.model)
            elif node.depth > 0 and self.grower.is_due(node, label):
                above = path.node(i - 1).model if i > 0 else self.root.model
                candidates = self.grower.refit(node, above, self.window, self.can_summarise())
                self.node_bytes += node.remeasure()
        if candidates is not None:
            self.grow(lineage(path.node(0), row), candidates)
        return candidates is not None

    def can_summarise(self) -> cython.bint:
        """A node's summaries come at one row, so large ones need their room beforehand."""
        n_bytes: float = self.root.model.nbytes()
        return (
            n_bytes < SPARE_SHARE * self.max_bytes
            or n_bytes < self.room_for_nodes() - self.node_bytes
        )

    def grow(self, nodes: list[Any], candidates: list[Any]) -> cython.int:
        leaf: Node = nodes[len(nodes) - 1]
        # Where a large lone root fills the cap, its children would pass it and go again at once.
        is_large = self.root.children is None and leaf.n_bytes > self.grower.most_child_bytes
        if is_large and self.room_for_nodes() - self.node_bytes < self.grower.most_child_bytes:
            return 0
        gain = self.grower.try_split(nodes, candidates, self.root.model, self.window, self.now)
        if leaf.children is not None:
            leaf.benefit += self.recency() * gain
            for node in walk(leaf):
                self.node_bytes += node.remeasure()
            self.node_bytes += self.grower.retire_parent(nodes)
        return 0

    def judge_run(self) -> None:
        """A long run of targets is a sorted file if the features tell of them, and not of time."""
        order, features = self.order, self.root.model.features
        is_sorted = order.run_cost >= FEWEST_STEPS or order.run_length > 0.9 * self.window.end()
        price, gain = math.log(100 * max(features.n_states, 1)), 0.0
        for state in features.states_from(0):
            gain = max(gain, state.gain)
        is_sorted = is_sorted and gain > price
        for span in (min(order.run_length, SAMPLE_ROWS), order.run_length) if is_sorted else ():
            block = self.window.columns(
                self.window.sample(SAMPLE_ROWS, span), self.schema.spare_row
            )
            targets, columns = block.numbers(self.schema.kinds, MOST_JUDGED)
            is_sorted = is_sorted and not is_in_time_order(
                targets, columns, span == order.run_length
            )
        if is_sorted and not order.is_one_file:
            self.reset_fast_weights()
        order.is_one_file = order.sees_sorting = is_sorted

    def reset_fast_weights(self) -> cython.int:
        """Drop all that followed the last rows."""
        node: Node
        for node in walk(self.root):
            node.settle(False)
            node.set_alternate(None, 0.0)
        return self.recount()

    def replay(self, top: Node, since: float) -> cython.int:
        """Train the root or an alternate on a kept row, from the one numbered `since` on."""
        draw = cython.declare(Draw)
        row = self.schema.spare_row
        if self.window.draw(top.model.statistics, since, row, cython.address(draw)):
            self.grower.joints.project(row)
            if top.depth == 0 or top is self.alternate_at(top.depth, row):
                self.alternate_path.replay(
                    top, row, cython.address(draw), top.model.optimiser.n_scores
                )
                if self.alternate_path.length > 0:
                    self.note_replayed_error(row, cython.address(draw.outcome))
        return 0

    def alternate_at(self, depth: cython.int, row: Row) -> Node:
        nodes = lineage(self.root, row)
        return nodes[depth].alternate if depth < len(nodes) else None

    def recount(self) -> cython.int:
        """Measure every node anew."""
        self.path.release()
        n_bytes: Py_ssize_t = 0
        node: Node
        for node in walk(self.root, True):
            node.remeasure()
            n_bytes += node.n_bytes
        self.node_bytes = n_bytes
        return 0

    def renumber(self, numbers: list[int]) -> None:
        """Only the rows that one fit can read stay, as each must be written anew."""
        n_rows = self.window.rows_within(self.grower.most_values)
        window = self.window.renumbered(numbers, n_rows, self.schema.spare_row, self.schema.row)
        for node in walk(self.root, True):
            node.renumber(numbers)
        self.grower.joints.renumber(numbers)
        if self.residuals is not None:
            self.residuals.model.renumber(numbers)
        self.window = window
        self.recount()

    def note_replayed_error(self, row: Row, outcome: p_outcome) -> cython.int:
        """Where the newest row says nothing, errors come from replayed ones, which are left out."""
        path = self.alternate_path
        if self.residuals is None or self.order.follows_newest():
            return 0
        path.note_errors(outcome)
        if path.node(0) is self.root:
            self.residuals.learn_replayed(path, row, outcome, self.now, self.target)
        return 0

    def nbytes(self) -> Py_ssize_t:
        own = cython.sizeof(Tree) + cython.sizeof(Grower) + self.order.nbytes()
        own += self.grower.joints.nbytes() + self.window.nbytes() + self.node_bytes
        return own if self.residuals is None else own + self.residuals.nbytes()

    def room_for_window(self) -> float:
        """What the nodes leave, with a margin for their growth, or else its smallest share."""
        if self.max_bytes == INFINITY:
            return INFINITY
        spare = 0.95 * self.budget - self.nbytes() + self.window.nbytes()
        return max(spare, SMALLEST_WINDOW * self.window.most_bytes)

    def room_for_nodes(self) -> float:
        others = self.nbytes() - self.node_bytes - self.window.nbytes()
        least = SMALLEST_WINDOW * self.window.most_bytes
        return self.budget - others - min(self.window.nbytes(), least)

    def transfer(self, archive: Archive) -> None:
        grower, n_features = self.grower, len(self.schema.names)
        archive.attributes(self, "tree", is_cramped=FLAG, n_switches=AMOUNT)
        archive.attributes(self, "tree", proven_at=AMOUNT, root_from=AMOUNT)
        self.loss.transfer(archive)
        grower.joints.transfer(archive)
        self.order.transfer(archive)
        window = Window(1, 0.0) if archive.is_lean else self.window
        window.transfer(archive, n_features, self.target.n_counts)
        new_leaf = cython.cast(object, grower).new_leaf
        new_joint = functools.partial(grower.joints.new_joint, 0, 0)
        nodes = [self.root]
        if archive.flag("tree.has_former", self.root.former is not None and not archive.is_lean):
            self.root.former = self.root.former or new_leaf(0)
            nodes.append(self.root.former)
        node: Node
        for node in nodes:  # level by level, so that no depth can overflow a stack
            node.transfer(archive, self.schema, self.target, window.end(), new_leaf, new_joint)
            nodes += node.children or ()
            if node.alternate is not None and not archive.is_lean:
                nodes.append(node.alternate)
        if self.residuals is not None:
            self.residuals.transfer(archive, self.schema, self.target)
        if archive.is_reading:
            for node in nodes:
                if node.model is None:  # it has no loss to compare with an alternate's
                    node.set_alternate(None, 0.0)
            self.recount()
