"""The linear and Gaussian models by which a tree's nodes take numeric features together."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import isnan, sqrt
from cython.cimports.river_gkmodl._data.row import DIRECTION, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.linear.joint import Discriminant, Joint, Ridge
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl.tree.basis import Basis
from cython.cimports.river_gkmodl.tree.node import Node
from cython.cimports.river_gkmodl.tree.old_directions import OldDirections

from river_gkmodl._model.window.window import SAMPLE_ROWS
from river_gkmodl.tree.basis import LONGEST_WAIT
from river_gkmodl.tree.node import walk

# The cells of the root's covariances. More serves more classes quadratically, and takes time.
MOST_CELLS = 32_768
# In the basis. More finds wider combinations, at a quadratic cost.
MOST_FEATURES = cython.declare(cython.double, 64)
# Below the root, a linear vote needs at most this many features, and a quadratic one this many
# cells. More follows curved boundaries in more dimensions, and takes time.
MOST_FEATURES_IN_NODES = cython.declare(cython.int, 16)
MOST_CELLS_IN_NODES = cython.declare(cython.int, 1200)
# More gives more classes a covariance of their own, and takes time.
MOST_QUADRATIC_CLASSES = cython.declare(cython.int, 32)
# The first weight of a vote. More gains sooner where features act together, and loses elsewhere.
ROOT_WEIGHT = cython.declare(cython.double, 0.25)
NODE_WEIGHT = cython.declare(cython.double, 0.1)


@cython.no_gc
@cython.cclass
class JointModels:
    """It gives each row its point in the basis, and each node a joint model of those points."""

    def __init__(self, schema: Schema, max_bytes: float, settings: Settings) -> None:
        """With no bytes to spend, it does nothing."""
        self.schema, self.of_numbers = schema, settings.loss.is_regression
        self.is_on_log_scale = settings.loss.is_on_log_scale
        # The newest value of a trending feature lies in the tail of every class's Gaussian, where
        # a vote is mere chance. A regressor takes such a feature, to learn the trend.
        takes_trends = self.of_numbers or settings.stationary
        self.most_cells = int(min(MOST_CELLS, max_bytes / 64))
        self.basis = Basis(int(min(MOST_FEATURES, sqrt(self.most_cells / 3.0))), takes_trends)
        self.directions = OldDirections(schema, self.basis)

    def project(self, row: Row) -> cython.int:
        """Give a row its point."""
        row.retract()
        self.basis.locate(row)
        if self.directions.size:
            self.directions.extend(row)
        return 0

    def new_joint(self, depth: cython.int, n_classes: cython.int) -> Any:
        joint: Joint = self.affordable_joint(depth, n_classes)
        if joint is not None:
            joint.share_idle(self.basis.idle)
        return joint

    def affordable_joint(self, depth: cython.int, n_classes: cython.int) -> Any:
        """Below the root, only the models that are cheap."""
        size = self.basis.size
        if self.of_numbers:
            return Ridge(size, 0.5, self.is_on_log_scale) if size else None
        if size < 2 or (depth > 0 and size > MOST_FEATURES_IN_NODES):
            return None
        if depth == 0:
            return Discriminant(
                size, min(self.most_cells // (size * size), MOST_QUADRATIC_CLASSES), ROOT_WEIGHT
            )
        most = MOST_CELLS_IN_NODES // (size * size)
        return Discriminant(size, most if most >= max(n_classes, 2) else 0, NODE_WEIGHT)

    def review(self, root: Node, window: Window, now: float) -> cython.int:
        """Follow a refresh of the root. 1 if the nodes' joint models were replaced."""
        features = self.basis.review(root.model, window, self.schema, now)
        features = None if self.directions.size else features
        if features is not None:
            self.restart(root, window, features, now)
        self.basis.find_fillers(root.model)
        if root.model.has_joint_votes():
            self.basis.mark_idle(root, len(self.schema.names))
        return features is not None

    def restart(self, root: Node, window: Window, features: list[Any], now: float) -> cython.int:
        """Start all moments again, from recent rows that have the new features."""
        node: Node
        nodes, old_joints, row = [], [], self.schema.spare_row
        newcomers = set(features).difference(self.basis.feature_list() or features)
        for node in walk(root, True):
            if node.model is not None:
                nodes.append(node)
                old_joints.append(node.model.joint)
        for node in nodes:  # first, so that a lack of memory leaves none of the wrong size
            node.model.use_joint(None)
        self.basis.choose(root.model, features, now)
        for node, old in zip(nodes, old_joints, strict=True):
            node.model.use_joint(self.new_joint(node.depth, root.model.statistics.n_counts), old)
        rows = window.sample(SAMPLE_ROWS, LONGEST_WAIT)
        outcome = cython.declare(Outcome)
        for k in range(rows.size):
            window.read_from(rows, k, row, cython.address(outcome))
            for feature in newcomers:
                if isnan(row.value_of(feature)):
                    break
            else:
                self.count_again(root, row, cython.address(outcome))
        for node in nodes:
            node.model.solve()
        return 0

    def count_again(self, node: Node, row: Row, outcome: p_outcome) -> cython.int:
        """A node without summaries counts all its rows again anyway, at its next refresh."""
        self.basis.locate(row)
        while node is not None:
            model = node.model
            if (
                model is not None
                and model.features is not None
                and outcome.label < model.statistics.n_counts
            ):
                model.count_point(row, outcome)
            is_routed = node.children is not None and row.kinds.data[node.feature] != DIRECTION
            node = node.child_for(row) if is_routed else None
        return 0

    def feature_list(self) -> list[int]:
        """The features that it needs: the basis, and every direction that there has been."""
        return self.basis.feature_list() + self.directions.feature_list()

    def renumber(self, numbers: list[int]) -> None:
        self.basis.renumber(numbers)
        self.directions.renumber(numbers)

    def nbytes(self) -> Py_ssize_t:
        return (
            cython.sizeof(JointModels) + self.basis.nbytes() + self.directions.coefficients.nbytes()
        )

    def transfer(self, archive: Archive) -> None:
        self.basis.transfer(archive, len(self.schema.names))
        self.directions.transfer(archive)
