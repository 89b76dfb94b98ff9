"""The numeric features that a tree's joint models take, on a common scale."""

from __future__ import annotations

import operator
from typing import Any

import cython
from cython.cimports.libc.math import fabs, isnan, sqrt
from cython.cimports.river_gkmodl._data.row import CATEGORY, DIRECTION, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.linear.joint import regularise
from cython.cimports.river_gkmodl._model.linear.moments import solve, whiten
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, ints, ints_from
from cython.cimports.river_gkmodl._util.loops import dot, total_of
from cython.cimports.river_gkmodl.tree.node import Node
from cython.cimports.river_gkmodl.tree.structs import Axis

from river_gkmodl._io.state import LARGEST, require
from river_gkmodl._model.linear.moments import OVERALL
from river_gkmodl._model.window.window import SAMPLE_ROWS
from river_gkmodl.tree.node import walk

FEWEST_ROWS = cython.declare(cython.double, 16)  # to find a range in; fewer may hold a wild value
# A new choice of features starts all moments again, so it waits until the rows have doubled, or
# for this many. Fewer takes in a late feature sooner, and loses more history.
LONGEST_WAIT = 4096
# Passes that fill in a row's missing values from the others. More is exacter when many are missing.
FILLING_PASSES = cython.declare(cython.int, 3)
# A feature is idle, and left out of the joint models, if its chi-square is within this many
# deviations of chance and it has under this share of all linear effects and of all MODL gains.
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

    def __init__(self, most_size: cython.int, takes_trends: cython.bint) -> None:
        self.takes_trends = takes_trends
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
        row.has_point = True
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
                root.features.state(features[k]), cython.cast(cython.pointer[Axis], buffer.data) + k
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
            elif self.takes_trends or not block.is_trending(c):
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

    def transfer(self, archive: Archive, n_features: int) -> None:
        size = self.size = archive.integer("basis.size", self.size, 0, min(n_features, 1024))
        self.chosen_at = archive.number("basis.chosen_at", self.chosen_at)
        self.has_holes = archive.flag("basis.has_holes", self.has_holes)
        self.features = archive.integers("basis.features", self.features, size, 0, n_features - 1)
        self.idle = archive.integers("basis.idle", self.idle, size, 0, 1)
        n_cells = size * (cython.sizeof(Axis) // 8)
        self.buffer = archive.array("basis.axes", self.buffer, n_cells, -LARGEST, LARGEST)
        self.axes = cython.cast(cython.pointer[Axis], self.buffer.data)
        require((self.axis_table()[:, 1] > 0).all(), "a unit is not positive")
        if size and archive.flag("basis.has_fillers", self.fillers.size > 0):
            self.fillers = archive.array(
                "basis.fillers", self.fillers, size * (size + 1), -LARGEST, LARGEST
            )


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
