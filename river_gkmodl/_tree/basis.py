"""The numeric features that a tree takes together, and how a row becomes a point among them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.libc.math import fabs, isnan
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.joint import regularise
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.reservoir import Reservoir, Stratum
from cython.cimports.river_gkmodl._rows.row import CATEGORY, DIRECTION, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.moments import OVERALL
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import Doubles, doubles, ints, ints_from
from cython.cimports.river_gkmodl._support.matrices import dot, solve, whiten

from river_gkmodl._rows.times import is_calendar
from river_gkmodl._support.state import LARGEST, require

if TYPE_CHECKING:  # declared in basis.pxd
    Axis: Any

FEWEST_ROWS = cython.declare(cython.double, 16)  # to find a range in; fewer may hold a wild value
# A new choice of features starts all moments again, so it waits until the rows have doubled, or
# for this many. Fewer takes in a late feature sooner, and loses more history.
LONGEST_WAIT = cython.declare(cython.double, 4096)
# Passes that fill in a row's missing values from the others. More is exacter when many are missing.
FILLING_PASSES = cython.declare(cython.int, 3)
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

    def __init__(self, most_size: cython.int) -> None:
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
        """Write the row's point, with a spare cell after it."""
        if row.point.size <= self.size:
            row.point.resize(self.size + 1)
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

    def lacks_any(self, row: Row) -> cython.bint:
        for k in range(self.size):
            if isnan(row.value_of(self.features.data[k])):
                return True
        return False

    def review(self, root: Model, reservoir: Reservoir, schema: Schema, now: float) -> Any:
        """Follow the features' ranges. Returns the features to `choose` if it is time, or None."""
        fresh = cython.declare(Axis)
        has_strayed = False
        for k in range(self.size):
            axis = self.axes + k
            if fit_axis(root.bank.column(self.features.data[k]), cython.address(fresh)):
                strain = max(fabs(fresh.centre - axis.centre), fresh.unit) / axis.unit
                has_strayed |= not (strain < 1e3 and fresh.unit > 1e-2 * axis.unit)
                if strain < 1e6:
                    axis.low, axis.high = fresh.low, fresh.high
        is_early = now < min(2 * self.chosen_at, self.chosen_at + LONGEST_WAIT) and not has_strayed
        if is_early or reservoir.n_rows < FEWEST_ROWS:
            return None
        features, before = self.wanted(root, reservoir, schema), self.feature_list()
        newcomers = sorted(set(features) - set(before))
        if not (newcomers or has_strayed):
            self.chosen_at = now * 0.75
            return None
        return features

    def choose(self, root: Model, features: list[Any], now: float) -> None:
        buffer = doubles(len(features) * (cython.sizeof(Axis) // 8))
        for k in range(len(features)):
            fit_axis(
                root.bank.column(features[k]), cython.cast(cython.pointer[Axis], buffer.data) + k
            )
        self.hold(features, buffer)
        self.chosen_at = now

    def wanted(self, root: Model, reservoir: Reservoir, schema: Schema) -> list[Any]:
        """The features that vary and are in most recent rows: those of highest gain, if many."""
        scratch = schema.spare_row
        n_present = ints(scratch.n_features)
        outcome = cython.declare(Outcome)
        axis = cython.declare(Axis)
        stratum: Stratum
        for stratum in reservoir.strata:
            for i in range(stratum.rows.size()):
                stratum.rows.read(i, scratch, cython.address(outcome))
                for k in range(scratch.size):
                    n_present.data[scratch.features.data[k]] += 1
        ranking, held = [], set(self.feature_list())
        for feature in range(scratch.n_features):
            column = root.bank.column(feature)
            is_common = 3 * n_present.data[feature] > reservoir.n_rows
            if not (is_common and fit_axis(column, cython.address(axis))):
                continue
            # A new date lies in the tail of every class's Gaussian, where a vote is mere chance.
            if root.link.is_numeric or not is_calendar(schema.names[feature], column.kind):
                # A feature keeps its place against one that is only a little better.
                gain = 2 * column.gain + 20 if feature in held else column.gain
                ranking.append((-gain, feature))
        return sorted([feature for _, feature in sorted(ranking)[: self.most_size]])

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

    def feature_list(self) -> list[int]:
        return self.features.to_list(self.size)

    def scales(self) -> list[tuple[float, float]]:
        """The centre and the unit of each feature."""
        return [(self.axes[k].centre, self.axes[k].unit) for k in range(self.size)]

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
            features = [archive.take_int("basis.features", 0, n_features - 1) for _ in range(size)]
            n_cells = size * (cython.sizeof(Axis) // 8)
            self.hold(features, archive.take_many("basis.axes", n_cells, -LARGEST, LARGEST))
            for k in range(size):
                self.idle.data[k] = archive.take_int("basis.idle", 0, 1)
            require(all([self.axes[k].unit > 0 for k in range(size)]), "a unit is not positive")
            n_cells = size * (size + 1) * archive.take_int("basis.has_fillers", 0, 1)
            self.fillers = archive.take_many("basis.fillers", n_cells, -LARGEST, LARGEST)


def fit_axis(column: Column | None, axis: cython.pointer[Axis]) -> cython.bint:
    """Fit an axis to a column's summary. False if it holds no numbers that vary."""
    if column is None or column.kind in (CATEGORY, DIRECTION):
        return False
    summary = cython.cast(Quantiles, column.summary)
    tail = max(TAIL_SHARE, 2.5 / max(column.n_rows, 1.0)) * summary.total
    low, high = summary.inner_value(tail, False), summary.inner_value(tail, True)
    if not -1e299 < low < high < 1e299:
        return False
    axis.centre = summary.inner_value(summary.total * 0.4999, False)
    axis.unit = max((high - low) / 4, 1e-300)
    axis.low, axis.high = low - MARGIN * (high - low), high + MARGIN * (high - low)
    return low <= axis.centre <= high
