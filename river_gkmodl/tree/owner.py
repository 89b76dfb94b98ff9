"""A core that grows a tree, and keeps it within what the rest of its model leaves of the cap."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl.tree.drift import restore_former_root, watch_for_drift
from cython.cimports.river_gkmodl.tree.growth import Grower
from cython.cimports.river_gkmodl.tree.node import Node, bytes_below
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


@cython.no_gc
@cython.cclass
class TreeOwner(Core):
    """`model` is that of the root. The window takes at most `window_share` of the cap."""

    def __init__(
        self,
        schema: Schema,
        target: Target,
        grower: Grower,
        blends: cython.bint,
        max_bytes: float,
        window_share: float,
    ) -> None:
        Core.__init__(self, schema, target, max_bytes, grower.root_settings.half_life)
        self.window_share = window_share
        self.raise_feature_bytes(FEATURE_BYTES)
        self.plant(grower, blends)

    def plant(self, grower: Grower, blends: cython.bint) -> None:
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

    def share(self, other: TreeOwner) -> None:
        Core.share(self, other)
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

    def renumber(self, numbers: list[int]) -> None:
        self.tree.renumber(numbers)

    def rescale(self, factor: float) -> None:
        self.tree.path.release()
        self.tree.window.rescale(factor)
        for node in walk(self.tree.root, True):
            if node.model is not None:
                node.model.rescale(factor)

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
            self.tree.budget = self.usable() - self.bytes_beside_tree()
        return 0

    def bytes_beside_tree(self) -> Py_ssize_t:
        return Core.nbytes(self) + cython.sizeof(TreeOwner)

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
