"""The core of both trees: it takes each row down its path, and keeps the nodes within the cap."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._additive.model import Contributions, Model, reconcile
from cython.cimports.river_gkmodl._additive.schedule import Schedule
from cython.cimports.river_gkmodl._base.buffers import Doubles, doubles, ints_from
from cython.cimports.river_gkmodl._base.loops import add_multiple, add_to
from cython.cimports.river_gkmodl._cores.core import Core
from cython.cimports.river_gkmodl._losses.targets import Classes, Target
from cython.cimports.river_gkmodl._memory.cap import (
    has_many_rare,
    nears_feature_limit,
    usable_bytes,
)
from cython.cimports.river_gkmodl._rows.row import DIRECTION, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._scoring.scores import Scores
from cython.cimports.river_gkmodl._scoring.votes import JOINT_FEATURES
from cython.cimports.river_gkmodl._summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._tree.directions import Directions
from cython.cimports.river_gkmodl._tree.growth import Grower
from cython.cimports.river_gkmodl._tree.node import DriftDetector, Node
from cython.cimports.river_gkmodl._tree.path import (
    Path,
    note_benefits,
    train_quick_blends,
    train_steady_blends,
)
from cython.cimports.river_gkmodl._window.order import Guard, OrderGuard
from cython.cimports.river_gkmodl._window.reservoir import Stratum

from river_gkmodl._memory.budget import warn_of_small_budget
from river_gkmodl._memory.cap import usefulness_in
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
        self.loss = grower.root_settings.loss
        self.path, self.alternate_path = Path(blends), Path(blends)
        self.terms = doubles(0)
        self.start()

    def start(self) -> None:
        grower, max_bytes = self.grower, self.max_bytes
        self.root = grower.new_leaf(0, self.clock)
        self.schedule = Schedule(
            grower.root_settings, OrderGuard() if self.loss.holds_sums else Guard(), max_bytes
        )
        self.over_budget = self.is_cramped = False
        self.detector = DriftDetector(self.loss.holds_sums)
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
        statistics = self.root.model.statistics
        return self.target.finish(self.path.blend(), statistics.counts, statistics.n_counts)

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.follow(row)
        credit_path(credits, self.path, row, self.grower.directions, self.terms)
        if not self.loss.holds_sums:
            statistics = self.root.model.statistics
            cython.cast(Classes, self.target).weigh_scores(
                credits.baseline, statistics.counts, statistics.n_counts
            )
        return 0

    def influences(self) -> Any:
        """The mean size of each feature's contributions to the kept rows, by class shares."""
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        statistics, row = self.root.model.statistics, self.schema.spare_row
        credits, result = Contributions(n_features, n_scores), doubles(n_features)
        outcome = cython.declare(Outcome)
        stratum: Stratum
        for stratum in self.schedule.reservoir.strata:
            for i in range(stratum.rows.size()):
                stratum.rows.read(i, row, cython.address(outcome))
                weight = (
                    statistics.counts[outcome.label] / stratum.rows.size()
                    if outcome.label < statistics.n_counts
                    else 0.0
                )
                self.path.serial = -1
                credits.clear()
                self.explain_row(row, credits)
                for cell in range(n_features * n_scores):
                    result.data[cell // n_scores] += weight * fabs(credits.lines[cell])
        self.path.serial = 0
        return result.to_array(n_features)

    def usefulness(self) -> Any:
        result = usefulness_in(self.root.model.features, len(self.schema.names))
        result[self.grower.directions.feature_list()] = np.inf
        result[[node.feature for node in walk(self.root, True) if node.children]] = np.inf
        return result

    def renumber(self, numbers: list[int]) -> None:
        places, row = ints_from(numbers), self.schema.spare_row
        node: Node
        for node in walk(self.root, True):
            node.model.features.renumber(numbers)
            if node.children is None:
                node.backlog.rows.renumber(places, row)
            else:
                node.feature = places.data[node.feature]
        self.grower.directions.renumber(numbers)
        self.schedule.reservoir.renumber(numbers, row)
        self.recount()

    def shares_of(self, x: Any) -> tuple[list[Any], Any]:
        """(node, its share, its own prediction or None) along a row's path, and their blend."""
        self.follow(self.schema.read(x, False))
        path, steps = self.path, []
        for i in range(path.length):
            own = None if path.node(i).retired else self.answer(path.scored(i).prediction)
            steps.append((path.node(i), path.steps[i].share, own))
        return steps, self.answer(path.blend())

    def answer(self, prediction: p_const_double) -> Any:
        statistics = self.root.model.statistics
        return self.target.describe(
            self.target.finish(prediction, statistics.counts, statistics.n_counts)
        )

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.follow(row)
        if self.schedule.stands_down(self.root.model, self.path.scored(0), outcome):
            self.stand_down()
            self.follow(row)
        root, directions = self.root, self.grower.directions
        n_refreshes = root.model.features.n_refreshes
        refreshed = self.update(self.path, row, outcome, True)
        if self.schedule.is_quick():
            refreshed |= self.watch(row, outcome)
        directions.basis.has_holes |= directions.basis.lacks_any(row)
        row.retract()
        self.schedule.keep(row, outcome, self.root.model.statistics, self.clock)
        is_root_fresh = self.root is not root or root.model.features.n_refreshes != n_refreshes
        if is_root_fresh and directions.review(self.root, self.schedule.reservoir, self.clock):
            self.recount()
        while self.schedule.owes_replay():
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
        reservoir, path = self.schedule.reservoir, self.path
        if not reservoir.draw(self.root.model.statistics, row, drawn):
            return 0
        self.grower.directions.project(row)
        path.score_left_out(self.root, row, drawn, reservoir.time, self.target.n_scores)
        for i in range(path.length):
            if not path.node(i).retired:
                reservoir.match_odds(path.scored(i))
        path.judge(drawn)
        for i in range(path.length):
            if not path.node(i).retired:
                path.node(i).model.train_steady(path.scored(i), drawn, reservoir.importance)
        train_steady_blends(path, drawn, reservoir.importance)
        return 0

    def update(self, path: Path, row: Row, outcome: p_outcome, leaks: cython.bint) -> cython.bint:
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
            self.loss.note_error(model.statistics, path.steps[i].own_forecast, outcome)
            if node.retired:
                model.features.advance(self.clock)
                model.statistics.add(outcome)
            else:
                if self.schedule.is_quick():
                    model.train_quick(path.scored(i), outcome, leaks)
                refreshed = model.count(row, outcome, self.clock)
            self.node_bytes += model.nbytes() - before
        leaf = path.node(path.length - 1)
        before = leaf.backlog.nbytes()
        self.grower.remember(leaf, row, outcome, self.clock, self.schedule.is_quick())
        self.node_bytes += leaf.backlog.nbytes() - before
        note_benefits(path, outcome, self.recency())
        if self.schedule.is_quick():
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
            loss = self.loss.bounded_loss(
                node.model.statistics, self.path.steps[i].forecast, outcome
            )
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
        refreshed = self.update(path, row, outcome, False)
        theirs, mine = path.steps[0].forecast, self.path.steps[position].forecast
        advantage = self.loss.advantage(node.model.statistics, theirs, mine, outcome)
        starts_run = self.schedule.guard.run_length == 1
        self.detector.score_race(node, advantage, min(outcome.w, 1.0), starts_run)
        if self.detector.has_won(node):
            for newcomer in walk(alternate):
                newcomer.settle(True)
            if position == 0:
                self.root = alternate
                self.schedule.reservoir.forget_before(alternate.model.features.born_at)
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
        own = cython.sizeof(TreeCore) + cython.sizeof(Grower) + self.schedule.nbytes()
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
        features, usable = self.root.model.features, self.usable()
        is_wide = 4 * (self.schema.nbytes() + features.column_bytes) > usable
        if (is_wide or nears_feature_limit(self.schema)) and has_many_rare(features):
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
        self.loss.dump(archive)
        self.grower.directions.dump(archive)
        dump_nodes(archive, self.root)
        self.schedule.dump(archive)
        archive.put("tree.alarm_threshold", self.detector.threshold)
        archive.put("tree.is_cramped", self.is_cramped)
        archive.put("core.over_budget", self.over_budget)

    def load(self, archive: Archive) -> None:
        Core.load(self, archive)
        self.loss.load(archive)
        self.grower.directions.load(archive)
        self.root = load_nodes(archive, self.grower, self.schema, self.target)
        self.schedule.load(archive, len(self.schema.names), self.target.n_counts)
        self.detector.threshold = archive.take("tree.alarm_threshold")
        self.is_cramped = archive.take_int("tree.is_cramped", 0, 1)
        self.over_budget = archive.take_int("core.over_budget", 0, 1)
        self.recount()


def credit_path(
    credits: Contributions, path: Path, row: Row, directions: Directions, scratch: Doubles
) -> cython.int:
    """Enter each model's votes by its share. The step from one model's baseline to the next goes
    to the splits between them. What a mixture of probabilities adds to that is shared out last.
    """
    n_scores = credits.n_scores
    above, own = credits.scratch + n_scores, credits.scratch + 2 * n_scores
    remaining, last = 1.0, 0
    for i in range(path.length):
        node, share = path.node(i), path.steps[i].share
        if node.retired or node.model.statistics.n_rows == 0:
            continue
        credits.credit(node.model, row, path.scored(i), share)
        credits.find_baseline(node.model, own)
        credit_joint(credits, node.model, row, path.scored(i), share, directions, scratch)
        if i == 0:
            add_to(credits.baseline, own, n_scores)
        for k in range(last, i):
            line = credits.line(path.node(k).feature)
            add_multiple(line, own, remaining / (i - last), n_scores)
            add_multiple(line, above, -remaining / (i - last), n_scores)
        memcpy(above, own, 8 * n_scores)
        remaining, last = remaining - share, i
    credit_directions(credits, row, directions)
    totals, blend = credits.scratch, path.blend()
    loss = path.node(0).model.loss
    for feature in range(credits.n_features):
        loss.centre(credits.line(feature), n_scores)
    loss.centre(credits.baseline, n_scores)
    loss.link(blend, totals, n_scores)
    add_multiple(totals, credits.baseline, -1.0, n_scores)
    loss.centre(totals, n_scores)
    reconcile(credits.lines, credits.n_features, n_scores, totals)
    add_to(credits.baseline, totals, n_scores)
    return 0


def credit_joint(
    credits: Contributions,
    model: Model,
    row: Row,
    scored: Scores,
    share: float,
    directions: Directions,
    scratch: Doubles,
) -> cython.int:
    """Enter the joint votes. What they say of the basis' centre adds to the node's baseline."""
    own, totals = credits.scratch + 2 * credits.n_scores, credits.scratch
    for k in range(max(scored.n_votes - 2, 0), scored.n_votes):
        voter = scored.votes[k].voter
        if voter.feature != JOINT_FEATURES:
            continue
        joint, n_scores, loss = model.joint, voter.n_scores, model.loss
        n_terms = (joint.size + 1) * n_scores
        scratch.reserve(n_terms + joint.scratch_size())
        terms, constant = scratch.data, scratch.data + joint.size * n_scores
        joint.split_vote(voter - joint.voters, row.point.data, terms, terms + n_terms)
        add_multiple(own, constant, voter.weight.value, n_scores)
        for j in range(n_scores):
            totals[j] = scored.votes[k].evidence[j] - constant[j]
        loss.centre(totals, n_scores)
        for i in range(joint.size):
            loss.centre(terms + i * n_scores, n_scores)
        reconcile(terms, joint.size, n_scores, totals)
        for i in range(joint.size):
            line = credits.line(directions.basis.features.data[i])
            add_multiple(line, terms + i * n_scores, share * voter.weight.value, n_scores)
    return 0


def credit_directions(credits: Contributions, row: Row, directions: Directions) -> None:
    """Pass each direction's line to its features, by the sizes of their terms in it."""
    basis, point = directions.basis, row.point.data
    for direction in range(directions.n_directions):
        coefficients = directions.coefficients_of(direction)
        line = credits.line(directions.features.data[direction])
        size = 0.0
        for k in range(basis.size):
            size += fabs(coefficients[k]) * (fabs(point[k]) + 1e-9)
        for k in range(basis.size if size > 0 else 0):
            share = fabs(coefficients[k]) * (fabs(point[k]) + 1e-9) / size
            add_multiple(credits.line(basis.features.data[k]), line, share, credits.n_scores)
    for feature in range(credits.n_features):
        if row.kinds.data[feature] == DIRECTION:
            memset(credits.line(feature), 0, 8 * credits.n_scores)
