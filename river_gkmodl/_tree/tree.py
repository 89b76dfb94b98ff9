"""The core of both trees: it takes each row down its path, and keeps the nodes within the cap."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.river_gkmodl._models.cap import nears_feature_limit, usable_bytes
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.forgetting import has_many_rare
from cython.cimports.river_gkmodl._models.guard import Guard, OrderGuard
from cython.cimports.river_gkmodl._models.ledger import Ledger
from cython.cimports.river_gkmodl._models.reservoir import Stratum
from cython.cimports.river_gkmodl._models.speeds import Speeds
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import Outcome, p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import doubles, ints_from
from cython.cimports.river_gkmodl._targets.target import Classes, Target
from cython.cimports.river_gkmodl._tree.blending import (
    note_benefits,
    train_quick_blends,
    train_steady_blends,
)
from cython.cimports.river_gkmodl._tree.credit import credit_path
from cython.cimports.river_gkmodl._tree.drift import DriftDetector
from cython.cimports.river_gkmodl._tree.growth import Grower
from cython.cimports.river_gkmodl._tree.node import Node
from cython.cimports.river_gkmodl._tree.path import Path

from river_gkmodl._models.budget import warn_of_small_budget
from river_gkmodl._models.forgetting import usefulness_in
from river_gkmodl._tree.node import walk
from river_gkmodl._tree.pruning import plan_roots, retire_parent, shrink
from river_gkmodl._tree.saving import dump_nodes, load_nodes

# A tree that its cap has cut down to fewer nodes always races an alternate, which takes time.
CRAMPED_NODES = 16


@cython.no_gc
@cython.cclass
class TreeCore(Core):
    """It knows its target only through the link of the grower's settings."""

    def __init__(
        self, schema: Schema, target: Target, grower: Grower, blends: cython.bint, max_bytes: float
    ) -> None:
        Core.__init__(self, schema, target)
        self.grower, self.max_bytes = grower, max_bytes
        self.link = grower.root_settings.link
        self.path, self.alternate_path = Path(blends), Path(blends)
        self.terms = doubles(0)
        self.start()

    def start(self) -> None:
        grower, max_bytes = self.grower, self.max_bytes
        self.root = grower.new_leaf(0, self.clock)
        self.speeds = Speeds(
            grower.root_settings, OrderGuard() if self.link.is_numeric else Guard(), max_bytes
        )
        self.over_budget = self.is_cramped = False
        self.detector = DriftDetector(self.link.is_numeric)
        self.recount()

    @property
    def model(self) -> Any:
        return self.root.model

    def follow(self, row: Row) -> cython.int:
        """Fill `path`, unless it still holds this row, as when the row was just predicted."""
        is_stale = row.serial != self.path.serial or self.target.n_scores != self.path.n_scores
        if is_stale or not row.has_point:
            self.grower.directions.project(row)
        if is_stale:
            self.path.follow(self.root, row, self.target.n_scores)
        return 0

    def predict_row(self, row: Row) -> p_const_double:
        self.follow(row)
        tally = self.root.model.tally
        return self.target.finish(self.path.blend(), tally.counts, tally.n_counts)

    def explain_row(self, row: Row, ledger: Ledger) -> cython.int:
        self.follow(row)
        credit_path(ledger, self.path, row, self.grower.directions, self.terms)
        if not self.link.is_numeric:
            tally = self.root.model.tally
            cython.cast(Classes, self.target).tilt_scores(
                ledger.baseline, tally.counts, tally.n_counts
            )
        return 0

    def influences(self) -> Any:
        """The mean size of each feature's contributions to the kept rows, by class shares."""
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        tally, row = self.root.model.tally, self.schema.spare_row
        ledger, result = Ledger(n_features, n_scores), doubles(n_features)
        outcome = cython.declare(Outcome)
        stratum: Stratum
        for stratum in self.speeds.reservoir.strata:
            for i in range(stratum.rows.size()):
                stratum.rows.read(i, row, cython.address(outcome))
                weight = (
                    tally.counts[outcome.label] / stratum.rows.size()
                    if outcome.label < tally.n_counts
                    else 0.0
                )
                self.path.serial = -1
                ledger.clear()
                self.explain_row(row, ledger)
                for cell in range(n_features * n_scores):
                    result.data[cell // n_scores] += weight * fabs(ledger.lines[cell])
        self.path.serial = 0
        return result.to_array(n_features)

    def usefulness(self) -> Any:
        result = usefulness_in(self.root.model.bank, len(self.schema.names))
        result[self.grower.directions.feature_list()] = np.inf
        result[[node.feature for node in walk(self.root, True) if node.children]] = np.inf
        return result

    def renumber(self, numbers: list[int]) -> None:
        places, row = ints_from(numbers), self.schema.spare_row
        node: Node
        for node in walk(self.root, True):
            node.model.bank.renumber(numbers)
            if node.children is None:
                node.backlog.rows.renumber(places, row)
            else:
                node.feature = places.data[node.feature]
        self.grower.directions.renumber(numbers)
        self.speeds.reservoir.renumber(numbers, row)
        self.recount()

    def shares_of(self, x: Any) -> tuple[list[Any], Any]:
        """(node, its share, its own prediction or None) along a row's path, and their blend."""
        self.follow(self.schema.read(x, False))
        path, steps = self.path, []
        for i in range(path.length):
            own = None if path.node(i).retired else self.answer(path.ballot(i).prediction)
            steps.append((path.node(i), path.steps[i].share, own))
        return steps, self.answer(path.blend())

    def answer(self, prediction: p_const_double) -> Any:
        tally = self.root.model.tally
        return self.target.describe(self.target.finish(prediction, tally.counts, tally.n_counts))

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.follow(row)
        if self.speeds.stands_down(self.root.model, self.path.ballot(0), outcome):
            self.stand_down()
            self.follow(row)
        root, directions = self.root, self.grower.directions
        n_refreshes = root.model.bank.n_refreshes
        refreshed = self.teach(self.path, row, outcome, True)
        if self.speeds.is_quick():
            refreshed |= self.watch(row, outcome)
        directions.basis.has_holes |= directions.basis.lacks_any(row)
        row.retract()
        self.speeds.keep(row, outcome, self.root.model.tally, self.clock)
        is_root_fresh = self.root is not root or root.model.bank.n_refreshes != n_refreshes
        if is_root_fresh and directions.review(self.root, self.speeds.reservoir, self.clock):
            self.recount()
        while self.speeds.owes_replay():
            self.replay()
        if self.max_bytes < INFINITY:
            self.watch_budget(refreshed)
        return 0

    def stand_down(self) -> cython.int:
        """Drop all that follows recent rows."""
        for node in walk(self.root):
            node.settle(False)
            node.alternate, node.excess_loss = None, 0.0
        return self.recount()

    def replay(self) -> cython.int:
        """Train the steady weights and blends on a row from the reservoir."""
        outcome = cython.declare(Outcome)
        drawn, row = cython.address(outcome), self.schema.spare_row
        reservoir, path = self.speeds.reservoir, self.path
        if not reservoir.draw(self.root.model.tally, row, drawn):
            return 0
        self.grower.directions.project(row)
        path.recall(self.root, row, drawn, reservoir.time, self.target.n_scores)
        for i in range(path.length):
            if not path.node(i).retired:
                reservoir.match_odds(path.ballot(i))
        path.judge(drawn)
        for i in range(path.length):
            if not path.node(i).retired:
                path.node(i).model.train_steady(path.ballot(i), drawn, reservoir.importance)
        train_steady_blends(path, drawn, reservoir.importance)
        return 0

    def teach(self, path: Path, row: Row, outcome: p_outcome, leaks: cython.bint) -> cython.bint:
        """Train a path, and grow its leaf. True if the leaf's partitions were refreshed.

        An alternate replays no rows, so its quick offsets do not leak away.
        """
        path.serial = 0
        path.judge(outcome)
        refreshed: cython.bint = False
        for i in range(path.length):
            node = path.node(i)
            model = node.model
            before = model.nbytes()
            model.widen(self.target.n_counts)
            self.link.note_error(model.tally, path.steps[i].own_forecast, outcome)
            if node.retired:
                model.bank.advance(self.clock)
                model.tally.add(outcome)
            else:
                if self.speeds.is_quick():
                    model.train_quick(path.ballot(i), outcome, leaks)
                refreshed = model.count(row, outcome, self.clock)
            self.node_bytes += model.nbytes() - before
        leaf = path.node(path.length - 1)
        before = leaf.backlog.nbytes()
        self.grower.remember(leaf, row, outcome, self.clock, self.speeds.is_quick())
        self.node_bytes += leaf.backlog.nbytes() - before
        note_benefits(path, outcome, self.recency())
        if self.speeds.is_quick():
            train_quick_blends(path, outcome, leaks)
        if refreshed or leaf.backlog.is_untried:
            self.grow(path)
        return refreshed

    def recency(self) -> float:
        """Weighing rows by time to the 8th power favours the last ninth of any stream."""
        square = self.clock * self.clock
        return square * square * square * square

    def grow(self, path: Path) -> cython.int:
        leaf = path.node(path.length - 1)
        before = leaf.nbytes()
        # Where a large lone root fills the cap, its children would pass it and go again at once.
        is_large = self.root.children is None and before > self.grower.most_child_bytes
        if is_large and self.nbytes() + self.grower.most_child_bytes > self.usable():
            return 0
        leaf.benefit = self.recency() * self.grower.try_split(path, self.root, self.clock)
        self.node_bytes += sum([node.nbytes() for node in walk(leaf)]) - before
        if leaf.children is not None:
            self.node_bytes -= retire_parent(path.nodes[: path.length])
        return 0

    def watch(self, row: Row, outcome: p_outcome) -> cython.int:
        """The highest node whose loss has risen gets an alternate. True if that was refreshed."""
        self.detector.relax()
        w = min(outcome.w, 1.0)
        for i in range(self.path.length):
            node = self.path.node(i)
            loss = self.link.miss(node.model.tally, self.path.steps[i].forecast, outcome)
            # A cramped tree may be guessing already, and then no change raises its loss.
            is_guessing = i == 0 and self.is_cramped and node.alternate is None
            if self.detector.wants_alternate(node, loss, w, self.clock) or is_guessing:
                return self.plant_alternate(node)
            if node.alternate is not None:
                return self.race(i, row, outcome)
        return 0

    def plant_alternate(self, node: Node) -> cython.int:
        had_one = node.alternate is not None
        node.alternate = self.grower.new_leaf(node.depth, self.clock, self.target.n_counts)
        self.detector.start_race(node)
        self.node_bytes += node.alternate.nbytes()
        return self.recount() if had_one else 0

    def race(self, position: cython.int, row: Row, outcome: p_outcome) -> cython.int:
        node, path = self.path.node(position), self.alternate_path
        alternate = node.alternate
        path.follow(alternate, row, self.target.n_scores)
        refreshed = self.teach(path, row, outcome, False)
        theirs, mine = path.steps[0].forecast, self.path.steps[position].forecast
        advantage = self.link.advantage(node.model.tally, theirs, mine, outcome)
        starts_run = self.speeds.guard.run_length == 1
        self.detector.score_race(node, advantage, min(outcome.w, 1.0), starts_run)
        if self.detector.has_won(node):
            for newcomer in walk(alternate):
                newcomer.settle(True)
            if position == 0:
                self.root = alternate
                self.speeds.reservoir.forget_before(alternate.model.bank.born_at)
            else:
                siblings = self.path.node(position - 1).children
                siblings[siblings.index(node)] = alternate
            self.recount()
        elif self.detector.has_lost(node):
            node.alternate = None
            self.recount()
        return refreshed

    def recount(self) -> cython.int:
        """Measure the tree anew after it lost nodes, and let go of them."""
        self.path.release()
        self.alternate_path.release()
        self.node_bytes = sum([node.nbytes() for node in walk(self.root, True)])
        return 0

    def nbytes(self) -> Py_ssize_t:
        own = cython.sizeof(TreeCore) + cython.sizeof(Grower) + self.speeds.nbytes()
        own += self.grower.directions.nbytes()
        return Core.nbytes(self) + own + self.node_bytes

    def usable(self) -> float:
        return usable_bytes(self.max_bytes, self.schema, self.target.n_counts)

    def watch_budget(self, refreshed: cython.bint) -> cython.int:
        usable, is_lone = self.usable(), self.root.children is None
        if self.nbytes() > usable or nears_feature_limit(self.schema):
            # A lone root that cannot fit has nothing to give up between its refreshes.
            if refreshed or not (self.over_budget and is_lone):
                self.keep_budget()
        elif refreshed and is_lone and 2 * self.nbytes() > usable:
            plan_roots(self.root, usable - (self.nbytes() - self.node_bytes))
            self.recount()
        return 0

    def keep_budget(self) -> cython.int:
        bank, usable = self.root.model.bank, self.usable()
        is_wide = 4 * (self.schema.nbytes() + bank.column_bytes) > usable
        if (is_wide or nears_feature_limit(self.schema)) and has_many_rare(bank):
            self.is_crowded = True
            return 0
        n_nodes = len(walk(self.root))
        shrink(self.root, usable - (self.nbytes() - self.node_bytes))
        self.is_cramped |= len(walk(self.root)) < min(n_nodes, CRAMPED_NODES)
        self.recount()
        was_over, self.over_budget = self.over_budget, self.nbytes() > usable
        if self.over_budget and not was_over:
            warn_of_small_budget(self.nbytes(), len(self.schema.names))
        return 0

    def dump(self, archive: Archive) -> None:
        Core.dump(self, archive)
        self.link.dump(archive)
        self.grower.directions.dump(archive)
        dump_nodes(archive, self.root)
        self.speeds.dump(archive)
        archive.put("tree.alarm_threshold", self.detector.threshold)
        archive.put("tree.is_cramped", self.is_cramped)
        archive.put("core.over_budget", self.over_budget)

    def load(self, archive: Archive) -> None:
        Core.load(self, archive)
        self.link.load(archive)
        self.grower.directions.load(archive)
        self.root = load_nodes(archive, self.grower, self.schema, self.target)
        self.speeds.load(archive, len(self.schema.names), self.target.n_counts)
        self.detector.threshold = archive.take("tree.alarm_threshold")
        self.is_cramped = archive.take_int("tree.is_cramped", 0, 1)
        self.over_budget = archive.take_int("core.over_budget", 0, 1)
        self.recount()
