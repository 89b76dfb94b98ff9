"""One window of the drift detector."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import ENTRY_HEAD, Outcome, class_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from, listed
from cython.cimports.river_gkmodl.drift.trend import N_BLOCKS, Trend

from river_gkmodl._io.state import LARGEST, require
from river_gkmodl.drift.course import Motion

# A feature is an ID if this share of the rows has values that the window's first half lacks.
NEW_SHARE = cython.declare(cython.double, 0.45)
CHI_SQUARE_MEDIAN = 0.455


@cython.no_gc
@cython.cclass
class Period:
    """The summaries of one window, and for each feature a `Trend` of how it moved within it."""

    def __init__(self, settings: Settings) -> None:
        self.model, self.buffer = Model(settings), doubles(0)
        self.model.widen(1)

    def trend(self, feature: cython.int) -> cython.pointer[Trend]:
        width: Py_ssize_t = cython.sizeof(Trend) // 8
        if self.buffer.size < (feature + 1) * width:
            self.buffer.resize((feature + 1 + feature // 8) * width)
        return cython.cast(cython.pointer[Trend], self.buffer.data) + feature

    def count(self, row: Row, half: float) -> cython.int:
        features, time = self.model.features, self.model.statistics.n_rows
        outcome: Outcome = class_outcome(0, 1.0)
        features.find_places(row)
        if row.size > 0:
            self.trend(len(features.states) - 1)
        self.model.note(cython.address(outcome), row.size, time)
        features.count(row, cython.address(outcome), time)
        block = cython.cast(cython.int, min(time * N_BLOCKS / (2 * half), N_BLOCKS - 1))
        trends = cython.cast(cython.pointer[Trend], self.buffer.data)
        for k in range(row.size):
            feature, value = row.features.data[k], row.values.data[k]
            trend = trends + feature
            if row.kinds.data[feature] == CATEGORY:
                trend.block_sizes[block] += 1
                trend.block_sums[block] += cython.cast(cython.longlong, value) & 1
                if time < half:
                    trend.n_early = cython.cast(FeatureState, features.states[feature]).summary.size
            elif fabs(value) < 1e100:
                if trend.n_rows == 0:
                    trend.first = trend.last = value
                trend.n_rises += value > trend.last
                trend.n_falls += value < trend.last
                trend.n_rows, trend.last, value = trend.n_rows + 1, value, value - trend.first
                trend.values, trend.squares = trend.values + value, trend.squares + value * value
                trend.products += value * trend.n_rows
                trend.block_sizes[block] += 1
                trend.block_sums[block] += value
        return 0

    def motion(self, feature: cython.int) -> Any:
        trend = self.trend(feature)
        n = trend.n_rows
        if n == 0:
            return None
        covariance = trend.products - trend.values * (n + 1) / 2
        squares = max(trend.squares - trend.values * trend.values / n, 0.0)
        correlation = covariance / (sqrt(squares) * sqrt(n * (n * n - 1) / 12) + 1e-300)
        mean, deviation = trend.first + trend.values / n, sqrt(squares / n)
        return Motion(
            mean, deviation, correlation, trend.first, trend.last, trend.n_rises, trend.n_falls
        )

    def dependence(self, feature: cython.int, is_nominal: cython.bint) -> list[float]:
        """For each two successive blocks, their squared difference over its median by chance."""
        trend, ratios = self.trend(feature), []
        sizes, sums = listed(trend.block_sizes, N_BLOCKS), listed(trend.block_sums, N_BLOCKS)
        mean = sum(sums) / max(sum(sizes), 1)
        variance = (
            mean * (1 - mean)
            if is_nominal
            else trend.squares / max(trend.n_rows, 1.0) - mean * mean
        )
        for b in range(1, N_BLOCKS):
            if variance > 0 and min(sizes[b - 1], sizes[b]) > 0:
                gap = sums[b] / sizes[b] - sums[b - 1] / sizes[b - 1]
                ratios.append(
                    gap * gap / (variance * (1 / sizes[b] + 1 / sizes[b - 1]) * CHI_SQUARE_MEDIAN)
                )
        return ratios

    def is_id(self, summary: Categories, feature: cython.int) -> cython.bint:
        early = 0.0
        n_early: cython.double = self.trend(feature).n_early
        for i in range(summary.size):
            if i < n_early:
                early += summary.entry(i)[ENTRY_HEAD]
        counts: Any = summary.tuples()
        return early < (1 - NEW_SHARE) * counts[1].sum()

    def renumber(self, numbers: list[int]) -> None:
        self.trend(len(numbers))
        table = self.buffer.to_array(self.buffer.size).reshape(-1, cython.sizeof(Trend) // 8)
        self.buffer = doubles_from(table[np.flatnonzero(np.array(numbers) >= 0)])
        self.model.renumber(numbers)

    def nbytes(self) -> Py_ssize_t:
        return self.model.nbytes() + self.buffer.nbytes()

    def transfer(self, archive: Archive, schema: Schema, target: Target) -> None:
        self.model.transfer(archive, schema, target)
        size = archive.integer("period.n_cells", self.buffer.size)
        require(size % (cython.sizeof(Trend) // 8) == 0, "a trend is cut short")
        self.buffer = archive.array("period.trends", self.buffer, size, -LARGEST, LARGEST)
        require(self.model.statistics.n_counts == 1, "a period has classes")
