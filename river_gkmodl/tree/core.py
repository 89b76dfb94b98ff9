"""The core of both trees: it takes each row down its path, and keeps the nodes within the cap."""

from __future__ import annotations

import math
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.river_gkmodl._data.row import DIRECTION, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._model.scoring.votes import Draw
from cython.cimports.river_gkmodl._model.window.order import LabelOrder
from cython.cimports.river_gkmodl._model.window.window import RowList, Window
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import prefetch
from cython.cimports.river_gkmodl.tree.credit import credit_path
from cython.cimports.river_gkmodl.tree.growth import Grower, candidates_in
from cython.cimports.river_gkmodl.tree.node import Node, bytes_below, lineage
from cython.cimports.river_gkmodl.tree.path import Path

from river_gkmodl._io.state import AMOUNT, FLAG, fields
from river_gkmodl._model.memory.cap import usefulness_in
from river_gkmodl._util.tuning import tuned
from river_gkmodl.tree.node import dump_nodes, load_nodes, walk
from river_gkmodl.tree.pruning import plan_roots, shrink

WINDOW_ROWS = tuned("WINDOW_ROWS", 2**18)  # more lets children start from more, and takes memory
WINDOW_HALF_LIVES = 4  # beyond which a row counts for little
# The window's shares of the cap: the most that it takes, and what it keeps when nodes need room.
LARGEST_WINDOW = 0.45
SMALLEST_WINDOW = cython.declare(cython.double, 0.2)
# An alternate of this many rows starts afresh if its own loss rises, as it would hide that change.
STALE_ALTERNATE = cython.declare(cython.double, 2000)
# A tree that its cap has cut down to fewer nodes always races an alternate, which takes time.
CRAMPED_NODES = 16
IMPORTANCE_ROWS = 1000

SAVED = fields("tree", is_cramped=FLAG, n_switches=AMOUNT)


@cython.no_gc
@cython.cclass
class TreeCore(Core):
    """It knows its target only through the loss. `model` is the root's.

    The row that is being learned `is_unseen` unless it is known to repeat the last one.
    """

    def __init__(
        self, schema: Schema, target: Target, grower: Grower, blends: cython.bint, max_bytes: float
    ) -> None:
        Core.__init__(self, schema, target, max_bytes)
        self.grower, self.loss = grower, grower.root_settings.loss
        self.path, self.alternate_path = Path(blends), Path(blends)
        self.scratch, self.n_switches, self.is_unseen = doubles(0), 0.0, True
        self.start()

    def start(self) -> None:
        settings = self.grower.root_settings
        n_rows = min(WINDOW_ROWS, WINDOW_HALF_LIVES * (settings.half_life or math.inf) + 16)
        root = self.grower.new_leaf(0, self.clock)
        window = Window(int(n_rows), LARGEST_WINDOW * self.max_bytes)
        self.order = LabelOrder(settings.stationary, self.loss.holds_sums)
        self.window, self.over_budget, self.is_cramped = window, False, False
        self.plant(root)

    def plant(self, root: Node) -> cython.int:
        self.root, self.model = root, root.model
        return self.recount()

    def share(self, other: TreeCore) -> None:
        Core.share(self, other)
        self.grower, self.loss = other.grower, other.loss
        self.root, self.model = other.root, other.model

    def stale_nodes(self) -> list[Any]:
        """The nodes below the root that have rows which their terms do not count yet."""
        nodes = []
        node: Node
        for node in walk(self.root)[1:]:
            if node.model is not None and node.gains_by_refit(self.window.first):
                nodes.append(node)
        return nodes

    def refit(self, node: Node) -> None:
        self.grower.refit(node, self.model, self.window, False)

    def make_steady(self) -> None:
        """A clock's newest values stand for the last days, so it stops in the window's middle."""
        self.model.refresh()
        self.model.solve()
        clocks: dict[int, float] = {}
        if not self.order.stationary:
            clocks = self.window.clocks(self.model.features, self.schema.spare_row)
        node: Node
        for node in walk(self.root):
            if node.model is not None:
                node.settle(False)
                node.model.terms.mute(clocks)
            if node.children is not None and node.feature in clocks:
                node.pin(clocks[node.feature])
        self.grower.directions.basis.pin(clocks)

    def follow(self, row: Row) -> cython.int:
        """Fill `path`, unless it still holds this row, as when the row was just predicted."""
        n_scores = self.target.n_scores
        is_stale: cython.bint = (
            row.serial == 0 or row.serial != self.path.serial or n_scores != self.path.n_scores
        )
        if is_stale or not row.has_point:
            self.grower.directions.project(row)
        if is_stale:
            self.path.follow(self.root, row, n_scores)
        return 0

    def score_row(self, row: Row) -> p_const_double:
        self.follow(row)
        return self.path.blend()

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.follow(row)
        credit_path(credits, self.path, row, self.grower.directions, self.scratch)
        return self.target.weigh_scores(
            credits.baseline, self.model.statistics.counts, self.model.statistics.n_counts
        )

    def influences(self) -> Any:
        """The mean size of each feature's contributions to the latest rows, by class shares."""
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        statistics, row, window = self.model.statistics, self.schema.spare_row, self.window
        credits, result = Contributions(n_features, n_scores), doubles(n_features)
        outcome = cython.declare(Outcome)
        rows: RowList
        for label, rows in enumerate(window.classes[: statistics.n_counts]):
            weight = statistics.counts[cython.cast(cython.int, label)]
            rows = rows.latest(
                window.first, 1 + int(IMPORTANCE_ROWS * weight / max(statistics.total(), 1e-300))
            )
            for k in range(rows.size):
                window.read_from(rows, k, row, cython.address(outcome))
                credits.clear()
                self.explain_row(row, credits)
                for cell in range(n_features * n_scores):
                    result.data[cell // n_scores] += weight / rows.size * fabs(credits.lines[cell])
        return result.to_array(n_features)

    def usefulness(self) -> Any:
        result = usefulness_in(self.model.features, len(self.schema.names))
        result[self.grower.directions.feature_list()] = np.inf
        node: Node
        for node in walk(self.root, True):
            if node.children is not None:
                result[node.feature] = np.inf
        return result

    def renumber(self, numbers: list[int]) -> None:
        """Only the rows that one fit can read stay, as each must be written anew."""
        n_rows = self.window.rows_within(self.grower.most_values)
        window = self.window.renumbered(numbers, n_rows, self.schema.spare_row, self.schema.row)
        for node in walk(self.root, True):
            node.renumber(numbers)
        self.grower.directions.renumber(numbers)
        self.window = window
        self.recount()

    def shares_of(self, x: Any) -> tuple[list[Any], Any]:
        """(node, its share, its own prediction or None) along a row's path, and their blend."""
        row, path, steps = self.schema.read(x, False), self.path, []
        self.follow(row)
        for node in lineage(self.root, row):
            steps.append((node, 0.0, None))
        for i in range(path.length):
            own = self.target.describe(self.finish(path.scored(i).prediction))
            steps[path.node(i).depth] = path.node(i), path.steps[i].share, own
        return steps, self.target.describe(self.finish(path.blend()))

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.follow(row)
        if self.model.finds_sorting(self.order, self.path.scored(0), outcome):
            self.reset_fast_weights()
            self.follow(row)
        root, directions, n_refreshes = self.model, self.grower.directions, self.model.n_refreshes
        self.widen(self.path)
        directions.basis.note_holes(row)
        self.window.add(row, outcome, self.clock, self.room_for_window())
        self.train(self.path, row, outcome, True)
        refreshed = not self.order.stationary and self.watch(row, outcome)
        refreshed |= self.refresh(self.path, row, outcome.label, root.n_refreshes != n_refreshes)
        row.retract()
        is_root_fresh = self.model is not root or root.n_refreshes != n_refreshes
        if is_root_fresh and directions.review(self.root, self.window, self.clock):
            self.recount()
        self.order.earn_replays(
            self.model.statistics.n_rows,
            outcome.w,
            self.order.follows_newest(),
        )
        while self.order.owes_replay():
            self.replay(self.root, 0.0)
        self.path.release()
        return self.keep_cap(refreshed)

    def widen(self, path: Path) -> cython.int:
        for i in range(path.length):
            prefetch(path.node(i).rows.buffer.data + path.node(i).rows.size)  # for `train`
            if path.node(i).model.statistics.n_counts < self.target.n_counts:
                path.node(i).model.widen(self.target.n_counts)
                self.node_bytes += path.node(i).remeasure()
        return 0

    def train(self, path: Path, row: Row, outcome: p_outcome, leaks: cython.bint) -> cython.int:
        """Learn the window's newest row along its path.

        An alternate seldom replays rows, so its quick offsets do not leak away.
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
                node.model.count(row, outcome, self.clock)
            else:
                node.model.note(outcome, row.size, self.clock)
            if has_grown or node.depth == 0:
                self.node_bytes += node.remeasure()
        return 0

    def recency(self) -> float:
        """Weighing rows by time to the 8th power favours the last ninth of any stream."""
        square = self.clock * self.clock
        return square * square * square * square

    def refresh(
        self, path: Path, row: Row, label: cython.int, is_root_fresh: cython.bint
    ) -> cython.bint:
        """Refit the nodes that are due, and grow the leaf. True if that was refreshed."""
        candidates: Any = None
        for i in range(path.length):
            node, candidates = path.node(i), None
            if node.depth == 0:
                candidates = (
                    candidates_in(node.model) if is_root_fresh and path.length == 1 else None
                )
            elif self.grower.is_due(node, label):
                above = path.node(i - 1).model if i > 0 else self.model
                candidates = self.grower.refit(node, above, self.window, True)
                self.node_bytes += node.remeasure()
        if candidates is not None:
            self.grow(lineage(path.node(0), row), candidates)
        return candidates is not None

    def grow(self, nodes: list[Any], candidates: list[Any]) -> cython.int:
        leaf: Node = nodes[len(nodes) - 1]
        # Where a large lone root fills the cap, its children would pass it and go again at once.
        is_large = self.root.children is None and leaf.n_bytes > self.grower.most_child_bytes
        if is_large and self.room_for_nodes() - self.node_bytes < self.grower.most_child_bytes:
            return 0
        gain = self.grower.try_split(nodes, candidates, self.model, self.window, self.clock)
        if leaf.children is not None:
            leaf.add_benefit(self.recency() * gain)
            for node in walk(leaf):
                self.node_bytes += node.remeasure()
            self.node_bytes += self.grower.retire_parent(nodes)
        return 0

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
            self.grower.directions.project(row)
            if top.depth == 0 or top is self.alternate_at(top.depth, row):
                self.alternate_path.replay(
                    top, row, cython.address(draw), top.model.optimiser.n_scores
                )
                if self.alternate_path.length > 0:
                    self.after_replay(self.alternate_path, row, cython.address(draw.outcome))
        return 0

    def after_replay(self, path: Path, row: Row, outcome: p_outcome) -> cython.int:
        return 0

    def alternate_at(self, depth: cython.int, row: Row) -> Node:
        nodes = lineage(self.root, row)
        return nodes[depth].alternate if depth < len(nodes) else None

    def watch(self, row: Row, outcome: p_outcome) -> cython.bint:
        """The highest node whose loss has risen gets an alternate. True if that was refreshed."""
        for i in range(self.path.length):
            node = self.path.node(i)
            is_alarmed = self.is_alarmed(self.path, i, outcome)
            if node.alternate is None:
                # A cramped tree may be guessing already, and then no change raises its loss.
                if is_alarmed or (i == 0 and self.is_cramped):
                    self.set_alternate(node, True)
                    return self.race(i, row, outcome)
            elif node.alternate_wins():
                return self.switch(node, row)
            elif node.alternate_fails():
                self.set_alternate(node, is_alarmed)
                return is_alarmed and self.race(i, row, outcome)
            else:
                return self.race(i, row, outcome)
        return False

    def is_alarmed(self, path: Path, i: cython.int, outcome: p_outcome) -> cython.bint:
        """Note the loss of a node on a judged path. True if it had risen by the last round."""
        node = path.node(i)
        has_risen = node.close_round(self.order.n_rounds)
        loss = self.loss.bounded_loss(node.model.statistics, path.steps[i].forecast, outcome)
        node.note_loss(loss, min(outcome.w, 1.0))
        return has_risen

    def set_alternate(self, node: Node, has_rival: cython.bint) -> cython.int:
        """Drop a node's alternate, and give it a new one if it is to have a rival."""
        rival = (
            self.grower.new_leaf(node.depth, self.clock, self.target.n_counts)
            if has_rival
            else None
        )
        self.node_bytes -= 0 if node.alternate is None else bytes_below(node.alternate)
        self.node_bytes += 0 if rival is None else rival.remeasure()
        node.set_alternate(rival, self.window.end() - 1)
        return 0

    def race(self, position: cython.int, row: Row, outcome: p_outcome) -> cython.bint:
        node, path = self.path.node(position), self.alternate_path
        n_refreshes = node.alternate.model.n_refreshes
        path.follow(node.alternate, row, self.target.n_scores)
        self.widen(path)
        self.train(path, row, outcome, False)
        if self.is_alarmed(path, 0, outcome) and node.alternate_rows > STALE_ALTERNATE:
            path.release()
            self.set_alternate(node, True)
            return self.race(position, row, outcome)
        theirs = path.steps[0].forecast
        mine = self.path.steps[position].forecast
        w = min(outcome.w, 1.0)
        node.note_lead(self.loss.lead(node.model.statistics, theirs, mine, outcome), w)
        refreshed = self.refresh(
            path, row, outcome.label, node.alternate.model.n_refreshes != n_refreshes
        )
        if not self.order.follows_newest():
            self.replay(node.alternate, node.alternate_from)
        return refreshed

    def switch(self, node: Node, row: Row) -> cython.bint:
        """Put a node's alternate in its place."""
        alternate, nodes = node.alternate, lineage(self.root, row)
        newcomer: Node
        for newcomer in walk(alternate):
            newcomer.settle(True)
        self.path.release()
        if node.depth == 0:
            self.window.drop_before(node.alternate_from)
            if not has_directions(alternate, self.schema):
                self.grower.directions.drop_directions()
            self.plant(alternate)
        else:
            self.node_bytes -= bytes_below(node) - bytes_below(alternate)
            cython.cast(Node, nodes[node.depth - 1]).replace_child(node, alternate)
        self.n_switches += 1
        return False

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

    def nbytes(self) -> Py_ssize_t:
        own = cython.sizeof(TreeCore) + cython.sizeof(Grower) + self.order.nbytes()
        own += self.grower.directions.nbytes() + self.window.nbytes()
        return Core.nbytes(self) + own + self.node_bytes

    def room_for_window(self) -> float:
        """What the nodes leave, with a margin for their growth, or else its smallest share."""
        if self.max_bytes == INFINITY:
            return INFINITY
        spare = 0.95 * self.usable() - self.nbytes() + self.window.nbytes()
        return max(spare, SMALLEST_WINDOW * self.max_bytes)

    def room_for_nodes(self) -> float:
        others = self.nbytes() - self.node_bytes - self.window.nbytes()
        return self.usable() - others - min(self.window.nbytes(), SMALLEST_WINDOW * self.max_bytes)

    def cannot_shrink(self) -> cython.bint:
        return self.root.children is None

    def is_wide(self, usable: float) -> cython.bint:
        return 4 * (self.schema.nbytes() + self.model.features.nbytes()) > usable

    def shrink_to_budget(self, is_full: cython.bint) -> cython.int:
        self.path.release()
        self.window.shrink(self.room_for_window())
        if self.nbytes() > self.usable():
            n_nodes = len(walk(self.root))
            shrink(self.root, self.room_for_nodes(), self.grower, self.window)
            self.is_cramped |= len(walk(self.root)) < min(n_nodes, CRAMPED_NODES)
            self.node_bytes = bytes_below(self.root)
        elif self.root.children is None and 2 * self.node_bytes > self.room_for_nodes():
            plan_roots(self.root, self.room_for_nodes())
            self.node_bytes = bytes_below(self.root)
        return 0

    def dump(self, archive: Archive) -> None:
        Core.dump(self, archive)
        self.loss.dump(archive)
        self.grower.directions.dump(archive)
        self.order.dump(archive)
        self.window.dump(archive)
        dump_nodes(archive, self.root)
        archive.put_fields(self, SAVED)

    def load(self, archive: Archive) -> None:
        Core.load(self, archive)
        self.loss.load(archive)
        self.grower.directions.load(archive)
        self.order.load(archive)
        self.window.load(archive, len(self.schema.names), self.target.n_counts)
        archive.take_fields(self, SAVED)
        self.plant(load_nodes(archive, self.grower, self.schema, self.target, self.window.end()))


def has_directions(root: Node, schema: Schema) -> bool:
    node: Node
    for node in walk(root):
        if node.children is not None and schema.kind_of(node.feature) == DIRECTION:
            return True
    return False
