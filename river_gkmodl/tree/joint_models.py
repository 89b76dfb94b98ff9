"""A tree's use of its numeric features together: their basis, and its nodes' joint models."""

from __future__ import annotations

import operator
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import fabs, isnan, sqrt
from cython.cimports.river_gkmodl._data.row import CATEGORY, DIRECTION, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.linear.joint import Discriminant, Joint, Ridge, regularise
from cython.cimports.river_gkmodl._model.linear.moments import solve, whiten
from cython.cimports.river_gkmodl._model.losses.loss import PoissonLoss
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, ints, ints_from
from cython.cimports.river_gkmodl._util.loops import dot, total_of
from cython.cimports.river_gkmodl.tree.node import Node
from cython.cimports.river_gkmodl.tree.structs import Axis

from river_gkmodl._io.state import LARGEST, require
from river_gkmodl._model.linear.moments import OVERALL
from river_gkmodl._model.window.window import FEWEST_CROSSINGS, SAMPLE_ROWS
from river_gkmodl._util.tuning import tuned
from river_gkmodl.tree.node import walk

# The cells of the root's covariances. More serves more classes quadratically, and takes time.
MOST_CELLS = 32_768
# In the basis. More finds wider combinations, at a quadratic cost.
MOST_FEATURES = cython.declare(cython.double, tuned("MOST_FEATURES", 64))
# Below the root, a linear vote needs at most this many features, and a quadratic one this many
# cells. More follows curved boundaries in more dimensions, and takes time.
MOST_FEATURES_IN_NODES = cython.declare(cython.int, tuned("MOST_FEATURES_IN_NODES", 16))
MOST_CELLS_IN_NODES = cython.declare(cython.int, 1200)
# More gives more classes a covariance of their own, and takes time.
MOST_QUADRATIC_CLASSES = cython.declare(cython.int, 32)
# The first weight of a vote. More gains sooner where features act together, and loses elsewhere.
ROOT_WEIGHT = cython.declare(cython.double, 0.25)
NODE_WEIGHT = cython.declare(cython.double, 0.1)


@cython.no_gc
@cython.cclass
class Directions:
    """It gives each row its point in the basis, and each node a joint model of those points.

    A tree of format 2 may also have *directions*: weighted sums of the point that are features of
    their own. `coefficients` has, for each, one per feature of the basis and then an intercept.
    They stay as they were saved, and so does their basis, until drift replaces the root.
    """

    def __init__(self, schema: Schema, max_bytes: float, settings: Settings) -> None:
        """With no bytes to spend, it does nothing."""
        self.schema, self.of_numbers = schema, settings.loss.holds_sums
        self.is_on_log_scale = isinstance(settings.loss, PoissonLoss)
        # A clock's newest value lies in the tail of every class's Gaussian, where a vote is mere
        # chance. For a number, it gives the trend.
        takes_clocks = self.of_numbers or settings.stationary
        self.most_cells = int(min(MOST_CELLS, max_bytes / 64))
        self.basis = Basis(int(min(MOST_FEATURES, sqrt(self.most_cells / 3.0))), takes_clocks)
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
            if isnan(row.value_of(feature)):  # else a spoiled state could overfill the row
                row.extend(feature, coefficients[size] + dot(coefficients, row.point.data, size))
        return 0

    def drop_directions(self) -> None:
        self.n_directions = 0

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
        features = None if self.n_directions else features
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
        return self.basis.feature_list() + self.direction_features()

    def direction_features(self) -> list[int]:
        kinds = np.array(self.schema.kinds.to_list(len(self.schema.names)), int)
        return np.flatnonzero(kinds == DIRECTION).tolist()

    def renumber(self, numbers: list[int]) -> None:
        self.basis.renumber(numbers)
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

    def coefficient_table(self) -> dict[int, Any]:
        """Each direction's coefficients, by its feature."""
        table = self.coefficients.to_array(self.n_directions * (self.basis.size + 1))
        return dict(
            zip(
                self.features.to_list(self.n_directions),
                table.reshape(-1, self.basis.size + 1),
                strict=True,
            )
        )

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
            features = archive.take_ints("directions.features", n_directions, n_features - 1)
            require(set(features) <= set(self.direction_features()), "no direction")
            n_cells = n_directions * (self.basis.size + 1)
            self.coefficients = archive.take_many(
                "directions.coefficients", n_cells, -LARGEST, LARGEST
            )
            self.n_directions, self.features = n_directions, ints_from(features)


FEWEST_ROWS = cython.declare(cython.double, 16)  # to find a range in; fewer may hold a wild value
# A new choice of features starts all moments again, so it waits until the rows have doubled, or
# for this many. Fewer takes in a late feature sooner, and loses more history.
LONGEST_WAIT = cython.declare(cython.double, 4096)
# Passes that fill in a row's missing values from the others. More is exacter when many are missing.
FILLING_PASSES = cython.declare(cython.int, 3)

# An idle feature's linear effect is within this many deviations of chance. It also has under this
# share of all linear effects, and of all MODL gains. More of either mutes faint real effects too.
DEVIATIONS = cython.declare(cython.double, 4)
NEGLIGIBLE_SHARE = cython.declare(cython.double, 0.003)

# The usual range leaves out this share at each end, and values are clipped this share of it beyond.
# A wider one keeps more of a real tail, and lets outliers bend the covariance.
TAIL_SHARE = cython.declare(cython.double, 0.02)
MARGIN = cython.declare(cython.double, 0.4)


@cython.no_gc
@cython.cclass
class Basis:
    """Each feature is clipped to its usual range, and standardised by a fixed centre and unit.

    A missing value is filled in by regression on the others: `fillers` has, for each feature, a
    coefficient per feature and then an intercept. It is empty until a value has been missing.
    All joint models share its `idle` flags.
    """

    def __init__(self, most_size: cython.int, takes_clocks: cython.bint) -> None:
        self.takes_clocks = takes_clocks
        self.most_size, self.chosen_at, self.has_holes = most_size, 0.0, False
        self.hold([], doubles(0))

    def hold(self, features: list[Any], buffer: Doubles) -> cython.int:
        self.features, self.fillers, self.idle = (
            ints_from(features),
            doubles(0),
            ints(len(features)),
        )
        self.size, self.buffer = len(features), buffer
        self.axes = cython.cast(cython.pointer[Axis], buffer.data)
        return 0

    def locate(self, row: Row) -> cython.int:
        """Write the row's point."""
        if row.point.size < self.size:
            row.widen_point(self.size)
        has_holes: cython.bint = False
        for k in range(self.size):
            value, axis = row.value_of(self.features.data[k]), self.axes + k
            has_holes |= isnan(value) != 0
            clipped = axis.centre if isnan(value) else min(max(value, axis.low), axis.high)
            # Single precision hides the rounding that a change of unit brings.
            row.point.data[k] = cython.cast(cython.float, (clipped - axis.centre) / axis.unit)
        if has_holes and self.fillers.size > 0:
            self.fill_holes(row)
        row.mark_located()
        return 0

    def fill_holes(self, row: Row) -> None:
        point, size = row.point.data, self.size
        for _ in range(FILLING_PASSES):
            for k in range(size):
                if isnan(row.value_of(self.features.data[k])):
                    filler, axis = self.fillers.data + k * (size + 1), self.axes + k
                    reach = (max(axis.high - axis.centre, axis.centre - axis.low)) / axis.unit
                    filled = min(max(filler[size] + dot(filler, point, size), -reach), reach)
                    point[k] = cython.cast(cython.float, filled)

    def review(self, root: Model, window: Window, schema: Schema, now: float) -> Any:
        """Follow the features' ranges. Returns the features to `choose` if it is time, or None."""
        fresh = cython.declare(Axis)
        has_strayed = False
        for k in range(self.size):
            axis = self.axes + k
            if fit_axis(root.features.state(self.features.data[k]), cython.address(fresh)):
                strain = max(fabs(fresh.centre - axis.centre), fresh.unit) / axis.unit
                has_strayed |= not (strain < 1e3 and fresh.unit > 1e-2 * axis.unit)
                if strain < 1e6:
                    axis.low, axis.high = fresh.low, fresh.high
        is_early = now < min(2 * self.chosen_at, self.chosen_at + LONGEST_WAIT) and not has_strayed
        if is_early or window.n_rows < FEWEST_ROWS:
            return None
        features, before = self.wanted(root, window, schema), self.feature_list()
        newcomers = sorted(set(features) - set(before))
        if not (newcomers or has_strayed):
            self.chosen_at = now * 0.75
            return None
        return features

    def choose(self, root: Model, features: list[Any], now: float) -> None:
        buffer = doubles(len(features) * (cython.sizeof(Axis) // 8))
        for k in range(len(features)):
            fit_axis(
                root.features.state(features[k]),
                cython.cast(cython.pointer[Axis], buffer.data) + k,
            )
        self.hold(features, buffer)
        self.chosen_at = now

    def wanted(self, root: Model, window: Window, schema: Schema) -> list[Any]:
        """The features that vary and are in most recent rows: those of highest gain, if many."""
        block = window.columns(window.sample(SAMPLE_ROWS, LONGEST_WAIT), schema.spare_row)
        axis = cython.declare(Axis)
        ranking, held = [], set(self.feature_list())
        for c in range(block.n_columns):
            feature = block.features.data[c]
            state = root.features.state(feature)
            if 3 * block.size_of(c) <= block.n_rows or not fit_axis(state, cython.address(axis)):
                continue
            if feature in held:  # it keeps its place against one that is only a little better
                ranking.append((-2 * state.gain - 20, feature))
            elif self.takes_clocks or not block.is_clock(c, FEWEST_CROSSINGS):
                ranking.append((-state.gain, feature))
        return sorted(map(operator.itemgetter(1), sorted(ranking)[: self.most_size]))

    def note_holes(self, row: Row) -> None:
        for k in range(0 if self.has_holes else self.size):
            self.has_holes |= isnan(row.value_of(self.features.data[k])) != 0

    def find_fillers(self, root: Model) -> cython.int:
        if not self.has_holes or root.joint is None:
            return 0
        moments, size = root.joint.moments, self.size
        stride = moments.size  # which may count the target too
        scatter, matrix = doubles(stride * (stride + 2)), doubles(size * size)
        mean, fillers = scatter.data + stride * (stride + 1), doubles(size * (size + 1))
        moments.find_scatter(OVERALL, scatter.data)
        moments.find_mean(mean)
        regularise(scatter.data, size, stride, moments.total())
        for cell in range(size * size):
            matrix.data[cell] = scatter.data[cell // size * stride + cell % size]
        whiten(matrix.data, size)
        for k in range(size):
            filler = fillers.data + k * (size + 1)
            filler[k] = 1.0
            solve(matrix.data, filler, size)
            precision, filler[k] = filler[k], 0.0
            for i in range(size):
                filler[i] /= -precision
            filler[size] = mean[k] - dot(filler, mean, size)
        self.fillers = fillers
        return 0

    def mark_idle(self, root: Node, n_features: cython.int) -> cython.int:
        """The root must have a joint model."""
        squares, gains = doubles(self.size), doubles(self.size)
        freedom = root.model.joint.find_evidence(squares.data)
        by_feature = doubles(n_features)
        node: Node
        for node in walk(root):
            if node.model is not None:
                node.model.terms.add_gains(by_feature.data)
        for k in range(self.size):
            gains.data[k] = by_feature.data[self.features.data[k]]
        chance = freedom + DEVIATIONS * sqrt(2 * freedom)
        most_square = min(chance, NEGLIGIBLE_SHARE * total_of(squares.data, self.size))
        most_gain = NEGLIGIBLE_SHARE * total_of(gains.data, self.size)
        for k in range(self.size):
            state = root.model.features.state(self.features.data[k])
            is_faint = squares.data[k] < most_square and gains.data[k] <= most_gain
            self.idle.data[k] = is_faint and (state is None or state.gain == 0)
        return 0

    def feature_list(self) -> list[int]:
        return self.features.to_list(self.size)

    def renumber(self, numbers: list[int]) -> None:
        for k in range(self.size):
            self.features.data[k] = numbers[self.features.data[k]]

    def pin(self, values: dict[int, float]) -> None:
        """Take these features to have these values in every row."""
        for k in range(self.size):
            if self.features.data[k] in values:
                self.axes[k].low = self.axes[k].high = values[self.features.data[k]]

    def scales(self) -> list[tuple[float, float]]:
        """The centre and the unit of each feature."""
        return self.axis_table()[:, :2].tolist()

    def axis_table(self) -> Any:
        """A row for each feature: its centre, its unit, and the ends that it is clipped to."""
        return self.buffer.to_array(self.buffer.size).reshape(self.size, cython.sizeof(Axis) // 8)

    def filler_table(self) -> tuple[Any, int]:
        """A row for each feature, or none, and the passes that are made with them."""
        return self.fillers.to_array(self.fillers.size).reshape(-1, self.size + 1), FILLING_PASSES

    def nbytes(self) -> cython.Py_ssize_t:
        return cython.sizeof(Basis) + 2 * self.buffer.nbytes() + self.fillers.nbytes()

    def dump(self, archive: Archive) -> None:
        archive.put("basis.size", self.size)
        archive.put("basis.chosen_at", self.chosen_at)
        archive.put("basis.has_holes", self.has_holes)
        for k in range(self.size):
            archive.put("basis.features", self.features.data[k])
            archive.put("basis.idle", self.idle.data[k])
        if self.size:
            archive.put_many("basis.axes", self.buffer.data, self.buffer.size)
            archive.put("basis.has_fillers", self.fillers.size > 0)
            archive.put_many("basis.fillers", self.fillers.data, self.fillers.size)

    def load(self, archive: Archive, n_features: int) -> None:
        size = archive.take_int("basis.size", 0, min(n_features, 1024))
        self.chosen_at = archive.take("basis.chosen_at")
        self.has_holes = archive.take_int("basis.has_holes", 0, 1)
        if size:
            features = archive.take_ints("basis.features", size, n_features - 1)
            n_cells = size * (cython.sizeof(Axis) // 8)
            self.hold(features, archive.take_many("basis.axes", n_cells, -LARGEST, LARGEST))
            for k in range(size):
                self.idle.data[k] = archive.take_int("basis.idle", 0, 1)
                require(self.axes[k].unit > 0, "a unit is not positive")
            n_cells = size * (size + 1) * archive.take_int("basis.has_fillers", 0, 1)
            self.fillers = archive.take_many("basis.fillers", n_cells, -LARGEST, LARGEST)


def fit_axis(state: FeatureState | None, axis: cython.pointer[Axis]) -> cython.bint:
    """Fit an axis to a state's summary. False if it holds no numbers that vary."""
    if state is None or state.kind in (CATEGORY, DIRECTION):
        return False
    summary = cython.cast(Quantiles, state.summary)
    tail = max(TAIL_SHARE, 2.5 / max(state.n_rows, 1.0)) * summary.total
    low, high = summary.inner_value(tail, False), summary.inner_value(tail, True)
    if not -1e299 < low < high < 1e299:
        return False
    axis.centre = summary.inner_value(summary.total * 0.4999, False)
    axis.unit = max((high - low) / 4, 1e-300)
    axis.low, axis.high = low - MARGIN * (high - low), high + MARGIN * (high - low)
    return low <= axis.centre <= high
