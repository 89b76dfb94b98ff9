"""A tree's use of numeric features together: its nodes' joint models, and directions to cut."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import isnan, sqrt
from cython.cimports.river_gkmodl._models.discriminant import Discriminant
from cython.cimports.river_gkmodl._models.joint import Joint
from cython.cimports.river_gkmodl._models.reservoir import Reservoir, Stratum
from cython.cimports.river_gkmodl._models.ridge import Ridge
from cython.cimports.river_gkmodl._rows.row import DIRECTION, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import Outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import doubles, ints, ints_from
from cython.cimports.river_gkmodl._support.matrices import dot
from cython.cimports.river_gkmodl._tree.basis import Basis
from cython.cimports.river_gkmodl._tree.idleness import mark_idle
from cython.cimports.river_gkmodl._tree.node import Node

from river_gkmodl._rows import derived
from river_gkmodl._rows.derived import Derived
from river_gkmodl._support.state import LARGEST, require
from river_gkmodl._tree.node import walk

# The cells of the root's covariances. More serves more classes quadratically, and takes time.
MOST_CELLS = 32_768
# More serves more classes, and each costs as much as a feature in every node.
MOST_DIRECTIONS = cython.declare(cython.int, 3)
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
class Directions:
    """A direction is a feature: the root's linear discriminant of a class, or its regression.

    `coefficients` has, for each, one per feature of the basis and then an intercept. They are
    solved again as the root learns, so each has a fixed spread and a mean of 0.
    That keeps old counts and old splits about right.
    """

    def __init__(
        self, schema: Schema, max_bytes: float, is_numeric: cython.bint, cuts: cython.bint
    ) -> None:
        """With no bytes to spend, it does nothing. Unless it `cuts`, there are only votes."""
        self.most_directions = MOST_DIRECTIONS if cuts else 0
        self.schema, self.is_numeric = schema, is_numeric
        self.most_cells = int(min(MOST_CELLS, max_bytes / 64))
        self.basis = Basis(int(min(MOST_FEATURES, sqrt(self.most_cells / 3.0))))
        self.n_directions, self.features, self.coefficients = 0, ints(0), doubles(0)

    def coefficients_of(self, direction: cython.int) -> cython.p_double:
        return self.coefficients.data + direction * (self.basis.size + 1)

    def project(self, row: Row) -> cython.int:
        """Give a row its point and its directions."""
        row.retract()
        self.basis.locate(row)
        size = self.basis.size
        for direction in range(self.n_directions):
            feature, coefficients = self.features.data[direction], self.coefficients_of(direction)
            if isnan(row.value_of(feature)):  # a kept row has those of its own time
                row.extend(feature, coefficients[size] + dot(coefficients, row.point.data, size))
        return 0

    def new_joint(self, depth: cython.int, n_classes: cython.int) -> Any:
        joint: Joint = self.affordable_joint(depth, n_classes)
        if joint is not None:
            joint.idle = self.basis.idle
        return joint

    def affordable_joint(self, depth: cython.int, n_classes: cython.int) -> Any:
        """Below the root, only the models that are cheap."""
        size = self.basis.size
        if self.is_numeric:
            return Ridge(size, 0.5) if size else None
        if size < 2 or (depth > 0 and size > MOST_FEATURES_IN_NODES):
            return None
        if depth == 0:
            return Discriminant(
                size, min(self.most_cells // (size * size), MOST_QUADRATIC_CLASSES), ROOT_WEIGHT
            )
        most = MOST_CELLS_IN_NODES // (size * size)
        return Discriminant(size, most if most >= max(n_classes, 2) else 0, NODE_WEIGHT)

    def review(self, root: Node, reservoir: Reservoir, now: float) -> cython.int:
        """Follow a refresh of the root. 1 if the nodes' joint models were replaced."""
        features = self.basis.review(root.model, reservoir, self.schema, now)
        if features is not None:
            self.restart(root, reservoir, features, now)
        self.basis.find_fillers(root.model)
        if root.model.has_joint_votes():
            self.aim(root.model.joint)
            mark_idle(self.basis, root)
        return features is not None

    def restart(
        self, root: Node, reservoir: Reservoir, features: list[Any], now: float
    ) -> cython.int:
        """Start all moments again from the reservoir's rows that have the new features."""
        self.n_directions = 0
        node: Node
        nodes, row = walk(root, True), self.schema.spare_row
        before, old_joints = self.basis.feature_list(), [node.model.joint for node in nodes]
        newcomers = [feature for feature in features if before and feature not in before]
        for node in nodes:  # first, so that a lack of memory leaves none of the wrong size
            node.model.use_joint(None)
        self.basis.choose(root.model, features, now)
        for node, old in zip(nodes, old_joints, strict=True):
            if not node.retired:
                node.model.use_joint(self.new_joint(node.depth, root.model.tally.n_counts), old)
        outcome = cython.declare(Outcome)
        stratum: Stratum
        for stratum in reservoir.strata:
            for i in range(stratum.rows.size()):
                stratum.rows.read(i, row, cython.address(outcome))
                if not any([isnan(row.value_of(feature)) for feature in newcomers]):
                    self.basis.locate(row)
                    node = root
                    while node is not None:
                        if outcome.label < node.model.tally.n_counts:
                            node.model.count_point(row, cython.address(outcome))
                        is_routed = (
                            node.children is not None and row.kinds.data[node.feature] != DIRECTION
                        )
                        node = node.child_for(row) if is_routed else None
        for node in nodes:
            node.model.solve()
        return 0

    def aim(self, joint: Joint) -> cython.int:
        n_directions: cython.int = min(joint.n_directions(), self.most_directions)
        if self.schema.has_room(n_directions):
            names = [Derived(None, derived.DIRECTION, j) for j in range(n_directions)]
            features = ints_from([self.schema.find_or_add(name, DIRECTION) for name in names])
            coefficients = doubles(n_directions * (joint.size + 1))
            for j in range(n_directions):
                joint.aim(j, coefficients.data + j * (joint.size + 1))
            self.n_directions = n_directions
            self.features, self.coefficients = features, coefficients
        return 0

    def feature_list(self) -> list[int]:
        """The features that it needs: the basis, and every direction that there has been."""
        kinds = self.schema.kinds.data
        return self.basis.feature_list() + [
            f for f in range(len(self.schema.names)) if kinds[f] == DIRECTION
        ]

    def renumber(self, numbers: list[int]) -> None:
        for k in range(self.basis.size):
            self.basis.features.data[k] = numbers[self.basis.features.data[k]]
        for direction in range(self.n_directions):
            self.features.data[direction] = numbers[self.features.data[direction]]

    def terms(self, feature: cython.int) -> tuple[list[tuple[int, float, float, float]], float]:
        """A direction's (feature, strength, slope, centre) in users' units, and its intercept."""
        for direction in range(self.n_directions):
            if self.features.data[direction] == feature:
                row, scales, terms = self.coefficients_of(direction), self.basis.scales(), []
                for k in range(self.basis.size):
                    centre, unit = scales[k]
                    terms.append((self.basis.features.data[k], abs(row[k]), row[k] / unit, centre))
                return terms, row[self.basis.size]
        return [], 0.0

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Directions) + self.basis.nbytes() + self.coefficients.nbytes()

    def dump(self, archive: Archive) -> None:
        self.basis.dump(archive)
        archive.put("basis.n_directions", self.n_directions)
        for direction in range(self.n_directions):
            archive.put("directions.features", self.features.data[direction])
            archive.put_many(
                "directions.coefficients", self.coefficients_of(direction), self.basis.size + 1
            )

    def load(self, archive: Archive) -> None:
        n_features = len(self.schema.names)
        self.basis.load(archive, n_features)
        n_directions = archive.take_int("basis.n_directions", 0, n_features)
        if n_directions:
            features = [archive.take_int("directions.features") for _ in range(n_directions)]
            require(all([self.schema.kind_of(f) == DIRECTION for f in features]), "no direction")
            n_cells = n_directions * (self.basis.size + 1)
            self.coefficients = archive.take_many(
                "directions.coefficients", n_cells, -LARGEST, LARGEST
            )
            self.n_directions, self.features = n_directions, ints_from(features)
