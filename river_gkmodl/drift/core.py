"""The core of the drift detector: it summarises two periods, and lets MODL tell them apart."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, fabs, floor, log, sqrt
from cython.cimports.river_gkmodl._data.row import CATEGORY, DATETIME, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import Features, FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.targets import Classes, Target
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import (
    ENTRY_HEAD,
    Outcome,
    class_outcome,
    p_outcome,
)
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, doubles_from
from cython.cimports.river_gkmodl.drift.trend import Trend

from river_gkmodl._data.derived import HAS, Derived
from river_gkmodl._io.state import AMOUNT, FLAG, LARGEST, require

# By Markov's inequality, a feature's gain passes ln(features / this) in under this share of the
# windows of a steady stream, all features together.
FALSE_ALARM_RATE = cython.declare(cython.double, 0.01)
# A number has a trend if it is correlated so closely with the time in both periods. One step in an
# otherwise steady feature cannot reach this.
TREND_CORRELATION = cython.declare(cython.double, 0.9)
# A feature is an ID if in both periods this share of the rows has values new to the second half.
NEW_SHARE = cython.declare(cython.double, 0.25)
MOST_BINS = cython.declare(cython.int, 64)  # of a number in a comparison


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
            self.buffer.resize((feature + 1) * width)
        return cython.cast(cython.pointer[Trend], self.buffer.data) + feature

    def count(self, row: Row, half: float) -> cython.int:
        features, time = self.model.features, self.model.statistics.n_rows
        outcome: Outcome = class_outcome(0, 1.0)
        features.find_places(row)
        if row.size > 0:
            self.trend(len(features.states) - 1)
        self.model.note(cython.address(outcome), row.size, time)
        features.count(row, cython.address(outcome), time)
        trends = cython.cast(cython.pointer[Trend], self.buffer.data)
        for k in range(row.size):
            feature, value = row.features.data[k], row.values.data[k]
            trend = trends + feature
            if row.kinds.data[feature] == CATEGORY:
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
        return 0

    def rises_or_falls(self, feature: cython.int) -> cython.bint:
        """Whether a number follows the time, or has only risen or only fallen."""
        trend = self.trend(feature)
        n = trend.n_rows
        covariance = trend.products - trend.values * (n + 1) / 2
        variances = (
            (trend.squares - trend.values * trend.values / max(n, 1.0)) * n * (n * n - 1) / 12
        )
        is_one_way = (trend.n_rises == 0) != (trend.n_falls == 0)
        return is_one_way or fabs(covariance) > TREND_CORRELATION * sqrt(variances) > 0

    def is_id(self, summary: Categories, feature: cython.int) -> cython.bint:
        early = 0.0
        n_early: cython.double = self.trend(feature).n_early
        for i in range(summary.size):
            if i < n_early:
                early += summary.entry(i)[ENTRY_HEAD]
        counts: Any = summary.tuples()
        return early < (1 - NEW_SHARE) * counts[1].sum()

    def go_on_from(self, before: Period) -> None:
        """A counter may step less than once in a window, so its way so far is remembered."""
        for feature in range(len(before.model.features.states)):
            old = before.trend(feature)
            if (old.n_rises == 0) != (old.n_falls == 0):
                trend = self.trend(feature)
                trend.n_rises, trend.n_falls = min(old.n_rises, 1.0), min(old.n_falls, 1.0)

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


@cython.no_gc
@cython.cclass
class PeriodsCore(Core):
    """`model` is the last comparison, in which a row's class is its period.

    A summary only bounds some counts. They are moved towards each other as far as the bounds
    allow, so that the error of a summary never looks like drift.
    """

    def __init__(
        self, schema: Schema, window_size: cython.int, fixed_reference: cython.bint
    ) -> None:
        Core.__init__(self, schema, Classes())
        self.target.add_all(["before", "now"])
        self.window_size, self.fixed_reference = window_size, fixed_reference
        self.settings = Settings(learn_weights=False)
        self.model = Model(self.settings)
        self.reference, self.current = Period(self.settings), Period(self.settings)
        self.n_drifts, self.has_drifted = 0.0, False

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.has_drifted = False
        self.current.count(row, self.window_size / 2.0)
        if self.current.model.statistics.n_rows >= self.window_size:
            is_first, fresh = self.reference.model.statistics.n_rows == 0, Period(self.settings)
            if not is_first:
                self.compare()
            fresh.go_on_from(self.current)
            if is_first or not self.fixed_reference:
                self.reference = self.current
            self.current, self.is_crowded = fresh, True
        return 0

    def note_batch(self, n_drifts_before: float) -> None:
        self.has_drifted = self.n_drifts > n_drifts_before

    def usefulness(self) -> Any:
        """A feature that no table shows and no period has is forgotten."""
        result = np.zeros(len(self.schema.names))
        for model in (self.model, self.reference.model, self.current.model):
            result[np.flatnonzero(np.array(model.features.states, bool))] = np.inf
        return result

    def doomed(self, usefulness: Any) -> set[int]:
        self.schema.take_crowded_tags()
        return set(np.flatnonzero(usefulness == 0).tolist())

    def renumber(self, numbers: list[int]) -> None:
        for owner in (self.model, self.reference, self.current):
            owner.renumber(numbers)

    def compare(self) -> cython.int:
        model, before, now = Model(self.settings), self.reference.model, self.current.model
        model.widen(2)
        model.statistics.merge(before.statistics, [0])
        model.statistics.merge(now.statistics, [1])
        model.features.merge_population(before.features, [0])
        model.features.merge_population(now.features, [1])
        for feature in range(max(len(before.features.states), len(now.features.states))):
            first, second = before.features.state(feature), now.features.state(feature)
            name = self.schema.names[feature]
            is_aspect = type(name) is Derived and name.aspect != HAS
            if (first is not None or second is not None) and not is_aspect:
                self.compare_feature(model.features, feature, first, second)
        model.refresh()
        price, has_drifted = log(max(model.features.n_states, 1) / FALSE_ALARM_RATE), False
        for state in model.features.states:
            has_drifted = has_drifted or (state is not None and state.gain > price)
        self.model, self.has_drifted = model, has_drifted
        self.n_drifts += has_drifted
        return 0

    def compare_feature(
        self, features: Features, feature: cython.int, first: FeatureState, second: FeatureState
    ) -> cython.int:
        state = features.add_state(feature, self.schema.kinds.data[feature])
        n_bytes, n_rows = state.summary.nbytes, 0.0
        if first is None or second is None:
            state.summary.merge((first or second).summary, [int(first is None)])
        elif state.kind == CATEGORY:
            is_id = self.reference.is_id(first.summary, feature) and self.current.is_id(
                second.summary, feature
            )
            compare_categories(state.summary, first.summary, second.summary, is_id)
        else:
            rises_or_falls = self.reference.rises_or_falls(feature) and self.current.rises_or_falls(
                feature
            )
            rises_or_falls = rises_or_falls or state.kind == DATETIME
            compare_numbers(
                state.summary, first.summary, second.summary, 1 if rises_or_falls else MOST_BINS
            )
        for own in (first, second):
            n_rows += 0.0 if own is None else own.n_rows
        features.note_values(state, n_rows, n_bytes)
        return 0

    def nbytes(self) -> Py_ssize_t:
        return (
            Core.nbytes(self)
            + self.model.nbytes()
            + self.reference.nbytes()
            + self.current.nbytes()
        )

    def transfer(self, archive: Archive) -> None:
        Core.transfer(self, archive)
        archive.attributes(self, "periods", n_drifts=AMOUNT, has_drifted=FLAG)
        for owner in (self.model, self.reference, self.current):
            owner.transfer(archive, self.schema, self.target)
        require(self.target.n_counts == 2, "the classes are not periods")


def compare_numbers(
    result: Quantiles, first: Quantiles, second: Quantiles, n_bins: cython.int
) -> cython.int:
    """Count both summaries in the same bins, whose ends are among their values."""
    values = np.union1d(first.values.to_array(first.size), second.values.to_array(second.size))
    n_bins = min(n_bins, len(values))
    ends, shares, lows, highs = doubles(n_bins), doubles(n_bins), doubles(n_bins), doubles(n_bins)
    for b in range(n_bins):
        ends.data[b] = end = values[(b + 1) * len(values) // n_bins - 1]
        before, now = first.rank(end) / first.total, second.rank(end) / second.total
        reach = first.rank_error(end) / first.total + second.rank_error(end) / second.total
        shares.data[b] = (before + now) / 2
        lows.data[b], highs.data[b] = now - before - reach, now - before + reach
    gaps = taut_string(shares, lows, highs, n_bins)
    sizes = cython.declare(cython.double[2], [first.total, second.total])
    counted = cython.declare(cython.double[2], [0.0, 0.0])
    for b in range(n_bins):
        for period in range(2):
            share = min(shares.data[b] + (period - 0.5) * gaps.data[b], 1.0)
            count = floor(share * sizes[period] + 0.5) - counted[period]
            if count > 0:
                result.add(ends.data[b], period, count)
                counted[period] += count
    return 0


def compare_categories(
    result: Categories, first: Categories, second: Categories, is_id: cython.bint
) -> cython.int:
    """Of an ID, only the values that both periods have are told apart."""
    sizes = cython.declare(cython.double[2], [first.tuples()[1].sum(), second.tuples()[1].sum()])
    left = cython.declare(cython.double[2], [sizes[0], sizes[1]])
    lows = cython.declare(cython.double[2])
    highs = cython.declare(cython.double[2])
    outcome = cython.declare(Outcome)
    summary: Categories
    result.make_room(first.size + second.size + 1)
    for key, name in (dict(first.known_values()) | dict(second.known_values())).items():
        if is_id and min(first.find(key), second.find(key)) < 0:
            continue
        for period in range(2):
            summary = second if period else first
            i = summary.find(key)
            low, high = summary.entry(i)[ENTRY_HEAD] if i >= 0 else 0.0, summary.estimate(key, 0)
            lows[period], highs[period] = low / sizes[period], high / sizes[period]
        least = max(lows[0], lows[1])  # the closest that the bounds allow, and the lowest of those
        for period in range(2):
            outcome = class_outcome(
                period, min(floor(min(least, highs[period]) * sizes[period] + 0.5), left[period])
            )
            if outcome.w > 0:
                result.add(key, cython.address(outcome), name)
                left[period] -= outcome.w
    return result.add_others(left) if left[0] + left[1] > 0 else 0


def taut_string(xs: Doubles, lows: Doubles, highs: Doubles, n: cython.int) -> Doubles:
    """The shortest line from the origin through n gates, to a height of 0 at the last.

    Of all gaps between two distribution functions that the bounds allow, it is the one whose bins
    differ least, by any convex measure.
    """
    heights, x, y = doubles(n), 0.0, 0.0
    start: cython.int = 0
    bend: cython.int
    lows.data[n - 1] = highs.data[n - 1] = 0.0
    while start < n:
        least, most = -INFINITY, INFINITY
        at_least = at_most = bend = start
        slope = 0.0
        for b in range(start, n):
            run = max(xs.data[b] - x, 1e-12)
            low, high = (lows.data[b] - y) / run, (highs.data[b] - y) / run
            if low > most or high < least:
                bend, slope = (at_most, most) if low > most else (at_least, least)
                break
            if low >= least:
                least, at_least = low, b
            if high <= most:
                most, at_most = high, b
            bend, slope = b, least
        for b in range(start, bend + 1):
            heights.data[b] = y + slope * max(xs.data[b] - x, 1e-12)
        x, y, start = xs.data[bend], heights.data[bend], bend + 1
    return heights
