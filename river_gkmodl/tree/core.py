"""The core of both trees: what they learn from a row and answer to it, within their cap."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._estimator.history import History
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._model.window.row_list import RowList
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, listed
from cython.cimports.river_gkmodl.tree.credit import credit_path
from cython.cimports.river_gkmodl.tree.drift import (
    restore_former_root,
    watch_for_drift,
)
from cython.cimports.river_gkmodl.tree.growth import Grower
from cython.cimports.river_gkmodl.tree.node import Node, bytes_below, lineage
from cython.cimports.river_gkmodl.tree.tree import Tree

from river_gkmodl._model.memory.budget import share_memory
from river_gkmodl._model.memory.cap import usefulness_in
from river_gkmodl.tree.fitting import fit_weights
from river_gkmodl.tree.node import walk
from river_gkmodl.tree.pruning import plan_roots, prune

# A tree that its cap has cut to fewer nodes always trains an alternate, which takes time.
CRAMPED_NODES = 16

RESIDUALS_SHARE = 0.125  # of the memory cap, at most; more leaves less for the tree
FEATURE_BYTES = 3000  # of the cap, for a feature in every row. The window needs its share too
LARGEST_WINDOW = 0.45  # of the cap
IMPORTANCE_ROWS = 1000


@cython.no_gc
@cython.cclass
class TreeCore(Core):
    """`model` is that of the root. As a member, it leaves the larger model `reserved` bytes."""

    def __init__(
        self,
        schema: Schema,
        target: Target,
        grower: Grower,
        blends: cython.bint,
        max_bytes: float,
        window_share: float = LARGEST_WINDOW,
    ) -> None:
        Core.__init__(self, schema, target, max_bytes, grower.root_settings.half_life)
        self.scratch, self.history = doubles(0), History(max_bytes)
        self.window_share, self.reserved = window_share, 0.0
        self.raise_feature_bytes(FEATURE_BYTES)
        self.start(grower, blends)

    def start(self, grower: Grower, blends: cython.bint) -> None:
        self.tree = Tree(
            self.schema,
            self.target,
            grower,
            blends,
            self.max_bytes,
            self.window_share,
            self.rows_seen,
        )
        self.model, self.over_budget = self.tree.root.model, False

    def share(self, other: TreeCore) -> None:
        Core.share(self, other)
        self.share_tree(other)

    def share_tree(self, other: TreeCore) -> None:
        self.tree.share(other.tree)
        self.model = other.model

    def keep_what_lasted(self) -> None:
        if self.tree.root.former is not None:
            restore_former_root(self.tree)
            self.model = self.tree.root.model

    def stale_nodes(self) -> list[Any]:
        """The nodes below the root that have rows which their terms do not count yet."""
        self.keep_what_lasted()
        nodes = []
        node: Node
        for node in walk(self.tree.root)[1:]:
            if node.model is not None and node.gains_by_refit(self.tree.window.first):
                nodes.append(node)
        return nodes

    def refit(self, node: Node) -> None:
        self.tree.grower.refit(node, self.model, self.tree.window, False)

    def make_steady(self) -> None:
        self.model.refresh()
        self.model.solve()
        self.tree.reset_fast_weights()
        if self.tree.grower.max_depth == 0 and self.target.n_scores != self.target.n_counts:
            self.model.use_joint(None)  # an additive regressor is served by its tables alone
        fit_weights(self.tree)

    def score_row(self, row: Row) -> p_const_double:
        self.tree.follow(row)
        return self.tree.path.blend()

    def answer_row(
        self, row: Row, levels: p_const_double, n_levels: cython.int, answers: p_double
    ) -> cython.int:
        if levels == cython.NULL:
            return Core.answer_row(self, row, levels, n_levels, answers)
        return self.answer_quantiles(row, self.score_row(row)[0], levels, n_levels, answers)

    def answer_quantiles(
        self,
        row: Row,
        prediction: float,
        levels: p_const_double,
        n_levels: cython.int,
        answers: p_double,
    ) -> cython.int:
        """Of a row in a batch."""
        self.find_quantiles(row, prediction, levels, n_levels, answers)
        if self.tree.residuals.pending is not None:
            with cython.gil:
                self.tree.residuals.remember(row, self.forecast, True)
        return 0

    def find_quantiles(
        self,
        row: Row,
        prediction: float,
        levels: p_const_double,
        n_levels: cython.int,
        answers: p_double,
    ) -> cython.int:
        self.tree.follow(row)
        self.tree.residuals.assess(self.tree.path, row, prediction, cython.address(self.forecast))
        for k in range(n_levels):
            distance = self.tree.residuals.quantile(self.forecast, levels[k])
            answers[k] = cython.cast(Numbers, self.target).as_quantile(distance)
        return 0

    def quantiles_one(self, x: Any, levels: list[float]) -> list[float]:
        with self.lock:
            row = read_row(self.schema, x, False)
            return self.list_quantiles(row, self.score_row(row)[0], levels)

    def list_quantiles(self, row: Row, prediction: float, levels: list[float]) -> list[float]:
        n_levels: cython.int = len(levels)
        cells = doubles(2 * n_levels + 1)
        for k in range(n_levels):
            cells.data[k] = levels[k]
        self.find_quantiles(row, prediction, cells.data, n_levels, cells.data + n_levels)
        self.tree.residuals.remember(row, self.forecast, False)
        return listed(cells.data + n_levels, n_levels)

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.tree.follow(row)
        credit_path(credits, self.tree.path, row, self.tree.grower.joints, self.scratch)
        return self.finish_credits(row, credits)

    def influences(self, explainer: Core | None = None, most_rows: float = INFINITY) -> Any:
        """The mean size of each feature's contributions to the latest rows, by class shares."""
        explainer, most_rows = explainer or self, min(most_rows, IMPORTANCE_ROWS)
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        statistics, row, window = self.model.statistics, self.schema.spare_row, self.tree.window
        credits, result = Contributions(n_features, n_scores), doubles(n_features)
        outcome = cython.declare(Outcome)
        rows: RowList
        for label, rows in enumerate(window.classes[: statistics.n_counts]):
            weight = statistics.counts[cython.cast(cython.int, label)]
            rows = rows.latest(
                window.first, 1 + int(most_rows * weight / max(statistics.total(), 1e-300))
            )
            for k in range(rows.size):
                window.read_from(rows, k, row, cython.address(outcome))
                credits.clear()
                explainer.explain_row(row, credits)
                for cell in range(n_features * n_scores):
                    result.data[cell // n_scores] += weight / rows.size * fabs(credits.lines[cell])
        return result.to_array(n_features)

    def usefulness(self) -> Any:
        result = usefulness_in(self.model.features, self.schema, self.over_budget)
        result[self.tree.grower.joints.feature_list()] = np.inf
        node: Node
        for node in walk(self.tree.root, True):
            if node.children is not None:
                result[node.feature] = np.inf
        return result

    def used_features(self) -> list[int]:
        """Those that can move a prediction without a term or a split of the tree."""
        return self.tree.grower.joints.basis.feature_list()

    def shares_of(self, x: Any) -> tuple[list[Any], Any]:
        """(node, its share, its own prediction or None) along a row's path, and their blend."""
        row, path, steps = read_row(self.schema, x, False), self.tree.path, []
        self.tree.follow(row)
        for node in lineage(self.tree.root, row):
            steps.append((node, 0.0, None))
        for i in range(path.length):
            own = self.target.describe(self.finish(path.scored(i).prediction))
            steps[path.node(i).depth] = path.node(i), path.steps[i].share, own
        return steps, self.target.describe(self.finish(path.blend()))

    def renumber(self, numbers: list[int]) -> None:
        self.tree.renumber(numbers)

    def rescale(self, factor: float) -> None:
        self.tree.path.release()
        self.tree.window.rescale(factor)
        for node in walk(self.tree.root, True):
            if node.model is not None:
                node.model.rescale(factor)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.tree.residuals is not None and cython.cast(Numbers, self.target).take_restart():
            self.start(self.tree.grower, True)
        prediction = self.score_row(row)
        self.history.note(prediction, outcome, self.target, self.rows_seen, self.tree.n_switches)
        self.learn_error(row, outcome, prediction[0])
        return self.keep_cap(self.grow_on(row, outcome))

    def learn_error(self, row: Row, outcome: p_outcome, prediction: float) -> cython.int:
        """A regressor notes its error on a row before it learns the row."""
        tree, residuals = self.tree, self.tree.residuals
        if residuals is None:
            return 0
        tree.follow(row)
        tree.is_unseen = not residuals.note_row(row, outcome)
        tree.loss.note_row(not tree.is_unseen, self.model.statistics.n_rows)
        if tree.order.follows_newest():
            if tree.is_unseen:
                residuals.assess(tree.path, row, prediction, cython.address(self.forecast))
                residuals.learn_scale(
                    row, self.schema.spare_row, self.forecast, outcome, self.rows_seen
                )
                residuals.recall(row, self.forecast)
            residuals.learn_error(residuals.last_forecast, outcome, self.target)
        return 0

    def grow_on(self, row: Row, outcome: p_outcome) -> cython.bint:
        """Learn a row in the tree. True if its leaf was refreshed."""
        tree, root, n_refreshes = self.tree, self.model, self.model.n_refreshes
        tree.now, joints = self.rows_seen, tree.grower.joints
        self.set_budget()
        tree.grower.hurry(tree.order.is_one_file)
        tree.follow(row)
        if root.finds_sorting(tree.order, tree.path.scored(0), outcome):
            tree.reset_fast_weights()
            tree.follow(row)
        tree.widen(tree.path)
        joints.basis.note_holes(row)
        tree.window.add(row, outcome, tree.now, tree.room_for_window())
        tree.train(tree.path, row, outcome, True)
        try:
            refreshed = not tree.order.stationary and watch_for_drift(tree, row, outcome)
        finally:
            self.model = tree.root.model
        refreshed |= tree.refresh(tree.path, row, outcome.label, root.n_refreshes != n_refreshes)
        row.retract()
        is_root_fresh = self.model is not root or root.n_refreshes != n_refreshes
        if is_root_fresh and joints.review(tree.root, tree.window, tree.now):
            tree.recount()
        if tree.order.is_verdict_due():
            tree.judge_run()
        w = self.model.statistics.step_weight(outcome)
        tree.order.earn_replays(self.model.statistics.n_rows, w, tree.order.follows_newest())
        while tree.order.owes_replay():
            tree.replay(tree.root, tree.root_from)
        tree.path.release()
        return refreshed

    def follow_repeat(self, row: Row, outcome: p_outcome) -> cython.int:
        """A row that is no new evidence still tells the fast offsets what is going on."""
        tree = self.tree
        tree.follow(row)
        tree.widen(tree.path)
        tree.path.judge(outcome)
        if tree.order.follows_newest():
            tree.path.train_fast(outcome, True)
        tree.path.release()
        row.retract()
        return 0

    def set_budget(self) -> cython.int:
        if self.max_bytes < INFINITY:
            self.tree.budget = self.usable() - self.reserved - self.bytes_beside_tree()
        return 0

    def bytes_beside_tree(self) -> Py_ssize_t:
        return Core.nbytes(self) + cython.sizeof(TreeCore) + self.history.nbytes()

    def nbytes(self) -> Py_ssize_t:
        return self.bytes_beside_tree() + self.tree.nbytes()

    def cannot_shrink(self) -> cython.bint:
        return self.tree.root.children is None

    def is_wide(self, usable: float) -> cython.bint:
        return 4 * (self.schema.nbytes() + self.model.features.nbytes()) > usable

    def shrink_to_budget(self, is_full: cython.bint) -> cython.int:
        tree, share = self.tree, RESIDUALS_SHARE * self.max_bytes
        if tree.residuals is not None and tree.residuals.model.nbytes() > share:
            share_memory(tree.residuals.model, share)
        self.set_budget()
        tree.path.release()
        tree.window.shrink(tree.room_for_window())
        if tree.nbytes() > tree.budget:
            n_nodes = len(walk(tree.root))
            prune(tree, tree.room_for_nodes())
            tree.is_cramped |= len(walk(tree.root)) < min(n_nodes, CRAMPED_NODES)
            tree.node_bytes = bytes_below(tree.root)
        elif tree.root.children is None and 2 * tree.node_bytes > tree.room_for_nodes():
            plan_roots(tree.root, tree.room_for_nodes())
            tree.node_bytes = bytes_below(tree.root)
        return 0

    def transfer(self, archive: Archive) -> None:
        Core.transfer(self, archive)
        self.transfer_tree(archive)

    def transfer_tree(self, archive: Archive) -> None:
        self.tree.transfer(archive)
        (History(0.0) if archive.is_lean else self.history).transfer(archive)
